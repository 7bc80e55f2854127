"""Dumping the operands and results of ops, as a configuration file says."""

from __future__ import annotations

import itertools
import os
import shutil
import threading
import time
import weakref
from collections import Counter
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ascus import _core, context
from ascus import dtype as dtypes
from ascus._compile import _state
from ascus._observing import dump_settings, files, inspectors, names, scopes
from ascus._observing.dump_settings import DIGESTS, FAILURES, LISTED, MARKED, OVERFLOWS, STATISTICS
from ascus._tensor import Tensor
from ascus.communication import _launch, _world

if TYPE_CHECKING:
    from ascus._compile._trace import Trace

_COLUMNS = "Op Type,Op Name,Task ID,Stream ID,Timestamp,IO,Slot,Data Size,Data Type,Shape".split(",")  # noqa: SIM905


def set_dump(target: Any, enabled: bool = True) -> None:
    """Marks a Cell with all in it, or a Primitive, for `"dump_mode": 2`. Their backward ops count too."""
    from ascus import nn, ops

    if not isinstance(target, nn.Cell | ops.Primitive) or not isinstance(enabled, bool):
        kinds = f"{type(target).__name__} and {type(enabled).__name__}"
        raise ValueError(f"set_dump: takes a Cell or a Primitive, and a bool, but got {kinds}")
    if isinstance(target, ops.Primitive):
        target.add_prim_attr("dump", enabled)._adorned()
    else:
        for _, cell in target.cells_and_names():
            vars(cell)["_is_dumped"] = enabled
    scopes.forget()
    _state.outdate_every_graph()


class _Graph:
    """A compiled function, whose iterations are its calls; or all eager ops, whose iterations are updates."""

    def __init__(self, iteration: int, text: Callable[[], str] = str) -> None:
        self.iteration, self.text = iteration, text
        self.number: int | None = None
        self.seen: Counter[str] = Counter()
        #: The iteration whose ops go into the file of the execution order.
        self.listed: int | None = None

    def advance(self) -> None:
        self.iteration += 1
        self.seen.clear()


class Dump:
    """It watches from its making until `close`."""

    def __init__(self, configuration: str) -> None:
        self._configuration, self._settings = (
            os.path.abspath(configuration),
            dump_settings.read(configuration),
        )
        self._eager = _Graph(self._settings.first_iteration)
        self._graphs: weakref.WeakKeyDictionary[Trace, _Graph] = weakref.WeakKeyDictionary()
        self._thread = threading.local()
        self._numbers, self._overflows = itertools.count(), 0
        scopes.follow(True)
        scopes.update_listeners.append(self._note_update)
        _state.launcher = self._launch
        _state.outdate_every_graph()
        self._watch(self._eager)

    def close(self) -> None:
        _state.launcher = None
        scopes.update_listeners.remove(self._note_update)
        scopes.follow(False)
        inspectors.switch(self._inspect, False)
        files.flush()

    def _watch(self, graph: _Graph) -> None:
        self._thread.graph = graph
        inspectors.switch(self._inspect, self._settings.wants(graph.iteration))

    def _note_update(self) -> None:
        if not _state.is_tracing():
            self._eager.advance()
            self._watch(self._eager)

    def _launch(self, trace: Trace, launch: Callable[[], Any]) -> Any:
        outer = getattr(self._thread, "graph", self._eager)
        # An eager optimizer compiles its update.
        if outer is not self._eager or _state.is_tracing() or scopes.is_in_optimizer():
            return launch()
        graph = self._graphs.get(trace) or _Graph(self._settings.first_iteration, trace.graph.__str__)
        self._graphs[trace] = graph
        self._watch(graph)
        try:
            return launch()
        finally:
            graph.advance()
            self._watch(self._eager)

    def _inspect(self, op: _core.Application) -> None:
        graph, settings = getattr(self._thread, "graph", self._eager), self._settings
        device = int(os.environ.get("DEVICE_ID") or context.get_context("device_id"))
        is_of_a_network = graph is not self._eager or op.source.cells
        if not (
            is_of_a_network and settings.wants(graph.iteration) and device in (settings.devices or [device])
        ):
            return
        kind = names.op_type(op.name)
        name, task = f"{names.scope_of(op.source)}/{kind}-op{graph.seen[kind]}", graph.seen.total()
        graph.seen[kind] += 1
        self._list(graph, [task, name, scopes.line_of(op.source)])
        if not self._is_chosen(op, kind, name):
            return
        folder = os.path.join(self._root(), settings.net_name, str(graph.number), str(graph.iteration))
        stamp, rows = time.time_ns() // 1000, []
        for side in ("input",) if settings.debug_mode == FAILURES else settings.sides:
            for slot, x in enumerate(op.operands if side == "input" else op.results):
                if settings.saves_tensors:
                    stem = (
                        f"{files.file_safe(kind)[:40]}.{files.file_safe(name)}.{task}.0.{stamp}.{side}.{slot}"
                    )
                    files.save_array(os.path.join(folder, f"{stem}.DefaultFormat.npy"), files.stored(x))
                described = [
                    kind,
                    name,
                    task,
                    0,
                    stamp,
                    side,
                    slot,
                    x.nbytes,
                    str(x.dtype).lower(),
                    str(x.shape),
                ]
                rows.append(described + [_statistic(each, x) for each in settings.statistics])
        if settings.statistics:
            header = _COLUMNS + [STATISTICS[each][0] for each in settings.statistics]
            files.later(lambda: files.write_table(os.path.join(folder, "statistic.csv"), header, rows, True))

    def _is_chosen(self, op: _core.Application, kind: str, name: str) -> bool:
        settings = self._settings
        if settings.debug_mode == FAILURES or not op.results:
            return settings.debug_mode == FAILURES and not op.results
        if settings.mode == MARKED and not op.source.is_marked:
            return False
        if settings.mode == LISTED and not any(matches(kind, name) for matches in settings.kernels):
            return False
        if settings.debug_mode != OVERFLOWS:
            return True
        if all(x.isfinite().all() for x in op.results if x.is_floating_point()):
            return False
        self._overflows += 1
        return self._overflows <= (settings.most_overflows or self._overflows)

    def _root(self) -> str:
        rank = _world.membership.rank if _world.membership else _launch.described().rank or 0
        return os.path.join(self._settings.path, f"rank_{rank}")

    def _list(self, graph: _Graph, row: list[Any]) -> None:
        """Adds an op to the graph's execution order, if this is the first iteration that is watched."""
        root, is_first = self._root(), graph.number is None
        if is_first:
            graph.number, graph.listed = next(self._numbers), graph.iteration
            for folder in ("graphs", ".dump_metadata"):
                os.makedirs(os.path.join(root, folder), exist_ok=True)
            shutil.copy(self._configuration, os.path.join(root, ".dump_metadata", "data_dump.json"))
        if is_first and (text := graph.text()):
            with open(
                os.path.join(root, "graphs", f"ms_output_trace_code_graph_{graph.number}.ir"), "w"
            ) as file:
                file.write(text)
        if graph.listed == graph.iteration:
            path = os.path.join(root, "execution_order", f"ms_execution_order_graph_{graph.number}.csv")
            files.later(lambda: files.write_table(path, ["Task ID", "Op Name", "Line"], [row], not is_first))


def _statistic(name: str, x: Tensor) -> Any:
    """Of a complex tensor's magnitudes."""
    if name in DIGESTS:
        return STATISTICS[name][1](x)
    if x.size == 0 or x.dtype is dtypes.string:
        return x.size if name == "count" else ""
    return STATISTICS[name][1]((x.abs() if x.is_complex() else x).astype(dtypes.float64))
