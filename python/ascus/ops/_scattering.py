"""Functions that combine updates with the elements at given indices. An index out of range is an IndexError.

Each way of combining has three forms: `tensor_scatter_*` gives a copy, while `scatter_*`, which indexes the
first axis, and `scatter_nd_*` write in place. Updates never race, so `use_locking` changes nothing.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._core import ScatterMode
from ascus._tensor import Tensor
from ascus.ops._adapt import Ints, as_ints, checked_tensor
from ascus.ops._gathering import row_positions
from ascus.ops._guards import verified
from ascus.ops._primitive import Primitive, class_of

__all__ = [
    "ScatterAdd", "ScatterDiv", "ScatterMax", "ScatterMin", "ScatterMul", "ScatterNd", "ScatterNdAdd",
    "ScatterNdDiv", "ScatterNdMax", "ScatterNdMin", "ScatterNdMul", "ScatterNdSub", "ScatterNdUpdate",
    "ScatterNonAliasingAdd", "ScatterSub", "ScatterUpdate", "TensorScatterAdd", "TensorScatterDiv",
    "TensorScatterMax", "TensorScatterMin", "TensorScatterMul", "TensorScatterSub", "TensorScatterUpdate",
    "scatter_add", "scatter_div", "scatter_max", "scatter_min", "scatter_mul", "scatter_nd", "scatter_nd_add",
    "scatter_nd_div", "scatter_nd_max", "scatter_nd_min", "scatter_nd_mul", "scatter_nd_sub",
    "scatter_nd_update", "scatter_sub", "scatter_update", "tensor_scatter_add", "tensor_scatter_div",
    "tensor_scatter_max", "tensor_scatter_min", "tensor_scatter_mul", "tensor_scatter_sub",
    "tensor_scatter_update",
]  # fmt: skip

Scatter = Callable[..., Tensor]


class _Way(NamedTuple):
    """How updates combine. Subtracting adds the negatives; dividing has no mode in the engine."""

    mode: ScatterMode | None
    negates: bool = False

    def _fitted(self, op: str, x: Tensor, rows: tuple[int, ...], indices: Tensor, updates: Tensor) -> Tensor:
        wanted = checked_tensor(op, indices).shape + rows[1:]
        if checked_tensor(op, updates).shape != wanted:
            raise ValueError(f"{op}: the updates must have shape {wanted}, but have {updates.shape}")
        if updates.dtype is not x.dtype:
            updates = _core.cast(updates, x.dtype)
        return -updates if self.negates else updates

    def applied(self, op: str, x: Tensor, rows: tuple[int, ...], indices: Tensor, updates: Tensor) -> Tensor:
        """An updated copy of `x`. `indices` address the first axis of `x` reshaped to `rows`."""
        updates, reshaped = self._fitted(op, x, rows, indices, updates), _core.reshape(x, rows)
        if self.mode is None:
            return _core.reshape(_divide(reshaped, indices, updates), x.shape)
        return _core.reshape(_core.scatter(reshaped, indices, updates, self.mode, 0), x.shape)

    def written(self, op: str, x: Tensor, rows: tuple[int, ...], indices: Tensor, updates: Tensor) -> Tensor:
        """`applied`, in place."""
        if self.mode is None:
            x._write(self.applied(op, x, rows, indices, updates))
        else:
            _core.scatter_into(x, rows, indices, self._fitted(op, x, rows, indices, updates), self.mode, 0)
        return x.value()


def _divide(x: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    """Integers truncate, which dividing by each update in turn or by their product does alike."""
    is_inexact = x.is_floating_point() or x.is_complex()
    wide = dtypes.complex128 if x.is_complex() else dtypes.float64 if is_inexact else dtypes.int64
    if not is_inexact:
        updates = verified(updates, updates != _core.zeros_like(updates), "cannot divide integers by zero")
    divisors = _core.scatter(_core.constant(x.shape, wide, 1), indices, updates, ScatterMode.Multiply, 0)
    return _core.cast(
        (_core.divide if is_inexact else _core.truncate_divide)(_core.cast(x, wide), divisors), x.dtype
    )


class _Forms(NamedTuple):
    copying: Scatter
    on_rows: Scatter
    at_coordinates: Scatter


def _forms(suffix: str, way: _Way, verb: str) -> _Forms:
    def copying(input_x: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
        op = copying.__name__
        return way.applied(op, input_x, *row_positions(op, input_x, indices), updates)

    def on_rows(input_x: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
        op = on_rows.__name__
        # A scalar is its own only row.
        return way.written(op, input_x, checked_tensor(op, input_x).shape or (1,), indices, updates)

    def at_coordinates(
        input_x: Tensor, indices: Tensor, updates: Tensor, use_locking: bool = False
    ) -> Tensor:
        op = at_coordinates.__name__
        _arguments.flag(op, "use_locking", use_locking)
        return way.written(op, input_x, *row_positions(op, input_x, indices), updates)

    for function, name, what in (
        (copying, "tensor_scatter", "a copy's elements at the coordinates in `indices`"),
        (on_rows, "scatter", "the listed indices of the first axis, in place"),
        (at_coordinates, "scatter_nd", "the elements at the coordinates in `indices`, in place"),
    ):
        function.__name__ = function.__qualname__ = f"{name}_{suffix}"
        function.__doc__ = f"{verb} {what}."
    return _Forms(copying, on_rows, at_coordinates)


_replace, _add, _subtract = _Way(ScatterMode.Replace), _Way(ScatterMode.Add), _Way(ScatterMode.Add, True)
_multiply, _largest, _smallest = _Way(ScatterMode.Multiply), _Way(ScatterMode.Max), _Way(ScatterMode.Min)

tensor_scatter_update, scatter_update, scatter_nd_update = _forms("update", _replace, "Writes `updates` over")
tensor_scatter_add, scatter_add, scatter_nd_add = _forms("add", _add, "Adds `updates` to")
tensor_scatter_sub, scatter_sub, scatter_nd_sub = _forms("sub", _subtract, "Subtracts `updates` from")
tensor_scatter_mul, scatter_mul, scatter_nd_mul = _forms("mul", _multiply, "Multiplies by `updates`")
tensor_scatter_div, scatter_div, scatter_nd_div = _forms("div", _Way(None), "Divides by `updates`")
tensor_scatter_max, scatter_max, scatter_nd_max = _forms("max", _largest, "Raises to at least `updates`")
tensor_scatter_min, scatter_min, scatter_nd_min = _forms("min", _smallest, "Lowers to at most `updates`")


def scatter_nd(indices: Tensor, updates: Tensor, shape: Ints) -> Tensor:
    """Zeros, with `updates` added at the coordinates in `indices`."""
    zeros = _core.constant(as_ints(shape), checked_tensor("scatter_nd", updates).dtype, 0)
    return _add.applied("scatter_nd", zeros, *row_positions("scatter_nd", zeros, indices), updates)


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
