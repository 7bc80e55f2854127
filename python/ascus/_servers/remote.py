"""What a worker has of a Parameter that a server keeps."""

from __future__ import annotations

import itertools
from typing import Any

from ascus import _callbacks, _core
from ascus import dtype as dtypes
from ascus._compile._state import outdate_every_graph, thread
from ascus._parameter import Parameter
from ascus._servers import links, settings
from ascus._servers.keeper import stand_in
from ascus._tensor import Generation, Tensor
from ascus.communication import _world
from ascus.communication._collectives import like
from ascus.initializer import Init, initializer

#: Every worker runs the same program, and so counts alike.
_keys = itertools.count()


class Remote:
    """A `Part` for an optimizer's state, of which the worker holds only a stand-in."""

    def __init__(self, link: links.Link, whole: tuple[int, ...], first: Any, is_sparse: bool = False) -> None:
        self.link, self.whole, self.key = link, whole, next(_keys)
        #: Set while the worker's own optimizer runs, on stand-ins.
        self.is_stepping = False
        link.ask("create", self.key, first if link.is_first else None, is_sparse)

    def local(self, dtype: dtypes.Type, value: Tensor | None = None) -> Tensor:
        """What the worker holds, given the whole `value` if that is at hand."""
        return stand_in(len(self.whole), dtype)

    def accepts(self, shape: tuple[int, ...]) -> bool:
        return shape == self.whole

    def take(self, parameter: Parameter, value: Tensor) -> Tensor:
        self.link.ask("write", self.key, value.value())
        return self.local(parameter.dtype, value)

    def saved(self, parameter: Parameter, is_integrated: bool) -> Tensor:
        value: Tensor = self.link.ask("read", self.key, None)
        return value

    def give_clone(self, clone: Parameter, init: Init) -> None:
        is_same = isinstance(init, str) and init == "same"
        first = self.key if is_same else _first_value(initializer(init, self.whole, clone.dtype))
        _hand_over(clone, Remote(self.link, self.whole, first))


class Copy(Remote):
    """A weight of which the worker computes with a whole copy."""

    def local(self, dtype: dtypes.Type, value: Tensor | None = None) -> Tensor:
        return self.link.ask("read", self.key, None) if value is None else value


class Table(Remote):
    """An embedding table, of which the worker holds the rows that it has looked up since the last update.

    The Parameter is the cache of those, so its gradient is scaled and clipped like any other.
    """

    def __init__(
        self, link: links.Link, whole: tuple[int, ...], first: Any, is_sparse: bool, capacity: int
    ) -> None:
        super().__init__(link, whole, first, is_sparse)
        self.capacity = capacity
        self.slots: dict[int, int] = {}

    def local(self, dtype: dtypes.Type, value: Tensor | None = None) -> Tensor:
        return _core.full((self.capacity, *self.whole[1:]), dtype, 0)

    def look_up(self, cache: Parameter, ids: Tensor) -> Tensor:
        """The rows at `ids`, which are in range."""
        flat = _core.reshape(ids, (ids.size,))
        results = [like(flat.shape, dtypes.int64), like((ids.size, *self.whole[1:]), cache.dtype)]
        is_differentiated = _callbacks.is_recording() and not (
            thread.attempt and _callbacks.has_one_recorder()
        )
        slots, rows = _callbacks.host_call(
            "look_up",
            lambda x: self._fetch(cache.name, x.tolist(), is_differentiated),
            [flat],
            results,
            is_ordered=True,
        )
        if is_differentiated:
            cache._write(_core.scatter(cache, slots, rows, _core.ScatterMode.Replace, 0))
            rows = _core.gather(cache, slots, 0, 0)
        return _core.reshape(rows, (*ids.shape, *self.whole[1:]))

    def _fetch(self, name: str, ids: list[int], is_kept: bool) -> tuple[Tensor, Tensor]:
        distinct = {row: position for position, row in enumerate(dict.fromkeys(ids))}
        if is_kept and len(self.slots.keys() | distinct.keys()) > self.capacity:
            raise RuntimeError(
                f"{name}: more than {self.capacity} different rows were looked up for one "
                "update. Raise vocab_cache_size."
            )
        fetched = self.link.ask("read", self.key, Tensor(list(distinct), dtypes.int64))
        slots = [self.slots.setdefault(row, len(self.slots)) if is_kept else 0 for row in ids]
        return Tensor(slots, dtypes.int64), _core.gather(
            fetched, Tensor([distinct[row] for row in ids], dtypes.int64), 0, 0
        )

    def rows_of(self, gradient: Tensor) -> tuple[Tensor, Tensor]:
        """The rows that the cache's gradient is of, with theirs. It empties the cache."""
        rows, self.slots = list(self.slots), {}
        return Tensor(rows, dtypes.int64), gradient[: len(rows)]


def _first_value(x: Tensor) -> Generation | Tensor:
    """An initializer that has yet to run does so on the server."""
    fill = x._swap_fill(None)
    x._swap_fill(fill)
    return fill if isinstance(fill, Generation) else _core.value_of(x)


def _hand_over(parameter: Parameter, part: Remote) -> None:
    parameter._replace(part.local(parameter.dtype))
    parameter._hold(part)


def keep_on(link: links.Link, parameter: Parameter, is_state: bool = False) -> None:
    """Moves a Parameter to a server."""
    if parameter._part is not None:
        if isinstance(parameter._part, Remote) and parameter._part.link.is_shared == link.is_shared:
            return
        raise ValueError(f"{parameter.name!r} is sharded already, or kept on the host")
    link.kept_bytes += parameter.nbytes
    whole, first = parameter.shape, _first_value(parameter)
    if parameter._cached_rows and not is_state:
        part: Remote = Table(link, whole, first, parameter._is_sparse, min(parameter._cached_rows, whole[0]))
    else:
        part = (Remote if is_state else Copy)(link, whole, first, parameter._is_sparse)
    _hand_over(parameter, part)
    outdate_every_graph()


def keep_on_a_server(parameter: Parameter) -> None:
    """On the job's server that keeps least so far."""
    if not (settings.is_enabled() and _world.membership and _world.membership.launch.server_count):
        raise RuntimeError(
            "set_param_ps: call set_ps_context(enable_ps=True) and init() first, in a "
            "job with MS_SERVER_NUM servers"
        )
    keep_on(min(links.servers(_world.membership), key=lambda link: link.kept_bytes), parameter)


def keep_off_the_device(parameter: Parameter) -> None:
    """On a server if the job has them, and otherwise in this host's memory."""
    if settings.is_enabled():
        keep_on_a_server(parameter)
    else:
        keep_on(links.helper(), parameter)
