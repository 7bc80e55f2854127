"""Functions that see every op, with its operands and results. While there is one, graphs run op by op."""

from collections.abc import Callable

from ascus import _core
from ascus._compile import _state
from ascus._observing import scopes

Inspector = Callable[[_core.Application], None]
_active: tuple[Inspector, ...] = ()


def switch(inspector: Inspector, is_on: bool) -> None:
    """Adds one after the others, or removes it."""
    global _active
    if (inspector in _active) == is_on:
        return
    _active = (*_active, inspector) if is_on else tuple(each for each in _active if each != inspector)
    _core.turn(_core.Observer.inspector, bool(_active))
    scopes.follow(is_on)


def show(op: _core.Application) -> None:
    """The engine calls this. What a trace folds into constants is seen where it is used."""
    for inspector in () if _state.is_tracing() else _active:
        inspector(op)


def where(op: _core.Application) -> str:
    """The op, its line and its Cell, for a message."""
    source = op.source
    passes = {_core.Direction.backward: " in the backward pass", _core.Direction.again: " in a recomputation"}
    return (
        f"{op.name}{passes.get(source.direction, '')}"
        + (f", at {scopes.line_of(source)}" if source.file else "")
        + (f", in {source.cells}" if source.cells else "")
    )
