"""The one form in which sparse tensors are computed on, whatever format they come in."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from ascus import _core
from ascus import dtype as dtypes
from ascus._core import ScatterMode
from ascus._tensor import Tensor
from ascus.ops._adapt import Ints, as_ints, widened
from ascus.ops._gathering import coordinates_of, gather_nd
from ascus.ops._guards import integers, of_rank, verified
from ascus.ops._queries import sizes_as_tensor
from ascus.ops._runs import bounds_of, in_range, owners_of, spread, tally
from ascus.ops._segments import combine_by_id


def ascending(keys: Tensor) -> Tensor:
    """The order that sorts a vector, leaving equal keys as they came."""
    return _core.argsort(keys, 0, False, keys.size)


def inverse_of(order: Tensor) -> Tensor:
    """The place of each of 0, 1, ... in a permutation."""
    return _core.scatter(order, order, _core.iota(order.size), ScatterMode.Replace, 0)


class Groups:
    """The sets of equal keys in a vector, numbered in ascending order. `ids` has the number of each key's."""

    def __init__(self, keys: Tensor) -> None:
        self._order = ascending(keys)
        ordered = _core.gather(keys, self._order, 0)
        self._starts = _core.pad(ordered[1:] != ordered[:-1], (1,), (0,), True)[: keys.size]
        self.ids = _core.scatter(
            keys, self._order, _core.cumsum(self._starts, 0, False) - 1, ScatterMode.Replace, 0
        )

    def firsts(self) -> Tensor:
        """Where each group first appears. How many there are depends on the values."""
        return _core.gather(self._order, _core.true_positions(self._starts), 0)


def softmax_by_id(values: Tensor, ids: Tensor, count: int) -> Tensor:
    """The softmax within each set of values that have one id."""
    if not values.is_floating_point():
        raise TypeError(f"a sparse softmax needs floating values, but got {values.dtype}")
    x = widened(values)
    peaks = combine_by_id(_core.stop_gradient(x), ids, count, ScatterMode.Max, -math.inf)
    powers = _core.exp(x - _core.gather(peaks, ids, 0))
    return _core.cast(
        powers / _core.gather(combine_by_id(powers, ids, count, ScatterMode.Add), ids, 0), values.dtype
    )


def rows_of(op: str, pointers: Tensor, total: int) -> Tensor:
    """The row of each of `total` entries, from where each row starts and the last one ends."""
    bounds = integers(op, "the row pointers", pointers, 1)
    if bounds.size == 0:
        raise ValueError(f"{op}: the row pointers must hold at least the 0 that they start with")
    is_valid = _core.all(bounds[:-1] <= bounds[1:], (0,)) & (bounds[0] == 0) & (bounds[-1] == total)
    return owners_of(
        verified(bounds, is_valid, f"{op}: the row pointers must rise from 0 to the number of values"), total
    )


