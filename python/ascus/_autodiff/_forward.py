"""Forward mode. A pullback is linear, so its own pullback is the Jacobian, and needs no more rules."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ascus import _arguments, _core, _tree
from ascus._autodiff._gradients import Function, paired_cotangents, split_aux
from ascus._autodiff._recording import Recording
from ascus._tensor import Tensor


def linearized(
    op: str, fn: Function, inputs: Sequence[Any], has_aux: bool
) -> tuple[Any, Callable[[Any], Any], Any]:
    """The result of `fn`, the map from the inputs' tangents to the result's, and the auxiliary outputs."""
    positions = range(len(inputs))
    forward = Recording(fn, inputs, {}, positions)
    result, aux = split_aux(op, forward.result) if has_aux else (forward.result, ())
    outputs = _tree.tensors(result)

    def pull_back(cotangents: list[Tensor]) -> Any:
        return forward.gradients(outputs, cotangents, positions)[0]

    backward = Recording(pull_back, [[_core.zeros_like(output) for output in outputs]], {}, [0])

    def push_forward(tangents: Any) -> Any:
        seeds = paired_cotangents(op, backward.result, tangents)
        return _tree.with_derivatives(result, backward.gradients(*seeds, [0], keep=True)[0][0])

    return result, push_forward, aux[0] if len(aux) == 1 else aux


def as_tuple(op: str, name: str, value: Any) -> tuple[Any, ...]:
    """A tensor or a sequence, as a tuple."""
    _arguments.of_type(op, name, value, Tensor, tuple, list)
    return (value,) if isinstance(value, Tensor) else tuple(value)


def jvp(fn: Function, inputs: Any, v: Any, has_aux: bool = False) -> tuple[Any, ...]:
    """Returns `fn(*inputs)` and its derivative in the direction `v`, which has a tensor for each input.

    With `has_aux` only the first output counts, and the others come third.
    """
    _arguments.flag("jvp", "has_aux", has_aux)
    result, push_forward, aux = linearized("jvp", fn, as_tuple("jvp", "inputs", inputs), has_aux)
    tangent = push_forward(as_tuple("jvp", "v", v))
    return (result, tangent, aux) if has_aux else (result, tangent)


def linearize(fn: Function, inputs: Any) -> tuple[Any, Function]:
    """Returns `fn(*inputs)` and a function for its derivative in any direction, which does not call it."""
    result, push_forward, _ = linearized("linearize", fn, as_tuple("linearize", "inputs", inputs), False)
    return result, lambda *v: push_forward(as_tuple("linearize", "v", v[0]) if len(v) == 1 else v)
