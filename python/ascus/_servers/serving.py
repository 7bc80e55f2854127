"""The life of a server in a job, or of the helper that keeps one process's tables on the host."""

from __future__ import annotations

import sys
import threading
from multiprocessing.connection import Connection

from ascus._servers.keeper import Keeper
from ascus.communication import _world
from ascus.communication._collectives import Meeting

#: Of the messages between workers and servers. One of no bytes says goodbye.
TAG = 0


def serve_workers(worker_count: int) -> None:
    """Returns when all have said goodbye."""
    keeper, errors = Keeper(worker_count), list[RuntimeError]()
    assert _world.membership is not None
    own = _world.membership.rank

    def serve(worker: int) -> None:
        line = Meeting("a parameter server", (worker, own))
        try:
            while request := line.receive_bytes(worker, TAG):
                line.send_bytes(keeper.answer(worker, request), worker, TAG)
            keeper.abandon(RuntimeError(f"worker {worker} has finished, but the others still train"))
        except RuntimeError as error:
            errors.append(error)
            keeper.abandon(error)

    threads = [threading.Thread(target=serve, args=(worker,), daemon=True) for worker in range(worker_count)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    if errors:
        raise errors[0]


def serve_parent() -> None:
    """Returns when the parent hangs up."""
    keeper, line = Keeper(1), Connection(int(sys.argv[1]))
    try:
        while True:
            line.send_bytes(keeper.answer(0, line.recv_bytes()))
    except (EOFError, ConnectionError):
        return
