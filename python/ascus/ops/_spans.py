"""Maxima and means over windows that are unevenly placed, and so are given by their bounds on each axis."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ascus import _core
from ascus import dtype as dtypes
from ascus._tensor import Tensor


class Spans(NamedTuple):
    """Where windows lie on one axis: Int64 [count], or [batch, channels, count] if that varies by image."""

    first: Tensor
    last: Tensor
    #: No window has more elements than this.
    longest: int
    step: int = 1

    def taps(self) -> Tensor:
        """The positions in each window, on a new last axis. A short window repeats its last."""
        return _core.minimum(
            self.first[..., None] + _core.iota(self.longest) * self.step, self.last[..., None]
        )


def covering(size: int, count: int) -> Spans:
    """`count` even windows that cover an axis, and share the elements that their bounds cut."""
    numbers = _core.iota(count)
    return Spans(numbers * size // count, ((numbers + 1) * size - 1) // count, (size - 1) // count + 2)


def along(values: Tensor, x: Tensor, axis: int) -> Tensor:
    """`values` shaped so that their last axis broadcasts along `axis` of `x`."""
    return _core.reshape(values, (*values.shape, *[1] * (x.ndim - axis - 1)))


def span_means(x: Tensor, axis: int, spans: Spans) -> Tensor:
    """The mean of each window along one axis of a floating tensor."""
    lengths = spans.last - spans.first + 1
    counts = along(_core.iota(spans.longest) < lengths[:, None], x, axis)
    totals = _core.sum(_core.where(counts, _core.gather(x, spans.taps(), axis), 0), (axis + 1,))
    return totals / along(_core.cast(lengths, x.dtype), x, axis)


def even_means(x: Tensor, axis: int, count: int) -> Tensor:
    """The means of the windows of `covering`."""
    size = x.shape[axis]
    if size % count:
        return span_means(x, axis, covering(size, count))
    return _core.mean(
        _core.reshape(x, (*x.shape[:axis], count, size // count, *x.shape[axis + 1 :])), [axis + 1]
    )


def span_maxima(x: Tensor, spans: Sequence[Spans]) -> tuple[Tensor, Tensor]:
    """The first maximum of each window of [batch, channels, spatial...], and its Int64 place in the image."""
    best, places, inner = _core.stop_gradient(x), _core.constant((), dtypes.int64, 0), 1
    # With the last axis first, the winner among equals is the first in row-major order.
    for axis in reversed(range(2, x.ndim)):
        windows = spans[axis - 2]
        taps = windows.taps()
        winners = _core.argmax(_core.gather(best, taps, axis, taps.ndim - 2), axis + 1)
        first = windows.first
        starts = _core.reshape(first, (*first.shape[:-1], *[1] * (axis - 2), first.shape[-1]))
        chosen = along(starts, x, axis) + winners * windows.step
        best = _core.take_along_axis(best, chosen, axis)
        places = chosen * inner + _core.take_along_axis(places, chosen, axis) if places.ndim else chosen
        inner *= x.shape[axis]
    return _core.gather(_core.reshape(x, (*x.shape[:2], inner)), places, 2, 2), places
