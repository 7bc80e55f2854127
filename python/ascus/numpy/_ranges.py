"""Evenly spaced values, grids of them, and signal windows."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from numbers import Integral

from ascus import _arguments, _core, ops
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.numpy._adapt import ArrayLike, along, as_array, as_floating, flattened, integers_for
from ascus.numpy._dtypes import INTEGERS, DTypeLike, as_dtype, result_type
from ascus.ops._adapt import Operand, as_ints, checked_tensor

__all__ = [
    "arange", "bartlett", "blackman", "geomspace", "hamming", "hanning", "indices", "ix_", "linspace",
    "logspace", "meshgrid", "mgrid", "ogrid",
]  # fmt: skip


def arange(
    start: Operand, stop: Operand | None = None, step: Operand | None = None, dtype: DTypeLike | None = None
) -> Tensor:
    """start, start + step, ... short of `stop`, as Int32 or Float32; from zero if given only one bound."""
    start, stop = (0, start) if stop is None else (start, stop)
    given = start, stop, 1 if step is None else step
    if dtype is None:
        is_whole = all(isinstance(n, Integral) or getattr(n, "dtype", None) in INTEGERS for n in given)
        # A symbolic size is an int of another type, which a comparison would pin to its present value.
        dtype = integers_for(*(n for n in given if type(n) is int)) if is_whole else dtypes.float32
    return ops.arange(*given, dtype=as_dtype(dtype))


def _spaced_dtype(dtype: DTypeLike | None, *bounds: ArrayLike) -> dtypes.Type:
    if dtype is not None:
        return as_dtype(dtype)
    return as_floating(_core.constant((), result_type(*bounds), 0)).dtype


def _in_double(bound: ArrayLike) -> Tensor:
    return as_array(bound, result_type(bound, dtypes.float64))


def _spaced(op: str, start: Tensor, stop: Tensor, num: int, endpoint: bool) -> tuple[Tensor, Tensor]:
    """The values along a new first axis, and the step between them."""
    num = _arguments.integer(op, "num", num, at_least=0)
    steps = num - 1 if _arguments.flag(op, "endpoint", endpoint) else num
    step = (stop - start) / max(steps, 1)
    counts = along(_core.iota(num, dtypes.float64), 0, step.ndim + 1)
    values = _core.where(counts == max(steps, 1), stop, counts * step + start)
    return values, step if steps > 0 else step * math.nan


def linspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: DTypeLike | None = None,
    axis: int = 0,
) -> Tensor | tuple[Tensor, Tensor]:
    """`num` evenly spaced values along a new axis, and with `retstep` their spacing. The bounds broadcast."""
    values, step = _spaced("linspace", _in_double(start), _in_double(stop), num, endpoint)
    values = _core.cast(_core.moveaxis(values, 0, axis), _spaced_dtype(dtype, start, stop))
    if _arguments.flag("linspace", "retstep", retstep):
        return values, _core.cast(step, _spaced_dtype(None, values))
    return values


def logspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: bool = True,
    base: float = 10.0,
    dtype: DTypeLike | None = None,
    axis: int = 0,
) -> Tensor:
    """`base` to the powers that `linspace` gives."""
    exponents, _ = _spaced("logspace", _in_double(start), _in_double(stop), num, endpoint)
    values = _core.power(_arguments.number("logspace", "base", base), exponents)
    return _core.cast(_core.moveaxis(values, 0, axis), _spaced_dtype(dtype, start, stop))


def geomspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: bool = True,
    dtype: DTypeLike | None = None,
    axis: int = 0,
) -> Tensor:
    """`num` values from `start` to `stop`, each a fixed multiple of the one before."""
    first, last = _in_double(start), _in_double(stop)
    ratio = last / first
    shares, _ = _spaced("geomspace", _core.zeros_like(_core.real(ratio)), _in_double(1), num, endpoint)
    values = _core.where(shares == 1, last, first * ratio**shares)
    return _core.cast(_core.moveaxis(values, 0, axis), _spaced_dtype(dtype, start, stop))


def _grid(vectors: Sequence[Tensor], sparse: bool) -> list[Tensor]:
    """Each vector along an axis of its own and, unless `sparse`, repeated along the others."""
    lines = [along(vector, axis, len(vectors)) for axis, vector in enumerate(vectors)]
    shape = [vector.size for vector in vectors]
    return lines if sparse else [_core.broadcast_to(line, shape) for line in lines]


def meshgrid(*xi: Tensor, sparse: bool = False, indexing: str = "xy") -> list[Tensor]:
    """A tensor for each coordinate of a grid. With "xy" the first vector runs along the second axis."""
    if indexing not in ("xy", "ij"):
        raise TypeError(f"meshgrid: indexing must be 'xy' or 'ij', but got {indexing!r}")
    vectors = [flattened(checked_tensor("meshgrid", x)) for x in xi]
    grid = _grid(vectors, _arguments.flag("meshgrid", "sparse", sparse))
    is_swapped = indexing == "xy" and len(xi) > 1
    return [_core.copy(_core.swapaxes(x, 0, 1) if is_swapped else x) for x in grid]


def indices(dimensions: Sequence[int], dtype: DTypeLike = dtypes.int32, sparse: bool = False) -> list[Tensor]:
    """A tensor for each coordinate of the elements of a shape; with `sparse`, they only broadcast to it."""
    sizes = as_ints(_arguments.of_type("indices", "dimensions", dimensions, list, tuple))
    grid = _grid([_core.cast(_core.iota(size), as_dtype(dtype)) for size in sizes], sparse)
    return [_core.copy(x) for x in grid]


def ix_(*args: Tensor) -> tuple[Tensor, ...]:
    """Vectors of indices, or masks, shaped so that together they select their cross product."""
    if {checked_tensor("ix_", x).ndim for x in args} - {1}:
        raise ValueError(f"ix_: needs vectors, but the shapes are {[x.shape for x in args]}")
    return tuple(_grid([_core.true_positions(x) if x.dtype is dtypes.bool_ else x for x in args], True))


class _SlicedGrid:
    """The grid of the ranges that it is indexed with. A step of `5j` means five points, ends included."""

    def __init__(self, sparse: bool) -> None:
        self._sparse = sparse

    def __getitem__(self, keys: slice | tuple[slice, ...]) -> Tensor | list[Tensor]:
        if not isinstance(keys, tuple):
            return self._line(keys)
        grid = _grid([self._line(key) for key in keys], self._sparse)
        return grid if self._sparse else as_array(grid)

    @staticmethod
    def _line(key: slice) -> Tensor:
        _arguments.of_type("mgrid and ogrid", "each index", key, slice)
        if key.stop is None:
            raise ValueError(f"mgrid and ogrid: each slice needs an end, but got {key}")
        start = 0 if key.start is None else key.start
        if isinstance(key.step, complex):
            return as_array(linspace(start, key.stop, int(abs(key.step))))
        return arange(start, key.stop, key.step)


mgrid = _SlicedGrid(sparse=False)
ogrid = _SlicedGrid(sparse=True)


def _window(op: str, window: Callable[..., Tensor], length: int) -> Tensor:
    return window(max(_arguments.integer(op, "M", length), 0), periodic=False, dtype=dtypes.float32)


def bartlett(M: int) -> Tensor:
    """The symmetric triangular window of `M` points."""
    return _window("bartlett", ops.bartlett_window, M)


def blackman(M: int) -> Tensor:
    """The symmetric Blackman window of `M` points."""
    return _window("blackman", ops.blackman_window, M)


def hamming(M: int) -> Tensor:
    """The symmetric Hamming window of `M` points."""
    return _window("hamming", ops.hamming_window, M)


def hanning(M: int) -> Tensor:
    """The symmetric Hann window of `M` points."""
    return _window("hanning", ops.hann_window, M)
