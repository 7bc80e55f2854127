"""A function captured for one kind of call: its graph, and how that graph's outputs become its effects."""

from __future__ import annotations

import gc
import itertools
import weakref
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import ExitStack
from types import GeneratorType
from typing import TYPE_CHECKING, Any, NamedTuple

from ascus import _callbacks, _core, _tree
from ascus._compile import _places, _printing, _signature, _state
from ascus._compile._attempt import Attempt, Lessons
from ascus._compile._numbers import TracedNumber, as_scalar
from ascus._compile._places import Attributes, Contents
from ascus._compile._signals import LEFT_TO_EAGER_MODE, Fallback, Refusal, Restart
from ascus._size import Size
from ascus._tensor import Tensor

if TYPE_CHECKING:
    from ascus._sharding.report import Sharding
    from ascus._sharding.session import Session

ESCAPE = "it keeps a tensor in a list, an object or a variable outside it"
#: What a graph returns in place of each kind of iterator or view.
_LAZY: dict[type, Any] = {
    **dict.fromkeys((zip, map, enumerate, reversed, type({}.keys()), type({}.values())), tuple),
    **dict.fromkeys((GeneratorType, filter, type(reversed([])), type({}.items())), list),
}
_LONGEST_DRAINED = 10_000


class Call(NamedTuple):
    """All that a function is given."""

    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    #: The values of the attributes that it assigns.
    attributes: tuple[Any, ...]


class _Output:
    """In a template, what the graph's output number `index` gives."""

    def __init__(self, index: int, is_number: bool) -> None:
        self.index, self.is_number = index, is_number


class _Argument:
    """In a template, the caller's own variable number `index`."""

    def __init__(self, index: int) -> None:
        self.index = index


def _mutable_containers(value: Any) -> Iterator[Contents]:
    items = _tree.children(value)
    if items is not None and not isinstance(value, tuple):
        yield Contents(value if isinstance(value, list | dict) else vars(value))
    for item in items or ():
        yield from _mutable_containers(item)


def _drained(leaf: Any) -> Any:
    """The items of a lazy result, which could be read only once, and only while the trace lasts."""
    if (kind := _LAZY.get(type(leaf))) is None:
        return leaf
    items = kind(itertools.islice(leaf, _LONGEST_DRAINED))
    if len(items) == _LONGEST_DRAINED:
        raise Fallback("it returns an iterator that may never end")
    return _tree.map_leaves(_drained, items)


