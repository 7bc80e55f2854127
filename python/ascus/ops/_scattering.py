"""Functions that combine updates with the elements at given indices. An index out of range is an IndexError.

Each way of combining has three forms: `tensor_scatter_*` gives a copy, while `scatter_*`, which indexes the
first axis, and `scatter_nd_*` write in place. Updates never race, so `use_locking` changes nothing.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._core import ScatterMode
from ascus._tensor import Tensor
from ascus.ops._adapt import Ints, as_int, as_ints, checked_tensor, positive_axis
from ascus.ops._gathering import as_rows
from ascus.ops._primitive import Primitive, class_of

__all__ = [
    "ScatterAdd", "ScatterDiv", "ScatterMax", "ScatterMin", "ScatterMul", "ScatterNd", "ScatterNdAdd",
    "ScatterNdDiv", "ScatterNdMax", "ScatterNdMin", "ScatterNdMul", "ScatterNdSub", "ScatterNdUpdate",
    "ScatterNonAliasingAdd", "ScatterSub", "ScatterUpdate", "TensorScatterAdd", "TensorScatterDiv",
    "TensorScatterMax", "TensorScatterMin", "TensorScatterMul", "TensorScatterSub", "TensorScatterUpdate",
    "UnsortedSegmentMax", "UnsortedSegmentMin", "UnsortedSegmentProd", "UnsortedSegmentSum", "index_add",
    "scatter", "scatter_add", "scatter_div", "scatter_max", "scatter_min", "scatter_mul", "scatter_nd",
    "scatter_nd_add", "scatter_nd_div", "scatter_nd_max", "scatter_nd_min", "scatter_nd_mul",
    "scatter_nd_sub", "scatter_nd_update", "scatter_sub", "scatter_update", "tensor_scatter_add",
    "tensor_scatter_div", "tensor_scatter_elements", "tensor_scatter_max", "tensor_scatter_min",
    "tensor_scatter_mul", "tensor_scatter_sub", "tensor_scatter_update", "unsorted_segment_max",
    "unsorted_segment_min", "unsorted_segment_prod", "unsorted_segment_sum",
]  # fmt: skip

#: From a tensor, indices of its first axis and updates, to the updated copy.
Combine = Callable[[Tensor, Tensor, Tensor], Tensor]
Scatter = Callable[..., Tensor]


def _by(mode: ScatterMode) -> Combine:
    return lambda x, indices, updates: _core.scatter(x, indices, updates, mode, 0)


_replace, _add, _multiply, _largest, _smallest = map(
    _by, (ScatterMode.Replace, ScatterMode.Add, ScatterMode.Multiply, ScatterMode.Max, ScatterMode.Min)
)


def _subtract(x: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    return _add(x, indices, -updates)


def _divide(x: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    """Integers truncate, which dividing by each update in turn or by their product does alike."""
    is_inexact = x.is_floating_point() or x.is_complex()
    wide = dtypes.complex128 if x.is_complex() else dtypes.float64 if is_inexact else dtypes.int64
    divisors = _multiply(_core.constant(x.shape, wide, 1), indices, updates)
    return _core.cast(
        (_core.divide if is_inexact else _core.truncate_divide)(_core.cast(x, wide), divisors), x.dtype
    )


def _on_rows(op: str, combine: Combine, x: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    wanted = checked_tensor(op, indices).shape + checked_tensor(op, x).shape[1:]
    if checked_tensor(op, updates).shape != wanted:
        raise ValueError(f"{op}: the updates must have shape {wanted}, but have {updates.shape}")
    return combine(x, indices, _core.cast(updates, x.dtype))


def _at_coordinates(op: str, combine: Combine, x: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    return _core.reshape(_on_rows(op, combine, *as_rows(op, x, indices), updates), x.shape)


class _Forms(NamedTuple):
    copying: Scatter
    on_rows: Scatter
    at_coordinates: Scatter


def _forms(suffix: str, combine: Combine, verb: str) -> _Forms:
    def copying(input_x: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
        return _at_coordinates(copying.__name__, combine, input_x, indices, updates)

    def on_rows(input_x: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
        return input_x.copy_(_on_rows(on_rows.__name__, combine, input_x, indices, updates)).value()

    def at_coordinates(
        input_x: Tensor, indices: Tensor, updates: Tensor, use_locking: bool = False
    ) -> Tensor:
        return input_x.copy_(
            _at_coordinates(at_coordinates.__name__, combine, input_x, indices, updates)
        ).value()

    for function, name, what in (
        (copying, "tensor_scatter", "a copy's elements at the coordinates in `indices`"),
        (on_rows, "scatter", "the listed indices of the first axis, in place"),
        (at_coordinates, "scatter_nd", "the elements at the coordinates in `indices`, in place"),
    ):
        function.__name__ = function.__qualname__ = f"{name}_{suffix}"
        function.__doc__ = f"{verb} {what}."
    return _Forms(copying, on_rows, at_coordinates)


tensor_scatter_update, scatter_update, scatter_nd_update = _forms("update", _replace, "Writes `updates` over")
tensor_scatter_add, scatter_add, scatter_nd_add = _forms("add", _add, "Adds `updates` to")
tensor_scatter_sub, scatter_sub, scatter_nd_sub = _forms("sub", _subtract, "Subtracts `updates` from")
tensor_scatter_mul, scatter_mul, scatter_nd_mul = _forms("mul", _multiply, "Multiplies by `updates`")
tensor_scatter_div, scatter_div, scatter_nd_div = _forms("div", _divide, "Divides by `updates`")
tensor_scatter_max, scatter_max, scatter_nd_max = _forms("max", _largest, "Raises to at least `updates`")
tensor_scatter_min, scatter_min, scatter_nd_min = _forms("min", _smallest, "Lowers to at most `updates`")


def scatter_nd(indices: Tensor, updates: Tensor, shape: Ints) -> Tensor:
    """Zeros, with `updates` added at the coordinates in `indices`."""
    zeros = _core.constant(as_ints(shape), checked_tensor("scatter_nd", updates).dtype, 0)
    return _at_coordinates("scatter_nd", _add, zeros, indices, updates)


def tensor_scatter_elements(
    input_x: Tensor, indices: Tensor, updates: Tensor, axis: int = 0, reduction: str = "none"
) -> Tensor:
    """A copy of `input_x` with each update in its own place, except along `axis`, where `indices` says.

    With `reduction="add"` the updates are added.
    """
    op = "tensor_scatter_elements"
    axis = positive_axis(op, input_x, axis)
    combine = _add if _arguments.one_of(op, "reduction", reduction, "none", "add") == "add" else _replace
    shape = checked_tensor(op, indices).shape
    fits = len(shape) == input_x.ndim and all(
        i == axis or size <= input_x.shape[i] for i, size in enumerate(shape)
    )
    if not fits or checked_tensor(op, updates).shape != shape:
        raise ValueError(
            f"{op}: indices {shape} and updates {updates.shape} must be one shape within {input_x.shape}"
        )
    # Gathering from the positions of the elements also checks the indices.
    places = _core.reshape(_core.iota(input_x.size), input_x.shape)
    places = places[tuple(slice(None if i == axis else size) for i, size in enumerate(shape))]
    flat = _core.reshape(input_x, (input_x.size,))
    return _core.reshape(
        _on_rows(op, combine, flat, _core.take_along_axis(places, indices, axis), updates), input_x.shape
    )


def scatter(input: Tensor, axis: int, index: Tensor, src: Tensor | float) -> Tensor:
    """`tensor_scatter_elements`, with a number or a tensor at least as large as `index` for the updates."""
    shape = checked_tensor("scatter", index).shape
    updates = (
        src[tuple(map(slice, shape))]
        if isinstance(src, Tensor)
        else _core.constant(shape, checked_tensor("scatter", input).dtype, src)
    )
    return tensor_scatter_elements(input, index, updates, axis)


def index_add(
    x: Tensor, indices: Tensor, y: Tensor, axis: int, use_lock: bool = True, check_index_bound: bool = True
) -> Tensor:
    """Adds the slices of `y` to the listed ones of `x` along an axis, in place. Indices are checked."""
    axis = positive_axis("index_add", x, axis)
    if checked_tensor("index_add", indices).ndim != 1 or checked_tensor("index_add", y).ndim != x.ndim:
        raise ValueError(
            f"index_add: needs an index vector and a y of rank {x.ndim}, but got {indices.shape}, {y.shape}"
        )
    added = _on_rows("index_add", _add, _core.moveaxis(x, axis, 0), indices, _core.moveaxis(y, axis, 0))
    return x.copy_(_core.moveaxis(added, 0, axis)).value()


def _by_segment(
    op: str, combine: Combine, of_nothing: float, x: Tensor, ids: Tensor, count: int | Tensor
) -> Tensor:
    part = checked_tensor(op, x).shape[checked_tensor(op, ids).ndim :]
    count = as_int(count)
    if ids.is_floating_point() or count < 0:
        raise ValueError(f"{op}: needs integer ids and a number of segments, but got {ids.dtype} and {count}")
    # Row 0 collects the parts with negative ids, which are left out.
    rows = _core.maximum(ids.long() + 1, 0)
    return _on_rows(op, combine, _core.constant((count + 1, *part), x.dtype, of_nothing), rows, x)[1:]


def _finite_range(op: str, x: Tensor) -> tuple[float, float]:
    kind = dtypes.dtype_to_nptype(checked_tensor(op, x).dtype)
    if x.dtype is dtypes.bool_ or x.dtype is dtypes.uint64:
        return 0, -1
    if not x.is_floating_point():
        return int(np.iinfo(kind).min), int(np.iinfo(kind).max)
    # NumPy does not know bfloat16, which has the exponents of float32 and eight significant bits.
    largest = (2 - 2**-7) * 2.0**127 if x.dtype is dtypes.bfloat16 else float(np.finfo(kind).max)
    return -largest, largest


def unsorted_segment_sum(input_x: Tensor, segment_ids: Tensor, num_segments: int | Tensor) -> Tensor:
    """The sum of the parts of `input_x` that have each id. Parts with a negative id are left out."""
    return _by_segment("unsorted_segment_sum", _add, 0, input_x, segment_ids, num_segments)


def unsorted_segment_prod(x: Tensor, segment_ids: Tensor, num_segments: int | Tensor) -> Tensor:
    """The product of the parts of `x` that have each id."""
    return _by_segment("unsorted_segment_prod", _multiply, 1, x, segment_ids, num_segments)


def unsorted_segment_max(x: Tensor, segment_ids: Tensor, num_segments: int | Tensor) -> Tensor:
    """The maximum of the parts of `x` that have each id, and of the dtype's lowest finite value."""
    op = "unsorted_segment_max"
    return _by_segment(op, _largest, _finite_range(op, x)[0], x, segment_ids, num_segments)


