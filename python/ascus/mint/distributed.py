"""Collectives with the names and the in-place style of `torch.distributed`.

Roots and peers are ranks of the job.
"""

from ascus.communication import _in_place
from ascus.communication._in_place import (
    P2POp,
    all_gather_object,
    barrier,
    batch_isend_irecv,
    broadcast_object_list,
    gather_object,
    irecv,
    isend,
    recv,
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
]

all_gather = _in_place.writing(_in_place.all_gather)
all_gather_into_tensor = _in_place.writing(_in_place.all_gather_into_tensor)
all_gather_into_tensor_uneven = _in_place.writing(_in_place.all_gather_into_tensor_uneven)
all_reduce = _in_place.writing(_in_place.all_reduce)
all_to_all = _in_place.writing(_in_place.all_to_all)
all_to_all_single = _in_place.writing(_in_place.all_to_all_single)
all_to_all_v_c = _in_place.writing(_in_place.all_to_all_v_c)
broadcast = _in_place.writing(_in_place.broadcast)
gather = _in_place.writing(_in_place.gather)
reduce = _in_place.writing(_in_place.reduce)
reduce_scatter = _in_place.writing(_in_place.reduce_scatter)
reduce_scatter_tensor = _in_place.writing(_in_place.reduce_scatter_tensor)
reduce_scatter_tensor_uneven = _in_place.writing(_in_place.reduce_scatter_tensor_uneven)
scatter = _in_place.writing(_in_place.scatter)
