"""Functions that update the elements which an index along one axis, or a mask, selects."""

from __future__ import annotations

from collections.abc import Sequence

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._core import ScatterMode
from ascus._tensor import Tensor
from ascus.ops._adapt import Ints, Operand, as_int, as_ints, as_tensor, checked_tensor, positive_axis
from ascus.ops._gathering import as_rows, corner, reach_of
from ascus.ops._guards import integers, of_rank, same_dtype, tensor_list, verified
from ascus.ops._primitive import Primitive, class_of
from ascus.ops._queries import sizes_as_tensor
from ascus.ops._views import ravel

__all__ = [
    "IndexAdd", "IndexFill", "IndexPut", "InplaceAdd", "InplaceIndexAdd", "InplaceSub", "InplaceUpdate",
    "InplaceUpdateV2", "MaskedScatter", "ScatterAddWithAxis", "TensorScatterElements", "index_add",
    "index_fill", "inplace_add", "inplace_index_add", "inplace_sub", "inplace_update", "put_", "scatter",
    "tensor_scatter_elements",
]  # fmt: skip


def scatter_elements(op: str, x: Tensor, axis: int, index: Tensor, src: Operand, mode: ScatterMode) -> Tensor:
    """The inverse of `gather_elements`. `src` is a number, or a tensor at least as large as `index`."""
    axis = positive_axis(op, x, axis)
    reach = reach_of(op, x, index, axis)
    if isinstance(src, Tensor):
        same_dtype(op, input=x, src=src)
        if src.ndim != index.ndim or any(
            have < need for have, need in zip(src.shape, index.shape, strict=True)
        ):
            raise ValueError(
                f"{op}: src has shape {src.shape}, which does not cover the index's {index.shape}"
            )
        updates = _core.moveaxis(corner(src, index.shape), axis, -1)
    else:
        updates = as_tensor(src, x.dtype)
    lines, index = _core.moveaxis(corner(x, reach), axis, -1), _core.moveaxis(index, axis, -1)
    part = _core.moveaxis(_core.scatter(lines, index, updates, mode, -1, x.ndim - 1), -1, axis)
    return part if reach == x.shape else _core.update_slice(x, (0,) * x.ndim, reach, (1,) * x.ndim, part)


def scatter(input: Tensor, axis: int, index: Tensor, src: Operand) -> Tensor:
    """A copy of `input` with each element of `src` in its own place, except along `axis`: `index` says."""
    return scatter_elements("scatter", input, axis, index, src, ScatterMode.Replace)


def _mode_of(op: str, reduction: str) -> ScatterMode:
    adds = _arguments.one_of(op, "reduction", reduction, "none", "add") == "add"
    return ScatterMode.Add if adds else ScatterMode.Replace


def tensor_scatter_elements(
    input_x: Tensor, indices: Tensor, updates: Tensor, axis: int = 0, reduction: str = "none"
) -> Tensor:
    """`scatter`, which adds with `reduction="add"`, and leaves out the updates with indices out of range."""
    op = "tensor_scatter_elements"
    axis = positive_axis(op, input_x, axis)
    size, index = input_x.shape[axis], integers(op, "indices", indices)
    # Those go to a spare index at the end.
    roomy = _core.pad(input_x, (0,) * input_x.ndim, [int(i == axis) for i in range(input_x.ndim)])
    index = _core.where(index < 0, index + size, index)
    index = _core.where((index >= 0) & (index < size), index, size)
    result = scatter_elements(op, roomy, axis, index, checked_tensor(op, updates), _mode_of(op, reduction))
    return _core.narrow(result, axis, 0, size)


def _check_slices(op: str, x: Tensor, axis: int, index: Tensor, slices: Tensor) -> None:
    axis = positive_axis(op, x, axis)
    wanted = (*x.shape[:axis], of_rank(op, "the index", index, 1).size, *x.shape[axis + 1 :])
    if checked_tensor(op, slices).shape != wanted:
        raise ValueError(f"{op}: the updates must have shape {wanted}, but have {slices.shape}")


