"""One forward pass on a tape: what every derivative is made from."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from ascus import _callbacks, _core, _parameter, _tree, context
from ascus._autodiff._tensor_hooks import hooked
from ascus._compile._numbers import MUTABLE, TracedNumber
from ascus._compile._state import sharding_session, thread
from ascus._parameter import Collector, Parameter
from ascus._tensor import Tensor


def _is_variable_number(leaf: Any) -> bool:
    return type(leaf) in MUTABLE or (type(leaf) in (int, float) and context.get_context("grad_for_scalar"))


def holding_tensors(args: Sequence[Any]) -> list[int]:
    """The positions of the arguments that have something to differentiate."""
    return [
        position
        for position, arg in enumerate(args)
        if any(isinstance(leaf, Tensor) or _is_variable_number(leaf) for leaf in _tree.leaves(arg))
    ]


def variable_positions(args: Sequence[Any]) -> list[int]:
    """Those of them that count where no position is named. The others are MindSpore's constants."""
    return [position for position in holding_tensors(args) if not _is_constant(args[position])]


def _is_constant(arg: Any) -> bool:
    attempt = thread.attempt
    if isinstance(arg, Tensor):
        return arg.const_arg and (attempt is not None or context.get_context("mode") == context.GRAPH_MODE)
    if type(arg) not in _tree.MUTABLE_KINDS:
        return False
    # A container that compiled code has built from its variables is one too.
    return (
        attempt is None
        or any(arg is given for given in attempt.arguments)
        or all(x._is_concrete() for x in _tree.tensors(arg))
    )


def _is_frozen(weight: Tensor) -> bool:
    """Whether a listed weight's gradient is zero. In MindSpore's graph mode, being listed is enough."""
    if not isinstance(weight, Parameter):
        return False
    if thread.attempt is not None:
        thread.attempt.weights[id(weight)] = weight
    return not weight.requires_grad and context.get_context("mode") == context.PYNATIVE_MODE


def _as_variable(leaf: Any) -> Any:
    """A mutable number is differentiated as the tensor that it would make."""
    if isinstance(leaf, TracedNumber):
        return _core.cast(leaf, Tensor(0.0).dtype if leaf.is_floating_point() else leaf.dtype)
    return Tensor(leaf + 0) if _is_variable_number(leaf) else leaf


class Recording:
    """Runs `function(*args, **kwargs)`, following the arguments at `positions`, and `weights`."""

    def __init__(
        self,
        function: Callable[..., Any],
        args: Sequence[Any],
        kwargs: Mapping[str, Any],
        positions: Iterable[int],
        weights: Iterable[Tensor] = (),
    ) -> None:
        self._tape = _core.Tape()
        self._callbacks: list[Any] = []
        chosen = {position: _tree.map_leaves(_as_variable, args[position]) for position in positions}
        # A Parameter may also be reached as an attribute, so it is the Parameter itself that is followed.
        given_weights = [x for x in _tree.tensors(chosen) if isinstance(x, Parameter)]
        in_place = {id(x): x for x in (*itertools.filterfalse(_is_frozen, weights), *given_weights)}
        self._weights = {key: self._tape.watch_in_place(x) for key, x in in_place.items()}
        self._inputs = _tree.map_tensors(
            lambda x: self._weights[id(x)] if id(x) in in_place else self._tape.watch(x), chosen
        )

        def forward() -> Any:
            pairs = zip(_tree.tensors(chosen), _tree.tensors(self._inputs), strict=True)
            given = _tree.with_tensors(
                chosen,
                [x if id(x) in in_place else _core.value_of(hooked(source, x._hooks)) for x, source in pairs],
            )
            for x in in_place.values():
                if x._hooks:
                    _core.exchange(x, hooked(x, x._hooks))
            result = function(*[given.get(position, arg) for position, arg in enumerate(args)], **kwargs)
            return _tree.map_tensors(_pinned, result)

        with _callbacks.owned_by(self._callbacks):
            self.result = self._tape.record(forward)

    def follows(self, positions: Iterable[int], weights: Iterable[Tensor]) -> bool:
        """Whether it has the gradients of all these."""
        return all(position in self._inputs for position in positions) and all(
            id(w) in self._weights or _is_frozen(w) for w in weights
        )

    def gradients(
        self,
        outputs: Sequence[Tensor],
        cotangents: Sequence[Tensor],
        positions: Sequence[int],
        weights: Sequence[Tensor] = (),
        keep: bool = False,
    ) -> tuple[tuple[Any, ...], tuple[Tensor, ...]]:
        """The gradient of each of these arguments, shaped like it, and that of each of these weights."""
        if _parameter.has_collectors and any(weight._collector for weight in weights):
            return self._collected(outputs, cotangents, positions, weights, keep)
        by_input, by_weight = self.terms(outputs, cotangents, positions, weights, keep)
        if sharding_session() is not None:
            by_weight = tuple(
                _core.mark_gradient(g, self._weights.get(id(w), w))
                for g, w in zip(by_weight, weights, strict=True)
            )
        return by_input, by_weight

    def _collected(
        self,
        outputs: Sequence[Tensor],
        cotangents: Sequence[Tensor],
        positions: Sequence[int],
        weights: Sequence[Tensor],
        keep: bool,
    ) -> tuple[tuple[Any, ...], tuple[Tensor, ...]]:
        places = [weight._collector for weight in weights]
        given: dict[Collector, dict[int, Tensor]] = {place[0]: {} for place in places if place}
        for collector in given:
            collector.begin()

        def offer(weight: Tensor, gradient: Tensor) -> None:
            if weight._collector is not None:
                weight._collector[0].offer(weight._collector[1], gradient)

        by_input, by_weight = self.terms(outputs, cotangents, positions, weights, keep, offer)
        for place, gradient in zip(places, by_weight, strict=True):
            if place:
                given[place[0]][place[1]] = gradient
        final = {collector: collector.finish(gradients) for collector, gradients in given.items()}
        return by_input, tuple(
            final[place[0]][place[1]] if place else g for place, g in zip(places, by_weight, strict=True)
        )

    def terms(
        self,
        outputs: Sequence[Tensor],
        cotangents: Sequence[Tensor],
        positions: Sequence[int],
        weights: Sequence[Tensor],
        keep: bool,
        on_complete: Callable[[Tensor, Tensor], None] | None = None,
    ) -> tuple[tuple[Any, ...], tuple[Tensor, ...]]:
        """`gradients` as the tape has them.

        `on_complete` is given each weight with its own as soon as it can be.
        """
        by_input = tuple([self._inputs[position] for position in positions])
        sources = _tree.tensors(by_input)
        followed = [w for w in weights if id(w) in self._weights]

        def listen(source: int, gradient: Tensor) -> None:
            if on_complete is not None and source >= len(sources):
                on_complete(followed[source - len(sources)], gradient)

        stand_ins = [self._weights[id(w)] for w in followed]
        found = self._tape.gradients(outputs, cotangents, sources + stand_ins, keep, on_complete and listen)
        rest = iter(found[len(sources) :])
        by_weight = [next(rest) if id(w) in self._weights else _core.zeros_like(w) for w in weights]
        return _tree.with_derivatives(by_input, found), tuple(by_weight)


def _pinned(x: Tensor) -> Tensor:
    """The value that `x` has now, which stays when `x` or its base is given another."""
    return x if isinstance(x, TracedNumber) else _core.value_of(x)
