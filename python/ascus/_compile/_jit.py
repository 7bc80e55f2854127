"""`jit`."""

from __future__ import annotations

import functools
from typing import Any

from ascus import _tree
from ascus._compile import _state
from ascus._compile._trace import Trace
from ascus._parameter import Parameter
from ascus._tensor import Tensor


def _describe(value: Any, variables: list[Tensor]) -> Any:
    if isinstance(value, Parameter):
        return id(value)
    if isinstance(value, Tensor):
        variables.append(value)
        return value.dtype, value.shape
    items = _tree.children(value)
    if items is None:
        return type(value), value
    return (
        type(value),
        tuple(value) if isinstance(value, dict) else (),
        *[_describe(x, variables) for x in items],
    )


def call_compiled(cache: dict[Any, list[Trace]], function: Any, args: Any, kwargs: Any) -> Any:
    variables: list[Tensor] = []
    traces = cache.setdefault(_describe((args, kwargs), variables), [])
    for trace in traces:
        if trace.is_current() and (results := trace.graph.call(variables)) is not None:
            return _tree.with_tensors(trace.result, results)
    trace = Trace(function, (args, kwargs), variables)
    traces.append(trace)
    return _tree.with_tensors(trace.result, trace.graph.call(variables))


def jit(function: Any = None, **options: Any) -> Any:
    """Compiles a function."""
    if function is None:
        return jit
    cache: dict[Any, list[Trace]] = {}

    @functools.wraps(function)
    def compiled(*args: Any, **kwargs: Any) -> Any:
        if _state.thread.trace is not None:
            return function(*args, **kwargs)
        return call_compiled(cache, function, args, kwargs)

    return compiled
