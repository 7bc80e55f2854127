"""Operators that carry a Python function to the backward pass."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from typing import Any

from ascus import _arguments, _callbacks, _tree
from ascus._autodiff._custom import replaced_gradients, with_bprop
from ascus._autodiff._tensor_hooks import TensorHook, hooked
from ascus._compile import _printing
from ascus._tensor import Tensor
from ascus.ops._primitive import PlainPrimitive, Primitive
from ascus.ops._recording import SIGHTS

__all__ = [
    "DumpGradient", "HookBackward", "InsertGradientOf", "Morph",
]  # fmt: skip


class HookBackward(Primitive):
    """Returns its inputs. `hook_fn` gets a tuple of their gradients, and may return others in their place."""

    def __init__(self, hook_fn: Callable[..., Any], cell_id: str = "") -> None:
        super().__init__("HookBackward", cell_id=cell_id)
        self.hook_fn = _arguments.function("HookBackward", "hook_fn", hook_fn)

    def __call__(self, *inputs: Any) -> Any:
        tensors = _tree.tensors(inputs)
        if not tensors:
            raise TypeError("HookBackward: takes Tensors, but got none")
        outputs = _tree.with_tensors(inputs, _callbacks.with_gradient(tensors, tensors, self._rule))
        return outputs[0] if len(outputs) == 1 else outputs

    def _rule(self, operands: Any, results: Any, gradients: tuple[Tensor, ...]) -> Sequence[Tensor]:
        return replaced_gradients(gradients, self.hook_fn(gradients))


class InsertGradientOf(Primitive):
    """Returns its input. `f` gets that input's gradient, and may return another in its place."""

    def __init__(self, f: Callable[[Tensor], Any]) -> None:
        super().__init__("InsertGradientOf")
        self.f = _arguments.function("InsertGradientOf", "f", f)

    def __call__(self, x: Any) -> Any:
        return _tree.map_tensors(lambda tensor: hooked(tensor, [TensorHook(self.f)]), x)


class DumpGradient(PlainPrimitive):
    """Returns `x`, and saves its gradient in the .npy file `path` at each backward pass, BFloat16 as Float32.

    `input_output` is "in" or "out". They differ only where a tensor is split among devices.
    """

    def __call__(self, path: str, x: Tensor, input_output: str) -> Tensor:
        op = self.name
        if not _arguments.of_type(op, "path", path, str):
            raise ValueError(f"{op}: path must name a file, but is empty")
        sight = SIGHTS[_arguments.one_of(op, "input_output", input_output, *SIGHTS)]

        def save(gradient: Tensor) -> None:
            from ascus._observing import files

            files.save_array(os.path.abspath(path.removesuffix(".npy") + ".npy"), files.stored(gradient))
            files.flush()

        def hook(gradient: Tensor) -> None:
            _printing.in_order(op, save, [gradient], sight)

        return hooked(_arguments.of_type(op, "x", x, Tensor), [TensorHook(hook)])


class Morph(Primitive):
    """The function `fn` as an operator, differentiated by `bprop_fn(*inputs, out, dout)` if that is given.

    `fn` is expanded at once, which gives the shapes and dtypes that `infer_shape` and `infer_dtype` would.
    """

    def __init__(
        self,
        fn: Callable[..., Any],
        infer_shape: Callable[..., Any],
        infer_dtype: Callable[..., Any],
        bprop_fn: Callable[..., Any] | None = None,
    ) -> None:
        super().__init__("Morph")
        self.fn = _arguments.function("Morph", "fn", fn)
        self.infer_shape = _arguments.function("Morph", "infer_shape", infer_shape)
        self.infer_dtype = _arguments.function("Morph", "infer_dtype", infer_dtype)
        self.bprop_fn = None if bprop_fn is None else _arguments.function("Morph", "bprop_fn", bprop_fn)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        function = self.fn if self.bprop_fn is None else with_bprop("bprop_fn", self.fn, self.bprop_fn)
        return function(*args, **kwargs)
