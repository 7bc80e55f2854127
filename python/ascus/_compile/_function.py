"""A compiled function: when to run a graph, when to trace another, and when to run eagerly instead."""

from __future__ import annotations

import os
import time
import warnings
from collections.abc import Callable, Hashable, Sequence
from operator import attrgetter
from typing import Any, NamedTuple

from ascus import _tree, context
from ascus._compile import _files, _signature, _state
from ascus._compile._attempt import Lessons
from ascus._compile._cache import VARIANTS_KEPT, Cache, Signature, Variants
from ascus._compile._dynamic import Declaration
from ascus._compile._numbers import as_mutable
from ascus._compile._signals import (
    LEFT_TO_EAGER_MODE,
    DeadEnd,
    Fallback,
    FallbackWarning,
    Refusal,
    Restart,
    line_of,
)
from ascus._compile._trace import ESCAPE, Call, Trace
from ascus._compile._turns import turn_to_trace
from ascus._tensor import Tensor

Function = Callable[..., Any]
Args = tuple[Any, ...]
Kwargs = dict[str, Any]

#: Each restart learns something new about the function, so only a fault would need this many.
_MOST_RESTARTS = 1000
_shape_of = attrgetter("shape")


class Options(NamedTuple):
    """The settings of `jit` that change what it does."""

    fullgraph: bool = False
    dynamic: bool = False


class _Failed(NamedTuple):
    """A trace or a graph raised. Nothing has been changed, and an eager call will tell whose fault it is."""

    #: What to report if the eager call succeeds; None if that is to be expected.
    fault: Fallback | None