class Entries(NamedTuple):
    """A row of Int64 `coordinates` into `shape` for each of `values`, in any order; those that agree add up.

    Further axes of `values` are dense, and follow those of `shape`.
    """

    coordinates: Tensor
    values: Tensor
    shape: tuple[int, ...]

    @staticmethod
    def checked(op: str, indices: Tensor, values: Tensor, shape: Ints) -> Entries:
        """From an operator's three operands. Coordinates out of range are a ValueError."""
        coordinates = integers(op, "the indices", indices, 2)
        sizes = as_ints(integers(op, "the shape", shape, 1) if isinstance(shape, Tensor) else shape)
        if (
            coordinates.shape != (*of_rank(op, "the values", values, 1).shape, len(sizes))
            or min(sizes, default=-1) < 0
        ):
            raise ValueError(
                f"{op}: indices {indices.shape} and values {values.shape} do not fit the shape {sizes}"
            )
        is_inside = (coordinates >= 0) & (coordinates < sizes_as_tensor(sizes))
        return Entries(
            verified(coordinates, is_inside, f"{op}: an index lies outside the shape"), values, sizes
        )

    @staticmethod
    def of_dense(x: Tensor) -> Entries:
        """The elements that are not zero, in row-major order."""
        flat = _core.reshape(x, (x.size,))
        positions = _core.true_positions(_core.cast(flat, dtypes.bool_))
        return Entries(coordinates_of(positions, x.shape, 1), _core.gather(flat, positions, 0), x.shape)

    def operands(self) -> tuple[Tensor, Tensor, Tensor]:
        """As an operator gives them."""
        return self.coordinates, self.values, sizes_as_tensor(self.shape)

    def dense_shape(self) -> tuple[int, ...]:
        """With the dense axes."""
        return self.shape + self.values.shape[1:]

    def positions(self) -> Tensor:
        """The row-major position of each entry."""
        return _core.flat_positions(self.coordinates, self.shape, False)

    def lines(self) -> Tensor:
        """The row-major position of each entry among all axes but the last."""
        return _core.flat_positions(self.coordinates[:, :-1], self.shape[:-1], False)

    def holding(self, values: Tensor) -> Entries:
        """Other values in the same places."""
        return Entries(self.coordinates, values, self.shape)

    def picked(self, which: Tensor) -> Entries:
        """The entries that a vector lists."""
        return Entries(
            _core.gather(self.coordinates, which, 0), _core.gather(self.values, which, 0), self.shape
        )

    def where(self, is_kept: Tensor) -> Entries:
        """The entries that a Bool vector marks."""
        return self.picked(_core.true_positions(is_kept))

    def ordered(self) -> Entries:
        """In row-major order."""
        return self.picked(ascending(self.positions()))

    def coalesced(self) -> Entries:
        """In row-major order, with one entry in each place."""
        return self.merged(Groups(self.positions()))

    def merged(self, groups: Groups) -> Entries:
        """One entry for each group, in the place of its first, that holds its sum."""
        firsts = groups.firsts()
        sums = _core.cast(
            combine_by_id(self.values, groups.ids, firsts.size, ScatterMode.Add), self.values.dtype
        )
        return Entries(_core.gather(self.coordinates, firsts, 0), sums, self.shape)

    def transposed(self, conjugate: bool = False) -> Entries:
        """With the last two axes exchanged."""
        *batch, rows, columns = self.shape
        order = sizes_as_tensor((*range(len(batch)), -1, -2))
        values = _core.conj(self.values) if conjugate else self.values
        return Entries(_core.gather(self.coordinates, order, 1), values, (*batch, columns, rows))

    def written_into(self, ground: Tensor, mode: ScatterMode) -> Tensor:
        """A copy of a dense tensor, combined with the entries."""
        rows = _core.reshape(ground, (math.prod(self.shape), *self.values.shape[1:]))
        return _core.reshape(_core.scatter(rows, self.positions(), self.values, mode, 0), ground.shape)

    def to_dense(self) -> Tensor:
        """With zeros where there is no entry."""
        return self.written_into(_core.constant(self.dense_shape(), self.values.dtype, 0), ScatterMode.Add)

    def plus_dense(self, op: str, dense: Tensor) -> Tensor:
        """The dense sum."""
        if dense.shape != self.dense_shape():
            raise ValueError(f"{op}: cannot add the shapes {self.dense_shape()} and {dense.shape}")
        return self.written_into(_core.promoted(dense, self.values, op)[0], ScatterMode.Add)

    def sample(self, op: str, dense: Tensor) -> Tensor:
        """What `dense`, broadcast to the shape, holds in the place of each entry; this broadcasts too."""
        whole, rank = self.dense_shape(), len(self.shape)
        sizes = (1,) * (len(whole) - of_rank(op, "the dense operand", dense).ndim) + dense.shape
        if len(sizes) > len(whole) or any(
            size not in (1, full) for size, full in zip(sizes, whole, strict=True)
        ):
            raise ValueError(f"{op}: cannot broadcast the shape {dense.shape} to the sparse one, {whole}")
        varies = sizes_as_tensor([int(size != 1) for size in sizes[:rank]])
        return gather_nd(_core.reshape(dense, sizes), self.coordinates * varies)

    def times_dense(self, op: str, dense: Tensor) -> Tensor:
        """The dense matrix product. Batch axes match, or `dense` has none."""
        *batch, rows, inner = self.shape
        if self.values.ndim != 1 or dense.shape[:-1] not in ((inner,), (*batch, inner)):
            raise ValueError(f"{op}: cannot multiply the shapes {self.dense_shape()} and {dense.shape}")
        # A batch is one matrix with the others along its diagonal.
        columns = self.coordinates[:, -1] if dense.ndim == 2 else self.transposed().lines()
        stacked = _core.reshape(dense, (math.prod(dense.shape[:-1]), dense.shape[-1]))
        product = _core.sparse_product(self.lines(), columns, self.values, stacked, math.prod(batch) * rows)
        return _core.reshape(product, (*batch, rows, dense.shape[-1]))

    def times(self, op: str, other: Entries) -> Entries:
        """The sparse matrix product. It costs in proportion to the number of pairs of entries that meet."""
        if {self.values.ndim, other.values.ndim} != {1} or other.shape[:-1] != (
            *self.shape[:-2],
            self.shape[-1],
        ):
            raise ValueError(
                f"{op}: cannot multiply the shapes {self.dense_shape()} and {other.dense_shape()}"
            )
        other = other.ordered()
        lines, wanted = other.lines(), self.transposed().lines()
        starts, ends = (_core.searchsorted(lines, wanted, right) for right in (False, True))
        mine, places = spread(ends - starts)
        left, right = self.picked(mine), other.picked(_core.gather(starts, mine, 0) + places)
        coordinates = _core.concatenate([left.coordinates[:, :-1], right.coordinates[:, -1:]], 1)
        return Entries(
            coordinates, left.values * right.values, (*self.shape[:-1], other.shape[-1])
        ).coalesced()

    def line_bounds(self) -> Tensor:
        """Where the entries of each line start once they are ordered, and where the last ones end."""
        return bounds_of(tally(self.lines(), math.prod(self.shape[:-1])))

    def summed(self, axis: int) -> Tensor:
        """The dense sum over one axis of a matrix, which stays with size one."""
        count = self.shape[1 - axis]
        sums = combine_by_id(
            self.values, in_range(self.coordinates[:, 1 - axis], count), count, ScatterMode.Add
        )
        return _core.cast(_core.expand_dims(sums, axis), self.values.dtype)


