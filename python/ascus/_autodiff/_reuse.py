"""`loss = net(x)` followed by `grad(net, weights)(x)` makes one forward pass.

A second would draw other dropout masks, and would update BatchNorm's statistics twice.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from ascus import _callbacks, _core, _tree
from ascus._autodiff._recording import Recording, holding_tensors
from ascus._compile._signals import Restart
from ascus._compile._signature import describe_constant
from ascus._compile._state import thread
from ascus._tensor import Tensor

if TYPE_CHECKING:
    from ascus._compile._attempt import Attempt
    from ascus.nn import Cell

Run = Callable[["Cell", tuple[Any, ...], dict[str, Any]], Any]

# Names that start so are left out when a Cell is copied.
_KEPT = "_compiled_forward"


class _Forward(NamedTuple):
    arguments: list[Hashable]
    recording: Recording | None = None
    state: Hashable = None


def _identify(args: Sequence[Any], kwargs: Mapping[str, Any]) -> list[Hashable]:
    def identity(leaf: Any) -> Any:
        if isinstance(leaf, Tensor):
            return _core.stamp(leaf)
        return (type(leaf), leaf) if isinstance(leaf, int | float | str) else describe_constant(leaf, 0)

    return [*kwargs, *map(identity, _tree.leaves((tuple(args), dict(kwargs))))]


def _state_of(cell: Cell) -> Hashable:
    fingerprints = [part._fingerprint() for _, part in cell.cells_and_names()]
    return *fingerprints, *map(_core.stamp, cell.trainable_params())


def _record(cell: Cell, run: Run, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, _Forward]:
    arguments = _identify(args, kwargs)
    recording = Recording(
        lambda *a, **k: run(cell, a, k), args, kwargs, holding_tensors(args), cell.trainable_params()
    )
    return _tree.map_tensors(_core.value_of, recording.result), _Forward(
        arguments, recording, _state_of(cell)
    )


def call_and_keep(cell: Cell, run: Run, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Calls a Cell eagerly, keeping the pass until its gradient is taken or it is called again."""
    vars(cell)[_KEPT] = None
    result, vars(cell)[_KEPT] = _record(cell, run, args, kwargs)
    return result


def call_in_trace(
    attempt: Attempt, cell: Cell, run: Run, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Any:
    """Calls a Cell in a trace. The pass is kept only if an earlier attempt found a gradient that wants it."""
    if id(cell) in attempt.lessons.reused:
        result, attempt.forwards[id(cell)] = _record(cell, run, args, kwargs)
        return result
    attempt.forwards[id(cell)] = _Forward(_identify(args, kwargs))
    return run(cell, args, kwargs)


def forward_pass(
    function: Callable[..., Any],
    args: Sequence[Any],
    kwargs: Mapping[str, Any],
    positions: Sequence[int],
    weights: Sequence[Tensor],
) -> Recording:
    """The pass that was kept for this call, if there is one; else a new one."""
    kept: _Forward | None = None
    attempt = thread.attempt
    if attempt is not None:
        kept = attempt.forwards.pop(id(function), None)
    elif hasattr(function, _KEPT) and not _callbacks.is_recording():
        kept = vars(function).pop(_KEPT)
    if kept is not None and kept.arguments == _identify(args, kwargs):
        if kept.recording is not None:
            if kept.recording.follows(positions, weights) and kept.state == _state_of(function):  # type: ignore[arg-type]
                return kept.recording
        elif attempt is not None:
            attempt.lessons.reused.add(id(function))
            raise attempt.end(Restart())
    recording = Recording(function, args, kwargs, positions, weights)
    if attempt is not None:
        attempt.forwards.pop(id(function), None)
    return recording
