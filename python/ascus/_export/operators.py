"""The operators of a MindIR file that the engine has no rule for: those of `ops` stand in."""

import inspect
from collections.abc import Mapping, Sequence
from typing import Any

from ascus import _core, ops

#: How the settings that are strings elsewhere are coded as inputs.
_ENUMERATIONS: dict[str, Mapping[int, str]] = {
    "data_format": {0: "NCHW", 1: "NHWC", 14: "NCDHW"},
    "pad_mode": {0: "pad", 1: "same", 2: "valid"},
    "reduction": {0: "sum", 1: "mean", 2: "none"},
}
#: These reach outside the model, and a file must not choose where.
_REFUSED = ("Custom", "PyFunc", "Morph", "TensorDump")


def apply(name: str, inputs: Sequence[Any], attributes: Mapping[str, Any], is_functional: bool) -> Any:
    """A functional operator has its settings as its last inputs, and any other as attributes."""
    kind = getattr(ops, name, None) if name.isalnum() and name not in _REFUSED else None
    if not (isinstance(kind, type) and issubclass(kind, ops.Primitive)) or "Primitive" in name:
        raise NotImplementedError(f"the model uses the operator {name}, which is not supported")
    parameters = inspect.signature(kind).parameters.values()
    names = [p.name for p in parameters if p.kind is p.POSITIONAL_OR_KEYWORD]
    if is_functional and names:
        inputs, values = inputs[: -len(names)], inputs[-len(names) :]
        settings = {key: _decoded(key, value) for key, value in zip(names, values, strict=True)}
    else:
        attributes = {"data_format": attributes.get("format"), **attributes}
        settings = {key: attributes[key] for key in names if attributes.get(key) is not None}
    return kind(**settings)(*inputs)


def _decoded(name: str, value: Any) -> Any:
    if type(value) is not int:
        return value
    if name.endswith("type"):
        return _core.dtype_of_id(value)
    return _ENUMERATIONS.get(name, {}).get(value, value)
