"""Operators on lines of unequal lengths: sets along a last axis, their counts, and ragged tensors.

Each gives a sparse tensor as its indices, values and shape.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.ops._adapt import as_int
from ascus.ops._gathering import coordinates_of
from ascus.ops._guards import (
    index_dtype,
    integers,
    of_rank,
    of_rank_at_least,
    tensor_list,
    verified,
)
from ascus.ops._primitive import Primitive
from ascus.ops._queries import sizes_as_tensor
from ascus.ops._runs import tally
from ascus.ops._sparse._coo_operators import strictly_ordered
from ascus.ops._sparse._entries import Entries, Groups, joined, rows_of

__all__ = [
    "DenseToDenseSetOperation", "DenseToSparseSetOperation", "RaggedTensorToSparse", "SetSize",
    "SparseCountSparseOutput",
]  # fmt: skip

Tensors = tuple[Tensor, ...]


def _largest(counts: Tensor) -> Tensor:
    """Zero, if there are none."""
    return _core.amax(_core.pad(counts, (1,), (0,)), (0,))


def _all_elements(x: Tensor) -> Entries:
    return Entries(coordinates_of(_core.iota(x.size), x.shape, 1), _core.reshape(x, (x.size,)), x.shape)


def _members(op: str, x: Entries) -> tuple[Groups, Tensor]:
    """The entries grouped by their line and then their value, and the line of each."""
    lines, count = x.lines(), x.values.size
    ranks = Groups(integers(op, "the values", x.values)).ids
    return Groups(Groups(lines).ids * count + ranks), lines


class _OnSets(Primitive):
    def __init__(self, validate_indices: bool = True) -> None:
        super().__init__(
            type(self).__name__, **_arguments.flags(type(self).__name__, validate_indices=validate_indices)
        )

    def _sets(self, indices: Tensor, values: Tensor, shape: Tensor) -> Entries:
        x = Entries.checked(self.name, indices, values, shape)
        if len(x.shape) < 2:
            raise ValueError(f"{self.name}: sets need at least two axes, but the shape is {x.shape}")
        return strictly_ordered(self.name, x) if self.validate_indices else x


class SetSize(_OnSets):
    """How many distinct values lie along each line of a sparse tensor, as a dense Int32 tensor."""

    def __call__(self, set_indices: Tensor, set_values: Tensor, set_shape: Tensor) -> Tensor:
        x = self._sets(set_indices, set_values, set_shape)
        members, lines = _members(self.name, x)
        sizes = tally(_core.gather(lines, members.firsts(), 0), math.prod(x.shape[:-1]))
        return _core.cast(_core.reshape(sizes, x.shape[:-1]), dtypes.int32)


class _SetOperation(_OnSets):
    def __init__(self, set_operation: str, validate_indices: bool) -> None:
        super().__init__(validate_indices)
        spelled = _arguments.of_type(self.name, "set_operation", set_operation, str).lower()
        _arguments.one_of(self.name, "set_operation", spelled, "a-b", "b-a", "intersection", "union")
        self.add_prim_attr("set_operation", spelled)

    def _dense_sets(self, name: str, x: Tensor) -> Entries:
        return _all_elements(of_rank_at_least(self.name, name, x, 2))

    def _combined(self, a: Entries, b: Entries) -> Tensors:
        both = joined(self.name, *(x._replace(shape=(*x.shape[:-1], 0)) for x in (a, b)))
        members, lines = _members(self.name, both)
        firsts = members.firsts()
        in_a, in_b = (
            tally(ids, firsts.size) > 0 for ids in _core.split(members.ids, [a.values.size, b.values.size], 0)
        )
        is_kept = {"a-b": ~in_b, "b-a": ~in_a, "intersection": in_a & in_b, "union": in_a | in_b}
        kept = _core.gather(firsts, _core.true_positions(is_kept[self.set_operation]), 0)
        result, lines = both.picked(kept), _core.gather(lines, kept, 0)
        places = _core.iota(kept.size) - _core.searchsorted(lines, lines, False)
        indices = _core.concatenate([result.coordinates[:, :-1], _core.expand_dims(places, 1)], 1)
        return (
            indices,
            result.values,
            _core.concatenate([sizes_as_tensor(a.shape[:-1]), _largest(places + 1)[None]], 0),
        )


class DenseToDenseSetOperation(_SetOperation):
    """The "union", "intersection", "a-b" or "b-a" of the sets along the last axes, each in rising order."""

    def __init__(self, set_operation: str = "a-b", validate_indices: bool = True) -> None:
        super().__init__(set_operation, validate_indices)

    def __call__(self, x1: Tensor, x2: Tensor) -> Tensors:
        return self._combined(self._dense_sets("x1", x1), self._dense_sets("x2", x2))


class DenseToSparseSetOperation(_SetOperation):
    """`DenseToDenseSetOperation` whose second operand is sparse."""

    def __init__(self, set_operation: str = "", validate_indices: bool = True) -> None:
        super().__init__(set_operation, validate_indices)

    def __call__(self, x1: Tensor, x2_indices: Tensor, x2_values: Tensor, x2_shape: Tensor) -> Tensors:
        return self._combined(self._dense_sets("x1", x1), self._sets(x2_indices, x2_values, x2_shape))


class SparseCountSparseOutput(Primitive):
    """For each line of a sparse tensor of integers, the total weight of each; with no weights, its count.

    With `binary_output` each total is 1. There are at least `minlength` bins, or exactly `maxlength`.
    """

    def __init__(self, binary_output: bool = False, minlength: int = -1, maxlength: int = -1) -> None:
        name = "SparseCountSparseOutput"
        super().__init__(
            name,
            binary_output=_arguments.flag(name, "binary_output", binary_output),
            minlength=_arguments.integer(name, "minlength", minlength, at_least=-1),
            maxlength=_arguments.integer(name, "maxlength", maxlength, at_least=-1),
        )

    def __call__(self, indices: Tensor, values: Tensor, dense_shape: Tensor, weights: Tensor) -> Tensors:
        op = self.name
        x, bins = Entries.checked(op, indices, values, dense_shape), integers(op, "values", values)
        if of_rank(op, "weights", weights).size not in (0, bins.size):
            raise RuntimeError(f"{op}: there are {bins.size} values, but {weights.size} weights")
        weights = (
            weights.reshape(weights.size) if weights.size else _core.constant(bins.shape, weights.dtype, 1)
        )
        bins = verified(bins, bins >= 0, f"{op}: the values cannot be negative")
        width = self.maxlength if self.maxlength >= 0 else max(as_int(_largest(bins + 1)), self.minlength)
        coordinates = _core.concatenate([x.coordinates[:, :-1], _core.expand_dims(bins, 1)], 1)
        totals = Entries(coordinates, weights, (*x.shape[:-1], width)).where(bins < width).coalesced()
        return (totals.holding(_core.ones_like(totals.values)) if self.binary_output else totals).operands()


class RaggedTensorToSparse(Primitive):
    """The sparse form of a ragged tensor, from the row pointers of each ragged axis and its values."""

    def __init__(self, Tsplits: dtypes.Type) -> None:
        super().__init__(
            "RaggedTensorToSparse", Tsplits=index_dtype("RaggedTensorToSparse", "Tsplits", Tsplits)
        )

    def __call__(self, rt_nested_splits: Sequence[Tensor], rt_dense_values: Tensor) -> Tensors:
        op = self.name
        levels = tensor_list(op, "rt_nested_splits", rt_nested_splits)
        if any(splits.dtype is not self.Tsplits for splits in levels):
            raise TypeError(f"{op}: the splits must be {self.Tsplits}, but are {[x.dtype for x in levels]}")
        x = _all_elements(of_rank_at_least(op, "rt_dense_values", rt_dense_values, 1))
        # From the innermost level out, the first axis is cut in two: a row, and a place in that row.
        items, *columns = _core.unstack(x.coordinates, 1)
        sizes = list(_core.unstack(sizes_as_tensor(x.shape[1:]), 0))
        total = x.shape[0]
        for splits in reversed(levels):
            rows, bounds = (
                _core.gather(rows_of(op, splits, total), items, 0),
                _core.cast(splits, dtypes.int64),
            )
            columns.insert(0, items - _core.gather(bounds, rows, 0))
            sizes.insert(0, _largest(bounds[1:] - bounds[:-1]))
            items, total = rows, splits.size - 1
        return (
            _core.stack([items, *columns], 1),
            x.values,
            _core.stack([sizes_as_tensor([total])[0], *sizes], 0),
        )