def joined(op: str, *parts: Entries) -> Entries:
    """All entries of tensors of one shape and dtype: their sum, not yet coalesced."""
    if any(part.values.dtype is not parts[0].values.dtype for part in parts):
        raise TypeError(
            f"{op}: the values must have one dtype, but are {[part.values.dtype for part in parts]}"
        )
    if any(part.dense_shape() != parts[0].dense_shape() for part in parts):
        raise ValueError(f"{op}: the shapes must be equal, but are {[part.dense_shape() for part in parts]}")
    coordinates, values, _ = zip(*parts, strict=True)
    return Entries(_core.concatenate(coordinates, 0), _core.concatenate(values, 0), parts[0].shape)


def sum_above(op: str, a: Entries, b: Entries, thresh: Tensor) -> Entries:
    """The sum. Where two values meet, a magnitude below the scalar `thresh` is dropped."""
    both = joined(op, a, b)
    groups = Groups(both.positions())
    total = both.merged(groups)
    is_small = abs(total.values) < of_rank(op, "thresh", thresh, 0)
    return total.where(~is_small | (tally(groups.ids, total.values.size) == 1))


def linear_combination(op: str, a: Entries, b: Entries, alpha: Tensor, beta: Tensor) -> Entries:
    """alpha * a + beta * b, where the factors are dense and broadcast."""
    return joined(
        op, *(x.holding(x.values * x.sample(op, factor)) for x, factor in ((a, alpha), (b, beta)))
    ).coalesced()


def concatenated(op: str, parts: Sequence[Entries], axis: int) -> Entries:
    """Two or more tensors end to end along an axis, in row-major order."""
    if len(parts) < 2:
        raise ValueError(f"{op}: needs at least two sparse tensors, but got {len(parts)}")
    shapes, rank = [part.shape for part in parts], len(parts[0].shape)
    if not -rank <= axis < rank:
        raise ValueError(f"{op}: the shape {shapes[0]} has no axis {axis}")
    axis %= rank
    before, after = shapes[0][:axis], shapes[0][axis + 1 :]
    if any(len(shape) != rank or (shape[:axis], shape[axis + 1 :]) != (before, after) for shape in shapes):
        raise ValueError(f"{op}: the shapes {shapes} must be equal, except along axis {axis}")
    whole, start, moved = (*before, sum(shape[axis] for shape in shapes), *after), 0, []
    for part in parts:
        shift = sizes_as_tensor([start if i == axis else 0 for i in range(rank)])
        moved.append(Entries(part.coordinates + shift, part.values, whole))
        start += part.shape[axis]
    return joined(op, *moved).ordered()
