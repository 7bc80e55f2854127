"""How a Cell is called: eagerly, compiled or inside a trace, and with the derivative that it asks for."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

from ascus import _callbacks, _tree, context
from ascus._autodiff import _reuse
from ascus._autodiff._custom import recompute, replaced_gradients, with_bprop
from ascus._compile._jit import compiled_cell
from ascus._compile._state import sharding_session, thread
from ascus._observing import scopes
from ascus._tensor import Tensor
from ascus.nn._precision import computing_in
from ascus.ops._structure import mixed_precision_cast

if TYPE_CHECKING:
    from ascus.nn._cell import Cell

Args = tuple[Any, ...]


def call_cell(cell: Cell, args: Args, kwargs: dict[str, Any]) -> Any:
    """The body of `Cell.__call__`."""
    attempt = thread.attempt
    if attempt is not None:
        attempt.cells[id(cell)] = cell
        return _reuse.call_in_trace(attempt, cell, _run_in_scope, args, kwargs)
    if cell.requires_grad and not (_callbacks.is_recording() or context._is_sharding or cell._is_parallel):
        return _reuse.call_and_keep(cell, _compile_or_run, args, kwargs)
    return _compile_or_run(cell, args, kwargs)


def _compile_or_run(cell: Cell, args: Args, kwargs: dict[str, Any]) -> Any:
    compiles = context._compiles_cells if thread.compiles_cells is None else thread.compiles_cells
    if (compiles or cell._jit_options is not None) and not (thread.compiles_nothing or cell._compiles_itself):
        return compiled_cell(cell)(body_of(cell), args, kwargs)
    return scopes.run_in_scope(_run, cell, args, kwargs) if scopes.followers else _run(cell, args, kwargs)


def body_of(cell: Cell) -> Any:
    """The function that is compiled for `cell`."""
    return partial(_enter, cell)


def _enter(cell: Cell, /, *args: Any, **kwargs: Any) -> Any:
    if thread.attempt is not None:
        thread.attempt.cells[id(cell)] = cell
    return _run_in_scope(cell, args, kwargs)


def _run_in_scope(cell: Cell, args: Args, kwargs: dict[str, Any]) -> Any:
    if (session := sharding_session()) is None:
        return scopes.run_in_scope(_run, cell, args, kwargs)
    return session.run_cell(cell, partial(scopes.run_in_scope, _run), args, kwargs)


def _run(cell: Cell, args: Args, kwargs: dict[str, Any]) -> Any:
    if not cell._names_checked:
        cell.check_names_and_refresh_name()
    for hook in cell._forward_pre_hooks:
        args, kwargs = hook.before(cell, args, kwargs)
    construct = cell.construct
    if cell._compute_dtype is not None:
        args, kwargs = mixed_precision_cast(cell._compute_dtype, (args, kwargs))
        construct = computing_in(cell._compute_dtype, construct)
    is_special = _callbacks.is_recording() and (
        cell._backward_hooks or cell._backward_pre_hooks or cell._is_recomputed or hasattr(cell, "bprop")
    )
    output = _differentiably(cell, construct, args, kwargs) if is_special else construct(*args, **kwargs)
    for hook in cell._forward_hooks:
        output = hook.after(cell, args, kwargs, output)
    return output


def _differentiably(cell: Cell, construct: Any, args: Args, kwargs: dict[str, Any]) -> Any:
    if (bprop := getattr(cell, "bprop", None)) is not None:
        construct = with_bprop(f"{cell.cls_name}.bprop", construct, bprop, list(cell.get_parameters()))
    if cell._is_recomputed:
        construct = partial(recompute, construct)
    if not (cell._backward_hooks or cell._backward_pre_hooks):
        return construct(*args, **kwargs)
    hooks = _BackwardHooks(cell)
    return hooks.leave(construct(*hooks.enter(args), **kwargs))


class _BackwardHooks:
    """The backward hooks of one call. Two identities, around `construct`, see the gradients go by."""

    def __init__(self, cell: Cell) -> None:
        self._cell = cell
        self._grad_output: tuple[Tensor, ...] = ()
        self._has_inputs = False

    def enter(self, args: Args) -> Args:
        inputs = _tree.tensors(args)
        if not self._cell._backward_hooks or not inputs:
            return args
        self._has_inputs = True
        # With the weights as operands, the hooks run even if only those are being differentiated.
        weights = self._cell.trainable_params()
        count = len(weights)

        def rule(operands: Any, results: Any, gradients: tuple[Tensor, ...]) -> list[Tensor | None]:
            return [*self._after(gradients), *[None] * count]

        return _tree.with_tensors(args, _callbacks.with_gradient([*inputs, *weights], inputs, rule))  # type: ignore[no-any-return]

    def leave(self, output: Any) -> Any:
        outputs = _tree.tensors(output)
        return _tree.with_tensors(output, _callbacks.with_gradient(outputs, outputs, self._before))

    def _before(self, operands: Any, results: Any, gradients: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
        for hook in self._cell._backward_pre_hooks:
            gradients = replaced_gradients(gradients, hook(self._cell, gradients))
        if self._cell._backward_hooks:
            self._grad_output = gradients
            if not self._has_inputs:
                self._after(())
        return gradients

    def _after(self, gradients: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
        grad_output, self._grad_output = self._grad_output, ()
        for hook in self._cell._backward_hooks:
            gradients = replaced_gradients(gradients, hook(self._cell, gradients, grad_output))
        return gradients
