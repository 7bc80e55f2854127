"""An optimizer's step, where servers keep some of its weights.

Each runs a copy of it on those that it keeps.
"""

from __future__ import annotations

import io
import itertools
from collections.abc import Callable, Sequence
from typing import Any

import cloudpickle

from ascus import _callbacks, _core
from ascus._autodiff._custom import lent
from ascus._compile._state import call_with
from ascus._parameter import Parameter
from ascus._servers.keeper import Gradient, stand_in
from ascus._servers.remote import Remote, Table, keep_on
from ascus._sharding import settings
from ascus._tensor import Tensor
from ascus.communication import _world
from ascus.communication._collectives import Meeting
from ascus.nn import _gradients

_numbers = itertools.count()


def _remote(parameter: Parameter) -> Remote | None:
    return parameter._part if isinstance(parameter._part, Remote) else None


class _Handover:
    """An optimizer that its servers have a copy of."""

    def __init__(self, optimizer: Any) -> None:
        self.number, weights = next(_numbers), optimizer.parameters
        self.parts = {position: part for position, weight in enumerate(weights) if (part := _remote(weight))}
        self.links = list(dict.fromkeys(part.link for part in self.parts.values()))
        listed = {id(weight): weight for weight in weights}
        #: The step count, the rates and the like, which the worker keeps and sends with each step.
        self.settings: list[Parameter] = []
        for x in optimizer.get_parameters():
            # A weight may be the clone of a Parameter that is gone, and whose id another weight now has.
            if id(x) in listed:
                continue
            if (weight := listed.get(x._original_id)) is None:
                self.settings.append(x)
            elif part := _remote(weight):
                keep_on(part.link, x, is_state=True)
        if shaped := [
            x.name
            for _, x in optimizer._own_parameters()
            if x.size > 1 and any(x is y for y in self.settings)
        ]:
            raise NotImplementedError(
                f"{optimizer.cls_name} cannot run on a server: {shaped[0]!r} is no clone of a weight"
            )
        for link in self.links:
            link.ask("adopt", self.number, self._pickled(optimizer) if link.is_first else None)

    def _pickled(self, optimizer: Any) -> bytes:
        positions = {id(x): position for position, x in enumerate(self.settings)}

        class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
            def persistent_id(self, x: Any) -> tuple[int, int | None, Tensor] | None:
                if not isinstance(x, Parameter):
                    return None
                value = (
                    Tensor(_core.full(x.shape, x.dtype, 0))
                    if id(x) in positions
                    else stand_in(x.ndim, x.dtype)
                )
                return positions.get(id(x), id(x)), part.key if (part := _remote(x)) else None, value

        stream = io.BytesIO()
        Pickler(stream).dump(optimizer)
        return stream.getvalue()

    def push(self, *operands: Tensor) -> list[Tensor]:
        """From the gradients and then the settings, to the new values of the weights that workers copy."""
        gradients: dict[int, Gradient] = {
            position: part.rows_of(gradient) if isinstance(part, Table) else gradient
            for (position, part), gradient in zip(self.parts.items(), operands, strict=False)
        }
        values, fresh = dict(enumerate(operands[len(self.parts) :])), dict[int, Tensor]()
        for link in self.links:
            own = {
                position: gradients[position] for position, part in self.parts.items() if part.link is link
            }
            is_joint = link.is_shared or settings.current.is_data_parallel
            if is_joint and not link.is_shared:
                own = _of_all_ranks(own)
            divisor = _world.get_group_size() if is_joint and settings.current.gradients_mean else 1
            fresh |= link.ask("step", self.number, own, values, divisor)
        return [fresh[position] for position in self.parts if position in fresh]


def _of_all_ranks(own: dict[int, Any]) -> dict[int, Any]:
    """Each rank has a helper of its own, and all must make the same update."""
    everyones = Meeting("the rows of gradients").all_gather_objects(own)
    return {
        p: tuple(
            _core.concatenate(column, 0) for column in zip(*(each[p] for each in everyones), strict=True)
        )
        for p in own
    }


def step_with_servers(
    optimizer: Any, call: Callable[..., Any], gradients: Sequence[Any], *rest: Any, **named: Any
) -> Any:
    """`call(gradients)` for the weights that are this worker's, and the servers' step for the others."""
    weights = optimizer.parameters
    if any(part.is_stepping for weight in weights if (part := _remote(weight))):
        return call(gradients, *rest, **named)
    if rest or named:
        raise NotImplementedError(
            f"{optimizer.cls_name} cannot run on a server, which passes it only gradients"
        )
    if len(gradients := list(gradients)) != len(weights):
        raise ValueError(
            f"{optimizer.cls_name}: got {len(gradients)} gradients for {len(weights)} parameters"
        )
    if "_compiled_handover" not in vars(optimizer):
        made = _core.suspended(lambda: call_with({"attempt": None}, _Handover, optimizer))
        vars(optimizer)["_compiled_handover"] = made
    handover: _Handover = optimizer._compiled_handover
    kept = [weights[position] for position in handover.parts]
    sent = _gradients.checked(
        optimizer.cls_name, [gradients[position] for position in handover.parts], kept, keeps_rows=False
    )
    copies = [weight for weight in kept if not isinstance(weight._part, Table)]
    fresh = _callbacks.host_call("push", handover.push, [*sent, *handover.settings], copies, is_ordered=True)
    for weight, value in zip(copies, fresh, strict=True):
        weight._write(value)

    for position, part in handover.parts.items():
        gradients[position], part.is_stepping = (
            stand_in(weights[position].ndim, weights[position].dtype),
            True,
        )
    try:
        with lent(kept, [stand_in(weight.ndim, weight.dtype) for weight in kept]):
            return call(tuple(gradients))
    finally:
        for part in handover.parts.values():
            part.is_stepping = False
