"""`jvp` and `vjp` as Cells."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ascus._autodiff import jvp, vjp
from ascus.nn._cell import Cell


class _Derivative(Cell):
    def __init__(self, fn: Callable[..., Any]) -> None:
        super().__init__()
        self.fn = fn


class Jvp(_Derivative):
    """Called with the inputs of `fn` and then their tangents, it returns the result and its tangent."""

    def construct(self, *args: Any) -> tuple[Any, ...]:
        return jvp(self.fn, args[:-1], args[-1])


class Vjp(_Derivative):
    """Called with the inputs of `fn` and then the result's gradient, it returns the result and theirs."""

    def construct(self, *args: Any) -> tuple[Any, Any]:
        result, pull_back = vjp(self.fn, *args[:-1])
        gradients = pull_back(args[-1])
        return result, gradients[0] if len(gradients) == 1 else gradients
