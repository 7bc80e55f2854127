"""Converting the checkpoints of one strategy into those of another. A strategy of None is one whole copy."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Mapping

from ascus import _arguments
from ascus._serialization import load_checkpoint, save_checkpoint
from ascus._serialization.arguments import FORMATS
from ascus._sharding.files import Path, Strategy, load_strategy, strategy_from, write_strategy, write_whole
from ascus._tensor import Tensor
from ascus.parallel._assembly import converted, files_by_rank, ranks_needed

NAME_MAP = "param_name_map.json"
_PART_BYTES = 4 * 2**30


def checked_rank(owner: str, rank: int, target: Strategy) -> int:
    """The argument `rank_id`. A strategy that lists nothing suits any rank."""
    if _arguments.integer(owner, "rank_id", rank, at_least=0) >= target.rank_count and target.arrangements:
        raise ValueError(
            f"{owner}: rank_id is {rank}, but the new strategy is for {target.rank_count} rank(s)"
        )
    return rank


def rank_list_for_convert(
    rank_id: int, src_strategy_file: Path | None = None, dst_strategy_file: Path | None = None
) -> list[int]:
    """The ranks whose checkpoints `convert_checkpoint_by_rank` needs for this one."""
    target = strategy_from(dst_strategy_file)
    return ranks_needed(
        strategy_from(src_strategy_file), target, checked_rank("rank_list_for_convert", rank_id, target)
    )


def convert_checkpoint_by_rank(
    rank_id: int,
    checkpoint_files_map: Mapping[int, Path],
    save_checkpoint_file_name: Path,
    src_strategy_file: Path | None = None,
    dst_strategy_file: Path | None = None,
) -> None:
    """Writes the new checkpoint of one rank, from the old ones, by rank, that hold its slices."""
    owner = "convert_checkpoint_by_rank"
    source, target = strategy_from(src_strategy_file), strategy_from(dst_strategy_file)
    if not _arguments.of_type(owner, "checkpoint_files_map", checkpoint_files_map, dict):
        raise ValueError(f"{owner}: checkpoint_files_map is empty")
    saved = {
        _arguments.integer(owner, "each rank", rank): load_checkpoint(path)
        for rank, path in checkpoint_files_map.items()
    }
    entries = dict(converted(saved, source, target, checked_rank(owner, rank_id, target)))
    os.makedirs(os.path.dirname(os.path.realpath(save_checkpoint_file_name)), exist_ok=True)
    is_safetensors = os.fspath(save_checkpoint_file_name).endswith(".safetensors")
    save_checkpoint(entries, save_checkpoint_file_name, format="safetensors" if is_safetensors else "ckpt")


def convert_checkpoints(
    src_checkpoints_dir: Path,
    dst_checkpoints_dir: Path,
    ckpt_prefix: str,
    src_strategy_file: Path | None = None,
    dst_strategy_file: Path | None = None,
    process_num: int = 1,
    output_format: str = "ckpt",
) -> None:
    """From the last checkpoint in each `rank_<i>` folder, writes each `rank_<j>/<prefix><j>.<format>`.

    One process does it, whatever `process_num` is.
    """
    owner = "convert_checkpoints"
    _arguments.of_type(owner, "ckpt_prefix", ckpt_prefix, str)
    _arguments.integer(owner, "process_num", process_num, at_least=1)
    _arguments.one_of(owner, "output_format", output_format, *FORMATS)
    source, target = strategy_from(src_strategy_file), strategy_from(dst_strategy_file)
    saved = {
        rank: load_checkpoint(path)
        for rank, path in files_by_rank(src_checkpoints_dir, (".ckpt", ".safetensors")).items()
    }
    for rank in range(target.rank_count):
        save_for_rank(
            dict(converted(saved, source, target, rank)),
            dst_checkpoints_dir,
            rank,
            f"{ckpt_prefix}{rank}",
            output_format,
        )


def save_for_rank(entries: Mapping[str, object], folder: Path, rank: int, name: str, format: str) -> None:
    """Safetensors cannot hold texts, such as a random state, so these are left out of one."""
    os.makedirs(own := os.path.join(folder, f"rank_{rank}"), exist_ok=True)
    kept = {key: value for key, value in entries.items() if format == "ckpt" or isinstance(value, Tensor)}
    save_checkpoint(kept, os.path.join(own, f"{name}.{format}"), format=format)


rank_list_for_transform = rank_list_for_convert
transform_checkpoint_by_rank = convert_checkpoint_by_rank
transform_checkpoints = convert_checkpoints


def merge_pipeline_strategys(src_strategy_dirs: Path, dst_strategy_file: Path) -> None:
    """Joins the strategy files of a pipeline's stages. Each that Ascus saves is complete already."""
    if not os.path.isdir(src_strategy_dirs):
        raise NotADirectoryError(
            f"merge_pipeline_strategys: {os.fspath(src_strategy_dirs)!r} is not a folder"
        )
    paths = sorted(
        entry.path for entry in os.scandir(src_strategy_dirs) if entry.name.endswith((".ckpt", ".json"))
    )
    if not paths:
        raise ValueError(f"merge_pipeline_strategys: {os.fspath(src_strategy_dirs)!r} has no strategy file")
    merged = {
        name: each for path in reversed(paths) for name, each in load_strategy(path).arrangements.items()
    }
    write_strategy(dst_strategy_file, Strategy(merged), {})


def unified_safetensors(
    src_dir: Path,
    src_strategy_file: Path | None,
    dst_dir: Path,
    merge_with_redundancy: bool = True,
    file_suffix: str | None = None,
    max_process_num: int = 64,
    choice_func: Callable[[str], bool | str] | None = None,
    split_dst_file: tuple[int, ...] = (),
) -> None:
    """Merges the ranks' safetensors into whole tensors, in `part<k>.safetensors`, with `param_name_map.json`.

    `choice_func` drops or renames an entry. `split_dst_file=(i, n)` writes only the i-th of n shares, from 1.
    Copies that were left out of the ranks' files need no mention.
    """
    owner = "unified_safetensors"
    _arguments.flag(owner, "merge_with_redundancy", merge_with_redundancy)
    _arguments.integer(owner, "max_process_num", max_process_num, at_least=1)
    share, shares = _arguments.of_type(owner, "split_dst_file", split_dst_file, tuple) or (1, 1)
    _arguments.number(owner, "the first of split_dst_file", share, f"[1, {shares}]")
    files = files_by_rank(src_dir, (f"{file_suffix or ''}.safetensors",))
    saved = {rank: load_checkpoint(path) for rank, path in files.items()}
    os.makedirs(dst_dir, exist_ok=True)
    homes: dict[str, str] = {}
    part: dict[str, Tensor] = {}

    def finish_part() -> None:
        number = len(set(homes.values()))
        homes.update(dict.fromkeys(part, f"part{number}.safetensors"))
        if part and number % shares == share - 1:
            save_checkpoint(part, os.path.join(dst_dir, f"part{number}.safetensors"), format="safetensors")
        part.clear()

    for name, whole in converted(saved, strategy_from(src_strategy_file), Strategy({}), 0):
        if (chosen := choice_func is None or choice_func(name)) is not False:
            part[
                _arguments.of_type(owner, "what choice_func returns", name if chosen is True else chosen, str)
            ] = whole
        if sum(x.nbytes for x in part.values()) >= _PART_BYTES:
            finish_part()
    finish_part()
    write_whole(os.path.join(dst_dir, NAME_MAP), json.dumps(homes, indent=1).encode())
