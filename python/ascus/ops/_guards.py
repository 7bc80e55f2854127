"""Checks of operands that address other tensors: their ranks, their dtypes and their values."""

from __future__ import annotations

from collections.abc import Sequence

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.ops._adapt import widened
from ascus.ops._pointwise import floating


def verified(value: Tensor, condition: Tensor, message: str, error: type[Exception] = ValueError) -> Tensor:
    """`value`, if all of `condition` is true. Where that is not known yet, it is checked at run time."""
    holds = _core.all(condition, tuple(range(condition.ndim)))
    if not holds._is_concrete():
        return _core.checked(value, holds, message)
    if not holds:
        raise error(message)
    return value


def of_rank(op: str, name: str, x: Tensor, *ranks: int) -> Tensor:
    """`x`, if it is a tensor with one of `ranks`. With none given, any will do."""
    _arguments.of_type(op, name, x, Tensor)
    if ranks and x.ndim not in ranks:
        raise ValueError(
            f"{op}: {name} must have rank {' or '.join(map(str, ranks))}, but has shape {x.shape}"
        )
    return x


def of_rank_at_least(op: str, name: str, x: Tensor, rank: int) -> Tensor:
    """`x`, if it is a tensor with so many axes or more."""
    if of_rank(op, name, x).ndim < rank:
        raise ValueError(f"{op}: {name} must have rank {rank} or more, but has shape {x.shape}")
    return x


def integers(op: str, name: str, x: Tensor, *ranks: int) -> Tensor:
    """`x` as Int64, if it holds integers and has one of `ranks`."""
    if not isinstance(of_rank(op, name, x).dtype, dtypes.Int | dtypes.UInt):
        raise TypeError(f"{op}: {name} must hold integers, but is {x.dtype}")
    return _core.cast(of_rank(op, name, x, *ranks), dtypes.int64)


def unwrapped(indices: Tensor, size: int) -> Tensor:
    """Indices of which the negative ones are out of range, rather than counted from the end."""
    return _core.where(indices < 0, size, indices)


def wide_floating(op: str, x: Tensor) -> Tensor:
    """`x`, which must be floating, in the dtype in which it is worked."""
    return widened(floating(op, x))


def index_dtype(op: str, name: str, dtype: dtypes.Type) -> dtypes.Type:
    """`dtype`, if it is Int32 or Int64."""
    if dtype is not dtypes.int32 and dtype is not dtypes.int64:
        raise TypeError(f"{op}: {name} must be Int32 or Int64, but got {dtype}")
    return dtype


def floating_dtype(op: str, name: str, dtype: dtypes.Type) -> dtypes.Type:
    """`dtype`, if it is a real floating one."""
    if dtypes._checked(op, dtype) not in dtypes.float_type:
        raise TypeError(f"{op}: {name} must be a floating dtype, but got {dtype}")
    return dtype


def same_dtype(op: str, **operands: Tensor) -> None:
    """Raises TypeError unless the operands are tensors of one dtype."""
    if len({of_rank(op, name, x).dtype for name, x in operands.items()}) > 1:
        found = ", ".join(f"{name} is {x.dtype}" for name, x in operands.items())
        raise TypeError(f"{op}: the operands must have one dtype, but {found}")


def tensor_list(op: str, name: str, tensors: Sequence[Tensor]) -> Sequence[Tensor]:
    """`tensors`, if it is a tuple or a list of at least one."""
    if not _arguments.of_type(op, name, tensors, tuple, list):
        raise ValueError(f"{op}: {name} must hold at least one tensor")
    return [of_rank(op, f"each of {name}", x) for x in tensors]
