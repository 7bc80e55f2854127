"""The collectives as functions of tensors, which every calling style adapts. They trace and differentiate."""

from __future__ import annotations

import pickle
from collections.abc import Sequence
from typing import Any

import numpy as np

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._compile._state import sharding_session, thread
from ascus._tensor import Tensor
from ascus.communication import _world
from ascus.communication._world import WORLD, Ranks

Kind = _core.OccasionKind


def like(shape: Sequence[int], dtype: dtypes.Type) -> Tensor:
    """A tensor that takes no memory, and says what is to be received."""
    return _core.constant(tuple(shape), dtype, 0)


class Meeting:
    """One call, by this rank, of something that a group does together.

    Roots and peers are ranks of the job.
    """

    def __init__(self, caller: str, group: str | Ranks | None = WORLD) -> None:
        self.caller = caller
        self.ranks = group if isinstance(group, tuple) else _world.ranks_of(caller, group)
        self.position = _world.position_in(caller, self.ranks)
        self.rank, self.size = self.ranks[self.position], len(self.ranks)
        if thread.attempt is not None:
            thread.attempt.communicates = True

    def _occasion(self, detail: str = "", kind: Kind = Kind.collective, tag: int = 0) -> _core.Occasion:
        if sharding_session() is not None:
            raise RuntimeError(
                f"{self.caller}: a function that is divided among ranks computes on "
                "whole tensors, so no rank has "
                "a value of its own to send. Use parallel.function.reshard, or call this outside."
            )
        return _core.Occasion(
            self.caller + detail if kind == Kind.collective else "a message", self.ranks, kind, tag
        )

    def tensor(self, x: Tensor) -> Tensor:
        return _arguments.of_type(self.caller, "the input", x, Tensor)

    def member(self, rank: int) -> int:
        return self.ranks[_world.position_in(self.caller, self.ranks, rank)]

    def fold(self, op: str) -> _core.Fold:
        return _core.Fold[_arguments.one_of(self.caller, "op", op, *_core.Fold.__members__)]

    def one_for_each(self, name: str, items: Sequence[Any]) -> Sequence[Any]:
        if len(_arguments.of_type(self.caller, name, items, list, tuple)) != self.size:
            raise ValueError(
                f"{self.caller}: {name} needs an entry for each of {self.size} rank(s), but has {len(items)}"
            )
        return items

    def sizes(self, total: int, given: Sequence[int] | Tensor | None) -> list[int]:
        """How many of `total` rows are for each rank: as `given`, or else equally many."""
        if given is None or (not isinstance(given, Tensor) and len(given) == 0):
            if total % self.size:
                raise ValueError(
                    f"{self.caller}: {total} rows cannot be shared equally among {self.size} ranks"
                )
            return [total // self.size] * self.size
        if sum(sizes := self.counts(given)) != total:
            raise ValueError(f"{self.caller}: the sizes {sizes} do not add up to {total}")
        return sizes

    def counts(self, given: Sequence[int] | Tensor) -> list[int]:
        listed = self.one_for_each("a list of sizes", given.tolist() if isinstance(given, Tensor) else given)
        return [_arguments.integer(self.caller, "each size", size, at_least=0) for size in listed]

    def rows(self, x: Tensor, given: Sequence[int] | Tensor | None = None) -> Sequence[Tensor]:
        """`x`, cut along its first axis into a part for each rank."""
        if self.tensor(x).ndim == 0:
            raise ValueError(f"{self.caller}: the input needs at least one axis")
        return _core.split(x, self.sizes(len(x), given), 0)

    # Among all

    def all_reduce(self, x: Tensor, op: str = "sum") -> Tensor:
        if sharding_session() is None:
            return _core.all_reduce(self.tensor(x), self._occasion(), self.fold(op))
        # Steps that check for overflow do this in every mode. Here, all ranks have the same whole.
        fold = self.fold(op)
        return _core.folded(
            [self.tensor(x)] * (self.size if fold in (_core.Fold.sum, _core.Fold.prod) else 1), fold
        )

    def stacked(self, x: Tensor) -> Tensor:
        """Each rank's `x`, along a new first axis."""
        return _core.all_gather(self.tensor(x), self._occasion())

    def all_gather(self, x: Tensor) -> Tensor:
        """Each rank's `x`, along its first axis."""
        stacked = self.stacked(x)
        return _core.reshape(stacked, (self.size * len(x), *x.shape[1:])) if x.ndim else stacked

    def reduce_scatter(self, x: Tensor, op: str = "sum") -> Tensor:
        part = self.rows(x)[0]
        return _core.reduce_scatter(
            _core.reshape(x, (self.size, *part.shape)), self._occasion(), self.fold(op)
        )

    def all_to_all(self, parts: Sequence[Tensor], incoming: Sequence[Tensor]) -> tuple[Tensor, ...]:
        """Sends each rank its part, and receives from each a tensor like that of `incoming`."""
        parts = [self.tensor(part) for part in self.one_for_each("the inputs", parts)]
        incoming = [self.tensor(part) for part in self.one_for_each("the outputs", incoming)]
        return _core.trade(self._occasion(), parts, self.ranks, incoming, self.ranks)

    def rows_from_all(self, parts: Sequence[Tensor], counts: Sequence[int]) -> Tensor:
        """`all_to_all`, where each rank sends this one so many rows."""
        incoming = [like((count, *parts[0].shape[1:]), parts[0].dtype) for count in counts]
        return _core.concatenate(self.all_to_all(parts, incoming), 0)

    def fold_own(self, parts: Sequence[Tensor], op: str) -> Tensor:
        """`reduce_scatter` of parts that may differ in shape."""
        own = self.one_for_each("the inputs", parts)[self.position]
        return _core.folded(self.all_to_all(parts, [own] * self.size), self.fold(op))

    def barrier(self) -> None:
        _core.trade(self._occasion(), (), (), (), ())

    # To and from a root

    def scatter(self, parts: Sequence[Tensor], own: Tensor, root: int) -> Tensor:
        """The root's part for this rank, which is like `own`. The other ranks' `parts` are not sent."""
        is_root = self.member(root) == self.rank
        sent = [self.tensor(part) for part in (self.one_for_each("the inputs", parts) if is_root else parts)]
        peers = self.ranks if is_root else [_core.NOBODY] * len(sent)
        return _core.trade(self._occasion(f" from rank {root}"), sent, peers, [self.tensor(own)], [root])[0]

    def broadcast(self, x: Tensor, root: int) -> Tensor:
        return self.scatter([x] * (self.size if root == self.rank else 1), x, root)

    def gather(self, x: Tensor, root: int, incoming: Sequence[Tensor] | None = None) -> tuple[Tensor, ...]:
        """For the root, each rank's `x`. For the others, one zero."""
        occasion, sent = self._occasion(f" to rank {root}"), [self.tensor(x)]
        if self.member(root) != self.rank:
            return _core.trade(occasion, sent, [root], [like((1,), x.dtype)], [_core.NOBODY])
        incoming = sent * self.size if incoming is None else self.one_for_each("the outputs", incoming)
        return _core.trade(occasion, sent, [root], incoming, self.ranks)

    def reduce(self, x: Tensor, root: int, op: str) -> Tensor:
        return _core.folded(self.gather(x, root), self.fold(op))

    # Between two

    def messages(
        self,
        outgoing: Sequence[tuple[Tensor, int]],
        incoming: Sequence[tuple[Tensor, int]],
        tag: int = 0,
        kind: Kind = Kind.message,
    ) -> tuple[Tensor, ...]:
        """Sends and receives tensors, each with its peer. The senders do not wait for the receivers."""
        occasion = self._occasion("", kind, _arguments.integer(self.caller, "tag", tag, at_least=0))
        sides = [
            (
                [self.tensor(x) for x, _ in side],
                [peer if peer is NOBODY else self.member(peer) for _, peer in side],
            )
            for side in (outgoing, incoming)
        ]
        return _core.trade(occasion, *sides[0], *sides[1])

    # Python objects

    def swap_objects(self, objects: dict[int, Any], sources: Sequence[int]) -> list[Any]:
        """Sends each rank in `objects` its object, and returns those that `sources` send."""
        distinct = {id(item): item for item in objects.values()}
        payloads = {key: _pickled(item) for key, item in distinct.items()}
        sent, peers, occasion = (
            [payloads[id(item)] for item in objects.values()],
            list(objects),
            self._occasion(),
        )
        lengths = _core.trade(
            occasion, [Tensor(x.size) for x in sent], peers, [Tensor(0)] * len(sources), sources
        )
        incoming = [like((length.item(),), dtypes.uint8) for length in lengths]
        return [_unpickled(x) for x in _core.trade(occasion, sent, peers, incoming, sources)]

    def all_gather_objects(self, item: Any) -> list[Any]:
        return self.swap_objects(dict.fromkeys(self.ranks, item), self.ranks)

    def broadcast_object(self, item: Any, root: int) -> Any:
        return self.swap_objects(
            dict.fromkeys(self.ranks if self.member(root) == self.rank else (), item), [root]
        )[0]

    def send_bytes(self, payload: bytes, peer: int, tag: int) -> None:
        x = Tensor(np.frombuffer(payload, np.uint8))
        self.messages([(Tensor(x.size), peer), (x, peer)], (), tag)

    def receive_bytes(self, peer: int, tag: int) -> bytes:
        """It waits as long as it takes."""
        (length,) = self.messages((), [(Tensor(0), peer)], tag, Kind.request)
        return self.messages((), [(like((length.item(),), dtypes.uint8), peer)], tag)[0].asnumpy().tobytes()


class _Nobody(int):
    """A peer that a user cannot name by mistake."""


NOBODY = _Nobody(_core.NOBODY)


def _pickled(item: Any) -> Tensor:
    return Tensor(np.frombuffer(pickle.dumps(item), np.uint8))


def _unpickled(payload: Tensor) -> Any:
    return pickle.loads(payload.asnumpy().data)


def gathered(x: Tensor, group: str = WORLD) -> list[Tensor]:
    """Each rank's `x`, in the order of the ranks."""
    meeting = Meeting("gather", group)
    return list(meeting.stacked(x)) if meeting.size > 1 else [x]
