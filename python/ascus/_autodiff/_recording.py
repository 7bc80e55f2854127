"""One forward pass on a tape: what every derivative is made from."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from ascus import _core, _tree
from ascus._parameter import Parameter
from ascus._tensor import Tensor


class Recording:
    """Runs `function(*args, **kwargs)`, following the tensors in the arguments at `positions`, and `weights`."""

    def __init__(
        self,
        function: Callable[..., Any],
        args: Sequence[Any],
        kwargs: Mapping[str, Any],
        positions: Iterable[int],
        weights: Iterable[Tensor] = (),
    ) -> None:
        self._tape = _core.Tape()
        self._in_place: dict[int, Tensor] = {}
        self._weights = list(weights)
        for weight in self._weights:
            self._watch_in_place(weight)
        arguments = list(args)
        self._inputs: dict[int, Any] = {}
        for position in dict.fromkeys(positions):
            sources: list[Tensor] = []
            arguments[position] = _tree.map_tensors(
                lambda x, into=sources: self._watch(x, into), args[position]
            )  # type: ignore[misc]
            self._inputs[position] = _tree.with_tensors(args[position], sources)
        self.result = self._tape.record(lambda: _tree.map_tensors(_pinned, function(*arguments, **kwargs)))

    def _watch_in_place(self, weight: Tensor) -> Tensor:
        if id(weight) not in self._in_place:
            self._in_place[id(weight)] = self._tape.watch_in_place(weight)
        return self._in_place[id(weight)]

    def _watch(self, x: Tensor, sources: list[Tensor]) -> Tensor:
        """What the function gets for `x`. The tensor to ask for its gradient by goes into `sources`."""
        if isinstance(x, Parameter):
            sources.append(self._watch_in_place(x))
            return x
        sources.append(self._tape.watch(x))
        return _pinned(sources[-1])

    def gradients(
        self,
        outputs: Sequence[Tensor],
        cotangents: Sequence[Tensor],
        positions: Sequence[int],
        weights: Sequence[Tensor] = (),
        keep: bool = False,
    ) -> tuple[tuple[Any, ...], tuple[Tensor, ...]]:
        """The gradient of each of these arguments, shaped like it, and that of each of these weights."""
        wanted = (
            tuple(self._inputs[position] for position in positions),
            tuple(self._in_place[id(w)] for w in weights),
        )
        found = self._tape.gradients(outputs, cotangents, _tree.tensors(wanted), keep)
        return _tree.with_tensors(wanted, found)  # type: ignore[no-any-return]


def _pinned(x: Tensor) -> Tensor:
    """The value that `x` has now, which stays when `x` or its base is given another."""
    return _core.value_of(x)
