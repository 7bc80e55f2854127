"""Pools that shrink images by any ratio, with windows placed at random (Graham, "Fractional Max-Pooling")."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._seed import next_key
from ascus._streams import key_from
from ascus._tensor import Tensor
from ascus.ops._adapt import Ints, widened
from ascus.ops._images import (
    Located,
    batch_optional,
    channels_first,
    checked_format,
    clipped,
    floating,
    in_format,
    named,
    of_shape,
    seed_of,
)
from ascus.ops._primitive import Primitive
from ascus.ops._spans import Spans, span_maxima, span_means
from ascus.ops._windows import per_axis

__all__ = [
    "FractionalAvgPool", "FractionalMaxPool", "FractionalMaxPool3DWithFixedKsize",
    "FractionalMaxPoolWithFixedKsize", "fractional_max_pool2d", "fractional_max_pool3d",
]  # fmt: skip


def _fixed_windows(
    op: str, x: Tensor, window: Sequence[int], counts: Sequence[int], samples: Tensor
) -> tuple[Tensor, Tensor]:
    """`samples` [batch, channels, rank], in [0, 1), shift each image's windows along each axis."""
    rank = len(window)
    of_shape(op, "the random samples", floating(op, "the random samples", samples), *x.shape[:2], rank)
    # Images list the column's sample first, but volumes the depth's.
    shifts = _core.unstack(_core.stop_gradient(widened(samples)), 2)[:: -1 if rank == 2 else 1]
    spans = []
    for size, taps, count, shift in zip(x.shape[2:], window, counts, shifts, strict=True):
        room = size - taps
        if count > room + 1:
            raise ValueError(
                f"{op}: {tuple(counts)} windows of size {tuple(window)} do not fit in {x.shape[2:]}"
            )
        numbers, spacing = _core.iota(count), room / max(count - 1, 1)
        starts = _core.floor((numbers + shift[..., None]) * spacing) - _core.floor(shift[..., None] * spacing)
        first = _core.where(numbers == count - 1, room, clipped(starts.long(), 0, room))
        spans.append(Spans(first, first + (taps - 1), taps))
    return span_maxima(x, spans)


def _counts(
    op: str, spatial: Sequence[int], size: Ints | None, ratio: float | Sequence[float] | None
) -> Ints:
    if size is not None:
        return size
    ratios = ratio if isinstance(ratio, Sequence) else [ratio] * len(spatial)
    if ratio is None or len(ratios) != len(spatial):
        raise ValueError(
            f"{op}: needs output_size, or one or {len(spatial)} of output_ratio, but got {ratio}"
        )
    shares = [_arguments.number(op, "output_ratio", share or 0, "(0, 1]") for share in ratios]
    return [math.floor(n * share) for n, share in zip(spatial, shares, strict=True)]


def _fractional_pool(rank: int) -> Callable[..., Located]:
    op = f"fractional_max_pool{rank}d"

    @named(
        op,
        f"The maxima of {rank}-D windows at random places: `output_size`, else `output_ratio` of the size.",
    )
    def pool(
        input: Tensor,
        kernel_size: Ints,
        output_size: Ints | None = None,
        output_ratio: float | Sequence[float] | None = None,
        return_indices: bool = False,
        _random_samples: Tensor | None = None,
    ) -> Located:
        window = per_axis(op, "kernel_size", kernel_size, rank)

        def of_batch(x: Tensor) -> tuple[Tensor, Tensor]:
            counts = per_axis(op, "output_size", _counts(op, x.shape[2:], output_size, output_ratio), rank)
            samples = _random_samples
            if samples is None:
                samples = _core.random_uniform(next_key(op), (*x.shape[:2], rank), dtypes.float32)
            return _fixed_windows(op, x, window, counts, samples)

        found = batch_optional(op, rank, input, of_batch)
        return found if _arguments.flag(op, "return_indices", return_indices) else found[0]

    return pool


fractional_max_pool2d, fractional_max_pool3d = _fractional_pool(2), _fractional_pool(3)


class _FixedKsize(Primitive):
    def __init__(self, ksize: Ints, output_shape: Ints, data_format: str, *formats: str) -> None:
        name = type(self).__name__
        rank = len(checked_format(name, data_format, *formats)) - 2
        # The size of the window is documented as a float.
        listed: Sequence[Any] = ksize if isinstance(ksize, Sequence) else [ksize]
        whole = [int(size) if isinstance(size, float) and size.is_integer() else size for size in listed]
        window = per_axis(name, "ksize", whole, rank)
        counts = per_axis(name, "output_shape", output_shape, rank)
        super().__init__(name, ksize=window, output_shape=counts, data_format=data_format)

    def __call__(self, x: Tensor, random_samples: Tensor) -> tuple[Tensor, Tensor]:
        def of_batch(batch: Tensor) -> tuple[Tensor, Tensor]:
            images = channels_first(self.name, self.data_format, batch)
            found = _fixed_windows(self.name, images, self.ksize, self.output_shape, random_samples)
            return in_format(self.data_format, found)

        return batch_optional(self.name, len(self.ksize), x, of_batch)


