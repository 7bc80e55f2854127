"""`_Function`: a forward and a backward pass written by hand, which share a context."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

from ascus import _arguments, _callbacks, _core, _tree
from ascus._autodiff._custom import _no_grad, gradients_of
from ascus._compile import is_tracing
from ascus._tensor import Tensor


class _Function:
    """Subclass it with static methods `forward(ctx, *args)` and `backward(ctx, *grads)`, and call `apply`.

    `backward` gets a gradient for each output and returns one, or None, for each argument. `ctx` is an
    instance of the subclass, and carries any attribute from one to the other.
    """

    needs_input_grad: tuple[bool, ...] = ()
    saved_tensors: tuple[Tensor | None, ...] = ()
    dirty_tensors: tuple[Tensor, ...] = ()
    non_differentiable: tuple[Tensor, ...] = ()
    materialize_grads = True

    @staticmethod
    def forward(ctx: Any, *args: Any, **kwargs: Any) -> Any:
        """Computes the outputs."""
        raise NotImplementedError(f"{type(ctx).__name__} must define forward")

    @staticmethod
    def backward(ctx: Any, *grad_outputs: Any) -> Any:
        """Computes the arguments' gradients from the outputs'."""
        raise NotImplementedError(f"{type(ctx).__name__} must define backward to be differentiated")

    def save_for_backward(self, *tensors: Tensor | None) -> None:
        """Keeps these for `backward`, as `saved_tensors`."""
        self.saved_tensors = _checked("save_for_backward", tensors, type(None))

    def mark_dirty(self, *args: Tensor) -> None:
        """Declares that `forward` wrote to these arguments. It must return them too."""
        self.dirty_tensors = _checked("mark_dirty", args)

    def mark_non_differentiable(self, *args: Tensor) -> None:
        """Declares that no gradient passes through these outputs."""
        self.non_differentiable = _checked("mark_non_differentiable", args)

    def set_materialize_grads(self, value: bool) -> None:
        """With False, `backward` gets None rather than zeros for an output that nothing used."""
        self.materialize_grads = _arguments.flag("set_materialize_grads", "value", value)

    @classmethod
    def apply(cls, *args: Any, **kwargs: Any) -> Any:
        """Calls `forward`, and has gradients taken by `backward`. Keyword arguments get no gradient."""
        ctx = cls.__new__(cls)
        ctx.needs_input_grad = tuple(bool(_tree.tensors(arg)) for arg in args)
        if not _callbacks.is_recording():
            return cls.forward(ctx, *args, **kwargs)
        inputs = [_core.value_of(x) for x in _tree.tensors(args)]
        # A gradient of the gradient has to know how the tensors that are saved came about.
        with _no_grad() if _callbacks.has_one_recorder() and not is_tracing() else nullcontext():
            result = cls.forward(ctx, *args, **kwargs)
        dirty, outputs = ctx.dirty_tensors, _tree.tensors(result)
        if not all(_is_among(x, _tree.tensors(args)) and _is_among(x, outputs) for x in dirty):
            raise RuntimeError(f"{cls.__name__}: a tensor marked dirty must be an argument, and be returned")
        followed = _Backward(ctx, args, result).attach(inputs, outputs)
        for index, output in enumerate(outputs):
            if _is_among(output, dirty):
                output._write(followed[index])
                followed[index] = output
        return _tree.with_tensors(result, followed)


def _checked(op: str, values: tuple[Any, ...], *other_types: type) -> tuple[Any, ...]:
    return tuple(_arguments.of_type(op, "each argument", value, Tensor, *other_types) for value in values)


def _is_among(x: Tensor, tensors: Sequence[Tensor]) -> bool:
    return any(x is other for other in tensors)


class _Backward:
    """The rule of one call. It holds no tensor: those of the context reach it as operands and results."""

    def __init__(self, ctx: _Function, args: tuple[Any, ...], result: Any) -> None:
        self._class = type(ctx)
        self._materializes = ctx.materialize_grads
        self._like_args = _tree.skeleton(args)
        self._like_result = _tree.skeleton(
            _tree.map_leaves(lambda y: y if isinstance(y, Tensor) else None, result)
        )
        self._like_context = _tree.skeleton(vars(ctx))
        self._kept: list[Tensor] = _tree.tensors(vars(ctx))
        self._blocked = [_is_among(y, ctx.non_differentiable) for y in _tree.tensors(result)]
        self._places: list[int] = []
        self._used: set[int] = set()

    def attach(self, inputs: list[Tensor], outputs: list[Tensor]) -> list[Tensor]:
        """The outputs, with this rule as their derivative."""
        kept, self._kept = self._kept, []
        operands = [*inputs, *kept]
        # A saved output is taken from among the results, so that its own derivative is `backward` too.
        places = {_core.stamp(x): place for place, x in enumerate([*operands, *outputs])}
        places.update({_core.stamp(x): place for place, x in enumerate(inputs)})
        self._places = [places[_core.stamp(x)] for x in kept]
        results = _callbacks.with_gradient(operands, outputs, self)
        return [self._leave(index, y) for index, y in enumerate(results)]

    def _leave(self, index: int, output: Tensor) -> Tensor:
        if self._blocked[index]:
            return _core.stop_gradient(output)
        if self._materializes:
            return output

        def note_use(operands: Any, results: Any, gradients: Sequence[Tensor]) -> Sequence[Tensor]:
            self._used.add(index)
            return gradients

        return _callbacks.with_gradient([output], [output], note_use)[0]

    def __call__(
        self, operands: Sequence[Tensor], results: Sequence[Tensor], gradients: Sequence[Tensor]
    ) -> list[Tensor | None]:
        known = [*operands, *results]
        ctx = self._class.__new__(self._class)
        vars(ctx).update(_tree.with_tensors(self._like_context, [known[place] for place in self._places]))
        used, self._used = self._used, set()
        given = [g if self._materializes or index in used else None for index, g in enumerate(gradients)]
        nested = _tree.with_tensors(self._like_result, given)
        returned = self._class.backward(ctx, *(nested if isinstance(nested, tuple | list) else [nested]))
        args = _tree.with_tensors(self._like_args, operands)
        name = f"{self._class.__name__}.backward"
        if (count := len(returned) if isinstance(returned, tuple | list) else 1) != len(args):
            raise RuntimeError(
                f"{name} must return a gradient for each of {len(args)} argument(s), but returned {count}"
            )
        return [*gradients_of(name, args, returned), *[None] * len(self._places)]
