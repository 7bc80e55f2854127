"""Joining and leaving the job, and its groups of ranks."""

from __future__ import annotations

import atexit
import contextlib
import itertools
import os
import sys
import time
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from ascus import _arguments, _core, _devices, context
from ascus.communication import _launch
from ascus.communication._launch import Launch

if TYPE_CHECKING:
    from ascus import _job

HCCL_WORLD_COMM_GROUP = WORLD = "hccl_world_group"
NCCL_WORLD_COMM_GROUP = "nccl_world_group"
MCCL_WORLD_COMM_GROUP = "mccl_world_group"
_WORLDS = (HCCL_WORLD_COMM_GROUP, NCCL_WORLD_COMM_GROUP, MCCL_WORLD_COMM_GROUP)
#: How long whoever serves the store waits for the others to hang up, having read how the job ended.
_LINGERING_S = 3

Ranks = tuple[int, ...]


class GlobalComm:
    """The name of the group of all ranks, that of the back end, and whether `init` has been called."""

    WORLD_COMM_GROUP = WORLD
    BACKEND = "hccl"
    INITED = False


class ReduceOp:
    """The ways to join the ranks' values."""

    SUM, MAX, MIN, PROD = "sum", "max", "min", "prod"


class Membership:
    """This process in a job that it has joined."""

    def __init__(self, launch: Launch, rank: int, job: _job.Job | None, hosts: Sequence[str]) -> None:
        self.launch, self.rank, self.job, self.hosts = launch, rank, job, hosts
        self.process = os.getpid()
        #: Called as it leaves, while it still can communicate.
        self.farewells: list[Callable[[], object]] = []


membership: Membership | None = None
_groups: dict[str, Ranks] = {}
_stores: dict[tuple[str, int], _job.StoreServer] = {}
_joinings = itertools.count()


def init(backend_name: str | None = None) -> None:
    """Joins the job that the launcher describes; without a launcher, one of this process alone.

    `"nccl"` chooses a GPU, and `"hccl"` the device that `ASCUS_DEVICE` names, if any. A process that was
    started as the scheduler or as a parameter server does that work here, and then exits.
    """
    _arguments.one_of("init", "backend_name", backend_name, None, "hccl", "nccl", "mccl")
    join(_launch.described(), backend_name, _launch.timeouts())


def join(launch: Launch, backend: str | None, timeouts: _launch.Timeouts, token: str | None = None) -> None:
    """`init`, for any launch. With a `token`, a store that takes it is being served already."""
    global membership
    if membership is not None:
        return
    if launch.is_simulated:
        from ascus import _job

        _job.simulate(launch.rank or 0, launch.worker_count)
    if launch.is_simulated or (launch.worker_count == 1 and not launch.has_scheduler):
        membership = Membership(launch, launch.rank or 0, None, [""] * launch.worker_count)
    else:
        membership = _connect(launch, timeouts, token)
    if launch.role == _launch.SERVER:
        from ascus._servers.serving import serve_workers

        serve_workers(launch.worker_count)
        sys.exit(0)
    if launch.server_count:
        from ascus._servers.links import servers

        servers(membership)
    _choose_device(membership, backend)
    GlobalComm.BACKEND = backend or ("nccl" if _devices.is_gpu_active else "mccl")
    GlobalComm.INITED = True


