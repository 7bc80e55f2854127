"""Derivatives of higher order along a curve, by nesting forward mode."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ascus import _arguments, _core, _tree
from ascus._autodiff._forward import as_tuple, jvp
from ascus._autodiff._gradients import Function
from ascus._tensor import Tensor
from ascus.dtype import float32


def _inexact(op: str, name: str, value: Any) -> list[Tensor]:
    listed = [_arguments.of_type(op, f"each of {name}", x, Tensor) for x in as_tuple(op, name, value)]
    return [x if x.is_floating_point() or x.is_complex() else _core.cast(x, float32) for x in listed]


def _along(fn: Function, order: int, *curve: Sequence[Tensor]) -> list[Any]:
    """The result of `fn` and its first `order` derivatives, where `curve[k]` is the inputs' k-th derivative.

    Those past the end of `curve` are zero.
    """
    if order == 0:
        return [fn(*curve[0])]
    # As time passes, each derivative of the curve moves at the rate of the next.
    moving, fixed = curve[:-1], curve[-1:] if len(curve) <= order else ()

    def one_order_lower(*moved: Sequence[Tensor]) -> tuple[Any, list[Any]]:
        *lower, highest = _along(fn, order - 1, *moved, *fixed)
        return highest, lower

    highest, rate, lower = jvp(one_order_lower, moving, curve[1:], has_aux=True)
    return [*lower, highest, rate]


def _as_list(result: Any) -> Any:
    return list(result) if isinstance(result, tuple) else result


def jet(fn: Function, primals: Any, series: Any) -> tuple[Any, Any]:
    """Returns `fn(*primals)`, and its derivatives along a curve that passes through `primals`.

    Row `k` of each tensor in `series` is that input's derivative of order `k + 1`, as in the result.
    """
    inputs, rates = _inexact("jet", "primals", primals), _inexact("jet", "series", series)
    order = rates[0].shape[0] if rates and rates[0].ndim else 0
    if order == 0 or [rate.shape for rate in rates] != [(order, *x.shape) for x in inputs]:
        raise ValueError(
            f"jet: series must stack one or more derivatives, equally many, for each of the shapes "
            f"{[x.shape for x in inputs]}, but has the shapes {[rate.shape for rate in rates]}"
        )
    result, *derivatives = _along(fn, order, inputs, *([rate[k] for rate in rates] for k in range(order)))
    stacked = [_core.stack(rows, 0) for rows in zip(*map(_tree.tensors, derivatives), strict=True)]
    return _as_list(result), _as_list(_tree.with_tensors(result, stacked))


def derivative(fn: Function, primals: Any, order: int) -> tuple[Any, Any]:
    """Returns `fn(*primals)`, and its derivative of that order as every input element grows at the rate 1."""
    inputs = _inexact("derivative", "primals", primals)
    order = _arguments.integer("derivative", "order", order, at_least=1)
    result, *_, highest = _along(fn, order, inputs, [_core.ones_like(x) for x in inputs])
    return _as_list(result), _as_list(highest)
