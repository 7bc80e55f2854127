"""The ranks that hold copies of the same slices."""

import os
import re
from collections.abc import Mapping
from typing import Any

from ascus import _arguments, _io
from ascus._serialization.copies import share_among_copies
from ascus._sharding.files import Path, load_strategy, strategy_from
from ascus.communication import _world
from ascus.nn import Cell


def parameter_broadcast(
    net: Cell, layout: Path | Mapping[str, Any] | None, cur_rank: int = 0, initial_rank: int = 0
) -> None:
    """Gives each Parameter the value that it has on the first rank with the same slice. Every rank calls it.

    The Parameters of a compiled network know their slices and their stage, so the rest is only checked.
    """
    _arguments.of_type("parameter_broadcast", "net", net, Cell)
    strategy_from(layout)
    _arguments.one_of("parameter_broadcast", "cur_rank", cur_rank, 0, _world.get_rank())
    _arguments.integer("parameter_broadcast", "initial_rank", initial_rank, at_least=0)
    share_among_copies(net.get_parameters())


def sync_pipeline_shared_parameters(net: Cell) -> None:
    """Has nothing to do: a Parameter that several stages read is kept by one, which sends it each call."""
    _arguments.of_type("sync_pipeline_shared_parameters", "net", net, Cell)


def restore_group_info_list(group_info_file_name: Path) -> list[int]:
    """The ranks with the same slices as the one that saved this group file."""
    path = os.fspath(
        _arguments.of_type("restore_group_info_list", "the name", group_info_file_name, str, os.PathLike)
    )
    if not os.path.isfile(path):
        raise ValueError(f"the group file {path!r} does not exist")
    with open(path, "rb") as file:
        try:
            return _io.parse_group_file(file.read())
        except ValueError as error:
            raise ValueError(f"{path!r} is {error}") from None


def get_ckpt_path_with_strategy(cur_ckpt_path: str, cur_strategy_path: Path) -> str | None:
    """That path if it exists; else that of another `rank_<r>` with the same slices; else None."""
    own = _world.get_rank()
    for rank in (own, *load_strategy(cur_strategy_path).twins(own)):
        if os.path.isfile(path := re.sub(rf"rank_{own}(?!\d)", f"rank_{rank}", cur_ckpt_path)):
            return path
    return None
