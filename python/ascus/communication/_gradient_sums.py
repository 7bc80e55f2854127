"""Summing the ranks' gradients in buckets, the first of which travel while later gradients are computed."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence

from ascus import _core
from ascus._parameter import Parameter
from ascus._tensor import Tensor
from ascus.communication._collectives import Meeting
from ascus.communication._world import Ranks


def plan_buckets(
    weights: Sequence[Parameter], bucket_bytes: int, starts: Collection[int] = ()
) -> list[list[int]]:
    """The positions in each bucket. The last weights come first, as their gradients tend to.

    A bucket has one dtype and one `comm_fusion`, of which 0 shares none. Given `starts`, sizes do not count.
    """
    buckets: list[list[int]] = []
    open_ones: dict[object, tuple[list[int], int]] = {}
    for position in reversed(range(len(weights))):
        weight = weights[position]
        kind = weight.dtype, weight.comm_fusion
        bucket, size = open_ones.pop(kind, ([], 0))
        bucket.append(position)
        size += weight.nbytes
        if (position in starts if starts else size >= bucket_bytes) or weight.comm_fusion == 0:
            buckets.append(bucket)
        else:
            open_ones[kind] = bucket, size
    return buckets + [bucket for bucket, _ in open_ones.values()]


class Round:
    """The sums of one backward pass, and a `Collector`.

    Buckets start in their order, which all ranks share.
    """

    def __init__(self, ranks: Ranks, buckets: Sequence[Sequence[int]], divisor: int) -> None:
        self._ranks, self._buckets, self._divisor = (
            Meeting("the sum of gradients", ranks).ranks,
            buckets,
            divisor,
        )
        self.begin()

    def begin(self) -> None:
        self._gradients: dict[int, Tensor] = {}
        self._started: list[tuple[Sequence[int], _core.Bucket]] = []
        self._next = 0

    def offer(self, position: int, gradient: Tensor) -> None:
        """Takes a gradient that is complete, ahead of `finish`."""
        self._gradients[position] = gradient
        while (
            len(self._ranks) > 1
            and self._next < len(self._buckets)
            and self._gradients.keys() >= set(self._buckets[self._next])
        ):
            self._start_next()

    def _start_next(self) -> None:
        members = [position for position in self._buckets[self._next] if position in self._gradients]
        self._next += 1
        # Gradients need not have their weights' dtype.
        for dtype in dict.fromkeys(self._gradients[position].dtype for position in members):
            alike = [position for position in members if self._gradients[position].dtype == dtype]
            previous = self._started[-1][1] if self._started else None
            self._started.append(
                (alike, _core.Bucket([self._gradients[p] for p in alike], self._ranks, previous))
            )

    def finish(self, gradients: Mapping[int, Tensor]) -> dict[int, Tensor]:
        """The sum of each, over the divisor."""
        sums = dict(gradients)
        if len(self._ranks) > 1:
            self._gradients = {**gradients, **self._gradients}
            while self._next < len(self._buckets):
                self._start_next()
            sums |= {
                p: total
                for members, bucket in self._started
                for p, total in zip(members, bucket.finish(), strict=True)
            }
        return (
            sums
            if self._divisor == 1
            else {position: total / self._divisor for position, total in sums.items()}
        )
