"""Jacobians: one linear map, applied at once to every vector of a basis."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from ascus import _arguments, _core, _tree
from ascus._autodiff._forward import linearized
from ascus._autodiff._gradients import Function, listed_positions, vjp
from ascus._autodiff._vmap import vmap
from ascus._tensor import Tensor

#: For each output tensor, its Jacobian with respect to each input.
Blocks = Sequence[Sequence[Tensor]]
#: From a function, its inputs and `has_aux` to its result, the blocks and the auxiliary outputs.
Method = Callable[[Function, Sequence[Tensor], bool], tuple[Any, Blocks, Any]]


def _on_basis(linear: Callable[[list[Tensor]], Any], like: Sequence[Tensor], index: int) -> list[Tensor]:
    """What `linear` gives, stacked, for each unit vector of its argument `index`. The others are zero."""
    x = like[index]
    basis = _core.reshape(_core.cast(_core.one_hot(_core.iota(x.size), x.size), x.dtype), (x.size, *x.shape))

    def apply(unit: Tensor) -> Any:
        return linear([unit if i == index else _core.zeros_like(other) for i, other in enumerate(like)])

    return _tree.tensors(vmap(apply)(basis))


def _by_columns(fn: Function, inputs: Sequence[Tensor], has_aux: bool) -> tuple[Any, Blocks, Any]:
    result, push_forward, aux = linearized("jacfwd", fn, inputs, has_aux)
    columns = [_on_basis(push_forward, inputs, index) for index in range(len(inputs))]
    blocks = [
        [
            _core.reshape(_core.moveaxis(column[index], 0, -1), y.shape + x.shape)
            for x, column in zip(inputs, columns, strict=True)
        ]
        for index, y in enumerate(_tree.tensors(result))
    ]
    return result, blocks, aux


def _by_rows(fn: Function, inputs: Sequence[Tensor], has_aux: bool) -> tuple[Any, Blocks, Any]:
    result, pull_back, *aux = vjp(fn, *inputs, has_aux=has_aux)
    outputs = _tree.tensors(result)

    def linear(cotangents: list[Tensor]) -> Any:
        return pull_back(_tree.with_tensors(result, cotangents))

    blocks = [
        [
            # A pullback applies the conjugate of the Jacobian.
            _core.reshape(_core.conj(rows) if x.is_complex() else rows, y.shape + x.shape)
            for x, rows in zip(inputs, _on_basis(linear, outputs, index), strict=True)
        ]
        for index, y in enumerate(outputs)
    ]
    return result, blocks, aux[0] if has_aux else None


def _jacobian(
    op: str, method: Method, fn: Function, grad_position: int | tuple[int, ...], has_aux: bool
) -> Function:
    positions = listed_positions(op, grad_position)
    _arguments.flag(op, "has_aux", has_aux)
    _arguments.function(op, "fn", fn)

    def with_inputs(args: Sequence[Any], kwargs: dict[str, Any], *inputs: Tensor) -> Any:
        given = dict(zip(positions, inputs, strict=True))
        return fn(*[given.get(position, arg) for position, arg in enumerate(args)], **kwargs)

    def jacobian(*args: Any, **kwargs: Any) -> Any:
        if max(positions) >= len(args):
            raise ValueError(
                f"{op}: grad_position {max(positions)} is out of range for {len(args)} argument(s)"
            )
        inputs = [
            _arguments.of_type(op, f"argument {position}", args[position], Tensor) for position in positions
        ]
        result, blocks, aux = method(partial(with_inputs, args, kwargs), inputs, has_aux)
        nested = _tree.with_tensors(result, [row[0] if len(positions) == 1 else tuple(row) for row in blocks])
        return (nested, aux) if has_aux else nested

    return jacobian


def jacfwd(fn: Function, grad_position: int | tuple[int, ...] = 0, has_aux: bool = False) -> Function:
    """A function that returns the Jacobian of `fn`, in forward mode, which suits few inputs and many outputs.

    Its shape is the output's followed by the input's. Several outputs give a tuple, and within each so do
    several positions. With `has_aux` only the first output counts, and the others follow the Jacobian.
    """
    return _jacobian("jacfwd", _by_columns, fn, grad_position, has_aux)


def jacrev(fn: Function, grad_position: int | tuple[int, ...] = 0, has_aux: bool = False) -> Function:
    """As `jacfwd`, but in reverse mode, which suits many inputs and few outputs."""
    return _jacobian("jacrev", _by_rows, fn, grad_position, has_aux)
