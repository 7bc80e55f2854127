"""The graphs of one function, by the signature of the calls that they serve."""

from __future__ import annotations

from collections import OrderedDict, deque
from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Any

from ascus._compile._signals import Fallback

if TYPE_CHECKING:
    from ascus._compile._trace import Trace

Shapes = tuple[tuple[int, ...], ...]
#: The description of each argument, and the shapes of the variables in them, with -1 for any size.
Signature = tuple[tuple[Hashable, ...], Shapes]

_SIGNATURES_KEPT = 64
VARIANTS_KEPT = 16


class Variants:
    """What is known for calls of one signature."""

    def __init__(self) -> None:
        #: They differ in the state of their Cells, or in their guards. The latest comes first.
        self.traces: deque[Trace] = deque(maxlen=VARIANTS_KEPT)
        #: Calls that took a course that no trace had.
        self.guard_misses = 0
        #: Traces that left tensors in Python's state. The first may only have been filling a cache.
        self.escapes = 0
        #: Why such calls run eagerly, if they do.
        self.fallback: Fallback | None = None


class Cache:
    """Forgets the signatures that were traced longest ago."""

    def __init__(self) -> None:
        self.variants: OrderedDict[Signature, Variants] = OrderedDict()
        #: Why each trace was made, latest last.
        self.history: deque[str] = deque(maxlen=100)
        self._general_shapes: dict[Hashable, Shapes] = {}

    def entry(self, signature: Signature) -> Variants:
        """The variants of a signature, made if there are none."""
        variants = self.variants.setdefault(signature, Variants())
        self.variants.move_to_end(signature)
        if len(self.variants) > _SIGNATURES_KEPT:
            self.variants.popitem(last=False)
        return variants

    def add(self, signature: Signature, trace: Trace) -> Variants:
        """Keeps a new trace, and the reason why none of the others would do."""
        self.history.append(self._reason_to_trace(signature))
        variants = self.entry(signature)
        variants.guard_misses += any(other.has_guards and other.is_current() for other in variants.traces)
        variants.traces.appendleft(trace)
        return variants

    def generalized(self, structure: Hashable, shapes: Shapes) -> Shapes:
        """`shapes`, with -1 wherever calls of this structure have been seen to differ."""
        if len(self._general_shapes) > _SIGNATURES_KEPT:
            self._general_shapes.clear()
        key = structure, tuple(map(len, shapes))
        pairs = zip(self._general_shapes.get(key, shapes), shapes, strict=True)
        general = tuple(tuple(a if a == b else -1 for a, b in zip(*pair, strict=True)) for pair in pairs)
        self._general_shapes[key] = general
        return general

    def _reason_to_trace(self, signature: Signature) -> str:
        if not self.variants:
            return "first call"
        if signature not in self.variants:
            return _difference(next(reversed(self.variants)), signature)
        traces = self.variants[signature].traces
        if not traces:
            return "the call before it stored tensors outside the function"
        if not traces[0].is_current():
            return f"{traces[0].changed_cell()} changed"
        return "a size, a choice or the type of a Parameter was not as it was traced"


def _difference(before: Signature, now: Signature) -> str:
    if before[0] == now[0]:
        return f"the shapes changed from {list(before[1])} to {list(now[1])}"
    for position, (old, new) in enumerate(zip(before[0], now[0], strict=False)):
        if old != new:
            return f"argument {position} changed from {_show(old)} to {_show(new)}"
    return "the number of arguments changed"


def _show(description: Any) -> str:
    is_constant = (
        isinstance(description, Sequence) and len(description) == 2 and isinstance(description[0], type)
    )
    return str(description[1] if is_constant else description)
