"""The collectives of `mint.distributed`, which can also be made to return their results."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from ascus import _arguments
from ascus.communication import _in_place, comm_func
from ascus.communication._in_place import (
    P2POp,
    all_gather_object,
    barrier,
    batch_isend_irecv,
    broadcast_object_list,
    gather_object,
    isend,
    scatter_object_list,
    send,
)
from ascus.communication._process_groups import (
    TCPStore,
    destroy_process_group,
    get_backend,
    get_global_rank,
    get_group_rank,
    get_process_group_ranks,
    get_rank,
    get_world_size,
    init_process_group,
    is_available,
    is_initialized,
    new_group,
)
from ascus.communication._world import ReduceOp

__all__ = [
    "P2POp",
    "ReduceOp",
    "TCPStore",
    "all_gather",
    "all_gather_into_tensor",
    "all_gather_into_tensor_uneven",
    "all_gather_object",
    "all_reduce",
    "all_to_all",
    "all_to_all_single",
    "all_to_all_v_c",
    "barrier",
    "batch_isend_irecv",
    "broadcast",
    "broadcast_object_list",
    "destroy_process_group",
    "gather",
    "gather_object",
    "get_backend",
    "get_global_rank",
    "get_group_rank",
    "get_process_group_ranks",
    "get_rank",
    "get_world_size",
    "init_process_group",
    "irecv",
    "is_available",
    "is_initialized",
    "isend",
    "new_group",
    "recv",
    "reduce",
    "reduce_scatter",
    "reduce_scatter_tensor",
    "reduce_scatter_tensor_uneven",
    "scatter",
    "scatter_object_list",
    "send",
    "set_comm_ops_inplace",
]

#: Whether each function works in place.
_is_in_place: dict[str, bool] = {}


def set_comm_ops_inplace(is_enable: bool, func_list: Sequence[Callable[..., Any]] | None = None) -> None:
    """Says whether the listed collectives, or all, write into their outputs, as they do at first.

    Otherwise each returns `(result, handle)`, takes None for an output, and can be differentiated.
    """
    _arguments.flag("set_comm_ops_inplace", "is_enable", is_enable)
    _arguments.of_type("set_comm_ops_inplace", "func_list", func_list, list, tuple, type(None))
    names = [getattr(function, "__name__", function) for function in func_list or _is_in_place]
    for name in names:
        _arguments.one_of("set_comm_ops_inplace", "each of func_list", name, *_is_in_place)
    _is_in_place.update(dict.fromkeys(map(str, names), is_enable))


def _either(in_place: Callable[..., Any], returning: Callable[..., Any]) -> Callable[..., Any]:
    _is_in_place[in_place.__name__] = True

    @functools.wraps(in_place)
    def call(*args: Any, **kwargs: Any) -> Any:
        return (in_place if _is_in_place[in_place.__name__] else returning)(*args, **kwargs)

    return call


def _switchable(prepare: Callable[..., _in_place.Call]) -> Callable[..., Any]:
    return _either(_in_place.writing(prepare), functools.partial(_in_place.returning, prepare))


all_gather = _switchable(_in_place.all_gather)
all_gather_into_tensor = _switchable(_in_place.all_gather_into_tensor)
all_gather_into_tensor_uneven = _switchable(_in_place.all_gather_into_tensor_uneven)
all_reduce = _switchable(_in_place.all_reduce)
all_to_all = _switchable(_in_place.all_to_all)
all_to_all_single = _switchable(_in_place.all_to_all_single)
all_to_all_v_c = _switchable(_in_place.all_to_all_v_c)
broadcast = _switchable(_in_place.broadcast)
gather = _switchable(_in_place.gather)
reduce = _switchable(_in_place.reduce)
reduce_scatter = _switchable(_in_place.reduce_scatter)
reduce_scatter_tensor = _switchable(_in_place.reduce_scatter_tensor)
reduce_scatter_tensor_uneven = _switchable(_in_place.reduce_scatter_tensor_uneven)
scatter = _switchable(_in_place.scatter)
recv = _either(_in_place.recv, comm_func.recv)
irecv = _either(_in_place.irecv, comm_func.irecv)
