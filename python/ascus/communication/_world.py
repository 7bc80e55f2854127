"""The world of ranks, and the one exchange on which the reductions between them are built."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from ascus import _arguments

if TYPE_CHECKING:
    from ascus._tensor import Tensor

WORLD = "hccl_world_group"
_BACKENDS = ("hccl", "nccl", "mccl")
#: Where launchers say how many processes they started.
_SIZE_VARIABLES = ("MS_WORKER_NUM", "RANK_SIZE", "OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS")


class GlobalComm:
    """The name of the group of all ranks, and whether `init` has been called."""

    WORLD_COMM_GROUP = WORLD
    INITED = False


class ReduceOp:
    """The ways to join the ranks' values."""

    SUM, MAX, MIN, PROD = "sum", "max", "min", "prod"


def init(backend_name: str | None = None) -> None:
    """Joins the job. One that a launcher started with several processes is refused."""
    _arguments.one_of("init", "backend_name", backend_name, None, *_BACKENDS)
    for name in _SIZE_VARIABLES:
        if os.environ.get(name, "1") not in ("", "1"):
            raise NotImplementedError(
                f"init: {name}={os.environ[name]}, but jobs of several processes are not supported"
            )
    GlobalComm.INITED = True


def release() -> None:
    """Leaves the job."""
    GlobalComm.INITED = False


def _ranks(caller: str, group: str) -> range:
    if _arguments.of_type(caller, "group", group, str) not in (f"{name}_world_group" for name in _BACKENDS):
        raise ValueError(f"{caller}: there is no group named {group!r}")
    return range(1)


def get_rank(group: str = WORLD) -> int:
    """This process's number in `group`."""
    return _ranks("get_rank", group)[0]


def get_group_size(group: str = WORLD) -> int:
    """How many processes `group` has."""
    return len(_ranks("get_group_size", group))


def get_local_rank(group: str = WORLD) -> int:
    """This process's number among those of `group` on this host."""
    return _ranks("get_local_rank", group)[0]


def get_local_rank_size(group: str = WORLD) -> int:
    """How many processes `group` has on this host."""
    return len(_ranks("get_local_rank_size", group))


def gathered(x: Tensor, group: str = WORLD) -> list[Tensor]:
    """Each rank's `x`, in the order of the ranks."""
    return [x for _ in _ranks("gather", group)]
