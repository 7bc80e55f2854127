"""Tensors made from data, filled with one value, or drawn at random."""

from __future__ import annotations

from ascus import _arguments, _core, ops
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.numpy._adapt import ArrayLike, as_array, with_rank
from ascus.numpy._dtypes import INTEGERS, DTypeLike, as_dtype
from ascus.ops._adapt import LARGEST_RANK, Ints, as_ints

__all__ = [
    "array", "asarray", "asfarray", "copy", "empty", "empty_like", "full", "full_like", "ones", "ones_like",
    "rand", "randint", "randn", "zeros", "zeros_like",
]  # fmt: skip


def array(obj: ArrayLike, dtype: DTypeLike | None = None, copy: bool = True, ndmin: int = 0) -> Tensor:
    """A tensor of at least `ndmin` axes. Without `copy`, it shares the memory of a tensor in that dtype."""
    result = as_array(obj, dtype)
    if _arguments.flag("array", "copy", copy) and result is obj:
        result = _core.copy(result)
    _arguments.integer("array", "ndmin", ndmin, at_most=LARGEST_RANK)
    return with_rank(result, ndmin)


def asarray(a: ArrayLike, dtype: DTypeLike | None = None) -> Tensor:
    """A tensor as it is; other data as Float32, Int32 (Int64 if it needs that) or Bool by default."""
    return as_array(a, dtype)


def asfarray(a: ArrayLike, dtype: DTypeLike | None = dtypes.float32) -> Tensor:
    """`asarray` in a floating dtype: Float32, if `dtype` is not one."""
    is_floating = dtype is not None and as_dtype(dtype) in dtypes.float_type
    return as_array(a, dtype if is_floating else dtypes.float32)


def copy(a: ArrayLike) -> Tensor:
    """The same elements in memory of their own."""
    return array(a)


def full(shape: Ints, fill_value: ArrayLike, dtype: DTypeLike | None = None) -> Tensor:
    """`fill_value` broadcast to `shape`, by default in the dtype that `asarray` gives it."""
    if dtype is not None and isinstance(fill_value, (int, float)):
        return _core.full(as_ints(shape), as_dtype(dtype), fill_value)
    return _core.copy(_core.broadcast_to(as_array(fill_value, dtype), _sizes("full", shape)))


def _sizes(op: str, shape: Ints) -> tuple[int, ...]:
    sizes = as_ints(shape)
    if any(size < 0 for size in sizes):
        raise ValueError(f"{op}: sizes cannot be negative, but the shape is {sizes}")
    return sizes


def zeros(shape: Ints, dtype: DTypeLike = dtypes.float32) -> Tensor:
    """Zeros."""
    return full(shape, 0, as_dtype(dtype))


def ones(shape: Ints, dtype: DTypeLike = dtypes.float32) -> Tensor:
    """Ones."""
    return full(shape, 1, as_dtype(dtype))


def empty(shape: Ints, dtype: DTypeLike = dtypes.float32) -> Tensor:
    """A tensor to be written later. It holds zeros, so that no run depends on stale memory."""
    return zeros(shape, dtype)


def full_like(
    a: ArrayLike, fill_value: ArrayLike, dtype: DTypeLike | None = None, shape: Ints | None = None
) -> Tensor:
    """`full`, by default in the shape and dtype of `a`."""
    model = as_array(a)
    return full(model.shape if shape is None else shape, fill_value, model.dtype if dtype is None else dtype)


def zeros_like(a: ArrayLike, dtype: DTypeLike | None = None, shape: Ints | None = None) -> Tensor:
    """Zeros, by default in the shape and dtype of `a`."""
    return full_like(a, 0, dtype, shape)


def ones_like(a: ArrayLike, dtype: DTypeLike | None = None, shape: Ints | None = None) -> Tensor:
    """Ones, by default in the shape and dtype of `a`."""
    return full_like(a, 1, dtype, shape)


def empty_like(prototype: ArrayLike, dtype: DTypeLike | None = None, shape: Ints | None = None) -> Tensor:
    """`empty`, by default in the shape and dtype of `prototype`."""
    return zeros_like(prototype, dtype, shape)


def _dtype_among(op: str, dtype: DTypeLike, allowed: tuple[dtypes.Type, ...]) -> dtypes.Type:
    return _arguments.one_of(op, "dtype", as_dtype(dtype), *allowed)


def _draw_shape(op: str, sizes: tuple[Ints, ...]) -> tuple[int, ...]:
    return _sizes(op, [size for part in sizes for size in as_ints(part)]) or (1,)


def rand(*shape: Ints, dtype: DTypeLike = dtypes.float32) -> Tensor:
    """Uniform in [0, 1). With no shape, a vector of one."""
    return ops.rand(_draw_shape("rand", shape), dtype=_dtype_among("rand", dtype, dtypes.float_type))


def randn(*shape: Ints, dtype: DTypeLike = dtypes.float32) -> Tensor:
    """Normal, with mean 0 and variance 1. With no shape, a vector of one."""
    return ops.randn(_draw_shape("randn", shape), dtype=_dtype_among("randn", dtype, dtypes.float_type))


def randint(
    minval: int, maxval: int | None = None, shape: Ints | None = None, dtype: DTypeLike = dtypes.int32
) -> Tensor:
    """Integers uniform in [minval, maxval), or in [0, minval). With no shape, a vector of one."""
    low = _arguments.integer("randint", "minval", minval)
    low, high = (0, low) if maxval is None else (low, _arguments.integer("randint", "maxval", maxval))
    if low >= high:
        raise ValueError(f"randint: there is no integer in [{low}, {high})")
    sizes = _draw_shape("randint", () if shape is None else (shape,))
    return ops.randint(low, high, sizes, dtype=_dtype_among("randint", dtype, INTEGERS))
