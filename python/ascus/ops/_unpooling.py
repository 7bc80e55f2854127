"""Putting maxima back where a pool found them, among zeros."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

from ascus import _core
from ascus._tensor import Tensor
from ascus.ops._adapt import Ints, as_ints, checked_tensor
from ascus.ops._guards import index_dtype, of_rank, verified
from ascus.ops._images import batch_optional, channels_first, checked_format, in_format, named, of_shape
from ascus.ops._primitive import Primitive
from ascus.ops._windows import per_axis

__all__ = ["MaxUnpool2D", "MaxUnpool3D", "max_unpool1d", "max_unpool2d", "max_unpool3d"]

#: The window, the strides and the padding of the pool.
_Geometry = tuple[Sequence[int], Sequence[int], Sequence[int]]


def _geometry(op: str, rank: int, kernel_size: Ints, stride: Ints | None, padding: Ints) -> _Geometry:
    window = per_axis(op, "kernel_size", kernel_size, rank)
    strides = per_axis(op, "stride", 0 if stride is None else stride, rank, at_least=0)
    steps = per_axis(op, "stride", strides, rank) if any(strides) else window
    return window, steps, per_axis(op, "padding", padding, rank, at_least=0)


def _unpool(op: str, x: Tensor, places: Tensor, geometry: _Geometry, shape: Sequence[int]) -> Tensor:
    """`shape` is the end of the result's shape, from its spatial axes or before; or empty."""
    index_dtype(op, "the indices", places.dtype)
    least = [(n - 1) * step - 2 * pad + k for n, k, step, pad in zip(x.shape[2:], *geometry, strict=True)]
    spatial = shape[-len(least) :] or least
    is_near = all(abs(m - n) < step for m, n, step in zip(spatial, least, geometry[1], strict=False))
    result = (*x.shape[:2], *spatial)
    if (
        not is_near
        or min(spatial) < 1
        or len(result) != x.ndim
        or result[x.ndim - len(shape) :] != tuple(shape)
    ):
        raise ValueError(
            f"{op}: a pool with these settings does not take {tuple(shape or result)} to {x.shape}"
        )
    size = math.prod(spatial)
    places = verified(places, (places >= 0) & (places < size), f"{op}: an index lies outside the image")
    zeros = _core.constant((*x.shape[:2], size), x.dtype, 0)
    return _core.reshape(_core.scatter(zeros, places, x, _core.ScatterMode.Replace, 2, 2), result)


def max_unpool(
    op: str,
    rank: int,
    x: Tensor,
    indices: Tensor,
    kernel_size: Ints,
    stride: Ints | None,
    padding: Ints,
    output_size: Sequence[int] | None,
) -> Tensor:
    """The inverse of a pool, so far as it has one."""
    geometry = _geometry(op, rank, kernel_size, stride, padding)
    if not isinstance(output_size, (tuple, list, type(None))):
        raise ValueError(f"{op}: output_size must be a tuple, but got {type(output_size).__name__}")
    of_shape(op, "indices", indices, *checked_tensor(op, x).shape)
    shape = as_ints(output_size or ())
    return batch_optional(
        op, rank, x, lambda batch: _unpool(op, batch, _core.reshape(indices, batch.shape), geometry, shape)
    )


def _unpooling(rank: int) -> Callable[..., Tensor]:
    op = f"max_unpool{rank}d"

    @named(op, f"Zeros like a {rank}-D pool's input, or of `output_size`, with `x` at the flat `indices`.")
    def unpool(
        x: Tensor,
        indices: Tensor,
        kernel_size: Ints,
        stride: Ints | None = None,
        padding: Ints = 0,
        output_size: Sequence[int] | None = None,
    ) -> Tensor:
        return max_unpool(op, rank, x, indices, kernel_size, stride, padding, output_size)

    return unpool


max_unpool1d, max_unpool2d, max_unpool3d = _unpooling(1), _unpooling(2), _unpooling(3)


class _MaxUnpool(Primitive):
    def __init__(
        self, geometry: _Geometry, output_shape: Sequence[int], data_format: str, *formats: str
    ) -> None:
        name, shape = type(self).__name__, as_ints(output_shape)
        if len(shape) not in (0, len(checked_format(name, data_format, *formats))):
            raise ValueError(
                f"{name}: output_shape must be empty or in the format {data_format}, but is {shape}"
            )
        ksize, strides, pads = geometry
        super().__init__(
            name, ksize=ksize, strides=strides, pads=pads, output_shape=shape, data_format=data_format
        )

    def __call__(self, x: Tensor, argmax: Tensor) -> Tensor:
        name, layout, shape = self.name, self.data_format, self.output_shape
        of_shape(name, "argmax", argmax, *of_rank(name, "x", x, len(layout)).shape)
        if shape and layout.endswith("C"):
            shape = (shape[0], shape[-1], *shape[1:-1])
        values, places = channels_first(name, layout, x), channels_first(name, layout, argmax)
        return in_format(layout, _unpool(name, values, places, (self.ksize, self.strides, self.pads), shape))


class MaxUnpool2D(_MaxUnpool):
    """`max_unpool2d` with fixed settings. Strides of 0 mean `ksize`."""

    def __init__(
        self,
        ksize: Ints,
        strides: Ints = 0,
        pads: Ints = 0,
        output_shape: Sequence[int] = (),
        data_format: str = "NCHW",
    ) -> None:
        geometry = _geometry("MaxUnpool2D", 2, ksize, strides, pads)
        super().__init__(geometry, output_shape, data_format, "NCHW", "NHWC")


class MaxUnpool3D(_MaxUnpool):
    """`max_unpool3d` with fixed settings. Strides of 0 mean `ksize`."""

    def __init__(
        self,
        ksize: Ints,
        strides: Ints = 0,
        pads: Ints = 0,
        output_shape: Sequence[int] = (),
        data_format: str = "NCDHW",
    ) -> None:
        geometry = _geometry("MaxUnpool3D", 3, ksize, strides, pads)
        super().__init__(geometry, output_shape, data_format, "NCDHW", "NDHWC")
