"""Giving a trained network integer weights, and integer products."""

import itertools
from collections.abc import Iterable
from typing import Any

from ascus import _arguments, _core, _tree
from ascus._export import FuncGraph, files
from ascus._export.capture import Network, checked_inputs, evaluating, open_axes, with_program
from ascus._export.front import input_names
from ascus.nn import GraphCell


class PostTrainingQuantization:
    """Rounds weights to `weight_bits`, with a scale for each output channel, and stores them as Int8.

    The default is 8 bits, or 7 with calibration: the most that x86 processors without VNNI multiply exactly.
    """

    def __init__(self, weight_bits: int | None = None) -> None:
        self.weight_bits = _arguments.one_of(
            "PostTrainingQuantization", "weight_bits", weight_bits, None, *range(2, 9)
        )

    def quantize(
        self,
        network: Network | FuncGraph,
        *inputs: Any,
        calibration: Iterable[Any] | None = None,
        most_batches: int | None = None,
    ) -> GraphCell:
        """A quantised copy, for inputs like `inputs`; a loaded model needs none.

        `calibration` gives typical batches: a Dataset, whose first columns are the inputs, or any iterable.
        Convolutions and dense layers then compute in 8 bits. Without it they compute in floats.
        """
        owner = "PostTrainingQuantization"
        if isinstance(network, FuncGraph):
            network = GraphCell(network)
        _arguments.function(owner, "network", network)
        if isinstance(network, GraphCell) and not inputs:
            names = network._input_names()
            program = network._runner().program()
        else:
            given = checked_inputs(owner, inputs)
            names = input_names(network, given)

            def exportable(made: _core.Program) -> _core.Program:
                files.built(made, names)
                return made

            with evaluating(network):
                program = with_program(network, given, open_axes(network, given), exportable)
        quantizer = _core.Quantizer(program, self.weight_bits or (8 if calibration is None else 7))
        if calibration is not None:
            _calibrate(quantizer, len(names), calibration, most_batches)
        return GraphCell(files.built(quantizer.quantized(), names))


def _calibrate(quantizer: _core.Quantizer, count: int, batches: Any, most: int | None) -> None:
    if hasattr(batches, "create_tuple_iterator"):
        batches = batches.create_tuple_iterator(num_epochs=1)
    batch = None
    for batch in itertools.islice(batches, most):
        row = batch if isinstance(batch, tuple | list) else [batch]
        quantizer.calibrate(_tree.tensors(checked_inputs("calibration", row))[:count])
    if batch is None:
        raise ValueError("PostTrainingQuantization: the calibration data is empty")
