"""Functions whose results have as many elements as the values decide. In a graph that size is symbolic."""

from __future__ import annotations

import math

from ascus import _core
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.ops._adapt import Operand, as_tensor, checked_tensor, positive_axis
from ascus.ops._primitive import Primitive, class_of

__all__ = [
    "MaskedSelect", "NonZero", "Unique", "UniqueConsecutive", "UniqueWithPad", "argwhere", "masked_select",
    "nonzero", "unique", "unique_consecutive",
]  # fmt: skip


def _flat(op: str, x: Tensor) -> Tensor:
    return _core.reshape(x, (checked_tensor(op, x).size,))


def masked_select(input: Tensor, mask: Tensor) -> Tensor:
    """The elements where the Bool `mask` is true, in row-major order. The two broadcast."""
    if checked_tensor("masked_select", mask).dtype is not dtypes.bool_:
        raise TypeError(f"masked_select: the mask must be Bool, but is {mask.dtype}")
    spread = _core.logical_and(
        mask, _core.constant(checked_tensor("masked_select", input).shape, dtypes.bool_, True)
    )
    return _core.gather(
        _flat("masked_select", _core.broadcast_to(input, spread.shape)), _core.true_positions(spread), 0
    )


def nonzero(input: Tensor, *, as_tuple: bool = False) -> Tensor | tuple[Tensor, ...]:
    """The Int64 coordinates of the elements that are not zero: a row for each, or a vector for each axis."""
    if checked_tensor("nonzero", input).ndim == 0:
        raise ValueError("nonzero: a tensor of rank 0 has no coordinates")
    positions = _core.true_positions(_core.cast(input, dtypes.bool_))
    shape = input.shape
    columns = tuple(positions // math.prod(shape[axis + 1 :]) % size for axis, size in enumerate(shape))
    return columns if as_tuple else _core.stack(columns, 1)


def argwhere(input: Tensor) -> Tensor | tuple[Tensor, ...]:
    """Another name for `nonzero`."""
    return nonzero(input)


def _runs(rows: Tensor) -> tuple[Tensor, Tensor]:
    """Where each run of equal neighbours along the first axis starts, and the number of each row's run."""
    differs = _core.any(_core.not_equal(rows[1:], rows[:-1]), tuple(range(1, rows.ndim)))
    is_start = _core.pad(differs, (1,), (0,), True)[: rows.shape[0]]
    return _core.true_positions(is_start), _core.cumsum(is_start, 0, False) - 1


def unique(input: Tensor) -> tuple[Tensor, Tensor]:
    """The distinct elements in order of first appearance, and each element's position among them."""
    flat = _flat("unique", input)
    order = _core.argsort(flat, 0, False, flat.size)
    starts, run_of = _runs(_core.gather(flat, order, 0))
    # The sort is stable, so each run starts with its first appearance.
    firsts = _core.gather(order, starts, 0)
    by_appearance = _core.argsort(firsts, 0, False, firsts.size)
    inverse = _core.gather(_inverted(by_appearance), _core.gather(run_of, _inverted(order), 0), 0)
    index_type = dtypes.int64 if input.dtype is dtypes.int64 else dtypes.int32
    return _core.gather(flat, _core.gather(firsts, by_appearance, 0), 0), _core.cast(
        _core.reshape(inverse, input.shape), index_type
    )


def _inverted(permutation: Tensor) -> Tensor:
    return _core.scatter(permutation, permutation, _core.iota(permutation.size), _core.ScatterMode.Replace, 0)


def unique_consecutive(
    input: Tensor, return_inverse: bool = False, return_counts: bool = False, dim: int | None = None
) -> Tensor | tuple[Tensor, ...]:
    """One of each run of equal neighbours: elements in row-major order, or slices along `dim`.

    Each one's position in that result, and the length of each run, follow if asked for.
    """
    op = "unique_consecutive"
    x, axis = (_flat(op, input), 0) if dim is None else (input, positive_axis(op, input, dim))
    starts, inverse = _runs(_core.moveaxis(x, axis, 0))
    results = [_core.gather(x, starts, axis)]
    if return_inverse:
        results.append(_core.reshape(inverse, input.shape) if dim is None else inverse)
    if return_counts:
        results.append(_core.concatenate([starts[1:], Tensor([x.shape[axis]])], 0)[: starts.size] - starts)
    return tuple(results) if len(results) > 1 else results[0]


def _unique_with_pad(x: Tensor, pad_num: Operand) -> tuple[Tensor, Tensor]:
    """`unique` of a vector, with the distinct elements padded by `pad_num` to its length."""
    if checked_tensor("UniqueWithPad", x).ndim != 1:
        raise ValueError(f"UniqueWithPad: needs a vector, but the shape is {x.shape}")
    values, inverse = unique(x)
    padding = _core.broadcast_to(as_tensor(pad_num, x.dtype), (x.size - values.size,))
    return _core.reshape(_core.concatenate([values, padding], 0), x.shape), inverse


MaskedSelect = class_of("MaskedSelect", masked_select)
NonZero = class_of("NonZero", argwhere)
Unique = class_of("Unique", unique)
UniqueWithPad = class_of("UniqueWithPad", _unique_with_pad)


class UniqueConsecutive(Primitive):
    """`unique_consecutive`. It always gives all three results, whatever was asked for."""

    def __init__(
        self, return_inverse: bool = False, return_counts: bool = False, dim: int | None = None
    ) -> None:
        super().__init__(
            "UniqueConsecutive", return_inverse=return_inverse, return_counts=return_counts, dim=dim
        )

    def __call__(self, input: Tensor) -> Tensor | tuple[Tensor, ...]:
        return unique_consecutive(input, True, True, self.dim)
