"""How a compiled network's Parameters are cut, without a file."""

from typing import Any

from ascus import _arguments
from ascus._sharding.slices import Slice, slice_of
from ascus.communication import _world
from ascus.nn import Cell

__all__ = [
    "clear_strategy_metadata",
    "enable_save_strategy_online",
    "get_current_strategy_metadata",
    "get_strategy_metadata",
]

Metadata = dict[int, dict[str, list[Any]]]
_is_enabled = False


def enable_save_strategy_online() -> None:
    """Has the functions of this module answer."""
    global _is_enabled
    _is_enabled = True


def clear_strategy_metadata() -> None:
    """Has them return None again."""
    global _is_enabled
    _is_enabled = False


def _slices(network: Cell) -> dict[str, tuple[Slice, Any]]:
    parameters = _arguments.of_type("get_strategy_metadata", "network", network, Cell).get_parameters()
    found = {x.name: (part, x.dtype) for x in parameters if (part := slice_of(x))}
    return found if _is_enabled else {}


def get_strategy_metadata(network: Cell, rank_id: int | None = None) -> Metadata | None:
    """For each rank or that one, `[Layout, dtype, whole shape]` of each of its Parameters.

    None before compiling.
    """
    if not (slices := _slices(network)):
        return None
    everyone = tuple(range(next(iter(slices.values()))[0].settings.get("device_num")))
    ranks = everyone if rank_id is None else [_world.member_at("get_strategy_metadata", everyone, rank_id)]
    entries = {
        name: [part.arrangement.as_layout(), str(dtype), list(part.whole)]
        for name, (part, dtype) in slices.items()
    }
    return {
        rank: {name: entry for name, entry in entries.items() if slices[name][0].arrangement.is_on(rank)}
        for rank in ranks
    }


def get_current_strategy_metadata(network: Cell) -> Metadata | None:
    """`get_strategy_metadata` for this rank."""
    slices = _slices(network)
    return get_strategy_metadata(network, next(iter(slices.values()))[0].rank) if slices else None
