"""The names that MindSpore's tools give ops."""

import re

from ascus import _core, context

#: Where that is not simply our name, with capitals in place of underscores.
_TYPES = {
    "amax": "ReduceMax",
    "amin": "ReduceMin",
    "concatenate": "Concat",
    "conv": "Conv2D",
    "conv_input_gradient": "Conv2DBackpropInput",
    "conv_weight_gradient": "Conv2DBackpropFilter",
    "divide": "Div",
    "dot": "MatMul",
    "gelu": "GeLU",
    "multiply": "Mul",
    "negative": "Neg",
    "power": "Pow",
    "prod": "ReduceProd",
    "relu": "ReLU",
    "relu6": "ReLU6",
    "subtract": "Sub",
    "sum": "ReduceSum",
    "where": "Select",
}


def op_type(name: str) -> str:
    """As in "MatMul" or "ReLUGrad"."""
    if name not in _TYPES and name.endswith("_gradient"):
        return op_type(name.removesuffix("_gradient")) + "Grad"
    return _TYPES.get(name) or "".join(word[:1].upper() + word[1:] for word in re.split("[_:]", name))


def scope_of(source: _core.SourceLine) -> str:
    """As in "Default/network-WithLossCell/conv1-Conv2d". The outermost Cell goes unnamed."""
    parts = source.cells.split("/")[1:]
    if not context.get_context("reserve_class_name_in_scope"):
        parts = [part.rpartition("-")[0] or part for part in parts]
    return "/".join([*["Gradients"] * (source.direction != _core.Direction.forward), "Default", *parts])
