"""Functions that see, and may replace, the gradient of one tensor."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ascus import _callbacks, _core
from ascus._compile._state import outdate_every_graph
from ascus._tensor import Tensor


class TensorHook:
    """One registration of a function, and the handle that removes it."""

    def __init__(self, function: Callable[[Tensor], Any]) -> None:
        self._function: Callable[[Tensor], Any] | None = function

    def __call__(self, gradient: Tensor) -> Tensor:
        result = None if self._function is None else self._function(gradient)
        if not isinstance(result, Tensor | None):
            raise TypeError(
                f"a Tensor's hook must return a Tensor or None, but returned {type(result).__name__}"
            )
        return gradient if result is None else result

    def is_active(self) -> bool:
        return self._function is not None

    def remove(self) -> None:
        """Stops the function from being called."""
        self._function = None
        outdate_every_graph()


def hooked(x: Tensor, hooks: Sequence[TensorHook]) -> Tensor:
    """`x`, with its gradient passed through the hooks in order."""

    def rule(operands: Any, results: Any, gradients: Sequence[Tensor]) -> list[Tensor]:
        (gradient,) = gradients
        for hook in hooks:
            gradient = hook(gradient)
        return [gradient]

    return _callbacks.with_gradient([x], [x], rule)[0] if hooks else x


def register_hook(x: Tensor, function: Callable[[Tensor], Any]) -> TensorHook:
    """The body of `Tensor.register_hook`."""
    if not callable(function):
        raise TypeError(f"register_hook: the hook must be callable, but got {type(function).__name__}")
    hook = TensorHook(function)
    if _core.is_followed(x) and not x._is_state():
        _core.exchange(x, hooked(x, [hook]))
    else:
        x._hooks = (*filter(TensorHook.is_active, x._hooks), hook)
        if x._is_state():
            outdate_every_graph()
    return hook
