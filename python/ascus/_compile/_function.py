"""A compiled function: its graphs, when to trace another, and when to run eagerly instead."""

from __future__ import annotations

import os
import warnings
from collections import OrderedDict, deque
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

from ascus import _tree, context
from ascus._compile import _files, _signature, _state
from ascus._compile._attempt import Lessons
from ascus._compile._dynamic import Declaration
from ascus._compile._numbers import as_mutable
from ascus._compile._signals import DeadEnd, Fallback, FallbackWarning, Refusal, Restart, line_of
from ascus._compile._trace import ESCAPE, Call, Trace
from ascus._tensor import Tensor

#: How many signatures keep their graphs, and how many graphs one signature keeps.
_SIGNATURES_KEPT = 64
_VARIANTS_KEPT = 16
#: Each restart learns something new about the function, so only a fault would need this many.
_MOST_RESTARTS = 1000

Axes = Sequence[Sequence[int]]


class Options(NamedTuple):
    """The settings of `jit` that change what it does."""

    fullgraph: bool = False
    dynamic: bool = False


class _Variants:
    """What is known for calls of one signature."""

    def __init__(self) -> None:
        #: They differ in the state of their Cells, or in their guards. The latest comes first.
        self.traces: deque[Trace] = deque(maxlen=_VARIANTS_KEPT)
        self.guard_misses = 0
        #: Traces that left tensors in Python's state. The first may only have been filling a cache.
        self.escapes = 0
        #: Why such calls run eagerly, if they do.
        self.fallback: Fallback | None = None


