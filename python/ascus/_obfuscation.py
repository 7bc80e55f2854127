"""Checkpoints that are useless without some secret numbers: chosen layers' weights are scaled by them."""

from __future__ import annotations

import os
import random
import re
from collections.abc import Mapping, Sequence
from typing import Any

from ascus import _arguments, _io, nn
from ascus._parameter import Parameter
from ascus._serialization import background, load_checkpoint, save_checkpoint
from ascus._tensor import Tensor

#: Those of the latest `obfuscate_ckpt`, for a load in the same process that is given none.
_latest_ratios: dict[str, float] = {}


def _layers(owner: str, network: nn.Cell, targets: Sequence[str] | None, config: Any) -> dict[str, nn.Cell]:
    """By their paths. Scaling the Parameters of one scales its result."""
    _arguments.of_type(owner, "network", network, nn.Cell)
    if _arguments.of_type(owner, "obf_config", config, dict, type(None)):
        raise NotImplementedError(f"{owner}: obf_config is not supported; name the layers in target_modules")
    given = [
        _arguments.of_type(owner, "each of target_modules", x, str)
        for x in _arguments.of_type(owner, "target_modules", targets, list) or ()
    ]
    forms = r"[\w/]*", r"\w+(\|\w+)*", r"obfuscate_layers:(all|\d+)"
    if not (2 <= len(given) <= 3 and all(map(re.fullmatch, forms, given))):
        raise ValueError(
            f"{owner}: target_modules must be like ['a/b', 'fc1|fc2', 'obfuscate_layers:2'], but is {targets}"
        )
    parents, count = (
        [part for part in given[0].split("/") if part],
        given[2].partition(":")[2] if given[2:] else "all",
    )
    found: dict[str, nn.Cell] = {}
    for path, cell in network.cells_and_names():
        # Positions in lists of Cells are no part of a target.
        *above, name = [part for part in path.split(".") if not part.isdecimal()] or [""]
        position = next((int(part) for part in path.split(".") if part.isdecimal()), 0)
        if above == parents and name in given[1].split("|") and (count == "all" or position < int(count)):
            if not isinstance(cell, nn.Dense | nn.Conv1d | nn.Conv2d | nn.Conv3d | nn.Embedding) or getattr(
                cell, "activation", None
            ):
                raise ValueError(
                    f"{owner}: {path} must be a Dense, a convolution or an Embedding, with no activation"
                )
            found[path] = cell
    if not found:
        raise ValueError(f"{owner}: {network.cls_name} has no layer that {targets} names")
    return found


def _names_in(checkpoint: str) -> set[str]:
    names: set[str] = set()

    def note(name: str) -> bool:
        names.add(name)
        return False

    background.wait()
    _io.read_checkpoint(checkpoint, note)
    return names


def obfuscate_ckpt(
    network: nn.Cell,
    ckpt_files: str,
    target_modules: list[str] | None = None,
    obf_config: dict[str, Any] | None = None,
    saved_path: str = "./",
    obfuscate_scale: float = 100,
) -> dict[str, float]:
    """Writes `<name>_obf.ckpt` for each checkpoint in `ckpt_files`; returns each layer's secret ratio.

    This deters casual use only. For secrecy, encrypt with `enc_key`.
    """
    owner = "obfuscate_ckpt"
    layers = _layers(owner, network, target_modules, obf_config)
    scale = _arguments.number(owner, "obfuscate_scale", obfuscate_scale, "(1, inf)")
    for name, folder in (("ckpt_files", ckpt_files), ("saved_path", saved_path)):
        if not os.path.isdir(_arguments.of_type(owner, name, folder, str, os.PathLike)):
            raise ValueError(f"{owner}: {name} must be a folder, but {folder!r} is none")
    ratios = {path: scale ** random.SystemRandom().uniform(-1, 1) for path in layers}
    by_name = {x.name: ratios[path] for path, cell in layers.items() for x in cell.get_parameters()}
    names = [
        name
        for name in sorted(os.listdir(ckpt_files))
        if name.endswith(".ckpt") and not name.endswith("_obf.ckpt")
    ]
    if not names:
        raise ValueError(f"{owner}: {ckpt_files!r} has no .ckpt file")
    # A Parameter that no file has by that name would stay as it is, and its ratio would spoil the results.
    unseen = set(by_name)
    for name in names:
        unseen -= _names_in(os.path.join(ckpt_files, name))
    if unseen:
        raise ValueError(f"{owner}: no checkpoint in {ckpt_files!r} has the Parameter {min(unseen)!r}")
    for name in names:
        values = load_checkpoint(os.path.join(ckpt_files, name))
        values |= {key: Parameter(values[key] / by_name[key], key) for key in by_name.keys() & values.keys()}
        save_checkpoint(values, os.path.join(saved_path, name.removesuffix(".ckpt") + "_obf.ckpt"))
    _latest_ratios.update(ratios)
    return ratios


def load_obf_params_into_net(
    network: nn.Cell,
    target_modules: list[str] | None = None,
    obf_ratios: Mapping[str, float] | Tensor | None = None,
    obf_config: dict[str, Any] | None = None,
    data_parallel_num: int = 1,
    **kwargs: Any,
) -> nn.Cell:
    """Has a network that holds obfuscated weights give the original results, and returns it.

    Its weights stay so. `obf_ratios` is what `obfuscate_ckpt` returned, or its values as a Tensor.
    """
    owner = "load_obf_params_into_net"
    layers = _layers(owner, network, target_modules, obf_config)
    _arguments.integer(owner, "data_parallel_num", data_parallel_num, at_least=1)
    for key in kwargs:
        _arguments.one_of(owner, "an option", key, "ignored_func_decorators", "ignored_class_decorators")
    ratios: Any = (
        _latest_ratios
        if obf_ratios is None
        else _arguments.of_type(owner, "obf_ratios", obf_ratios, dict, Tensor)
    )
    if isinstance(ratios, Tensor):
        ratios = (
            dict(zip(layers, ratios.flatten().tolist(), strict=False)) if ratios.size == len(layers) else {}
        )
    if not layers.keys() <= ratios.keys():
        raise ValueError(f"{owner}: obf_ratios needs a number for each of {list(layers)}")
    for path, cell in layers.items():
        cell.register_forward_hook(lambda cell, inputs, output, ratio=ratios[path]: output * ratio)
    return network
