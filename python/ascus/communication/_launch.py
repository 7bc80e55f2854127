"""What a launcher says, through the environment, about the job and this process's place in it."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

LOOPBACK = "127.0.0.1"
DEFAULT_PORT = 8118
#: A secret that all the processes of a job share, and others lack.
TOKEN = "ASCUS_JOB_TOKEN"
#: How often msrun has started the job again; set only if it may.
RESTART_COUNT = "ASCUS_RESTART_COUNT"
#: Tells the hosts of a job apart, where their names may not.
NODE = "ASCUS_NODE"

WORKER, SERVER, SCHEDULER = "MS_WORKER", "MS_PSERVER", "MS_SCHED"
_ROLES = {WORKER: WORKER, SERVER: SERVER, "MS_SERVER": SERVER, SCHEDULER: SCHEDULER}
#: For each launcher but msrun, the variables with the rank, the number of ranks, and that on this host.
_OTHERS = (
    ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE"),
    ("PMI_RANK", "PMI_SIZE", "MPI_LOCALNRANKS"),
    ("SLURM_PROCID", "SLURM_STEP_NUM_TASKS", ""),
    ("RANK_ID", "RANK_SIZE", ""),
)


class Launch(NamedTuple):
    """A job of one process, by default."""

    role: str = WORKER
    #: None if the scheduler is to give one.
    rank: int | None = 0
    worker_count: int = 1
    server_count: int = 0
    host: str = LOOPBACK
    port: int = DEFAULT_PORT
    secret: str = ""
    #: Without a scheduler, rank 0 does its work.
    has_scheduler: bool = False
    is_simulated: bool = False

    @property
    def token(self) -> str:
        return f"{self.worker_count} {self.server_count} {self.secret}"


class Timeouts(NamedTuple):
    """In seconds: for all ranks to join, for a rank to be silent, and for a peer to reach a collective."""

    joining: float
    silence: float
    waiting: float


def timeouts(environment: Mapping[str, str] = os.environ) -> Timeouts:
    joining = _number(environment, "MS_TOPO_TIMEOUT", 600, at_least=1)
    return Timeouts(
        joining,
        _number(environment, "MS_NODE_TIMEOUT", min(60, joining / 2), at_least=1),
        _number(environment, "MS_RECEIVE_MSG_TIMEOUT", 1800, at_least=1),
    )


def _number(environment: Mapping[str, str], name: str, default: Any = None, at_least: int = 0) -> Any:
    text = environment.get(name, "").strip()
    if not text and default is not None:
        return default
    if not re.fullmatch(r"\d{1,9}", text, re.ASCII) or int(text) < at_least:
        found = f"is {text!r}" if text else "is not set"
        raise ValueError(f"the variable {name} must be a whole number from {at_least} up, but {found}")
    return int(text)


def described(environment: Mapping[str, str] = os.environ) -> Launch:
    """The launch that the variables describe. Throws ValueError where they contradict each other."""
    launch = _by_role(environment) if environment.get("MS_ROLE") else _by_rank(environment)
    if launch.role == WORKER and launch.rank is not None and launch.rank >= launch.worker_count:
        raise ValueError(f"this process has the rank {launch.rank}, in a job of only {launch.worker_count}")
    return launch._replace(
        secret=environment.get(TOKEN, launch.secret),
        is_simulated=bool(environment.get("MS_SIMULATION_LEVEL")),
    )


def _by_role(environment: Mapping[str, str]) -> Launch:
    if (role := _ROLES.get(environment["MS_ROLE"])) is None:
        raise ValueError(f"MS_ROLE must be one of {', '.join(_ROLES)}, but is {environment['MS_ROLE']!r}")
    node = environment.get("MS_NODE_ID", "")
    return Launch(
        role,
        int(node) if node.isdecimal() and role == WORKER else None,
        _number(environment, "MS_WORKER_NUM", at_least=1),
        _number(environment, "MS_SERVER_NUM", 0),
        environment.get("MS_SCHED_HOST") or LOOPBACK,
        _number(environment, "MS_SCHED_PORT", DEFAULT_PORT, at_least=1),
        has_scheduler=True,
    )


def _by_rank(environment: Mapping[str, str]) -> Launch:
    servers = rank_table(path) if (path := environment.get("RANK_TABLE_FILE")) else []
    if servers:
        environment = {"RANK_SIZE": str(sum(len(server.devices) for server in servers)), **environment}
    for rank_name, size_name, local_name in _OTHERS:
        if (size := _number(environment, size_name, 1, at_least=1)) == 1:
            continue
        host = environment.get("MS_SCHED_HOST") or environment.get("MASTER_ADDR")
        job = environment.get("SLURM_JOB_ID", "")
        if not host and rank_name == "SLURM_PROCID" and environment.get("SLURM_STEP_NUM_NODES", "1") != "1":
            host = _first_host(
                environment.get("SLURM_STEP_NODELIST") or environment.get("SLURM_NODELIST", "")
            )
        if not host and len(servers) > 1:
            host = next(server.address for server in servers if 0 in server.devices)
        if not host and _number(environment, local_name, size) < size:
            raise ValueError(
                "a job on several hosts needs MS_SCHED_HOST, with the address of the host of rank 0"
            )
        # Slurm may put several jobs on one host.
        usual = 20000 + int(job) % 10000 if job.isdecimal() else DEFAULT_PORT
        port = _number(environment, "MS_SCHED_PORT", _number(environment, "MASTER_PORT", usual), at_least=1)
        secret = environment.get("PMIX_NAMESPACE", job)
        return Launch(WORKER, _number(environment, rank_name), size, 0, host or LOOPBACK, port, secret)
    return Launch()


def _first_host(hosts: str) -> str:
    """Of a list in Slurm's notation, such as `gpu[03-05,09],cpu1`."""
    return re.sub(r"\[(\d+)[^\]]*\]", r"\1", hosts).partition(",")[0]


class Server(NamedTuple):
    """A host in a rank table."""

    address: str
    #: The device of each of its ranks.
    devices: dict[int, int]


def _id(value: object) -> int:
    """From a number or a string. `int` alone would make 1 of 1.5 and of true."""
    if not re.fullmatch(r"\s*\d{1,9}(\.0)?\s*", str(value), re.ASCII):
        raise ValueError(value)
    return int(float(str(value)))


def rank_table(path: str) -> list[Server]:
    """The hosts that a rank table lists."""
    from ascus._text_files import read_json

    table = read_json(path, "the rank table")
    try:
        servers = [
            Server(
                str(server["server_id"]),
                {_id(device["rank_id"]): _id(device["device_id"]) for device in server["device"]},
            )
            for server in table["server_list"]
        ]
    except (KeyError, TypeError, ValueError):
        raise ValueError(
            f"the rank table {path!r} needs a server_list, whose entries have a server_id and a list named "
            "device, whose entries have the whole numbers device_id and rank_id"
        ) from None
    ranks = sorted(rank for server in servers for rank in server.devices)
    if not ranks or ranks != list(range(sum(len(server["device"]) for server in table["server_list"]))):
        raise ValueError(f"the rank table {path!r} must list each rank once, from 0 up, but lists {ranks}")
    return servers
