"""Python functions that the engine calls: custom derivatives, and code that runs on the host inside a graph.

The engine holds only their handles. The functions belong to the tapes and traces that were recording when
they were registered, so the garbage collector sees every reference to them.
"""

from __future__ import annotations

import itertools
import threading
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from ascus import _core
from ascus._tensor import Tensor

Tensors = tuple[Tensor, ...]
#: From the operands, the results and their gradients to a gradient, or None, for each operand.
Rule = Callable[[Tensors, Tensors, Tensors], Sequence[Tensor | None]]


class _Thread(threading.local):
    def __init__(self) -> None:
        self.owners: list[list[Any]] = []


class _EnginesTapes(list[Any]):
    """Stands for the tapes on which the engine differentiates a rule, and which no Python object owns."""


_thread = _Thread()
_handles = itertools.count()
_functions: weakref.WeakValueDictionary[int, Callable[..., Any]] = weakref.WeakValueDictionary()


def by_handle(handle: int) -> Callable[..., Any]:
    """The function that the engine means."""
    return _functions[handle]


@contextmanager
def owned_by(owner: list[Any]) -> Iterator[None]:
    """Puts into `owner` the callbacks that are registered meanwhile."""
    _thread.owners.append(owner)
    try:
        yield
    finally:
        _thread.owners.pop()


def is_recording() -> bool:
    """Whether a tape or a trace is active on this thread."""
    return bool(_thread.owners)


def has_one_recorder() -> bool:
    """Whether exactly one tape or trace is active on this thread."""
    return len(_thread.owners) == 1 and not isinstance(_thread.owners[0], _EnginesTapes)


def keep(callbacks: Any) -> None:
    """Keeps callbacks alive for as long as whatever is recording now."""
    for owner in _thread.owners:
        owner.append(callbacks)


def _register(function: Callable[..., Any]) -> int:
    handle = next(_handles)
    _functions[handle] = function
    keep(function)
    return handle


def with_gradient(operands: Sequence[Tensor], results: Sequence[Tensor], rule: Rule) -> Tensors:
    """`results`, differentiated by `rule` as a function of `operands`.

    A compiled function may be differentiated long after it was traced, so the rule should get every tensor
    that it needs as an operand, rather than by closing over it.
    """

    def registered(*groups: Tensors) -> Sequence[Tensor | None]:
        if not any(map(_core.is_followed, itertools.chain(*groups))):
            return rule(*groups)
        with owned_by(_EnginesTapes()):
            return rule(*groups)

    is_unowned = is_recording() and isinstance(_thread.owners[0], _EnginesTapes)
    return _core.with_gradient(operands, results, _register(registered), registered if is_unowned else None)


def host_call(
    name: str,
    function: Callable[..., Sequence[Tensor]],
    operands: Sequence[Tensor],
    like_results: Sequence[Tensor] = (),
    is_ordered: bool = False,
    sight: _core.Sight = _core.Sight.whole,
) -> Tensors:
    """`function(*operands)` on tensors that have their elements, even from inside a graph.

    It returns tensors of the shapes and dtypes of `like_results`. An ordered call is never dropped or moved.
    """

    def registered(values: Tensors) -> Sequence[Tensor]:
        return function(*values)

    return _core.host_call(name, _register(registered), operands, like_results, is_ordered, sight)
