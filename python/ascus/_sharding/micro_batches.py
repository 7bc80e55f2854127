"""Running a network on the micro-batches of its inputs."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import nullcontext
from functools import reduce
from typing import TYPE_CHECKING, Any

from ascus import _callbacks, _core, _tree
from ascus._autodiff._custom import _no_grad
from ascus._autodiff._recording import Recording, holding_tensors
from ascus._compile._state import sharding_session
from ascus._tensor import Tensor

if TYPE_CHECKING:
    from ascus._sharding.session import Session
    from ascus.nn import Cell

Tensors = Sequence[Tensor]


def summed_over_micro_batches(owner: str, network: Cell, inputs: tuple[Any, ...], count: int) -> Any:
    """The sum of what `network` returns for each of `count` equal parts, along axis 0, of the inputs."""
    if not (batches := _tree.tensors(inputs)):
        raise ValueError(f"{owner}: there is no tensor among its inputs to cut into micro-batches")
    for batch in batches:
        if batch.ndim == 0 or batch.shape[0] % count:
            raise ValueError(
                f"{owner}: cannot cut an input of shape {batch.shape} into {count} equal parts along axis 0"
            )
    parts = list(zip(*(batch.chunk(count) for batch in batches), strict=True))
    session = sharding_session()
    if session is not None:
        parts = [tuple(map(_core.mark_samples, each)) for each in parts]
        if not _callbacks.has_one_recorder():
            return _with_gradients_in_order(session, network, inputs, parts)
    outputs = []
    for number, each in enumerate(parts):
        with session.in_micro_batch(number) if session else nullcontext():
            outputs.append(network(*_tree.with_tensors(inputs, each)))
    return _total(outputs)


def _total(outputs: Sequence[Any]) -> Any:
    columns = zip(*map(_tree.tensors, outputs), strict=True)
    return _tree.with_tensors(outputs[0], [reduce(_core.add, column) for column in columns])


def _with_gradients_in_order(
    session: Session, network: Cell, inputs: tuple[Any, ...], parts: Sequence[Tensors]
) -> Any:
    """One tape would start with the last micro-batch, so every stage would keep all activations."""
    weights = [
        weight for weight in network.get_parameters() if weight.is_floating_point() or weight.is_complex()
    ]
    positions, recordings = holding_tensors(inputs), list[Recording]()
    session.passes.append(recordings)
    with _no_grad():
        for number, each in enumerate(parts):
            with session.in_micro_batch(number):
                recordings.append(
                    Recording(network, _tree.with_tensors(inputs, each), {}, positions, weights)
                )
        total = _total([recording.result for recording in recordings])

    def rule(operands: Tensors, results: Tensors, cotangents: Tensors) -> list[Tensor]:
        of_inputs: list[Tensor] = []
        of_weights: Tensors = ()
        for recording in recordings:
            outputs = _tree.tensors(recording.result)
            by_input, by_weight = recording.terms(outputs, cotangents, positions, weights, keep=True)
            of_inputs += _tree.tensors(by_input)
            of_weights = list(map(_core.add, of_weights, by_weight)) if of_weights else by_weight
        return [*of_inputs, *of_weights]

    operands = [*(x for each in parts for x in each), *weights]
    return _tree.with_tensors(total, _callbacks.with_gradient(operands, _tree.tensors(total), rule))