def scatter_slices(op: str, x: Tensor, axis: int, index: Tensor, slices: Tensor, mode: ScatterMode) -> Tensor:
    """The inverse of `index_select`."""
    _check_slices(op, x, axis, index, slices)
    return _core.scatter(x, index, slices, mode, axis)


def index_add(
    x: Tensor, indices: Tensor, y: Tensor, axis: int, use_lock: bool = True, check_index_bound: bool = True
) -> Tensor:
    """Adds the slices of `y` to the listed ones of `x` along an axis, in place. Indices are checked."""
    _check_slices("index_add", x, axis, indices, y)
    _core.scatter_into(x, x.shape, indices, y, ScatterMode.Add, axis % x.ndim)
    return x.value()


def inplace_index_add(var: Tensor, indices: Tensor, updates: Tensor, axis: int) -> Tensor:
    """Another name for `index_add`."""
    return index_add(var, indices, updates, axis)


def index_fill(x: Tensor, axis: int | Tensor, index: Tensor, value: Operand) -> Tensor:
    """A copy of `x` with `value` all over the listed indices of an axis."""
    op = "index_fill"
    value = as_tensor(value, checked_tensor(op, x).dtype)
    if value.size != 1:
        raise ValueError(f"{op}: the value must be one element, but has shape {value.shape}")
    index = integers(op, "index", index, 0, 1)
    filled = _core.scatter(
        x if x.ndim else ravel(x), index, value.reshape(()), ScatterMode.Replace, as_int(axis)
    )
    return _core.reshape(filled, x.shape)


def _on_listed_rows(op: str, x: Tensor, v: Tensor, indices: Ints, mode: ScatterMode) -> Tensor:
    index = ravel(indices) if isinstance(indices, Tensor) else sizes_as_tensor(as_ints(indices))
    same_dtype(op, x=x, v=v)
    return scatter_slices(op, x, 0, index, v, mode)


def inplace_update(x: Tensor, v: Tensor, indices: Ints) -> Tensor:
    """A copy of `x` with the rows of `v` in place of the listed ones. Despite the name, `x` is unchanged."""
    return _on_listed_rows("inplace_update", x, v, indices, ScatterMode.Replace)


def inplace_add(x: Tensor, v: Tensor, indices: Ints) -> Tensor:
    """A copy of `x` with the rows of `v` added to the listed ones. Despite the name, `x` is unchanged."""
    return _on_listed_rows("inplace_add", x, v, indices, ScatterMode.Add)


def inplace_sub(x: Tensor, v: Tensor, indices: Ints) -> Tensor:
    """A copy of `x` with the rows of `v` taken off the listed ones. Despite the name, `x` is unchanged."""
    return _on_listed_rows("inplace_sub", x, _core.negative(v), indices, ScatterMode.Add)


def _inplace_update_v2(x: Tensor, indices: Ints, v: Tensor) -> Tensor:
    """`inplace_update`, with the indices before the rows."""
    return inplace_update(x, v, indices)


def put_(input: Tensor, index: Tensor, source: Tensor, accumulate: bool = False) -> Tensor:
    """Writes, or with `accumulate` adds, the elements of `source` at row-major positions, in place."""
    mode = ScatterMode.Add if _arguments.flag("put_", "accumulate", accumulate) else ScatterMode.Replace
    index, source = ravel(index), ravel(source)
    if index.size != source.size:
        raise ValueError(f"put_: there are {index.size} indices, but source has {source.size} elements")
    _core.scatter_into(input, (checked_tensor("put_", input).size,), index, source, mode, 0)
    return input


def _masked_scatter(input: Tensor, mask: Tensor, source: Tensor) -> Tensor:
    """A copy of `input` with the first elements of `source`, in row-major order, where `mask` is true."""
    op = "MaskedScatter"
    same_dtype(op, input=input, source=source)
    if checked_tensor(op, mask).dtype is not dtypes.bool_:
        raise TypeError(f"{op}: the mask must be Bool, but is {mask.dtype}")
    mask = _core.broadcast_to(mask, input.shape)
    taken = _core.reshape(_core.cumsum(ravel(mask), 0, False), input.shape)
    taken = verified(taken, taken <= source.size, f"{op}: the mask selects more elements than source has")
    return _core.where(mask, _core.gather(_core.pad(ravel(source), (1,), (0,)), taken, 0), input)


