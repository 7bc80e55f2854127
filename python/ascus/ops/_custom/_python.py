"""Operators that run Python when a call reaches them, in a compiled function too."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ascus import _arguments, _core, _tree
from ascus import dtype as dtypes
from ascus._compile._printing import print_in_order
from ascus._tensor import Tensor
from ascus.ops._custom._host import call_python, declared_results, without_derivative
from ascus.ops._primitive import Primitive

Shapes = Sequence[Sequence[int]]


class PyFunc(Primitive):
    """An operator that calls `fn` on NumPy arrays, or on Python numbers for inputs of no axes.

    It gives a tuple. If `stateful`, it runs in program order, even where its results are unused.
    """

    def __init__(
        self,
        fn: Callable[..., Any],
        in_types: Sequence[dtypes.Type],
        in_shapes: Shapes,
        out_types: Sequence[dtypes.Type],
        out_shapes: Shapes,
        stateful: bool = True,
    ) -> None:
        declared = {
            "in_types": in_types,
            "in_shapes": in_shapes,
            "out_types": out_types,
            "out_shapes": out_shapes,
        }
        for name, listed in declared.items():
            _arguments.of_type("PyFunc", name, listed, tuple, list)
        super().__init__("PyFunc", **declared, stateful=_arguments.flag("PyFunc", "stateful", stateful))
        self.fn = _arguments.function("PyFunc", "fn", fn)

    def __call__(self, *inputs: Tensor | Sequence[Tensor]) -> tuple[Tensor, ...]:
        operands = _tree.tensors(inputs)
        self._check("inputs", operands, declared_results(self.name, self.in_shapes, self.in_types))
        like = declared_results(self.name, self.out_shapes, self.out_types)

        def on_arrays(*values: Tensor) -> tuple[Tensor, ...]:
            returned = self.fn(*(x.asnumpy() if x.ndim else x.item() for x in values))
            listed = () if returned is None else returned if isinstance(returned, tuple) else (returned,)
            if len(listed) != len(like):
                raise TypeError(f"PyFunc: {len(like)} results were declared, but there are {len(listed)}")
            # A Python number has no dtype of its own.
            results = [
                Tensor(y, x.dtype if isinstance(y, int | float) else None)
                for y, x in zip(listed, like, strict=True)
            ]
            self._check("results", results, like)
            return tuple(results)

        results: tuple[Tensor, ...] = without_derivative(
            self.name, operands, call_python(self.name, on_arrays, operands, like, self.stateful)
        )
        return results

    def _check(self, what: str, given: Sequence[Tensor], declared: Sequence[Tensor]) -> None:
        found, wanted = ([(x.dtype, x.shape) for x in tensors] for tensors in (given, declared))
        if found != wanted:
            raise TypeError(f"PyFunc: the {what} were declared as {wanted}, but are {found}")


class Assert(Primitive):
    """Raises RuntimeError unless a condition holds, after printing `summarize` elements of some tensors."""

    def __init__(self, summarize: int = 3) -> None:
        super().__init__("Assert", summarize=_arguments.integer("Assert", "summarize", summarize))

    def __call__(self, condition: Tensor | bool, input_data: Sequence[Tensor]) -> Tensor:
        holds = Tensor(_arguments.of_type("Assert", "condition", condition, Tensor, bool))
        if holds.dtype is not dtypes.bool_:
            raise TypeError(f"Assert: the condition must be Bool, but is {holds.dtype}")
        if holds.size != 1:
            raise ValueError(f"Assert: the condition must have one element, but has shape {holds.shape}")
        shown = [
            _arguments.of_type("Assert", "each of input_data", x, Tensor).reshape(-1)[
                : self.summarize if self.summarize >= 0 else None
            ]
            for x in _arguments.of_type("Assert", "input_data", input_data, tuple, list)
        ]

        def check(holds: Tensor, *shown: Tensor) -> None:
            if not holds:
                print_in_order("For 'Assert' condition is false.", *(f"input data: {x}" for x in shown))
                raise RuntimeError("Assert: the condition is false")

        call_python(self.name, check, [_core.stop_gradient(x) for x in (holds, *shown)], (), is_ordered=True)
        return _core.full((1,), dtypes.int32, 0)


class _Registry(dict[type | str, Callable[..., Any]]):
    """Functions from an operator to a stand-in for it in plain Python, by its class or its name."""

    def register(self, prim: type | str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
        """Decorates such a function."""
        _arguments.of_type("register", "prim", prim, type, str)

        def add(getter: Callable[..., Any]) -> Callable[..., Any]:
            self[prim] = getter
            return getter

        return add


vm_impl_registry = _Registry()


def get_vm_impl_fn(prim: Primitive | str) -> Callable[..., Any] | None:
    """The stand-in that `vm_impl_registry` has for an operator or its name, if any. It is for debugging."""
    _arguments.of_type("get_vm_impl_fn", "prim", prim, Primitive, str)
    keys: list[type | str] = [prim] if isinstance(prim, str) else [type(prim), prim.name]
    return next((vm_impl_registry[key](prim) for key in keys if key in vm_impl_registry), None)
