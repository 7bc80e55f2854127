"""How a Cell is called: eagerly, compiled, or as part of a trace."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ascus._compile import _state
from ascus._compile._jit import call_compiled

if TYPE_CHECKING:
    from ascus.nn import Cell

_graph_mode = False


def set_graph_mode(enabled: bool) -> None:
    """Chooses whether calling a Cell compiles it."""
    global _graph_mode
    _graph_mode = enabled


def call_cell(cell: Cell, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """The body of `Cell.__call__`."""
    if (trace := _state.thread.trace) is not None:
        trace.cells[id(cell)] = cell
    elif _graph_mode:
        return call_compiled(
            vars(cell).setdefault("_compiled", {}), lambda *a, **k: cell(*a, **k), args, kwargs
        )
    return cell._run(args, kwargs)


def write_graph(cell: Cell, path: str) -> None:
    """Writes the graphs compiled for `cell` as text."""
    with open(path, "w") as file:
        file.writelines(
            str(trace.graph) for traces in vars(cell).get("_compiled", {}).values() for trace in traces
        )
