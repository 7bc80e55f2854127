"""`print` and other effects in a compiled function, which happen at every call, not while it is traced."""

from __future__ import annotations

import builtins
import functools
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from ascus import _callbacks, _core, _tree, context
from ascus._compile import _state
from ascus._compile._numbers import is_number
from ascus._locks import fork_safe_lock
from ascus._size import Size
from ascus._tensor import Tensor


class _Thread(threading.local):
    held: list[Callable[[], object]] | None = None


_thread = _Thread()
_lock = fork_safe_lock()
_traces = 0
_python_print = builtins.print


class _Shown:
    def __init__(self, text: str) -> None:
        self._text = text

    def __repr__(self) -> str:
        return self._text


def _shown(tensor: Tensor) -> _Shown:
    text = repr(tensor)
    return _Shown(text.replace("value= ", "value=", 1) if tensor.ndim == 1 else text)


def in_order(
    name: str,
    effect: Callable[..., object],
    tensors: Sequence[Tensor],
    sight: _core.Sight = _core.Sight.whole,
    is_held: bool = True,
) -> None:
    """`effect(*tensors)`, whenever the call gets here.

    If `is_held`, a graph's wait until it has succeeded.
    """

    def emit(*actual: Tensor) -> tuple[()]:
        if _thread.held is None or not is_held:
            effect(*actual)
        else:
            _thread.held.append(functools.partial(effect, *actual))
        return ()

    _callbacks.host_call(name, emit, tensors, is_ordered=True, sight=sight)


def print_in_order(*values: Any, **options: Any) -> None:
    """Prints each value on a line of its own, as MindSpore's graphs do, whenever the call gets here."""
    values = _tree.map_leaves(lambda leaf: int(leaf) if isinstance(leaf, Size) else leaf, values)
    tensors = _tree.tensors(values)
    numbers = [is_number(tensor) for tensor in tensors]
    skeleton = _tree.skeleton(values)
    options.setdefault("sep", "\n")

    def emit(*actual: Tensor) -> None:
        if (path := context.get_context("print_file_path")) and options.get("file") is None:
            from ascus._observing import print_file

            print_file.append(path, _tree.with_tensors(skeleton, actual))
            return
        shown = (x.item() if is_plain else _shown(x) for x, is_plain in zip(actual, numbers, strict=True))
        _python_print(*_tree.with_tensors(skeleton, shown), **options)

    in_order("print", emit, tensors)


def _print(*values: Any, **options: Any) -> None:
    (print_in_order if _state.is_tracing() else _python_print)(*values, **options)


@contextmanager
def recorded() -> Iterator[None]:
    """Meanwhile, `print` on a thread that is tracing becomes a node of the graph."""
    global _traces, _python_print
    with _lock:
        if _traces == 0 and builtins.print is not _print:
            _python_print, builtins.print = builtins.print, _print
        _traces += 1
    try:
        yield
    finally:
        with _lock:
            _traces -= 1
            if _traces == 0 and builtins.print is _print:
                builtins.print = _python_print


@contextmanager
def held_back() -> Iterator[list[Callable[[], object]]]:
    """Collects a call's effects. One that fails is repeated eagerly, and must not have printed yet."""
    outer, _thread.held = _thread.held, []
    try:
        yield _thread.held
    finally:
        _thread.held = outer
