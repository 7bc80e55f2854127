"""Exporting to ONNX, with names and dynamic axes of one's own choice."""

from collections.abc import Mapping
from typing import Any

from ascus import _tree
from ascus._export import files
from ascus._export.capture import Network, checked_inputs, evaluating, open_axes, with_program
from ascus._export.front import input_names as own_names
from ascus._serialization.arguments import FileName

__all__ = ["export"]


def export(
    net: Network,
    *inputs: Any,
    file_name: FileName,
    input_names: list[str] | None = None,
    output_names: list[str] | None = None,
    export_params: bool = True,
    keep_initializers_as_inputs: bool = False,
    dynamic_axes: Mapping[str, Mapping[int, str]] | None = None,
) -> None:
    """Writes a Cell, out of training mode, or a function as `<file_name>.onnx`.

    `dynamic_axes` is `{input name: {axis: label}}`. Without `export_params` the weights are inputs; with
    `keep_initializers_as_inputs` they are inputs that have defaults.
    """
    checks = [
        ("net", callable(net), "a Cell or a function"),
        ("input_names", _are_names(input_names), "a list of str"),
        ("output_names", _are_names(output_names), "a list of str"),
        ("export_params", isinstance(export_params, bool), "a bool"),
        ("keep_initializers_as_inputs", isinstance(keep_initializers_as_inputs, bool), "a bool"),
        ("dynamic_axes", isinstance(dynamic_axes, Mapping | None), "a dict"),
        (
            "each input",
            not any(hasattr(x, "create_dict_iterator") for x in inputs),
            "a tensor, not a Dataset",
        ),
    ]
    for name, is_right, wanted in checks:
        if not is_right:
            raise ValueError(f"onnx.export: {name} must be {wanted}")
    given = checked_inputs("onnx.export", inputs)
    names = [*(input_names or ()), *own_names(net, given)[len(input_names or ()) :]]
    axes = [
        {axis: f"{name}_axis_{axis}" for axis in own}
        for name, own in zip(names, open_axes(net, given), strict=False)
    ]
    for name, chosen in (dynamic_axes or {}).items():
        # An output's axes follow from the inputs'.
        if name not in (output_names or ()):
            _add_labels(axes, names, [x.ndim for x in _tree.tensors(given)], name, chosen)
    labels = [label for own in axes for _, label in sorted(own.items())]
    path = files.target_path("onnx.export", file_name, ".onnx")
    all_names = {"inputs": names, "outputs": output_names or [], "axes": labels}
    with evaluating(net):
        with_program(
            net,
            given,
            axes,
            lambda made: files.write_onnx(made, path, all_names, export_params, keep_initializers_as_inputs),
        )


def _are_names(names: object) -> bool:
    return names is None or (isinstance(names, list) and all(isinstance(name, str) for name in names))


def _add_labels(
    axes: list[dict[int, str]], names: list[str], ranks: list[int], name: str, chosen: Any
) -> None:
    if name not in names[: len(ranks)]:
        raise ValueError(f"onnx.export: dynamic_axes names {name!r}, but the inputs are {names}")
    position = names.index(name)
    if isinstance(chosen, list | tuple):
        chosen = {axis: f"{name}_axis_{axis}" for axis in chosen}
    for axis, label in chosen.items() if isinstance(chosen, Mapping) else [(None, None)]:
        if (
            not isinstance(axis, int)
            or not -ranks[position] <= axis < ranks[position]
            or not isinstance(label, str)
        ):
            raise ValueError(
                f"onnx.export: {name!r} has {ranks[position]} axes, but its dynamic_axes are {chosen!r}"
            )
        axes[position][axis % ranks[position]] = label
