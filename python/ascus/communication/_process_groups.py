"""The job and its groups under PyTorch's names. A group is its name, and None is the world."""

from __future__ import annotations

import os
import time
from collections.abc import Sequence
from datetime import timedelta
from typing import Any
from urllib.parse import urlsplit

from ascus import _arguments
from ascus.communication import _launch, _world

_BACKENDS = ("hccl", "nccl", "mccl")


class TCPStore:
    """Bytes by name, served by the process that `is_master` and shared with those that connect to it.

    `get` waits up to `timeout` for a key. With `wait_for_workers`, the master waits for `world_size`
    processes.
    """

    def __init__(
        self,
        host_name: str,
        port: int,
        world_size: int | None = None,
        is_master: bool = False,
        timeout: timedelta = timedelta(seconds=300),
        wait_for_workers: bool = True,
        multi_tenant: bool = False,
        master_listen_fd: int | None = None,
        use_libuv: bool = True,
    ) -> None:
        from ascus import _job

        _arguments.of_type("TCPStore", "host_name", host_name, str)
        _arguments.flags(
            "TCPStore", is_master=is_master, wait_for_workers=wait_for_workers, use_libuv=use_libuv
        )
        _arguments.one_of("TCPStore", "multi_tenant", multi_tenant, False)
        _arguments.one_of("TCPStore", "master_listen_fd", master_listen_fd, None)
        self._seconds = _arguments.of_type("TCPStore", "timeout", timeout, timedelta).total_seconds()
        self._token = f"store {os.environ.get(_launch.TOKEN, '')}"
        port = _arguments.integer("TCPStore", "port", port, at_least=0)
        self._server = _job.StoreServer(host_name, port, self._token) if is_master else None
        self.host, self.port = host_name, self._server.port if self._server else port
        address = _job.StoreAddress(self.host, self.port, self._token)
        self._client = _job.StoreClient(address, self._seconds, max(self._seconds, 1))
        self._client.add("callers", 1)
        deadline = time.monotonic() + self._seconds
        while (
            is_master and wait_for_workers and (count := self._client.add("callers", 0)) < (world_size or 1)
        ):
            if time.monotonic() > deadline:
                raise RuntimeError(
                    f"TCPStore: only {count} of {world_size} processes came within {self._seconds:g} s"
                )
            time.sleep(0.01)

    def _key(self, key: str) -> str:
        return "user/" + _arguments.of_type("TCPStore", "key", key, str)

    def set(self, key: str, value: str | bytes) -> None:
        """Stores `value`, a str as UTF-8."""
        _arguments.of_type("TCPStore", "value", value, str, bytes)
        self._client.set(self._key(key), value.encode() if isinstance(value, str) else value)

    def get(self, key: str) -> bytes:
        """The value of `key`, once it has one."""
        if (value := self._client.get(self._key(key), self._seconds)) is None:
            raise RuntimeError(f"TCPStore: nobody set {key!r} within {self._seconds:g} s")
        return value

    def add(self, key: str, amount: int) -> int:
        """Adds to the integer that `key` holds, at first 0, and returns the sum."""
        return self._client.add(self._key(key), _arguments.integer("TCPStore", "amount", amount))

    def delete_key(self, key: str) -> bool:
        """Returns whether there was such a key."""
        return self._client.erase(self._key(key))