def _connect(launch: Launch, timeouts: _launch.Timeouts, token: str | None) -> Membership:
    from ascus import _job

    address = _job.StoreAddress(launch.host, launch.port, token or launch.token)
    keeps_store = launch.role == _launch.SCHEDULER or not (launch.has_scheduler or launch.rank or token)
    if keeps_store and (launch.host, launch.port) not in _stores:
        _stores[launch.host, launch.port] = _job.StoreServer(launch.host, launch.port, address.token)
    scope = f"start {os.environ.get(_launch.RESTART_COUNT, '0')}" + "+" * next(_joinings)
    store = _job.StoreClient(address, timeouts.joining, timeouts.silence)
    if launch.role == _launch.SCHEDULER:
        _schedule(store, scope, timeouts)
    rank = launch.rank
    if rank is None:
        is_worker = launch.role == _launch.WORKER
        rank = store.add(f"{scope}/{launch.role}", 1) - 1
        if rank >= (count := launch.worker_count if is_worker else launch.server_count):
            raise RuntimeError(f"init: the job already has its {count} process(es) in the role {launch.role}")
        rank += 0 if is_worker else launch.worker_count
    store.claim(f"{scope}/host/{rank}", os.environ.get(_launch.NODE) or os.uname().nodename)
    keeper = "the scheduler" if launch.has_scheduler else "rank 0, which does the scheduler's work,"
    job = _job.join(address, scope, rank, launch.worker_count + launch.server_count, keeper, *timeouts)
    if rank == 0:
        hosts = (store.get(f"{scope}/host/{each}") or b"" for each in range(launch.worker_count))
        store.set(f"{scope}/hosts", b"\n".join(hosts))
    return Membership(
        launch, rank, job, (store.get(f"{scope}/hosts", timeouts.joining) or b"").decode().split("\n")
    )


def _schedule(store: _job.StoreClient, scope: str, timeouts: _launch.Timeouts) -> None:
    """Serves until the job is over, and exits."""
    deadline = time.monotonic() + timeouts.joining + _LINGERING_S
    while store.get(f"{scope}/over", 0.2) is None:
        if failure := store.get(f"{scope}/failure"):
            sys.exit(f"the job has failed: {failure.decode(errors='replace')}")
        if time.monotonic() > deadline and store.get(f"{scope}/complete") is None:
            sys.exit(f"the job has failed: its processes did not all join within {timeouts.joining:g} s")
    sys.exit(0)


def _choose_device(member: Membership, backend: str | None) -> None:
    named = os.environ.get("ASCUS_DEVICE", "").strip().lower()
    on_gpu = (
        _devices.is_gpu_active
        or (backend == "nccl" and named != "cpu")
        or (backend == "hccl" and named not in ("", "cpu"))
    )
    count = len(_devices.gpus()[0]) if on_gpu else 0
    is_chosen = _devices.gpu is not None and (context.get_context("device_id") or _devices.is_gpu_used())
    if on_gpu and not is_chosen:
        context.set_device("GPU", int(os.environ.get("DEVICE_ID") or get_local_rank()) % max(count, 1))
    if member.job is not None:
        # NCCL refuses ranks that share a GPU.
        _core.link_devices(member.launch.worker_count, get_local_rank_size() <= count)


def release() -> None:
    """Leaves the job, once all its ranks have come this far."""
    global membership
    member = membership
    if member is not None and member.process == os.getpid():
        _core.drain_lanes()
        for farewell in member.farewells if member.job is None or not member.job.has_failed else ():
            farewell()
        if member.job is not None:
            _devices.synchronize()
            member.job.leave()
            _core.link_devices(0, False)
        if member.job is not None or member.launch.is_simulated:
            from ascus import _job

            _job.disconnect()
    membership, GlobalComm.INITED = None, False
    _groups.clear()


@atexit.register
def _at_exit() -> None:
    error = getattr(sys, "last_value", None)
    if membership is not None and membership.process != os.getpid():
        return
    if (
        membership is not None
        and membership.job is not None
        and error is not None
        and not hasattr(sys, "ps1")
    ):
        with contextlib.suppress(RuntimeError):
            membership.job.fail(f"rank {membership.rank} raised {type(error).__name__}: {error}")
    release()
    deadline = time.monotonic() + _LINGERING_S
    # A scheduler's own connection lasts until the end.
    own = os.environ.get("MS_ROLE") == _launch.SCHEDULER
    while any(store.caller_count > own for store in _stores.values()) and time.monotonic() < deadline:
        time.sleep(0.02)


def is_connected() -> bool:
    """Whether there really are other ranks to talk to."""
    return membership is not None and membership.job is not None and membership.launch.worker_count > 1


def _place() -> tuple[int, int]:
    """This process's rank and the number of ranks, which the launcher knows before `init` too."""
    if membership is not None:
        return membership.rank, membership.launch.worker_count
    launch = _launch.described()
    if launch.rank is None and launch.role == _launch.WORKER and launch.worker_count > 1:
        raise RuntimeError("this process has no rank until it calls init()")
    return launch.rank or 0, launch.worker_count