class FractionalMaxPoolWithFixedKsize(_FixedKsize):
    """`fractional_max_pool2d` with given random samples, and the positions of the maxima."""

    def __init__(self, ksize: Ints, output_shape: Ints, data_format: str = "NCHW") -> None:
        super().__init__(ksize, output_shape, data_format, "NCHW")


class FractionalMaxPool3DWithFixedKsize(_FixedKsize):
    """`fractional_max_pool3d` with given random samples, and the positions of the maxima."""

    def __init__(self, ksize: Ints, output_shape: Ints, data_format: str = "NCDHW") -> None:
        super().__init__(ksize, output_shape, data_format, "NCDHW", "NDHWC")


class _Partition(Primitive):
    """Cuts images [batch, height, width, channels] into cells whose sides differ by at most one."""

    def __init__(
        self,
        pooling_ratio: Sequence[float],
        pseudo_random: bool = False,
        overlapping: bool = False,
        deterministic: bool = False,
        seed: int = 0,
        seed2: int = 0,
    ) -> None:
        name = type(self).__name__
        _arguments.of_type(name, "pooling_ratio", pooling_ratio, list, tuple)
        ratios = [_arguments.number(name, "pooling_ratio", ratio, "[1, inf)") for ratio in pooling_ratio]
        if len(ratios) != 4 or ratios[::3] != [1, 1]:
            raise ValueError(
                f"{name}: pooling_ratio must be [1.0, rows, columns, 1.0], but got {pooling_ratio}"
            )
        flags = {"pseudo_random": pseudo_random, "overlapping": overlapping, "deterministic": deterministic}
        super().__init__(
            name,
            pooling_ratio=ratios,
            **{setting: _arguments.flag(name, setting, value) for setting, value in flags.items()},
            seed=_arguments.integer(name, "seed", seed),
            seed2=_arguments.integer(name, "seed2", seed2),
        )

    def _bounds(self, axis: int, size: int) -> Tensor:
        count: int = math.floor(size / self.pooling_ratio[axis])
        if count < 1:
            raise ValueError(
                f"{self.name}: pooling_ratio {self.pooling_ratio} leaves nothing of {size} pixels"
            )
        seed = seed_of(self.seed, self.seed2)
        key = key_from(seed * 4 + axis) if self.deterministic else next_key(self.name, seed or None)
        draws = _core.random_uniform(key, (count,), dtypes.float64)
        if self.pseudo_random:
            return (_core.iota(count + 1) * size + (draws[0] * count).long()) // count
        sides = (_core.argsort(draws, 0, False, count) < size % count).long() + size // count
        return _core.pad(_core.cumsum(sides, 0, False), (1,), (0,))

    def _pool(self, images: Tensor, spans: Sequence[Spans]) -> Tensor:
        raise NotImplementedError

    def __call__(self, x: Tensor) -> tuple[Tensor, ...]:
        images = channels_first(self.name, "NHWC", x)
        bounds = [self._bounds(axis, x.shape[axis]) for axis in (1, 2)]
        spans = [
            Spans(b[:-1], _core.minimum(b[1:] - (not self.overlapping), size - 1), size // (b.size - 1) + 2)
            for b, size in zip(bounds, images.shape[2:], strict=True)
        ]
        return in_format("NHWC", self._pool(images, spans)), *bounds


class FractionalMaxPool(_Partition):
    """The maxima of random cells of [batch, height, width, channels], then their rows' and columns' bounds.

    `pseudo_random` spreads the larger cells evenly, `overlapping` gives each its neighbour's first row and
    column too, and `deterministic` takes the same cells at every call.
    """

    def _pool(self, images: Tensor, spans: Sequence[Spans]) -> Tensor:
        return span_maxima(images, spans)[0]


class FractionalAvgPool(_Partition):
    """`FractionalMaxPool` with means, which for integers are rounded towards zero."""

    def _pool(self, images: Tensor, spans: Sequence[Spans]) -> Tensor:
        is_exact = not images.is_floating_point()
        wide = _core.cast(images, dtypes.float64) if is_exact else widened(images)
        means = span_means(span_means(wide, 2, spans[0]), 3, spans[1])
        if is_exact:
            # Two divisions can leave a whole mean just short of itself.
            areas = (spans[0].last - spans[0].first + 1)[:, None] * (spans[1].last - spans[1].first + 1)
            means = _core.round(means * areas) / areas
        return _core.cast(means, images.dtype)
