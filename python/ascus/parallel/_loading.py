"""Loading the checkpoints of a divided network, into one that is divided in any other way."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ascus import _arguments, _core
from ascus._parameter import Parameter
from ascus._serialization import load_checkpoint, load_param_into_net
from ascus._serialization.arguments import FORMATS, parameters_by_name
from ascus._serialization.load import Prefixes, name_filter
from ascus._sharding import settings
from ascus._sharding.files import Path, SavedLayout, Strategy, read_layouts, strategy_from
from ascus._sharding.slices import slice_of
from ascus._text_files import read_json
from ascus.communication import _world
from ascus.nn import Cell
from ascus.parallel._assembly import assembled, converted, shapes_in
from ascus.parallel._converting import NAME_MAP, checked_rank, save_for_rank
from ascus.parallel.auto_parallel import AutoParallel


def build_searched_strategy(strategy_filename: Path) -> dict[str, SavedLayout]:
    """The layout of each Parameter in a strategy file."""
    return read_layouts(
        _arguments.of_type(
            "build_searched_strategy", "strategy_filename", strategy_filename, str, os.PathLike
        )
    )


def merge_sliced_parameter(
    sliced_parameters: list[Parameter], strategy: Mapping[str, Any] | None = None
) -> Parameter:
    """The whole of a Parameter, from its slices in the order of the ranks.

    With no strategy they are its rows.
    """
    owner = "merge_sliced_parameter"
    for each in _arguments.of_type(owner, "sliced_parameters", sliced_parameters, list):
        _arguments.of_type(owner, "each slice", each, Parameter)
    if len({each.name for each in sliced_parameters}) != 1:
        raise ValueError(
            f"{owner}: needs the slices of one Parameter, but got {[each.name for each in sliced_parameters]}"
        )
    first = sliced_parameters[0]
    source = strategy_from(strategy or None).with_states({first.name: first.shape})
    if not strategy:
        whole = _core.concatenate(sliced_parameters, 0)
    elif (cut := source.arrangements.get(first.name)) is None:
        raise KeyError(f"{owner}: the strategy does not list {first.name!r}")
    else:
        whole = assembled(
            first.name, dict(enumerate(sliced_parameters, (cut.stage or 0) * cut.stage_size)), source, None, 0
        )
    return Parameter(whole, first.name, first.requires_grad, first.layerwise_parallel)


def load_segmented_checkpoints(
    ckpt_file_dir: Path,
    net: Cell | None = None,
    strict_load: bool = False,
    filter_prefix: Prefixes = None,
    dec_key: bytes | None = None,
    dec_mode: str = "AES-GCM",
    specify_prefix: Prefixes = None,
    choice_func: Callable[[str], bool] | None = None,
) -> dict[str, Any]:
    """`load_checkpoint` of all the .ckpt files in a folder together, such as one for each pipeline stage."""
    paths = sorted(entry.path for entry in os.scandir(ckpt_file_dir) if entry.name.endswith(".ckpt"))
    if not paths:
        raise ValueError(f"load_segmented_checkpoints: {os.fspath(ckpt_file_dir)!r} has no .ckpt file")
    merged: dict[str, Any] = {}
    for path in paths:
        merged |= load_checkpoint(path, dec_key=dec_key, dec_mode=dec_mode)
    is_wanted = name_filter(specify_prefix, filter_prefix, choice_func)
    if not (merged := {name: value for name, value in merged.items() if is_wanted(name)}):
        raise ValueError(
            f"load_segmented_checkpoints: the filter leaves none of the names in {os.fspath(ckpt_file_dir)!r}"
        )
    if net is not None:
        load_param_into_net(net, merged, strict_load)
    return merged


def _unified(folder: Path) -> dict[str, Any]:
    homes = read_json(os.path.join(folder, NAME_MAP), "the map of names")
    if not isinstance(homes, dict) or not all(
        isinstance(name, str) and name == os.path.basename(name) for name in homes.values()
    ):
        raise ValueError(f"{os.path.join(folder, NAME_MAP)!r} must map names to files in its own folder")
    return {
        name: x
        for file in dict.fromkeys(homes.values())
        for name, x in load_checkpoint(os.path.join(folder, file)).items()
    }


def load_distributed_checkpoint(
    network: Cell | None,
    checkpoint_filenames: Sequence[Path] | None = None,
    predict_strategy: Path | Mapping[str, Any] | None = None,
    train_strategy_filename: Path | None = None,
    strict_load: bool = False,
    dec_key: bytes | None = None,
    dec_mode: str = "AES-GCM",
    format: str = "ckpt",
    unified_safetensors_dir: Path | None = None,
    dst_safetensors_dir: Path | None = None,
    rank_id: int | None = None,
    output_format: str = "safetensors",
    name_map: Mapping[str, str] | None = None,
    max_process_num: int = 64,
    return_param_dict: bool = False,
) -> bool | dict[str, Any]:
    """Loads the ranks' checkpoints, listed in order, or with the format "safetensors" a unified folder.

    A network that has been compiled takes its slices, and any other the whole, to be cut when it is. Without
    a network, the files for `predict_strategy` are written under `dst_safetensors_dir`: that of `rank_id`, or
    all. `name_map` renames entries. Returns True, or with `return_param_dict` the values.
    """
    owner = "load_distributed_checkpoint"
    _arguments.of_type(owner, "network", network, Cell, type(None))
    _arguments.one_of(owner, "output_format", output_format, *FORMATS)
    _arguments.integer(owner, "max_process_num", max_process_num, at_least=1)
    target = strategy_from(predict_strategy)
    if _arguments.one_of(owner, "format", format, *FORMATS) == "safetensors":
        if unified_safetensors_dir is None:
            raise ValueError(f"{owner}: the format 'safetensors' needs unified_safetensors_dir")
        source, saved = Strategy({}), {0: _unified(unified_safetensors_dir)}
    else:
        files = _arguments.of_type(owner, "checkpoint_filenames", checkpoint_filenames, list, tuple) or ()
        source = strategy_from(train_strategy_filename or _strategy_file_of(network))
        if len(files) != source.rank_count:
            raise ValueError(
                f"{owner}: the strategy is of {source.rank_count} rank(s), but there are {len(files)} files"
            )
        saved = {
            rank: load_checkpoint(path, dec_key=dec_key, dec_mode=dec_mode) for rank, path in enumerate(files)
        }
    if name_map:
        saved = {
            rank: {name_map.get(name, name): x for name, x in entries.items()}
            for rank, entries in saved.items()
        }
        source = Strategy({name_map.get(name, name): each for name, each in source.arrangements.items()})
    if network is not None:
        values = _values_for(network, saved, source)
        load_param_into_net(network, values, strict_load)
        return values if return_param_dict else True
    if rank_id is not None:
        checked_rank(owner, rank_id, target)
    if return_param_dict:
        return dict(converted(saved, source, target, _world.get_rank() if rank_id is None else rank_id))
    if dst_safetensors_dir is None:
        raise ValueError(f"{owner}: without a network it needs dst_safetensors_dir")
    for rank in range(target.rank_count) if rank_id is None else [rank_id]:
        save_for_rank(
            dict(converted(saved, source, target, rank)), dst_safetensors_dir, rank, "net", output_format
        )
    return True


def _strategy_file_of(network: Cell | None) -> str:
    own = (
        [cell._settings for _, cell in network.cells_and_names() if isinstance(cell, AutoParallel)]
        if network
        else []
    )
    parts = [part.settings for x in network.get_parameters() if (part := slice_of(x))] if network else []
    for chosen in (*own, *parts[:1], settings.current):
        if chosen.strategy_ckpt_load_file:
            return str(chosen.strategy_ckpt_load_file)
    raise ValueError(
        "load_distributed_checkpoint: give train_strategy_filename, or set strategy_ckpt_load_file"
    )


def _values_for(network: Cell, saved: Mapping[int, Mapping[str, Any]], source: Strategy) -> dict[str, Any]:
    targets = parameters_by_name(network)
    slices = {name: part for name, x in targets.items() if (part := slice_of(x))}
    wholes = {name: x.shape for name, x in targets.items()} | {
        name: part.whole for name, part in slices.items()
    }
    shapes = shapes_in(saved)
    listed = source.with_states(shapes).arrangements
    # An integrated save has the whole in every file.
    cut = {name: listed[name] for name in shapes if name in listed and shapes[name] != wholes.get(name)}
    target = Strategy({name: part.arrangement for name, part in slices.items()})
    rank = next((part.rank for part in slices.values()), 0)
    return dict(converted(saved, Strategy(cut), target, rank))
