"""One run of a function on recording tensors, and the graph that comes of it."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from typing import TYPE_CHECKING, Any

from ascus import _core, _tree
from ascus._compile import _state
from ascus._parameter import Parameter
from ascus._tensor import Tensor

if TYPE_CHECKING:
    from ascus.nn import Cell


class Trace:
    """A function captured for arguments of one signature."""

    def __init__(self, function: Callable[..., Any], call: Any, variables: Sequence[Tensor]) -> None:
        self.cells: dict[int, Cell] = {}

        def run(inputs: Sequence[Tensor]) -> list[Tensor]:
            remaining = iter(inputs)
            args, kwargs = _tree.map_tensors(
                lambda x: x if isinstance(x, Parameter) else next(remaining), call
            )
            self.result = function(*args, **kwargs)
            return _tree.tensors(self.result)

        outer, _state.thread.trace = _state.thread.trace, self
        try:
            while (graph := _core.capture(variables, run)) is None:
                pass
        finally:
            _state.thread.trace = outer
        self.graph = graph
        self._fingerprints = self._current_fingerprints()
        self._checked_at = _state.changes

    def _current_fingerprints(self) -> list[Hashable]:
        return [cell._fingerprint() for cell in self.cells.values()]

    def is_current(self) -> bool:
        if self._checked_at != _state.changes:
            if self._fingerprints != self._current_fingerprints():
                return False
            self._checked_at = _state.changes
        return True
