"""The processes of a job. A job has one, so programs written for several run as its rank 0."""

from ascus import compat as _compat
from ascus.communication._world import (
    GlobalComm,
    get_group_size,
    get_local_rank,
    get_local_rank_size,
    get_rank,
    init,
    release,
)

__all__ = [
    "GlobalComm",
    "get_group_size",
    "get_local_rank",
    "get_local_rank_size",
    "get_rank",
    "init",
    "release",
]

_compat.add_historical_names(__name__)
