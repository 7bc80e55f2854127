"""A worker's lines to its servers."""

from __future__ import annotations

import atexit
import os
import pickle
import socket
import subprocess
import sys
import threading
from functools import cache
from multiprocessing.connection import Connection
from typing import Any

import cloudpickle

from ascus import _core
from ascus._servers.serving import TAG
from ascus.communication import _world
from ascus.communication._collectives import Meeting


class Link:
    """Makes requests of one `Keeper`."""

    #: Whether this worker's values are the ones that the server starts from.
    is_first = True
    #: Whether all workers share the server.
    is_shared = False

    def __init__(self) -> None:
        self.kept_bytes = 0
        self._lock = threading.Lock()

    def _swap(self, request: bytes) -> bytes:
        raise NotImplementedError

    def ask(self, name: str, *arguments: Any) -> Any:
        with self._lock:
            reply = _core.suspended(lambda: pickle.loads(self._swap(cloudpickle.dumps((name, *arguments)))))
        if isinstance(reply, Exception):
            raise reply
        return reply

    def __reduce__(self) -> Any:
        raise TypeError("a Parameter that a server keeps cannot be copied or pickled; save a checkpoint")


class _ToRank(Link):
    is_shared = True

    def __init__(self, own: int, server: int) -> None:
        super().__init__()
        self._ranks, self.is_first = (own, server), own == 0

    def _swap(self, request: bytes) -> bytes:
        line, server = Meeting("a parameter server", self._ranks), self._ranks[1]
        line.send_bytes(request, server, TAG)
        return line.receive_bytes(server, TAG) if request else b""


class _ToHelper(Link):
    """The engine computes on one device, so updating a table on the host takes another process."""

    def __init__(self) -> None:
        super().__init__()
        ours, theirs = socket.socketpair()
        program = "from ascus._servers.serving import serve_parent; serve_parent()"
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-c", program, str(theirs.fileno())],
                pass_fds=[theirs.fileno()],
                env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
                stdin=subprocess.DEVNULL,
                # Ctrl-C is for the program, which may yet want to save the table.
                start_new_session=True,
            )
        self._line = Connection(ours.detach())
        atexit.register(self._close, os.getpid())

    def _swap(self, request: bytes) -> bytes:
        try:
            self._line.send_bytes(request)
            return self._line.recv_bytes()
        except (EOFError, OSError):
            raise RuntimeError("the process that keeps the embedding tables on the host has ended") from None
        except BaseException:
            # The reply to this request would be taken for that to the next.
            self._line.close()
            raise

    def _close(self, owner: int) -> None:
        if os.getpid() == owner:
            self._process.kill()
            self._process.wait()


@cache
def helper() -> Link:
    return _ToHelper()


@cache
def servers(member: _world.Membership) -> list[Link]:
    """One for each of the job's. The worker says goodbye to them as it leaves."""
    first = member.launch.worker_count
    links: list[Link] = [_ToRank(member.rank, first + i) for i in range(member.launch.server_count)]
    member.farewells.append(lambda: [link._swap(b"") for link in links])
    return links
