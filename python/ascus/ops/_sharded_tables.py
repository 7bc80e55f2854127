"""Index arithmetic and writes for tables that are cut into shards."""

from __future__ import annotations

from ascus import _arguments, _core
from ascus._tensor import Tensor
from ascus.ops._adapt import checked_tensor
from ascus.ops._effects import assign
from ascus.ops._guards import integers, verified
from ascus.ops._primitive import class_of

__all__ = ["DynamicAssign", "MapUniform", "PadAndShift", "SubAndFilter", "UpdateCache"]


def _dealt(input: Tensor, per_group_size: int | Tensor, group_num: int | Tensor) -> Tensor:
    """Where each key lands when keys are dealt in turn to `group_num` groups of `per_group_size` places."""
    keys = integers("MapUniform", "the input", input)
    groups = integers("MapUniform", "group_num", Tensor(group_num))
    groups = verified(groups, groups > 0, "MapUniform: group_num must be positive")
    rounds = _core.truncate_divide(keys, groups)
    return _core.cast((keys - rounds * groups) * per_group_size + rounds, input.dtype)


def _in_shard(input_x: Tensor, max_num: int | Tensor, offset: int | Tensor) -> tuple[Tensor, Tensor]:
    """Those of `input_x - offset` that lie in [0, max_num), and their positions."""
    rows = integers("SubAndFilter", "input_x", input_x).reshape(-1) - offset
    positions = _core.true_positions((rows >= 0) & (rows < max_num))
    return _core.cast(_core.gather(rows, positions, 0), input_x.dtype), _core.cast(positions, input_x.dtype)


def _placed(input_x: Tensor, cum_sum_arr: Tensor, shift_idx: int) -> Tensor:
    """A vector of `cum_sum_arr[-1]` times -1, in which span `shift_idx` holds the start of `input_x`."""
    op = "PadAndShift"
    values, bounds = integers(op, "input_x", input_x, 1), integers(op, "cum_sum_arr", cum_sum_arr, 1)
    if not 0 <= _arguments.integer(op, "shift_idx", shift_idx) < bounds.shape[0] - 1:
        raise ValueError(f"{op}: {bounds.shape[0]} bounds have no span {shift_idx}")
    places = _core.iota(_core.as_size(bounds[-1]))
    is_inside = (places >= bounds[shift_idx]) & (places < bounds[shift_idx + 1])
    sources = _core.where(is_inside, places - bounds[shift_idx] + 1, 0)
    return _core.cast(_core.gather(_core.pad(values, (1,), (0,), -1), sources, 0), input_x.dtype)


def _update_cache(input_x: Tensor, indices: Tensor, updates: Tensor, max_num: int | Tensor) -> Tensor:
    """Overwrites those of the listed rows that lie in [0, max_num). It gives a zero."""
    op = "UpdateCache"
    rows = integers(op, "indices", indices).reshape(-1)
    values = checked_tensor(op, updates).reshape(rows.shape + checked_tensor(op, input_x).shape[1:])
    kept = _core.true_positions((rows >= 0) & (rows < max_num))
    rows, values = (_core.gather(x, kept, 0) for x in (rows, values))
    input_x._write(_core.scatter(input_x, rows, values, _core.ScatterMode.Replace, 0))
    return _core.full((1,), input_x.dtype, 0)


DynamicAssign = class_of("DynamicAssign", assign)
MapUniform = class_of("MapUniform", _dealt)
PadAndShift = class_of("PadAndShift", _placed)
SubAndFilter = class_of("SubAndFilter", _in_shard)
UpdateCache = class_of("UpdateCache", _update_cache)
