"""Einstein's summation notation, as a chain of matrix products."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import combinations
from typing import Any, NamedTuple

from ascus import _arguments, _core
from ascus._tensor import Tensor
from ascus.ops._adapt import checked_tensor, widened
from ascus.ops._contractions import contract
from ascus.ops._matrices import main_diagonal
from ascus.ops._pointwise import require_same_dtype
from ascus.ops._primitive import Primitive

__all__ = ["Einsum", "einsum"]

_LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
# The axes that an ellipsis stands for are labelled with characters from here on.
_FIRST_UNNAMED = 0x100


class _EquationError(TypeError, ValueError):
    """MindSpore documents a TypeError for a bad equation; NumPy, and most callers, expect a ValueError."""

    def __init__(self, problem: str) -> None:
        super().__init__(f"einsum: {problem}")


class _Factor(NamedTuple):
    tensor: Tensor
    labels: str


def _split(term: str) -> tuple[str, str, str]:
    """The letters before the ellipsis, the ellipsis if any, and the letters after it."""
    before, dots, after = term.partition("...")
    if stray := [character for character in before + after if character not in _LETTERS]:
        raise _EquationError(f"{term!r} may hold letters and one ellipsis, but has a stray {stray[0]!r}")
    return before, dots, after


@lru_cache(maxsize=1024)
def _labelled(equation: str, ranks: tuple[int, ...]) -> tuple[tuple[str, ...], str]:
    """A character for each axis of each operand, and of the result."""
    inputs, arrow, output = equation.replace(" ", "").partition("->")
    terms = [_split(term) for term in inputs.split(",")]
    if len(terms) != len(ranks):
        raise _EquationError(f"{equation!r} names {len(terms)} operands, but got {len(ranks)}")
    spare = [rank - len(before + after) for (before, _, after), rank in zip(terms, ranks, strict=True)]
    unnamed = "".join(chr(_FIRST_UNNAMED + i) for i in range(max(spare)))
    labels = []
    for (before, dots, after), count, rank in zip(terms, spare, ranks, strict=True):
        if count < 0 or (count and not dots):
            raise _EquationError(f"{before + dots + after!r} does not fit an operand with {rank} axes")
        labels.append(before + unnamed[len(unnamed) - count :] + after)
    if not arrow:
        return tuple(labels), unnamed + "".join(letter for letter in _LETTERS if inputs.count(letter) == 1)
    before, dots, after = _split(output)
    for letter in before + after:
        if output.count(letter) > 1 or letter not in inputs:
            raise _EquationError(f"the result's {letter!r} must appear once in it, and in some operand")
    return tuple(labels), before + (unnamed if dots else "") + after


def _from_sublists(arguments: Sequence[Any]) -> tuple[str, Sequence[Tensor]]:
    """The equation and the operands of `operand, axes, operand, axes, ..., [axes of the result]`."""

    def letter(label: Any) -> str:
        if label is Ellipsis:
            return "..."
        if not 0 <= _arguments.integer("einsum", "a label", label) < len(_LETTERS):
            raise ValueError(f"einsum: a label must be in [0, {len(_LETTERS)}), but got {label}")
        return _LETTERS[int(label)]

    def term(labels: Any) -> str:
        return "".join(map(letter, _arguments.of_type("einsum", "a list of labels", labels, list, tuple)))

    equation = ",".join(map(term, arguments[1::2]))
    if len(arguments) % 2:
        return f"{equation}->{term(arguments[-1])}", arguments[:-1:2]
    return equation, arguments[::2]


def _with_distinct_labels(x: Tensor, labels: str) -> _Factor:
    """Takes the diagonal of every two axes that share a label."""
    while repeated := next((label for label in labels if labels.count(label) > 1), None):
        pair = [labels.index(repeated), labels.rindex(repeated)]
        if x.shape[pair[0]] != x.shape[pair[1]]:
            raise _EquationError(f"the axes {repeated!r} of an operand of shape {x.shape} differ in size")
        rest = [axis for axis in range(x.ndim) if axis not in pair]
        x = main_diagonal(_core.transpose(x, rest + pair))
        labels = "".join(labels[axis] for axis in rest) + repeated
    return _Factor(x, labels)


def _sizes(factors: Sequence[_Factor]) -> dict[str, int]:
    """The size of each label, to which axes of size one broadcast."""
    sizes: dict[str, int] = {}
    for x, labels in factors:
        for label, size in zip(labels, x.shape, strict=True):
            if label not in sizes or sizes[label] == 1:
                sizes[label] = size
            elif size not in (sizes[label], 1):
                name = label if label in _LETTERS else "..."
                raise _EquationError(f"{name!r} has size {sizes[label]} in one operand and {size} in another")
    return sizes


def _summed(factor: _Factor, dropped: Sequence[str]) -> _Factor:
    x, labels = factor
    if not dropped:
        return factor
    total = _core.cast(_core.sum(x, [labels.index(label) for label in dropped]), x.dtype)
    return _Factor(total, "".join(label for label in labels if label not in dropped))


def _product(a: _Factor, b: _Factor, needed: str) -> _Factor:
    """Multiplies two factors, and sums over the labels that are not `needed` later."""
    a = _summed(a, [label for label in a.labels if label not in needed + b.labels])
    b = _summed(b, [label for label in b.labels if label not in needed + a.labels])
    shared = [label for label in a.labels if label in b.labels]
    paired = "".join(label for label in shared if label in needed)
    summed = "".join(label for label in shared if label not in needed)

    def axes(labels: str) -> list[list[int]]:
        return [[factor.labels.index(label) for label in labels] for factor in (a, b)]

    own = "".join(label for label in a.labels + b.labels if label not in shared)
    return _Factor(contract(a.tensor, b.tensor, axes(summed), axes(paired)), paired + own)


def _cheapest_pair(factors: Sequence[_Factor], sizes: dict[str, int]) -> tuple[int, int]:
    """The two factors that take the fewest multiplications, preferring those that share a label."""

    def cost(pair: tuple[int, int]) -> tuple[bool, int]:
        a, b = (set(factors[i].labels) for i in pair)
        return bool(a and b) and a.isdisjoint(b), math.prod(sizes[label] for label in a | b)

    return (0, 1) if len(factors) == 2 else min(combinations(range(len(factors)), 2), key=cost)


def summation(equation: str | Tensor, *operands: Any) -> Tensor:
    """`einsum`, with a scalar where the result has no labels."""
    tensors: Sequence[Tensor] = operands
    if isinstance(equation, Tensor):
        equation, tensors = _from_sublists((equation, *operands))
    elif len(operands) == 1 and isinstance(operands[0], (list, tuple)):
        tensors = operands[0]
    _arguments.of_type("einsum", "equation", equation, str)
    terms, output = _labelled(equation, tuple(checked_tensor("einsum", x).ndim for x in tensors))
    require_same_dtype("einsum", *tensors)
    factors = [_with_distinct_labels(widened(x), term) for x, term in zip(tensors, terms, strict=True)]
    sizes = _sizes(factors)
    # An axis that broadcasts is the same for every value of its label, so it needs none.
    factors = [
        _summed(factor, [c for c, n in zip(factor.labels, factor.tensor.shape, strict=True) if n != sizes[c]])
        for factor in factors
    ]
    while len(factors) > 1:
        first, second = _cheapest_pair(factors, sizes)
        b, a = factors.pop(second), factors.pop(first)
        factors.insert(first, _product(a, b, output + "".join(factor.labels for factor in factors)))
    result, labels = _summed(factors[0], [label for label in factors[0].labels if label not in output])
    return _core.cast(_core.transpose(result, [labels.index(label) for label in output]), tensors[0].dtype)


def einsum(equation: str | Tensor, *operands: Any) -> Tensor:
    """A sum of products in Einstein's notation, such as `einsum("bij,bjk->bik", a, b)`.

    Labels may also be lists of integers: `einsum(a, [0, 1], b, [1, 2], [0, 2])`. A single number comes
    as a vector of length one.
    """
    result = summation(equation, *operands)
    return result if result.ndim else _core.expand_dims(result, 0)


class Einsum(Primitive):
    """`einsum` of a tuple of operands."""

    def __init__(self, equation: str) -> None:
        super().__init__("Einsum", equation=_arguments.of_type("Einsum", "equation", equation, str))

    def __call__(self, x: Sequence[Tensor]) -> Tensor:
        return einsum(self.equation, *_arguments.of_type("Einsum", "x", x, tuple, list))
