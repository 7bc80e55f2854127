"""Reverse mode, in each of its spellings."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, cast

from ascus import _arguments, _core, _tree, context
from ascus._autodiff._recording import Recording, holding_tensors, variable_positions
from ascus._autodiff._reuse import forward_pass
from ascus._compile._state import is_cell
from ascus._parameter import Parameter
from ascus._tensor import Tensor

if TYPE_CHECKING:
    from ascus.nn import Cell

Function = Callable[..., Any]
Weights = Parameter | Sequence[Parameter] | None


def listed_weights(op: str, weights: Weights) -> Sequence[Parameter]:
    """`weights` as a sequence of Parameters."""
    if weights is None:
        return ()
    listed = _arguments.of_type(op, "weights", weights, Parameter, tuple, list)
    listed = (listed,) if isinstance(listed, Parameter) else listed
    for weight in listed:
        _arguments.of_type(op, "each of weights", weight, Parameter)
    return listed


def listed_positions(op: str, grad_position: int | tuple[int, ...]) -> tuple[int, ...]:
    """`grad_position` as a tuple."""
    _arguments.of_type(op, "grad_position", grad_position, int, tuple)
    listed = grad_position if isinstance(grad_position, tuple) else (grad_position,)
    positions = tuple(_arguments.integer(op, "grad_position", position, at_least=0) for position in listed)
    if not positions:
        raise RuntimeError(f"{op}: grad_position cannot be empty")
    if len(set(positions)) < len(positions):
        raise ValueError(f"{op}: grad_position names a position twice: {positions}")
    return positions


def check_positions(op: str, positions: Sequence[int], args: Sequence[Any]) -> None:
    """Raises RuntimeError for a position that the call has no argument at."""
    for position in positions:
        if position >= len(args):
            raise RuntimeError(f"{op}: grad_position {position} is out of range for {len(args)} argument(s)")


def split_aux(op: str, result: Any) -> tuple[Any, tuple[Any, ...]]:
    """The first output, and the others with their gradients blocked."""
    if not isinstance(result, tuple | list) or len(result) < 2:
        raise ValueError(f"{op}: with has_aux=True the function must return at least two outputs")
    return result[0], tuple(result[1:])


def paired_cotangents(op: str, result: Any, given: Any) -> tuple[list[Tensor], list[Tensor]]:
    """The tensors in `result`, and their gradients out of `given`, which is nested alike."""
    if isinstance(result, Tensor):
        while isinstance(given, tuple | list) and len(given) == 1:
            given = given[0]
        if isinstance(given, int | float):
            given = _core.constant(result.shape, result.dtype, given)
        _arguments.of_type(op, "the gradient of an output", given, Tensor)
        if given.shape != result.shape and given.size == 1:
            given = _core.broadcast_to(_core.reshape(given, ()), result.shape)
        return [result], [given]
    outputs: list[Tensor] = []
    cotangents: list[Tensor] = []
    if (parts := _tree.children(result)) is None:
        return outputs, cotangents
    parts, shares = list(parts), list(_tree.children(given) or [given])
    if len(parts) != len(shares):
        if op in ("jvp", "linearize"):
            raise ValueError(
                f"{op}: there are {len(parts)} inputs, but {len(shares)} tangents were given for them"
            )
        raise RuntimeError(
            f"{op}: there are {len(parts)} outputs, but {len(shares)} gradients were given for them"
        )
    for part, share in zip(parts, shares, strict=True):
        more_outputs, more_cotangents = paired_cotangents(op, part, share)
        outputs += more_outputs
        cotangents += more_cotangents
    return outputs, cotangents


def _ones(result: Any) -> tuple[list[Tensor], list[Tensor]]:
    outputs = _tree.tensors(result)
    return outputs, [_core.ones_like(output) for output in outputs]


def _value_and_grad(
    op: str,
    fn: Function,
    grad_position: int | tuple[int, ...] | None,
    weights: Weights,
    has_aux: bool,
    return_ids: bool,
) -> Function:
    _arguments.function(op, "fn", fn)
    if grad_position is None and weights is None:
        raise ValueError(f"{op}: grad_position and weights cannot both be None")
    _arguments.flag(op, "has_aux", has_aux)
    _arguments.flag(op, "return_ids", return_ids)
    positions = () if grad_position is None else listed_positions(op, grad_position)
    parameters = listed_weights(op, weights)

    def differentiated(*args: Any, **kwargs: Any) -> tuple[Any, Any]:
        check_positions(op, positions, args)
        live = [position for position in positions if holding_tensors([args[position]])]
        recording = forward_pass(fn, args, kwargs, live, parameters)
        objective = split_aux(op, recording.result)[0] if has_aux else recording.result
        by_input: Any
        by_weight: Any
        by_input, by_weight = recording.gradients(*_ones(objective), live, parameters)
        if return_ids:
            by_input = tuple(zip(live, by_input, strict=True))
            by_weight = tuple(zip([weight.name for weight in parameters], by_weight, strict=True))
        if len(by_input) == 1:
            by_input = by_input[0]
        if isinstance(weights, Parameter):
            by_weight = by_weight[0]
        if grad_position is None:
            return recording.result, by_weight
        return recording.result, by_input if weights is None else (by_input, by_weight)

    return differentiated


def value_and_grad(
    fn: Function,
    grad_position: int | tuple[int, ...] | None = 0,
    weights: Weights = None,
    has_aux: bool = False,
    return_ids: bool = False,
) -> Function:
    """A function that returns `(outputs, gradients)`: what `fn` returns, and what `grad` would."""
    return _value_and_grad("value_and_grad", fn, grad_position, weights, has_aux, return_ids)


def grad(
    fn: Function,
    grad_position: int | tuple[int, ...] | None = 0,
    weights: Weights = None,
    has_aux: bool = False,
    return_ids: bool = False,
) -> Function:
    """A function that returns the gradient of the sum of all that `fn` returns.

    It is taken for the arguments at `grad_position`, for `weights`, or as a pair for both. With `has_aux`
    only the first output is differentiated, and a tuple of the others follows the gradients. With
    `return_ids` each gradient is paired with its position or Parameter name, for `get_grad`.
    """
    both = _value_and_grad("grad", fn, grad_position, weights, has_aux, return_ids)

    def gradient(*args: Any, **kwargs: Any) -> Any:
        result, gradients = both(*args, **kwargs)
        return (gradients, tuple(result[1:])) if has_aux else gradients

    return gradient


def get_grad(gradients: Any, identifier: int | Parameter) -> Any:
    """Finds the gradient of a position or a Parameter among those returned with `return_ids=True`."""
    _arguments.of_type("get_grad", "identifier", identifier, int, Parameter)
    wanted = identifier.name if isinstance(identifier, Parameter) else identifier
    pending = [gradients]
    while pending:
        item = pending.pop()
        if isinstance(item, tuple | list):
            if len(item) == 2 and isinstance(item[0], int | str):
                if item[0] == wanted:
                    return item[1]
            else:
                pending += reversed(item)
    raise RuntimeError(f"get_grad: there is no gradient for {wanted!r}. Was it made with return_ids=True?")


class GradOperation:
    """Makes gradient functions: of the first input, of every Tensor input (`get_all`), of the weights
    (`get_by_list`), or a pair of the last two. With `sens_param`, the outputs' gradient is one more argument.

    A tuple, list or dict has a gradient only if it is `mutable`.
    """

    def __init__(self, get_all: bool = False, get_by_list: bool = False, sens_param: bool = False) -> None:
        self.get_all = _arguments.flag("GradOperation", "get_all", get_all)
        self.get_by_list = _arguments.flag("GradOperation", "get_by_list", get_by_list)
        self.sens_param = _arguments.flag("GradOperation", "sens_param", sens_param)

    def __call__(self, fn: Function, weights: Weights = None) -> Function:
        op = "GradOperation"
        if weights is None and is_cell(fn) and context.get_context("mode") == context.PYNATIVE_MODE:
            weights = cast("Cell", fn).trainable_params()
        parameters = listed_weights(op, weights) if self.get_by_list else ()

        def gradient(*args: Any, **kwargs: Any) -> Any:
            if self.sens_param:
                if "sens" not in kwargs and not args:
                    raise TypeError(
                        f"{op}: with sens_param=True the last argument must be the outputs' gradient"
                    )
                args, sens = (args, kwargs.pop("sens")) if "sens" in kwargs else (args[:-1], args[-1])
            positions = variable_positions(args if self.get_all else () if self.get_by_list else args[:1])
            recording = forward_pass(fn, args, kwargs, positions, parameters)
            seeds = (
                paired_cotangents(op, recording.result, sens) if self.sens_param else _ones(recording.result)
            )
            by_weight: Any
            by_input, by_weight = recording.gradients(*seeds, positions, parameters)
            if not self.get_by_list:
                return by_input[0] if by_input and not self.get_all else by_input
            if isinstance(weights, Parameter):
                by_weight = by_weight[0]
            return (by_input, by_weight) if self.get_all else by_weight

        return gradient


def vjp(fn: Function, *inputs: Any, weights: Weights = None, has_aux: bool = False) -> tuple[Any, ...]:
    """Returns `fn(*inputs)` and a function from the outputs' gradients to the inputs' (and the weights').

    With `has_aux` only the first output counts, and the others come third.
    """
    _arguments.flag("vjp", "has_aux", has_aux)
    parameters = listed_weights("vjp", weights)
    positions = range(len(inputs))
    recording = Recording(fn, inputs, {}, positions, parameters)
    result, aux = split_aux("vjp", recording.result) if has_aux else (recording.result, ())
    # The caller may write to what is returned.
    outputs = _tree.map_tensors(_core.value_of, result)

    def pull_back(*cotangents: Any) -> Any:
        seeds = paired_cotangents("vjp", outputs, cotangents[0] if len(cotangents) == 1 else cotangents)
        by_input, by_weight = recording.gradients(*seeds, positions, parameters, keep=True)
        if weights is None:
            return by_input
        return by_input, by_weight[0] if isinstance(weights, Parameter) else by_weight

    return (result, pull_back, aux[0] if len(aux) == 1 else aux) if has_aux else (result, pull_back)