def init_process_group(
    backend: str = "hccl",
    init_method: str | None = None,
    timeout: timedelta | None = None,
    world_size: int = -1,
    rank: int = -1,
    store: TCPStore | None = None,
    pg_options: Any = None,
    device_id: Any = None,
) -> None:
    """`communication.init`. Without a launcher, the ranks meet at `store` or at `init_method`, "tcp://host:port".

    `timeout` bounds the wait for the ranks to join, and that in each collective.
    """
    owner = "init_process_group"
    _arguments.one_of(owner, "backend", backend, *_BACKENDS)
    _arguments.one_of(owner, "device_id", device_id, None)
    _arguments.of_type(owner, "store", store, TCPStore, type(None))
    launch, timeouts = _launch.described(), _launch.timeouts()
    if timeout is not None:
        seconds = _arguments.of_type(owner, "timeout", timeout, timedelta).total_seconds()
        timeouts = timeouts._replace(joining=seconds, waiting=seconds)
    if store is not None or init_method not in (None, "env://"):
        url = urlsplit(init_method if store is None else f"tcp://host:{store.port}")
        if url.scheme != "tcp" or not url.hostname or not url.port or (store and init_method):
            raise ValueError(
                f"{owner}: give a store, or an init_method such as "
                f"'tcp://127.0.0.1:8118', not {init_method!r}"
            )
        size = (
            launch.worker_count
            if world_size == -1
            else _arguments.integer(owner, "world_size", world_size, 1)
        )
        own = _world.member_at(owner, tuple(range(size)), (launch.rank or 0) if rank == -1 else rank)
        host = str(url.hostname) if store is None else store.host
        launch = _launch.Launch(_launch.WORKER, own, size, 0, host, url.port, launch.secret)
    elif world_size not in (-1, launch.worker_count) or rank not in (-1, launch.rank):
        raise ValueError(
            f"{owner}: the launcher made this rank {launch.rank} of "
            f"{launch.worker_count}, not {rank} of {world_size}"
        )
    if store is not None and store._server is not None:
        # The job needs the store, even if the program lets go of it.
        _world._stores[store.host, store.port] = store._server
    _world.join(launch, backend, timeouts, store._token if store is not None else None)


def destroy_process_group(group: str | None = None) -> None:
    """Forgets a group or, for the world, leaves the job."""
    if group is None or group in _world._WORLDS:
        _world.release()
    else:
        _world.destroy_group(group)


def new_group(
    ranks: Sequence[int] | None = None,
    timeout: timedelta | None = None,
    backend: str | None = None,
    pg_options: Any = None,
    use_local_synchronization: bool = False,
    group_desc: str | None = None,
) -> str:
    """The group of these ranks, in ascending order. It has the job's back end and timeout."""
    _arguments.one_of("new_group", "backend", backend, None, *_BACKENDS)
    if ranks is None:
        return _world.WORLD
    ordered = sorted(_arguments.of_type("new_group", "ranks", ranks, list, tuple, range))
    name = f"group of {', '.join(map(str, ordered))}"
    _world.create_group(name, ordered)
    return name


def is_available() -> bool:
    """Whether this build has collectives, which every build does."""
    return True


def is_initialized() -> bool:
    """Whether the job has been joined."""
    return _world.GlobalComm.INITED


def get_backend(group: str | None = None) -> str:
    """The name that the job was joined with."""
    _world.ranks_of("get_backend", group)
    return _world.GlobalComm.BACKEND


def get_rank(group: str | None = None) -> int:
    """This process's number in `group`; -1 if it is no member."""
    ranks, own = _world.ranks_of("get_rank", group), _world.get_rank()
    return ranks.index(own) if own in ranks else -1


def get_world_size(group: str | None = None) -> int:
    """How many processes `group` has."""
    return len(_world.ranks_of("get_world_size", group))


def get_process_group_ranks(group: str | None = None) -> list[int]:
    """The ranks in the job of the members of `group`."""
    return list(_world.ranks_of("get_process_group_ranks", group))


def get_global_rank(group: str | None, group_rank: int) -> int:
    """The rank in the job of the member of `group` with that number."""
    return _world.member_at("get_global_rank", _world.ranks_of("get_global_rank", group), group_rank)


def get_group_rank(group: str | None, global_rank: int) -> int:
    """The number in `group` of one of the job's ranks."""
    return _world.position_in("get_group_rank", _world.ranks_of("get_group_rank", group), global_rank)