def ranks_of(caller: str, group: str | None) -> Ranks:
    """The ranks of a group, which None names the world."""
    if group is None or _arguments.of_type(caller, "group", group, str) in _WORLDS:
        return tuple(range(_place()[1]))
    if group not in _groups:
        raise ValueError(f"{caller}: there is no group named {group!r}")
    return _groups[group]


def position_in(caller: str, ranks: Ranks, rank: int | None = None) -> int:
    """The number in a group of one of the job's ranks; by default, of this one."""
    rank = _place()[0] if rank is None else _arguments.integer(caller, "a rank", rank)
    if rank not in ranks:
        raise ValueError(f"{caller}: rank {rank} is not in the group of the ranks {list(ranks)}")
    return ranks.index(rank)


def member_at(caller: str, ranks: Ranks, position: int) -> int:
    """The rank in the job of the one with this number in a group."""
    if not 0 <= _arguments.integer(caller, "a rank", position) < len(ranks):
        raise ValueError(f"{caller}: the group has {len(ranks)} rank(s), so none has the number {position}")
    return ranks[position]


def create_group(group: str, rank_ids: list[int], options: Any = None) -> None:
    """Names some of the job's ranks as a group. It costs nothing, so ranks outside it may skip the call."""
    _arguments.of_type("create_group", "group", group, str)
    _arguments.of_type("create_group", "rank_ids", rank_ids, list, tuple)
    _arguments.of_type("create_group", "options", options, dict, type(None))
    world = ranks_of("create_group", None)
    ranks = tuple(member_at("create_group", world, rank) for rank in rank_ids)
    if not ranks or len(set(ranks)) < len(ranks):
        raise ValueError(f"create_group: rank_ids must list some ranks, each once, but got {rank_ids}")
    if group in _WORLDS or _groups.setdefault(group, ranks) != ranks:
        raise ValueError(f"create_group: another group is named {group!r}")


def destroy_group(group: str) -> None:
    """Forgets a group that `create_group` made."""
    ranks_of("destroy_group", _arguments.of_type("destroy_group", "group", group, str))
    if _groups.pop(group, None) is None:
        raise ValueError("destroy_group: the group of all ranks lasts until release()")


def get_rank(group: str = WORLD) -> int:
    """This process's number in `group`."""
    return position_in("get_rank", ranks_of("get_rank", group))


def get_group_size(group: str = WORLD) -> int:
    """How many processes `group` has."""
    return len(ranks_of("get_group_size", group))


def _neighbours(caller: str, group: str) -> Ranks:
    ranks = ranks_of(caller, group)
    if membership is None and len(ranks) > 1:
        raise RuntimeError(f"{caller}: the ranks' hosts are not known until init() is called")
    hosts = membership.hosts if membership is not None else [""]
    return tuple(rank for rank in ranks if hosts[rank] == hosts[_place()[0]])


def get_local_rank(group: str = WORLD) -> int:
    """This process's number among those of `group` on this host."""
    return position_in("get_local_rank", _neighbours("get_local_rank", group))


def get_local_rank_size(group: str = WORLD) -> int:
    """How many processes `group` has on this host."""
    return len(_neighbours("get_local_rank_size", group))


def get_process_group_ranks(group: str = WORLD) -> list[int]:
    """The ranks in the job of the members of `group`."""
    return list(ranks_of("get_process_group_ranks", group))


def get_world_rank_from_group_rank(group: str, group_rank_id: int) -> int:
    """The rank in the job of the member of `group` with that number."""
    caller = "get_world_rank_from_group_rank"
    return member_at(caller, ranks_of(caller, group), group_rank_id)


def get_group_rank_from_world_rank(world_rank_id: int, group: str) -> int:
    """The number in `group` of one of the job's ranks."""
    caller = "get_group_rank_from_world_rank"
    return position_in(caller, ranks_of(caller, group), world_rank_id)


def get_comm_name(group: str = WORLD) -> str:
    """The name by which the engine knows `group`, which is its own."""
    ranks_of("get_comm_name", group)
    return group
