"""Distinct elements. No NaN equals another. In a graph, their number is a symbolic size."""

from __future__ import annotations

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.ops._adapt import Operand, as_tensor, checked_tensor, positive_axis
from ascus.ops._primitive import Primitive, class_of
from ascus.ops._selection import flattened
from ascus.ops._sorting import first_in_order

__all__ = ["Unique", "UniqueConsecutive", "UniqueWithPad", "unique", "unique_consecutive", "unique_with_pad"]


def _run_starts(rows: Tensor) -> Tensor:
    """Whether each item of the first axis differs from the one before it."""
    differs = _core.any(_core.not_equal(rows[1:], rows[:-1]), tuple(range(1, rows.ndim)))
    return _core.pad(differs, (1,), (0,), True)[: rows.shape[0]]


def _placed(values: Tensor, permutation: Tensor) -> Tensor:
    """Undoes gathering at `permutation`."""
    return _core.scatter(values, permutation, values, _core.ScatterMode.Replace, 0)


def _lexical_order(rows: Tensor) -> Tensor:
    """The positions that sort the items of the first axis, each read as a word of its elements."""
    count = rows.shape[0]
    if rows.size == 0:
        return _core.iota(count)
    words = _core.reshape(rows, (count, rows.size // count))
    # Each pass ranks the letters in every column, and joins neighbouring ones into one.
    while words.shape[1] > 1:
        columns = _core.swapaxes(words, 0, 1)
        ranks = _core.searchsorted(first_in_order("unique", columns, 1, False)[0], columns, False)
        ranks = _core.pad(ranks, (0, 0), (words.shape[1] % 2, 0), 0)
        words = _core.swapaxes(ranks[::2] * count + ranks[1::2], 0, 1)
    return _core.argsort(_core.reshape(words, (count,)), 0, False, count)


def distinct(
    op: str, x: Tensor, dim: int | None, sorts: bool, return_inverse: bool, return_counts: bool
) -> Tensor | tuple[Tensor, ...]:
    """One of each run of equal elements, or of equal slices along `dim`, after sorting them if it `sorts`."""
    _arguments.flag(op, "return_inverse", return_inverse)
    _arguments.flag(op, "return_counts", return_counts)
    axis = 0 if dim is None else positive_axis(op, x, _arguments.integer(op, "dim", dim))
    rows = flattened(op, x) if dim is None else _core.moveaxis(x, axis, 0)
    order = _lexical_order(rows) if sorts else None
    rows = rows if order is None else _core.gather(rows, order, 0)
    is_start = _run_starts(rows)
    starts = _core.true_positions(is_start)
    results = [_core.moveaxis(_core.gather(rows, starts, 0), 0, axis)]
    if return_inverse:
        inverse = _core.cumsum(is_start, 0, False) - 1
        inverse = inverse if order is None else _placed(inverse, order)
        results.append(_core.reshape(inverse, x.shape) if dim is None else inverse)
    if return_counts:
        end = _core.constant((1,), dtypes.int64, 0) + rows.shape[0]
        results.append(_core.concatenate([starts, end], 0)[1:] - starts)
    return tuple(results) if len(results) > 1 else results[0]


def unique(input: Tensor) -> tuple[Tensor, Tensor]:
    """The distinct elements in order of first appearance, and each element's position among them."""
    flat = flattened("unique", input)
    ordered, order = first_in_order("unique", flat, 0, False)
    is_start = _run_starts(ordered)
    # The sort is stable, so each run starts with its first appearance.
    is_first = _placed(is_start, order)
    first_of_run = _core.gather(order, _core.true_positions(is_start), 0)
    number_of_run = _core.gather(_core.cumsum(is_first, 0, False) - 1, first_of_run, 0)
    inverse = _placed(_core.gather(number_of_run, _core.cumsum(is_start, 0, False) - 1, 0), order)
    index_type = dtypes.int64 if input.dtype is dtypes.int64 else dtypes.int32
    values = _core.gather(flat, _placed(first_of_run, number_of_run), 0)
    return values, _core.cast(_core.reshape(inverse, input.shape), index_type)


def unique_consecutive(
    input: Tensor, return_inverse: bool = False, return_counts: bool = False, dim: int | None = None
) -> Tensor | tuple[Tensor, ...]:
    """One of each run of equal neighbours: elements in row-major order, or slices along `dim`.

    Each one's position in that result, and the length of each run, follow if asked for.
    """
    return distinct("unique_consecutive", input, dim, False, return_inverse, return_counts)


def unique_with_pad(x: Tensor, pad_num: Operand) -> tuple[Tensor, Tensor]:
    """`unique` of a vector, with the distinct elements padded by `pad_num` to its length."""
    if checked_tensor("unique_with_pad", x).ndim != 1:
        raise ValueError(f"unique_with_pad: needs a vector, but the shape is {x.shape}")
    values, inverse = unique(x)
    padding = _core.broadcast_to(as_tensor(pad_num, x.dtype), (x.size - values.size,))
    return _core.reshape(_core.concatenate([values, padding], 0), x.shape), inverse


Unique = class_of("Unique", unique)
UniqueWithPad = class_of("UniqueWithPad", unique_with_pad)


class UniqueConsecutive(Primitive):
    """`unique_consecutive`. It always gives all three results, whatever was asked for."""

    def __init__(
        self, return_inverse: bool = False, return_counts: bool = False, dim: int | None = None
    ) -> None:
        name = "UniqueConsecutive"
        super().__init__(
            name,
            return_inverse=_arguments.flag(name, "return_inverse", return_inverse),
            return_counts=_arguments.flag(name, "return_counts", return_counts),
            dim=dim,
        )

    def __call__(self, input: Tensor) -> Tensor | tuple[Tensor, ...]:
        return unique_consecutive(input, True, True, self.dim)
