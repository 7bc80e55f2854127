"""What optimizers do with one gradient, which is a Tensor or a RowTensor."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ascus import _arguments, _core
from ascus._parameter import Parameter
from ascus._tensor import Tensor
from ascus.ops._adapt import Operand
from ascus.ops._guards import unwrapped
from ascus.ops._primitive import Primitive
from ascus.ops._sparse._tensors import RowTensor
from ascus.ops._updating import RowUpdate, Rule


def checked(
    owner: str, gradients: Sequence[Any], weights: Sequence[Parameter], keeps_rows: bool
) -> list[Any]:
    """`gradients` in the dtypes of `weights`, if they match those. They are dense, unless `keeps_rows`."""
    _arguments.of_type(owner, "gradients", gradients, tuple, list)
    if len(gradients) != len(weights):
        raise ValueError(f"{owner}: got {len(gradients)} gradients for {len(weights)} parameters")
    for gradient, weight in zip(gradients, weights, strict=True):
        _arguments.of_type(owner, f"the gradient of {weight.name!r}", gradient, Tensor, RowTensor)
        if gradient.shape != weight.shape:
            raise ValueError(
                f"{owner}: {weight.name!r} has shape {weight.shape}, but its gradient has shape "
                f"{gradient.shape}. Gradients must be in the order of the optimizer's parameters."
            )
    return [
        _like(w, _by_rows(g, w) if keeps_rows else _dense(g)) for g, w in zip(gradients, weights, strict=True)
    ]


def _mapped(gradient: Any, function: Callable[[Tensor], Tensor]) -> Any:
    """`gradient`, with `function` of the elements that it stores."""
    if isinstance(gradient, RowTensor):
        return gradient._holding(function(gradient.values))
    return function(gradient)


def _like(weight: Tensor, gradient: Any) -> Any:
    return _mapped(gradient, lambda values: _core.cast(values, weight.dtype))


def _by_rows(gradient: Tensor | RowTensor, weight: Parameter) -> Tensor | RowTensor:
    """The gradient of a sparse table, as the rows that are not zero."""
    if isinstance(gradient, RowTensor) or not weight._is_sparse:
        return gradient
    is_used = (gradient != 0).any(1)
    # Listing the zeros under a used row adds nothing to it, and keeps the shapes the same at each step.
    rows = _core.where(is_used, _core.iota(weight.shape[0]), is_used.int().argmax())
    return RowTensor(rows, gradient, weight.shape)


def _dense(gradient: Tensor | RowTensor) -> Tensor:
    if isinstance(gradient, Tensor):
        return gradient
    zeros = _core.constant(gradient.shape, gradient.dtype, 0)
    rows = unwrapped(gradient.indices, gradient.shape[0])
    return _core.scatter(zeros, rows, gradient.values, _core.ScatterMode.Add, 0)


def decayed(gradient: Any, weight: Tensor, decay: Operand) -> Any:
    """`gradient + decay * weight`, in the rows that the gradient has."""
    if isinstance(gradient, RowTensor):
        rows = gradient.indices
        ordered = _core.gather(rows, _core.argsort(rows, 0, False, rows.shape[0]), 0)
        # A row decays once, however often it is listed.
        listings = _core.searchsorted(ordered, rows, True) - _core.searchsorted(ordered, rows, False)
        weight = _core.gather(weight, rows, 0) / listings.reshape(rows.shape + (1,) * (weight.ndim - 1))
    return _mapped(gradient, lambda values: _core.cast(values + weight * decay, values.dtype))


def centralized(gradient: Any) -> Any:
    """`gradient`, with mean zero in each row. A vector stays as it is."""
    axes = tuple(range(1, len(gradient.shape)))
    return _mapped(gradient, lambda values: values - _core.mean(values, axes, True)) if axes else gradient


def divided(gradient: Any, divisor: float) -> Any:
    """`gradient / divisor`"""
    return _mapped(gradient, lambda values: values / divisor)


class _OwnedUpdate(RowUpdate):
    """An update whose errors name an optimizer."""

    def __init__(self, owner: str) -> None:
        Primitive.__init__(self, owner)


def advance(
    owner: str, rule: Rule, state: Sequence[Tensor], gradient: Any, *coefficients: Operand, **options: bool
) -> None:
    """Overwrites `state` with what `rule` makes of it: all of it, or the rows of a RowTensor gradient."""
    update = _OwnedUpdate(owner)
    if isinstance(gradient, RowTensor):
        update._apply_to_rows(rule, state, gradient.values, gradient.indices, *coefficients, **options)
    else:
        update._apply(rule, state, gradient, *coefficients, **options)
