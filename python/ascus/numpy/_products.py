"""Sums of products. The operands are first promoted to one dtype."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cache
from typing import Any

from ascus import _arguments, _core, ops
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.numpy._adapt import ArrayLike, as_array, as_floating, as_vector, cast_if_asked, flattened, promoted
from ascus.numpy._dtypes import DTypeLike
from ascus.numpy._shapes import broadcast_arrays
from ascus.ops._adapt import as_ints, checked_tensor, positive_axis

__all__ = [
    "convolve", "correlate", "cross", "dot", "inner", "kron", "matmul", "matrix_power", "multi_dot", "outer",
    "tensordot",
]  # fmt: skip


def matmul(x1: ArrayLike, x2: ArrayLike, dtype: DTypeLike | None = None) -> Tensor:
    """The product of matrices, whose leading axes broadcast. A vector stands for a row or a column."""
    a, b = promoted(x1, x2)
    return cast_if_asked(_core.matmul(a, b), dtype)


def tensordot(a: ArrayLike, b: ArrayLike, axes: int | Sequence[Any] = 2) -> Tensor:
    """Products summed over pairs of axes: so many from the end of `a` and the start of `b`, or two lists."""
    x, y = promoted(a, b)
    if not isinstance(axes, Sequence):
        return ops.tensor_dot(x, y, _arguments.integer("tensordot", "axes", axes))
    if len(axes) != 2:
        raise ValueError(f"tensordot: axes must be a count, or a pair with the axes of each, but got {axes}")
    return ops.tensor_dot(x, y, (as_ints(axes[0]), as_ints(axes[1])))


def dot(a: ArrayLike, b: ArrayLike) -> Tensor:
    """Products summed over the last axis of `a` and the second last, or only, of `b`. A scalar scales."""
    x, y = promoted(a, b)
    if 0 in (x.ndim, y.ndim):
        return x * y
    return _core.matmul(x, y) if y.ndim <= 2 else tensordot(x, y, (-1, -2))


def inner(a: ArrayLike, b: ArrayLike) -> Tensor:
    """Products summed over the last axis of each. A scalar scales."""
    x, y = promoted(a, b)
    return x * y if 0 in (x.ndim, y.ndim) else tensordot(x, y, (-1, -1))


def outer(a: Tensor, b: Tensor) -> Tensor:
    """The matrix of each element of `a` times each element of `b`."""
    x, y = promoted(checked_tensor("outer", a), checked_tensor("outer", b))
    return _core.reshape(x, (x.size, 1)) * flattened(y)


def kron(a: ArrayLike, b: ArrayLike) -> Tensor:
    """The Kronecker product: a block `b` scaled by each element of `a`."""
    return ops.kron(*promoted(a, b))


def cross(
    a: ArrayLike, b: ArrayLike, axisa: int = -1, axisb: int = -1, axisc: int = -1, axis: int | None = None
) -> Tensor:
    """The cross product of vectors of 3, or of 2 with a zero added. Two of 2 give only its last element."""
    if axis is not None:
        axisa = axisb = axisc = axis
    x, y = (
        _core.moveaxis(v, positive_axis("cross", v, place), -1)
        for v, place in zip(promoted(a, b), (axisa, axisb), strict=True)
    )
    lengths = x.shape[-1], y.shape[-1]
    if not set(lengths) <= {2, 3}:
        raise ValueError(
            f"cross: needs vectors of 2 or 3 elements, but they have {lengths[0]} and {lengths[1]}"
        )
    x, y = broadcast_arrays(
        *(_core.pad(v, [0] * v.ndim, [0] * (v.ndim - 1) + [3 - v.shape[-1]]) for v in (x, y))
    )
    product = ops.cross(x, y, -1)
    return product[..., 2] if lengths == (2, 2) else _core.moveaxis(product, -1, axisc)


def matrix_power(a: ArrayLike, n: int) -> Tensor:
    """Square matrices multiplied by themselves `n` times; for 0, the identity."""
    x = as_array(a)
    _arguments.integer("matrix_power", "n", n, at_least=0)
    if x.ndim < 2 or x.shape[-1] != x.shape[-2]:
        raise ValueError(f"matrix_power: needs square matrices, but the shape is {x.shape}")
    return ops.matrix_power(x, n)


def multi_dot(arrays: Sequence[ArrayLike]) -> Tensor:
    """The product of a chain of matrices, in the order that costs least. The ends may be vectors."""
    if len(arrays) < 2:
        raise ValueError(f"multi_dot: needs at least two tensors, but got {len(arrays)}")
    chain = promoted(*arrays)
    if len(chain) == 2:
        return dot(*chain)
    if any(x.ndim != 2 for x in chain[1:-1]) or not {chain[0].ndim, chain[-1].ndim} <= {1, 2}:
        raise ValueError(f"multi_dot: needs matrices, but the shapes are {[x.shape for x in chain]}")
    sizes = [math.prod(chain[0].shape[:-1]), *(x.shape[0] for x in chain[1:]), math.prod(chain[-1].shape[1:])]

    @cache
    def cheapest(start: int, stop: int) -> tuple[int, int]:
        """The multiplications that `chain[start:stop]` needs, and where to cut it for that."""
        return min(
            (
                (
                    cheapest(start, cut)[0]
                    + cheapest(cut, stop)[0]
                    + sizes[start] * sizes[cut] * sizes[stop],
                    cut,
                )
                for cut in range(start + 1, stop)
            ),
            default=(0, start),
        )

    def product(start: int, stop: int) -> Tensor:
        cut = cheapest(start, stop)[1]
        return chain[start] if cut == start else _core.matmul(product(start, cut), product(cut, stop))

    return product(0, len(chain))


def _sliding_products(signal: Tensor, taps: Tensor, before: int, after: int) -> Tensor:
    if signal.is_floating_point():
        rows = [_core.reshape(x, (1, 1, x.size)) for x in (signal, taps)]
        return flattened(_core.conv(rows[0], rows[1], (1,), (1,), (before,), (after,)))
    # The convolution kernels take only real floats, in which large integers would be rounded.
    starts = _core.expand_dims(_core.iota(signal.size + before + after - taps.size + 1), 1)
    windows = _core.gather(_core.pad(signal, (before,), (after,)), starts + _core.iota(taps.size), 0)
    return _core.cast(_core.sum(windows * taps, (1,)), signal.dtype)


def _convolution(op: str, a: Tensor, v: Tensor, mode: str) -> Tensor:
    if 0 in (a.size, v.size):
        raise ValueError(f"{op}: neither vector may be empty, but the shapes are {a.shape} and {v.shape}")
    signal, taps = (a, v) if a.size >= v.size else (v, a)
    reach = taps.size - 1
    margins = {"full": (reach, reach), "same": (reach - reach // 2, reach // 2), "valid": (0, 0)}
    return _sliding_products(
        signal, _core.flip(taps, (0,)), *margins[_arguments.one_of(op, "mode", mode, *margins)]
    )


def convolve(a: ArrayLike, v: ArrayLike, mode: str = "full") -> Tensor:
    """The convolution of vectors: at all overlaps ("full"), the middle ("same") or whole ones ("valid").

    The longer vector is padded with zeros, so a NaN or an infinity in the shorter one spoils every result.
    """
    x, y = promoted(as_vector("convolve", "a", a), as_vector("convolve", "v", v))
    return _convolution("convolve", x, y, mode)


def correlate(a: ArrayLike, v: ArrayLike, mode: str = "valid") -> Tensor:
    """`convolve` with `v` reversed and conjugated. Int64 gives Float64, and narrower integers Float32."""
    x, y = as_vector("correlate", "a", a), as_vector("correlate", "v", v)
    if x.dtype is not y.dtype:
        raise TypeError(f"correlate: both vectors must have one dtype, but are {x.dtype} and {y.dtype}")
    x, y = (as_array(z, dtypes.float64) if z.dtype is dtypes.int64 else as_floating(z) for z in (x, y))
    if x.size >= y.size:
        return _convolution("correlate", x, _core.flip(_core.conj(y), (0,)), mode)
    # NumPy swaps the two and reverses the result, which moves the middle of an even overlap by one.
    return _core.flip(_convolution("correlate", _core.conj(y), _core.flip(x, (0,)), mode), (0,))
