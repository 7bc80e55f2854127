"""Loops and printing as operators. In a graph, a loop that a tensor ends is one node."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ascus import _arguments
from ascus._compile import _printing
from ascus._tensor import Tensor
from ascus.ops._primitive import class_of

__all__ = ["ForiLoop", "Print", "Scan", "WhileLoop", "print_", "switch", "switch_layer"]


def _while_loop(cond_func: Callable[[Any], Any], loop_func: Callable[[Any], Any], init_val: Any) -> Any:
    """Applies `loop_func` to `init_val` again and again, for as long as `cond_func` holds of the result."""
    from ascus._compile._flow import Frame

    _arguments.function("WhileLoop", "cond_func", cond_func)
    _arguments.function("WhileLoop", "loop_func", loop_func)
    value = init_val

    def turn() -> None:
        nonlocal value
        value = loop_func(value)

    Frame(lambda: None).while_loop(lambda: cond_func(value), turn, None)
    return value


def _fori_loop(
    lower: int | Tensor,
    upper: int | Tensor,
    loop_func: Callable[[Any, Any], Any],
    init_val: Any,
    unroll: bool = True,
) -> Any:
    """Folds `loop_func(i, value)` over `range(lower, upper)`, starting from `init_val`.

    In a graph the loop is written out, unless a bound is a traced tensor or `unroll` is off.
    """
    from ascus._compile import _flow

    _arguments.of_type("ForiLoop", "lower", lower, int, Tensor)
    _arguments.of_type("ForiLoop", "upper", upper, int, Tensor)
    _arguments.function("ForiLoop", "loop_func", loop_func)
    value = init_val

    def turn(i: Any) -> None:
        nonlocal value
        value = loop_func(i, value)

    first = lower if _arguments.flag("ForiLoop", "unroll", unroll) else _flow.at_run_time(lower)
    _flow.Frame(lambda: None).for_loop(_flow.call(range, first, upper), turn, None)
    return value


def _scan(
    loop_func: Callable[[Any, Any], Any],
    init: Any,
    xs: Sequence[Any] | None,
    length: int | None = None,
    unroll: bool = True,
) -> tuple[Any, list[Any]]:
    """Threads a state through `loop_func(state, x)`, which returns the next state and an output.

    Gives the last state and the list of outputs. Without `xs` it takes `length` steps, with `x` None.
    Since `xs` and the outputs are Python lists, a graph always has the steps written out.
    """
    _arguments.function("Scan", "loop_func", loop_func)
    _arguments.flag("Scan", "unroll", unroll)
    _arguments.of_type("Scan", "xs", xs, tuple, list, type(None))
    if xs is None or length is not None:
        count = _arguments.integer("Scan", "length", length, at_least=0)  # type: ignore[arg-type]
        if xs is not None and count != len(xs):
            raise ValueError(f"Scan: length is {count}, but xs has {len(xs)} items")
    state, outputs = init, []
    for x in (None,) * count if xs is None else xs:
        step = loop_func(state, x)
        if not isinstance(step, tuple | list) or len(step) != 2:
            raise ValueError("Scan: loop_func must return two things, the next state and an output")
        state = step[0]
        outputs.append(step[1])
    return state, outputs


def switch(condition: Any, if_true: Any, if_false: Any) -> Any:
    """One of two values. Of two functions, only the chosen one runs when the result is called."""
    from ascus._compile import _flow

    return _flow.subscript((if_true, if_false), _flow.negation(condition))


def switch_layer(index: int | Tensor, layers: Sequence[Any]) -> Any:
    """`layers[index]`."""
    from ascus._compile import _flow

    return _flow.subscript(layers, index)


def print_(*input_x: Any) -> None:
    """Prints each argument on a line of its own; in a graph, at every call and in program order."""
    _printing.print_in_order(*input_x)


ForiLoop = class_of("ForiLoop", _fori_loop)
Print = class_of("Print", print_)
Scan = class_of("Scan", _scan)
WhileLoop = class_of("WhileLoop", _while_loop)