class Compiled:
    """The graphs of one function. It does not hold the function, which each call passes."""

    def __init__(self, name: str, line: tuple[str, int], options: Options) -> None:
        self.name, self._line, self._options = name, line, options
        self.declaration: Declaration | None = None
        self.cache = Cache()
        self._lessons = Lessons()
        self._numbers_vary = False
        #: The latest call's trace, if it is bare and took only plain tensors. Its graph checks their types.
        self._bare: Trace | None = None
        self._warned: set[tuple[str, int]] = set()

    def __call__(self, function: Function, args: Args, kwargs: Kwargs) -> Any:
        if (bare := self._bare) is not None and self._is_plain(args, kwargs) and bare.is_current():
            try:
                if (outputs := bare.graph.call(args)) is not None:
                    return outputs[0]
            except Exception:
                # The general way finds out whose fault it is.
                self._bare = None
        variables: list[Tensor] = []
        variants = self.cache.variants.get(self._signature(args, kwargs, variables))
        try:
            ready = variants and self._launch(variants, variables)
        except Refusal as refusal:
            raise refusal.error from None
        except Exception:
            # It is tried again in turn, since another thread's trace may have been in the way.
            ready = None
        if not ready:
            return self._call_slowly(function, args, kwargs)
        self._bare = ready[0] if self._is_plain(args, kwargs) and ready[0].is_bare else None
        return ready[0].finish(ready[1], args, kwargs, variables)

    def _is_plain(self, args: Args, kwargs: Kwargs) -> bool:
        """Whether the arguments' types are all that tells this call from another, and nobody is watching."""
        for arg in args:
            if type(arg) is not Tensor or arg.const_arg or arg._hooks:
                return False
        varies = self.declaration or self._options.dynamic or self._lessons.attributes
        return not (kwargs or varies or _state.thread.listener)

    def prepare(self, function: Function, args: Args, kwargs: Kwargs) -> None:
        """Traces the function for such a call, unless that is done, and runs nothing."""
        with turn_to_trace():
            if self._signature(args, kwargs, []) in self.cache.variants:
                return
            try:
                variants, trace, _ = self._trace(function, args, kwargs)
            except Refusal as refusal:
                raise refusal.error from None
            except (Fallback, DeadEnd):
                return
            if trace.has_escaped:
                trace.abandon()
                variants.traces.remove(trace)

    def trace_apart(
        self, function: Function, args: Args, dynamic_axes: Sequence[Sequence[int]]
    ) -> tuple[Trace, list[Tensor]]:
        """One graph that is not kept, with the tensors that it takes after `args`. Nothing falls back."""
        with turn_to_trace():
            for _ in range(_MOST_RESTARTS):
                variables: list[Tensor] = []
                self._signature(args, {}, variables)
                axes = [*dynamic_axes, *[()] * (len(variables) - len(args))]
                try:
                    if self._is_sharded and any(axes):
                        raise NotImplementedError(
                            f"{self.name} is divided among ranks, so no size can be open"
                        )
                    trace = self._trace_once(function, Call(args, {}, self._attributes()), variables, axes)
                except Restart:
                    continue
                except Refusal as refusal:
                    raise refusal.error.with_traceback(refusal.__traceback__) from None
                except Fallback as fallback:
                    raise self._not_one_graph(fallback) from None
                except DeadEnd:
                    break
                if trace.has_escaped:
                    trace.abandon()
                trace.fill()
                return trace, variables[len(args) :]
        raise RuntimeError(f"{self.name} raises an error on every course that it can take")

    # Signatures

    def _attributes(self) -> tuple[Any, ...]:
        values = tuple(place.get() for place in self._lessons.attributes.values())
        return _tree.map_leaves(as_mutable, values) if self._numbers_vary else values

    def _signature(self, args: Args, kwargs: Kwargs, variables: list[Tensor]) -> Signature:
        # Before Python 3.12 a comprehension is a call, which shows in a small function's time.
        keys: list[Hashable] = []
        for arg in args:
            keys.append(_signature.describe(arg, variables))
        structure = tuple(keys)
        if kwargs or self._lessons.attributes:
            structure += (None, _signature.describe((kwargs, self._attributes()), variables))
        if self.declaration is None:
            shapes = tuple(map(_shape_of, variables))
        else:
            declared = self.declaration.shapes(args, kwargs)
            shapes = tuple([declared.get(id(variable), variable.shape) for variable in variables])
        return structure, self.cache.generalized(structure, shapes) if self._options.dynamic else shapes

    # Graphs

    def _launch(self, variants: Variants, variables: list[Tensor]) -> tuple[Trace, Any] | None:
        """Runs the graph that is for this call, if there is one."""
        for trace in tuple(variants.traces):
            if trace.is_current() and (outputs := trace.launch(variables)) is not None:
                if _state.thread.listener is not None:
                    _state.thread.listener(self, trace)
                return trace, outputs
        return None

    def _trace(self, function: Function, args: Args, kwargs: Kwargs) -> tuple[Variants, Trace, list[Tensor]]:
        # A counter that the function keeps in an attribute would otherwise need a graph for every call.
        self._numbers_vary = bool(self._lessons.attributes) and len(self.cache.variants) > 1
        _files.load_lessons(self._lessons, self._line)
        is_dynamic, start = True, time.monotonic()
        for _ in range(_MOST_RESTARTS):
            variables: list[Tensor] = []
            signature = self._signature(args, kwargs, variables)
            axes = [
                [axis for axis, size in enumerate(shape) if size < 0 and is_dynamic] for shape in signature[1]
            ]
            try:
                trace = self._trace_once(function, Call(args, kwargs, self._attributes()), variables, axes)
            except Restart:
                continue
            except Exception:
                if not any(axes):
                    raise
                # Some code takes only a real int for a size.
                is_dynamic = False
            else:
                for listener in _files.on_compiled.values():
                    listener(self.name, trace.graph, time.monotonic() - start)
                return self.cache.add(signature, trace), trace, variables
        raise RuntimeError(f"{self.name}: tracing does not settle")

    @property
    def _is_sharded(self) -> bool:
        return self._lessons.sharding is not None or context._is_sharding

    def _trace_once(
        self, function: Function, call: Call, variables: Sequence[Tensor], axes: Sequence[Sequence[int]]
    ) -> Trace:
        if not (self._is_sharded or _state.unplanned):
            return Trace(function, call, variables, axes, self._lessons)
        from ascus._sharding.planning import probing_trace, sharded_trace

        if not self._is_sharded:
            return probing_trace(lambda: Trace(function, call, variables, axes, self._lessons))

        # No rank could run the function eagerly on its slices, so every error stands.
        try:
            return sharded_trace(
                self._lessons.sharding,
                variables,
                lambda wholes, session: Trace(
                    function, call, wholes, [()] * len(wholes), self._lessons, session
                ),
            )
        except Fallback as fallback:
            raise Refusal(self._not_one_graph(fallback)) from None
        except DeadEnd:
            raise Refusal(
                RuntimeError(f"{self.name} raises an error on every course that it can take")
            ) from None
        except Exception as error:
            raise Refusal(error) from None

    def _call_slowly(self, function: Function, args: Args, kwargs: Kwargs) -> Any:
        if os.environ.get("MS_JIT") == "0":
            return _run_eagerly(function, args, kwargs)
        if context.get_context("precompile_only"):
            return Compiled(self.name, self._line, self._options).prepare(function, args, kwargs)
        variants = self.cache.variants.get(self._signature(args, kwargs, []))
        outcome = (
            variants.fallback if variants and variants.fallback else self._try_graphs(function, args, kwargs)
        )
        if isinstance(outcome, Fallback):
            self._report(outcome)
            settings = {"compiles_cells": True, "warned": _state.thread.warned | {outcome.line}}
            return _state.call_with(settings, function, *args, **kwargs)
        if not isinstance(outcome, _Failed):
            return outcome()
        signature = self._signature(args, kwargs, [])
        result = _run_eagerly(function, args, kwargs)
        if outcome.fault is not None:
            self.cache.entry(signature).fallback = outcome.fault
            self._report(outcome.fault)
        return result

    def _try_graphs(
        self, function: Function, args: Args, kwargs: Kwargs
    ) -> Callable[[], Any] | Fallback | _Failed:
        """Runs a graph, a new one if need be, and returns what finishes the call; or says why not."""
        variables: list[Tensor] = []
        try:
            with turn_to_trace():
                variants = self.cache.variants.get(self._signature(args, kwargs, variables))
                if not (ready := variants and self._launch(variants, variables)):
                    variants, trace, variables = self._trace(function, args, kwargs)
                    ready = trace, self._launch_first(variants, trace, variables)
        except Refusal as refusal:
            raise refusal.error.with_traceback(refusal.error.__traceback__ or refusal.__traceback__) from None
        except Fallback as signal:
            fallback = Fallback(signal.reason, self._line if signal.reason is ESCAPE else signal.line)
            self.cache.entry(self._signature(args, kwargs, [])).fallback = fallback
            return fallback
        except DeadEnd:
            return _Failed(None)
        except Exception as error:
            reason = f"compiling it raised {type(error).__name__}: {error}"
            return _Failed(
                None if str(error) == LEFT_TO_EAGER_MODE else Fallback(reason, line_of(error) or self._line)
            )
        trace, outputs = ready
        _files.save_graphs(self.name, trace.graph)
        _files.save_lessons(self._lessons, self._line)
        return lambda: trace.finish(outputs, args, kwargs, variables)

    def _launch_first(self, variants: Variants, trace: Trace, variables: list[Tensor]) -> Any:
        try:
            if variants.guard_misses > VARIANTS_KEPT:
                raise Fallback("its course differs at almost every call", self._line)
            variants.escapes += trace.has_escaped
            if variants.escapes > 1:
                raise Fallback(ESCAPE)
            if (outputs := trace.launch(variables)) is None:
                raise Fallback("its course differs between two runs on the same values", self._line)
        except BaseException as error:
            trace.abandon()
            if isinstance(error, Fallback):
                variants.traces.clear()
            raise
        finally:
            if trace.has_escaped and trace in variants.traces:
                variants.traces.remove(trace)
        if _state.thread.listener is not None:
            _state.thread.listener(self, trace)
        return outputs

    def _not_one_graph(self, fallback: Fallback) -> RuntimeError:
        file, line = fallback.line
        return RuntimeError(f"{file}:{line}: {self.name} cannot be compiled as one graph: {fallback.reason}")

    def _report(self, fallback: Fallback) -> None:
        file, line = fallback.line
        if (
            self._options.fullgraph
            or self._is_sharded
            or context.get_context("jit_syntax_level") == context.STRICT
        ):
            raise self._not_one_graph(fallback)
        if _state.thread.listener is not None:
            _state.thread.listener(self, fallback)
        if fallback.line not in self._warned and fallback.line not in _state.thread.warned:
            self._warned.add(fallback.line)
            warnings.warn_explicit(
                f"{self.name} runs eagerly: {fallback.reason}", FallbackWarning, file, line
            )


def _run_eagerly(function: Function, args: Args, kwargs: Kwargs) -> Any:
    return _state.call_with({"compiles_cells": False, "compiles_nothing": True}, function, *args, **kwargs)