IndexFill = class_of("IndexFill", index_fill)
InplaceUpdateV2 = class_of("InplaceUpdateV2", _inplace_update_v2)
MaskedScatter = class_of("MaskedScatter", _masked_scatter)


class TensorScatterElements(Primitive):
    """`tensor_scatter_elements` along a fixed axis."""

    def __init__(self, axis: int = 0, reduction: str = "none") -> None:
        name = type(self).__name__
        _mode_of(name, reduction)
        super().__init__(name, axis=_arguments.integer(name, "axis", axis), reduction=reduction)

    def __call__(self, data: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
        return tensor_scatter_elements(data, indices, updates, self.axis, self.reduction)


class ScatterAddWithAxis(TensorScatterElements):
    """An older name for `TensorScatterElements` that adds."""

    def __init__(self, axis: int = 0) -> None:
        super().__init__(axis, "add")


class IndexAdd(Primitive):
    """`index_add` along a fixed axis."""

    def __init__(self, axis: int, use_lock: bool = True, check_index_bound: bool = True) -> None:
        name = type(self).__name__
        super().__init__(
            name,
            axis=_arguments.integer(name, "axis", axis),
            use_lock=_arguments.flag(name, "use_lock", use_lock),
            check_index_bound=_arguments.flag(name, "check_index_bound", check_index_bound),
        )

    def __call__(self, x: Tensor, indices: Tensor, y: Tensor) -> Tensor:
        return index_add(x, indices, y, self.axis)


class InplaceIndexAdd(IndexAdd):
    """Another name for `IndexAdd`."""

    def __init__(self, axis: int) -> None:
        super().__init__(axis)


class _OnListedRows(Primitive):
    def __init__(self, indices: int | tuple[int, ...]) -> None:
        name = type(self).__name__
        super().__init__(name, indices=as_ints(_arguments.of_type(name, "indices", indices, int, tuple)))


class InplaceUpdate(_OnListedRows):
    """`inplace_update` of fixed rows."""

    def __call__(self, x: Tensor, input_v: Tensor) -> Tensor:
        return inplace_update(x, input_v, self.indices)


class InplaceAdd(_OnListedRows):
    """`inplace_add` to fixed rows."""

    def __call__(self, x: Tensor, input_v: Tensor) -> Tensor:
        return inplace_add(x, input_v, self.indices)


class InplaceSub(_OnListedRows):
    """`inplace_sub` from fixed rows."""

    def __call__(self, x: Tensor, input_v: Tensor) -> Tensor:
        return inplace_sub(x, input_v, self.indices)


class IndexPut(Primitive):
    """A copy of `x1` after `x1[indices] = x2`, or with `accumulate=1` after adding; `x2` is a vector."""

    def __init__(self, accumulate: int = 0) -> None:
        _arguments.of_type("IndexPut", "accumulate", accumulate, int)
        super().__init__("IndexPut", accumulate=_arguments.one_of("IndexPut", "accumulate", accumulate, 0, 1))

    def __call__(self, x1: Tensor, x2: Tensor, indices: Sequence[Tensor]) -> Tensor:
        op = "IndexPut"
        same_dtype(op, x1=x1, x2=x2)
        vectors = [integers(op, "each of indices", x, 1) for x in tensor_list(op, "indices", indices)]
        same_dtype(op, **{f"index {i}": x for i, x in enumerate(indices)})
        count = next((x.size for x in vectors if x.size != 1), 1)
        rows, positions = as_rows(op, x1, _core.stack([_core.broadcast_to(x, (count,)) for x in vectors], 1))
        mode = ScatterMode.Add if self.accumulate else ScatterMode.Replace
        return _core.reshape(_core.scatter(rows, positions, of_rank(op, "x2", x2, 1), mode, 0), x1.shape)
