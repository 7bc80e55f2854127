"""Wishes for functions and single tensors. Outside a function that is being sharded they change nothing."""

import functools
from collections.abc import Callable, Mapping
from typing import Any

from ascus import _arguments, _core
from ascus._compile._state import sharding_session
from ascus._sharding.layouts import Layout
from ascus._sharding.session import Wishes
from ascus._tensor import Tensor

__all__ = ["reshard", "shard"]


def shard(
    fn: Callable[..., Any],
    in_strategy: tuple[Any, ...],
    out_strategy: tuple[Any, ...] | None = None,
    parameter_plan: Mapping[str, Any] | None = None,
) -> Callable[..., Any]:
    """`fn`, with its inputs, its outputs and the Parameters that the plan names cut as these say.

    Each has a Layout, or the number of parts along each axis, or None. The ops between follow from them.
    """
    wishes = Wishes.of_block(
        "shard", _arguments.function("shard", "fn", fn), in_strategy, out_strategy, parameter_plan
    )
    owner = getattr(fn, "__name__", type(fn).__name__)

    @functools.wraps(fn, updated=())
    def sharded(*args: Any, **kwargs: Any) -> Any:
        session = sharding_session()
        return fn(*args, **kwargs) if session is None else session.call(owner, fn, wishes, args, kwargs)

    return sharded


def reshard(tensor: Tensor, layout: Layout) -> Tensor:
    """The same value, lying on the ranks as `layout` says. So does its gradient."""
    _arguments.of_type("reshard", "tensor", tensor, Tensor)
    _arguments.of_type("reshard", "layout", layout, Layout).to_dict()
    session = sharding_session()
    return tensor if session is None else session.wished(tensor, _core.Strategy("reshard"), "reshard", layout)