class Trace:
    """Runs `function` once on recording tensors. If that raises, Python's state is restored."""

    def __init__(
        self,
        function: Callable[..., Any],
        call: Call,
        variables: Sequence[Tensor],
        dynamic_axes: Sequence[Sequence[int]],
        lessons: Lessons,
        session: Session | None = None,
    ) -> None:
        attempt = Attempt(lessons, session)
        #: If the graph is one rank's share of the function, the plan; and the Parameters that it has yet to
        #: fill.
        self.sharding: Sharding | None = None
        self.unfilled: list[Tensor] = []
        self._attributes = attempt.attributes
        self._callbacks: list[Any] = []
        #: Traced tensors that the function left in Python's state, which only the first call can fill in.
        self._escaped: list[tuple[Tensor, _Output]] = []
        entry = _places.snapshot(_places.reachable([function, call], enters_children=True))
        attributes = _places.snapshot(self._attributes)
        try:
            graph = self._capture(attempt, function, call, variables, dynamic_axes)
        except BaseException:
            _places.restore(entry)
            raise
        finally:
            _places.restore({**attributes, **attempt.assigned})
            attempt.ending = None
        self.graph = graph
        self._entry = entry if self._escaped else {}
        self.has_guards = attempt.has_guards
        #: A call that fails may have met other ranks already, and so must not be repeated.
        self.communicates = attempt.communicates
        # Weakly, since one of them may own this trace, and would keep its weights until the collector came.
        self._cells = [
            weakref.ref(cell) for key, cell in attempt.cells.items() if key not in attempt.new_cells
        ]
        self._weights = list(attempt.weights.values())
        self._fingerprints = self._current_fingerprints()
        self._checked_at = _state.changes

    def _capture(
        self,
        attempt: Attempt,
        function: Callable[..., Any],
        call: Call,
        variables: Sequence[Tensor],
        dynamic_axes: Sequence[Sequence[int]],
    ) -> _core.CapturedFunction:
        def record(inputs: Sequence[Tensor], stranded: Callable[[], list[Tensor]]) -> list[Tensor]:
            outputs = self._run(attempt, function, call, inputs)
            if attempt.session is not None:
                for recordings in attempt.session.passes:
                    recordings.clear()
                # The plan's collectives are ordered by it.
                _core.effects_token()
            return outputs + self._find_escaped(stranded, outputs)

        with ExitStack() as stack:
            stack.enter_context(_callbacks.owned_by(self._callbacks))
            stack.enter_context(_printing.recorded())
            if attempt.lessons.rewritten:
                from ascus._compile._patching import rewritten

                stack.enter_context(rewritten(attempt.lessons.rewritten))
            graph: _core.CapturedFunction | None = _state.call_with(
                {"attempt": attempt},
                _core.capture,
                variables,
                dynamic_axes,
                record,
                attempt.on_value_needed,
                attempt.on_write,
            )
        if graph is None:
            raise Restart
        return graph

    def _run(
        self, attempt: Attempt, function: Callable[..., Any], call: Call, inputs: Sequence[Tensor]
    ) -> list[Tensor]:
        """Fills in the templates, and returns the outputs that they refer to."""
        given = [_core.value_of(x) for x in inputs]
        traced = _signature.with_variables(call, iter(given))
        for place, value in zip(self._attributes, traced.attributes, strict=True):
            place.set(value)
        containers = _places.snapshot(
            _mutable_containers((traced.args, traced.attributes, *traced.kwargs.values()))
        )
        attempt.arguments = (*traced.args, *traced.kwargs.values())
        # Objects that are arguments may be others at the next call.
        owners = [function, *filter(_state.is_cell, attempt.arguments)]
        objects = _places.snapshot(
            place for place in _places.reachable(owners, enters_children=True) if type(place) is Attributes
        )
        try:
            result = _tree.map_leaves(_drained, function(*traced.args, **traced.kwargs))
        except Exception as error:
            attempt.diagnose(error)
            raise
        attempt.note_assignments(objects)
        if attempt.ending is not None or attempt.assigned:
            raise attempt.ending or Restart()

        outputs: list[Tensor] = []
        known: dict[int, Any] = {id(x): _Argument(index) for index, x in enumerate(given)}

        def output(tensor: Tensor, is_number: bool = False) -> _Output:
            outputs.append(_core.value_of(tensor))
            return _Output(len(outputs) - 1, is_number)

        def template(leaf: Any) -> Any:
            if isinstance(leaf, Size | TracedNumber):
                return output(as_scalar(leaf), is_number=True)
            if isinstance(leaf, Tensor) and id(leaf) not in known:
                known[id(leaf)] = output(leaf)
            return known[id(leaf)] if isinstance(leaf, Tensor) else leaf

        self._result = _tree.map_leaves(template, result)
        self._assignments = [_tree.map_leaves(template, place.get()) for place in self._attributes]
        self._writes = {
            index: output(x) for index, x in enumerate(given) if _core.stamp(x) != _core.stamp(inputs[index])
        }
        self._contents = {
            index: _tree.map_leaves(template, place.get())
            for index, (place, before) in enumerate(containers.items())
            if not place.is_same(before, place.get())
        }
        for place in self._attributes:
            place.set(None)
        attempt.forwards.clear()
        attempt.arguments = ()
        return outputs

    def _find_escaped(self, stranded: Callable[[], list[Tensor]], outputs: list[Tensor]) -> list[Tensor]:
        ours = set(map(id, outputs))

        def is_any_left() -> bool:
            return any(id(x) not in ours for x in stranded())

        # Most are only waiting for the collector, and are young.
        for generation in (1, 2):
            if is_any_left():
                gc.collect(generation)
        escaped = [x for x in stranded() if id(x) not in ours]
        if not all(map(_core.is_live, escaped)) or any(isinstance(x, TracedNumber) for x in escaped):
            raise Fallback(ESCAPE)
        self._escaped = [(x, _Output(len(outputs) + index, False)) for index, x in enumerate(escaped)]
        return [_core.value_of(x) for x in escaped]

    @property
    def has_escaped(self) -> bool:
        """Whether the function stores tensors in Python's state, which a graph cannot repeat."""
        return bool(self._escaped)

    def abandon(self) -> None:
        """Takes escaped tensors out of Python's state again, since no call will give them values."""
        _places.restore(self._entry)

    def _current_fingerprints(self) -> list[Hashable]:
        shared = _state.epoch, *[weight.requires_grad for weight in self._weights]
        return [shared, *[None if (cell := held()) is None else cell._fingerprint() for held in self._cells]]

    def is_current(self) -> bool:
        """Whether the Cells that ran are as they were then."""
        # Read once, so that a change which another thread makes during the check is not taken as checked.
        if self._checked_at != (changes := _state.changes):
            if self._fingerprints != self._current_fingerprints():
                return False
            self._checked_at = changes
        return True

    def changed_cell(self) -> str:
        """The class of a Cell that is not as it was."""
        for held, before in zip(self._cells, self._fingerprints[1:], strict=True):
            if (cell := held()) is None or cell._fingerprint() != before:
                return "a Cell" if cell is None else cell.cls_name
        return "a Parameter"

    @property
    def is_bare(self) -> bool:
        """Whether a call is no more than running the graph, whose one output is the result."""
        effects = self._attributes or self._writes or self._contents or self._callbacks or self._escaped
        return type(self._result) is _Output and not (
            self._result.is_number or effects or self.has_guards or self.communicates or _state.launcher
        )

    def launch(self, variables: Sequence[Tensor]) -> Sequence[Tensor] | None:
        """The graph's outputs; None if it is not for this call. If it raises, nothing has been changed."""
        launch = self._launch_among_ranks if self.communicates else self._launch
        return (
            launch(variables) if _state.launcher is None else _state.launcher(self, lambda: launch(variables))
        )

    def fill(self) -> None:
        """Runs the initializers of the slices that nothing has been loaded into."""
        while self.unfilled:
            self.unfilled.pop().init_data()

    def _launch_among_ranks(self, variables: Sequence[Tensor]) -> Sequence[Tensor] | None:
        if self.sharding is not None and _callbacks.is_recording():
            raise Refusal(
                RuntimeError(
                    "a function that is divided among ranks cannot be differentiated from outside. Take "
                    "the gradient inside a function that is compiled, or that is given to AutoParallel."
                )
            )
        self.fill()
        try:
            return self._launch(variables)
        except Exception as error:
            raise Refusal(error) from None

    def _launch(self, variables: Sequence[Tensor]) -> Sequence[Tensor] | None:
        if self._writes and len({_core.Memory(x).serial for x in variables}) < len(variables):
            # A write to one argument would miss another that shares its memory.
            raise RuntimeError(LEFT_TO_EAGER_MODE)
        if not self._callbacks:
            return self.graph.call(variables)
        _callbacks.keep(self._callbacks)
        with _printing.held_back() as lines:
            outputs = self.graph.call(variables)
        for line in lines if outputs is not None else ():
            line()
        return outputs

    def finish(
        self,
        outputs: Sequence[Tensor],
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
        variables: Sequence[Tensor],
    ) -> Any:
        """Does to Python's state what the function did, and returns its result."""
        result = self._result
        if (
            type(result) is _Output
            and len(outputs) == 1
            and not (result.is_number or self._attributes or self._contents)
        ):
            return outputs[0]

        def fill(leaf: Any) -> Any:
            if type(leaf) is _Output:
                return outputs[leaf.index].item() if leaf.is_number else outputs[leaf.index]
            return variables[leaf.index] if type(leaf) is _Argument else leaf

        for index, output in self._writes.items():
            variables[index]._write(fill(output))
        if self._contents:
            attributes = tuple(place.get() for place in self._attributes)
            containers = list(_mutable_containers((args, attributes, *kwargs.values())))
            for index, template in self._contents.items():
                containers[index].set(_tree.map_leaves(fill, template))
        for place, template in zip(self._attributes, self._assignments, strict=True):
            place.set(_tree.map_leaves(fill, template))
        if self._attributes:
            _state.note_change()
        for tensor, output in self._escaped:
            tensor._replace(fill(output))
        return _tree.map_leaves(fill, result)
