"""`export`, which writes a network in a format that is named."""

import contextlib
import inspect
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from ascus import _arguments, _core, _tree
from ascus._export import files
from ascus._export.capture import Network, checked_inputs, evaluating, open_axes, with_program
from ascus._serialization.arguments import FileName, encryption
from ascus._tensor import Tensor
from ascus.nn import Cell, GraphCell

_OPTIONS = ("enc_key", "enc_mode", "quant_mode", "mean", "std_dev", "user_info", "custom_func", "incremental")


def export(net: Network, *inputs: Any, file_name: FileName, file_format: str, **kwargs: Any) -> None:
    """Writes a Cell or a function as "MINDIR" or "ONNX", with the format's suffix added to `file_name`.

    A size of None in an input may be any. MindIR keeps the network's mode, and ONNX is for evaluation.
    `enc_key` and `enc_mode` encrypt. `quant_mode="QUANT"` gives integer layers for a network that was trained
    with fake quantisation. One that has learnt no range for its input takes that to be `(byte - mean) /
    std_dev`, if either is given. `custom_func` gets the MindIR model before it is written, and may add to its
    `user_info`. Of a network that is divided among ranks, each exports its own share.
    """
    if file_format in ("AIR", "GEIR"):
        raise NotImplementedError(
            "export: only Ascend's toolkit writes AIR. Export file_format='ONNX', which its converter takes."
        )
    _arguments.one_of("export", "file_format", file_format, "MINDIR", "ONNX")
    if not callable(net):
        raise ValueError(f"export: net must be a Cell or a function, but got {type(net).__name__}")
    if kwargs.pop("dataset", None) is not None:
        raise NotImplementedError(
            "export: a model holds no preprocessing; in C++, dataset::Execute does that"
        )
    for name in kwargs:
        _arguments.one_of("export", "an option", name, *_OPTIONS)
    key, mode = kwargs.get("enc_key"), kwargs.get("enc_mode", "AES-GCM")
    secret = None if callable(mode) else encryption("export", "enc", key, mode)
    if key is not None and secret is not None and file_format == "ONNX":
        raise ValueError("export: an ONNX file is encrypted only by a function, given as enc_mode")
    amend = kwargs.get("custom_func")
    if amend is not None and (file_format == "ONNX" or not callable(amend)):
        raise ValueError("export: custom_func must be a function, and is only for MINDIR")
    if kwargs.get("user_info") and file_format == "ONNX":
        raise ValueError("export: user_info is only for MINDIR")
    given = checked_inputs("export", inputs or (isinstance(net, Cell) and net.get_inputs()) or ())
    finish = _quantizing(kwargs)

    def write_onnx(path: Path) -> None:
        names = {"inputs": input_names(net, given)}
        with_program(
            net, given, open_axes(net, given), lambda made: files.write_onnx(finish(made), path, names)
        )

    def write_mindir(path: Path) -> None:
        if type(net) is GraphCell and finish is _unchanged:
            graph = net._current_graph()
        else:
            names = input_names(net, given)
            graph = with_program(
                net, given, open_axes(net, given), lambda made: files.built(finish(made), names)
            )
        graph.user_info.update(kwargs.get("user_info") or {})
        if amend is not None:
            amend(graph)
        files.write_mindir(graph, path, secret)

    write = write_onnx if file_format == "ONNX" else write_mindir
    path = files.target_path("export", file_name, f".{file_format.lower()}")
    with evaluating(net) if file_format == "ONNX" or finish is not _unchanged else contextlib.nullcontext():
        if callable(mode) and key is not None:
            files.write_enciphered(path, write, mode, key)
        else:
            write(path)


def _unchanged(program: _core.Program) -> _core.Program:
    return program


def _quantizing(options: dict[str, Any]) -> Callable[[_core.Program], _core.Program]:
    mode = options.get("quant_mode", "NONQUANT")
    if _arguments.one_of("export", "quant_mode", mode, "NONQUANT", "QUANT", "AUTO", "MANUAL") == "NONQUANT":
        return _unchanged
    mean = _arguments.number("export", "mean", options.get("mean", 127.5))
    deviation = _arguments.number("export", "std_dev", options.get("std_dev", 127.5), "(0, inf)")

    def quantized(program: _core.Program) -> _core.Program:
        quantizer = _core.Quantizer(program, 8)
        if "mean" in options or "std_dev" in options:
            quantizer.assume_arguments_within(-mean / deviation, (255 - mean) / deviation)
        return quantizer.quantized()

    return quantized


def input_names(net: Network, inputs: Sequence[Any]) -> list[str]:
    """A name for each tensor among the inputs, from the network's own for its arguments."""
    if isinstance(net, GraphCell):
        known = net._input_names()
    else:
        parameters = inspect.signature(net.construct if isinstance(net, Cell) else net).parameters.values()
        known = [p.name for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    names = []
    for position, given in enumerate(inputs):
        stem = known[position] if position < len(known) else f"input_{position}"
        names += (
            [stem] if isinstance(given, Tensor) else [f"{stem}_{i}" for i in range(len(_tree.tensors(given)))]
        )
    return names


def convert_model(mindir_file: FileName, convert_file: FileName, file_format: str) -> None:
    """Writes a MindIR file as "ONNX"."""
    _arguments.one_of("convert_model", "file_format", file_format, "ONNX")
    files.write_converted(
        GraphCell(files.load(mindir_file)), files.target_path("convert_model", convert_file, ".onnx")
    )