def unsorted_segment_min(x: Tensor, segment_ids: Tensor, num_segments: int | Tensor) -> Tensor:
    """The minimum of the parts of `x` that have each id, and of the dtype's highest finite value."""
    op = "unsorted_segment_min"
    return _by_segment(op, _smallest, _finite_range(op, x)[1], x, segment_ids, num_segments)


def _locking_class(name: str, function: Scatter, locks: bool = False) -> type[Primitive]:
    def initialize(self: Primitive, use_locking: bool = locks) -> None:
        Primitive.__init__(self, name, use_locking=_arguments.flag(name, "use_locking", use_locking))

    operator = class_of(name, function)
    operator.__init__ = initialize  # type: ignore[method-assign]
    return operator


ScatterAdd = _locking_class("ScatterAdd", scatter_add)
ScatterDiv = _locking_class("ScatterDiv", scatter_div)
ScatterMax = _locking_class("ScatterMax", scatter_max)
ScatterMin = _locking_class("ScatterMin", scatter_min)
ScatterMul = _locking_class("ScatterMul", scatter_mul)
ScatterNd = class_of("ScatterNd", scatter_nd)
ScatterNdAdd = _locking_class("ScatterNdAdd", scatter_nd_add)
ScatterNdDiv = _locking_class("ScatterNdDiv", scatter_nd_div)
ScatterNdMax = _locking_class("ScatterNdMax", scatter_nd_max)
ScatterNdMin = _locking_class("ScatterNdMin", scatter_nd_min)
ScatterNdMul = _locking_class("ScatterNdMul", scatter_nd_mul)
ScatterNdSub = _locking_class("ScatterNdSub", scatter_nd_sub)
ScatterNdUpdate = _locking_class("ScatterNdUpdate", scatter_nd_update, locks=True)
ScatterNonAliasingAdd = class_of("ScatterNonAliasingAdd", scatter_nd_add)
ScatterSub = _locking_class("ScatterSub", scatter_sub)
ScatterUpdate = _locking_class("ScatterUpdate", scatter_update, locks=True)
TensorScatterAdd = class_of("TensorScatterAdd", tensor_scatter_add)
TensorScatterDiv = class_of("TensorScatterDiv", tensor_scatter_div)
TensorScatterMax = class_of("TensorScatterMax", tensor_scatter_max)
TensorScatterMin = class_of("TensorScatterMin", tensor_scatter_min)
TensorScatterMul = class_of("TensorScatterMul", tensor_scatter_mul)
TensorScatterSub = class_of("TensorScatterSub", tensor_scatter_sub)
TensorScatterUpdate = class_of("TensorScatterUpdate", tensor_scatter_update)
UnsortedSegmentMax = class_of("UnsortedSegmentMax", unsorted_segment_max)
UnsortedSegmentMin = class_of("UnsortedSegmentMin", unsorted_segment_min)
UnsortedSegmentProd = class_of("UnsortedSegmentProd", unsorted_segment_prod)
UnsortedSegmentSum = class_of("UnsortedSegmentSum", unsorted_segment_sum)
