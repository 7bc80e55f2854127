"""`summary`: the shapes, Parameters and arithmetic of each layer of a network."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from ascus import _arguments, _core, _tree
from ascus._compile._state import call_with
from ascus._interposing import Site, interposed
from ascus._tensor import Tensor
from ascus.nn import Cell


def _size(x: Tensor) -> int:
    return math.prod(x.shape)


def _recurrent(output: Any, x: Tensor, weight_ih: Tensor, weight_hh: Tensor) -> int:
    return math.prod(x.shape[:-1]) * (_size(weight_ih) + _size(weight_hh))


#: The multiplications in a call, from its result and its leading arguments.
_MULTIPLICATIONS: dict[Site, Callable[..., int]] = {
    (_core, "matmul"): lambda y, a, *_: _size(y) * a.shape[-1],
    (Tensor, "__matmul__"): lambda y, a, *_: _size(y) * a.shape[-1],
    (_core, "dense"): lambda y, x, *_: _size(y) * x.shape[-1],
    (_core, "conv"): lambda y, x, weight, *_: _size(y) * math.prod(weight.shape[1:]),
    (_core, "conv_transpose"): lambda y, x, weight, *_: _size(x) * math.prod(weight.shape[1:]),
    (_core, "attention"): lambda y, query, key, *_: (_size(query) + _size(y)) * key.shape[-2],
    (_core, "lstm"): lambda y, x, h0, c0, ih, hh, *_: _recurrent(y, x, ih, hh),
    (_core, "gru"): lambda y, x, h0, ih, hh, *_: _recurrent(y, x, ih, hh),
}


@dataclass
class Layer:
    """One call of a Cell. Its counts include those of the Cells below it."""

    name: str
    kind: str
    depth: int
    parameters: int
    shapes: tuple[tuple[int, ...], ...] = ()
    flops: int = 0


@dataclass
class Summary:
    """The calls of Cells, the whole network's first, and its totals. Print it for a table."""

    layers: list[Layer]
    parameters: int
    trainable_parameters: int
    flops: int

    def __repr__(self) -> str:
        rows = [("Layer", "Output", "Parameters", "FLOPs")]
        for layer in self.layers:
            title = "  " * layer.depth + (f"{layer.name} ({layer.kind})" if layer.name else layer.kind)
            rows.append(
                (title, ", ".join(map(str, layer.shapes)), f"{layer.parameters:,}", f"{layer.flops:,}")
            )
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = [
            "  ".join(map(format, row, (f"{a}{w}" for a, w in zip("<<>>", widths, strict=True))))
            for row in rows
        ]
        totals = (
            f"{self.parameters:,} parameters, {self.trainable_parameters:,} trainable; {self.flops:,} FLOPs"
        )
        return "\n".join([*lines, totals])


def summary(net: Cell, /, *inputs: Any, **kwargs: Any) -> Summary:
    """Runs `net` once, out of training mode, and reports each layer's output shapes, Parameters and FLOPs.

    FLOPs are those of products, convolutions, attention and recurrent layers, at two for a multiply-add.
    """
    cells = list(_arguments.of_type("summary", "net", net, Cell).cells_and_names())
    names = {id(cell): name for name, cell in cells}
    layers: list[Layer] = []
    running: list[Layer] = []

    def call_cell(call: Any, cell: Cell, /, *args: Any, **keywords: Any) -> Any:
        layer = Layer(
            names.get(id(cell), ""), cell.cls_name, len(running), sum(map(_size, cell.get_parameters()))
        )
        layers.append(layer)
        running.append(layer)
        try:
            output = call(cell, *args, **keywords)
        finally:
            running.pop()
        layer.shapes = tuple(tuple(x.shape) for x in _tree.tensors(output))
        return output

    def count(rule: Callable[..., int], function: Any, /, *args: Any, **keywords: Any) -> Any:
        output = function(*args, **keywords)
        for layer in running:
            layer.flops += 2 * rule(output, *args)
        return output

    handlers: dict[Site, Callable[..., Any]] = {
        site: partial(count, rule) for site, rule in _MULTIPLICATIONS.items()
    }
    training = [cell for _, cell in cells if cell.training]
    try:
        for cell in training:
            cell.add_flags(training=False)
        with interposed("summary", {**handlers, (Cell, "__call__"): call_cell}):
            call_with({"compiles_nothing": True}, net, *inputs, **kwargs)
    finally:
        for cell in training:
            cell.add_flags(training=True)
    return Summary(layers, layers[0].parameters, sum(map(_size, net.trainable_params())), layers[0].flops)