class Compiled:
    """The graphs of one function. It does not hold the function, which each call passes."""

    def __init__(self, name: str, line: tuple[str, int], options: Options) -> None:
        self.name, self._line, self.options = name, line, options
        self.declaration: Declaration | None = None
        #: Why each trace was made, latest last.
        self.history: deque[str] = deque(maxlen=100)
        self._lessons = Lessons()
        self._variants: OrderedDict[Hashable, _Variants] = OrderedDict()
        #: With `dynamic`, by signature: the first shapes seen, with -1 where a later size differed.
        self._seen_shapes: dict[Hashable, list[tuple[int, ...]]] = {}
        self._numbers_vary = False
        self._warned: set[tuple[str, int]] = set()

    def traces(self) -> list[Trace]:
        """Every graph that is kept."""
        return [trace for variants in self._variants.values() for trace in variants.traces]

    def __call__(self, function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        variables: list[Tensor] = []
        variants = self._variants.get(self._key(args, kwargs, variables)[0])
        if variants is None:
            return self._compile_and_call(function, args, kwargs)
        if variants.fallback is not None:
            return self._fall_back(variants.fallback, function, args, kwargs)
        for trace in tuple(variants.traces):
            if trace.is_current():
                try:
                    outputs = trace.launch(variables)
                except Exception:
                    break
                if outputs is not None:
                    if _state.thread.listener is not None:
                        _state.thread.listener(self, trace)
                    return trace.finish(outputs, args, kwargs, variables)
        else:
            return self._compile_and_call(function, args, kwargs)
        return _run_eagerly(function, args, kwargs)

    def _attributes(self) -> tuple[Any, ...]:
        values = tuple(place.get() for place in self._lessons.attributes.values())
        return _tree.map_leaves(as_mutable, values) if self._numbers_vary else values

    def _key(
        self, args: tuple[Any, ...], kwargs: dict[str, Any], variables: list[Tensor]
    ) -> tuple[Hashable, Axes | None]:
        """The signature of a call, and the axes of its variables that the signature leaves open."""
        structure: tuple[Hashable, ...] = tuple([_signature.describe(arg, variables) for arg in args])
        if kwargs or self._lessons.attributes:
            structure += (None, _signature.describe((kwargs, self._attributes()), variables))
        shapes = tuple([variable.shape for variable in variables])
        if self.declaration is None and not self.options.dynamic:
            return (structure, shapes), None
        declared = self.declaration.dynamic_axes(args, kwargs) if self.declaration else {}
        opened = [
            tuple(-1 if axis in declared.get(id(x), ()) else size for axis, size in enumerate(x.shape))
            for x in variables
        ]
        if self.options.dynamic:
            opened = self._generalize((structure, tuple(map(len, shapes))), opened)
        return (structure, tuple(opened)), [
            [axis for axis, size in enumerate(shape) if size < 0] for shape in opened
        ]

    def _generalize(self, signature: Hashable, shapes: list[tuple[int, ...]]) -> list[tuple[int, ...]]:
        if len(self._seen_shapes) > _SIGNATURES_KEPT:
            self._seen_shapes.clear()
        pairs = zip(self._seen_shapes.get(signature, shapes), shapes, strict=True)
        general = [tuple(a if a == b else -1 for a, b in zip(old, new, strict=True)) for old, new in pairs]
        self._seen_shapes[signature] = general
        return general

    def prepare(self, function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        """Traces the function for such a call, unless that is done, and runs nothing."""
        if self._key(args, kwargs, [])[0] in self._variants:
            return
        variants, trace, _ = self._compile(function, args, kwargs)
        if trace is None and isinstance(variants.fallback, _Failure):
            raise variants.fallback.error
        if trace is not None and trace.has_escaped:
            trace.abandon()
            variants.traces.clear()

    def _compile(
        self, function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> tuple[_Variants, Trace | None, list[Tensor]]:
        """Traces the function for this call. Without a trace, the variants say why, unless it raised."""
        if self._lessons.attributes and len(self._variants) > 1:
            # A counter would otherwise need a graph for every call.
            self._numbers_vary = True
        _files.load_lessons(self._lessons, self._line)
        is_dynamic = True
        for _ in range(_MOST_RESTARTS):
            variables: list[Tensor] = []
            key, axes = self._key(args, kwargs, variables)
            variants = self._variants.get(key) or _Variants()
            call = Call(args, kwargs, self._attributes())
            try:
                trace = Trace(
                    function,
                    call,
                    variables,
                    axes if axes and is_dynamic else [()] * len(variables),
                    self._lessons,
                )
            except Restart:
                continue
            except Refusal as refusal:
                raise refusal.error.with_traceback(refusal.__traceback__) from None
            except DeadEnd:
                return variants, None, variables
            except Fallback as fallback:
                self._keep(key, variants).fallback = Fallback(fallback.reason, self._blamed(fallback))
                return variants, None, variables
            except Exception as error:
                if is_dynamic and axes and any(axes):
                    # Some code takes only a real int for a size.
                    is_dynamic = False
                    continue
                failed = _Variants()
                failed.fallback = _Failure(error, key, line_of(error) or self._line)
                return failed, None, variables
            self.history.append(self._reason(key, variants))
            self._keep(key, variants).traces.appendleft(trace)
            return variants, trace, variables
        raise RuntimeError(f"{self.name}: tracing does not settle. Please report this as a fault in Ascus.")

    def _blamed(self, fallback: Fallback) -> tuple[str, int]:
        return self._line if fallback.reason is ESCAPE else fallback.line

    def _keep(self, key: Hashable, variants: _Variants) -> _Variants:
        self._variants[key] = variants
        self._variants.move_to_end(key)
        if len(self._variants) > _SIGNATURES_KEPT:
            self._variants.popitem(last=False)
        return variants

    def _reason(self, key: Any, variants: _Variants) -> str:
        if variants.traces:
            latest = variants.traces[0]
            if not latest.is_current():
                return f"{latest.changed_cell()} changed"
            variants.guard_misses += latest.has_guards
            return "a size, a choice or the type of a Parameter was not as it was traced"
        if not self._variants:
            return "first call"
        structure, shapes = next(reversed(self._variants))  # type: ignore[misc]
        if structure == key[0]:  # type: ignore[has-type]
            return f"the shapes changed from {list(shapes)} to {list(key[1])}"  # type: ignore[has-type]
        for position, (old, new) in enumerate(zip(structure, key[0], strict=False)):  # type: ignore[has-type]
            if old != new:
                return f"argument {position} changed from {_show(old)} to {_show(new)}"
        return "the number of arguments changed"

    def _compile_and_call(
        self, function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Any:
        if os.environ.get("MS_JIT") == "0":
            return _run_eagerly(function, args, kwargs)
        variants, trace, variables = self._compile(function, args, kwargs)
        if trace is None:
            return self._call_untraced(variants.fallback, function, args, kwargs)
        if trace.has_escaped:
            variants.escapes += 1
            variants.traces.remove(trace)
        if variants.escapes > 1 or variants.guard_misses > _VARIANTS_KEPT:
            reason = ESCAPE if trace.has_escaped else "its course differs at almost every call"
            variants.fallback = Fallback(reason, self._line)
            variants.traces.clear()
            try:
                self._report(variants.fallback)
            except BaseException:
                trace.abandon()
                raise
        try:
            outputs = trace.launch(variables)
        except Exception:
            outputs = None
        if outputs is None:
            trace.abandon()
            return _run_eagerly(function, args, kwargs)
        _files.save_graphs(self.name, trace.graph)
        _files.save_lessons(self._lessons, self._line)
        if _state.thread.listener is not None:
            _state.thread.listener(self, trace)
        return trace.finish(outputs, args, kwargs, variables)

    def _call_untraced(
        self,
        fallback: Fallback | None,
        function: Callable[..., Any],
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
    ) -> Any:
        if fallback is not None and not isinstance(fallback, _Failure):
            return self._fall_back(fallback, function, args, kwargs)
        result = _run_eagerly(function, args, kwargs)
        if fallback is not None:
            # It runs eagerly, so the exception came of tracing it.
            self._report(fallback)
            self._keep(fallback.key, _Variants()).fallback = Fallback(fallback.reason, fallback.line)
        return result

    def _report(self, fallback: Fallback) -> None:
        file, line = fallback.line
        if self.options.fullgraph or context.get_context("jit_syntax_level") == context.STRICT:
            raise RuntimeError(
                f"{file}:{line}: {self.name} cannot be compiled as one graph: {fallback.reason}"
            )
        if _state.thread.listener is not None:
            _state.thread.listener(self, fallback)
        if fallback.line not in self._warned and fallback.line not in _state.thread.warned:
            self._warned.add(fallback.line)
            warnings.warn_explicit(
                f"{self.name} runs eagerly: {fallback.reason}", FallbackWarning, file, line
            )

    def _fall_back(
        self, fallback: Fallback, function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Any:
        self._report(fallback)
        settings = {"compiles_cells": True, "warned": _state.thread.warned | {fallback.line}}
        return _state.call_with(settings, function, *args, **kwargs)


class _Failure(Fallback):
    """Tracing raised an exception, which may be the function's own."""

    def __init__(self, error: Exception, key: Hashable, line: tuple[str, int]) -> None:
        super().__init__(f"tracing it raised {type(error).__name__}: {error}", line)
        self.key, self.error = key, error


def _run_eagerly(function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """A call that failed compiled has changed nothing, so this one raises just what eager mode would."""
    return _state.call_with({"compiles_cells": False, "compiles_nothing": True}, function, *args, **kwargs)


def _show(key: Any) -> str:
    return repr(key[1]) if isinstance(key, tuple) and len(key) == 2 and isinstance(key[0], type) else str(key)
