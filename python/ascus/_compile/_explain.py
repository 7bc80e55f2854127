"""`explain`: what the compiler made of a call."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from ascus import _core
from ascus._compile import _state
from ascus._compile._function import Compiled
from ascus._compile._jit import jit
from ascus._compile._signals import Fallback
from ascus._compile._trace import Trace

if TYPE_CHECKING:
    from ascus._sharding.report import Sharding


class Graph(NamedTuple):
    """One compiled function that ran."""

    name: str
    traced_ops: int
    kernels: list[_core.KernelReport]
    #: The memory planned for its temporaries.
    arena_bytes: int
    #: Why it was compiled, each time that it was.
    compiles: list[str]
    #: If it was divided among ranks, this one's part in the plan.
    sharding: Sharding | None = None

    def __str__(self) -> str:
        summary = f"{self.traced_ops} ops in {len(self.kernels)} kernels"
        lines = [f"{self.name}: {summary}, {self.arena_bytes:,} bytes of planned memory"]
        for kernel in self.kernels:
            counts = Counter(kernel.instructions).items()
            fused = ", ".join(name if count == 1 else f"{count} x {name}" for name, count in counts)
            lines.append(
                f"  {kernel.name}{f'({fused})' if fused else ''} -> {kernel.results}  # {kernel.source}"
            )
        lines += [f"  compile {number}: {reason}" for number, reason in enumerate(self.compiles, 1)]
        return "\n".join(lines if self.sharding is None else [*lines, str(self.sharding)])


class Explanation(NamedTuple):
    """The graphs that a call ran, and a line for each function that ran eagerly instead. Print it."""

    graphs: list[Graph]
    fallbacks: list[str]

    def __str__(self) -> str:
        return "\n".join([*map(str, self.graphs), *self.fallbacks])


def explain(fn: Callable[..., Any], *args: Any, **kwargs: Any) -> Explanation:
    """Calls `fn` once, compiled, and reports kernels, fusion, memory, fallbacks, recompiles and sharding."""
    ran: dict[int, tuple[Compiled, Trace]] = {}
    fallbacks: dict[str, None] = {}

    def listen(compiled: Compiled, event: Trace | Fallback) -> None:
        if isinstance(event, Fallback):
            fallbacks[f"{compiled.name} runs eagerly: {event.reason}  # {event.line[0]}:{event.line[1]}"] = (
                None
            )
        else:
            ran[id(event)] = compiled, event

    is_compiled = hasattr(fn, "_is_jit") or _state.is_cell(fn)
    _state.call_with(
        {"listener": listen, "compiles_cells": True}, fn if is_compiled else jit(fn), *args, **kwargs
    )
    graphs = [
        Graph(
            compiled.name,
            r.traced_ops,
            r.kernels,
            r.arena_bytes,
            list(compiled.cache.history),
            trace.sharding,
        )
        for compiled, trace in ran.values()
        for r in [trace.graph.report_execution()]
    ]
    return Explanation(graphs, list(fallbacks))
