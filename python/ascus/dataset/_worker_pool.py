"""The parent's side of worker processes: how they start, and how their failures are reported."""

import contextlib
import os
import pickle
import signal
import socket
import sys
import warnings
import weakref
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

from numpy.random.mtrand import get_bit_generator

from ascus import _data, _sharing, log
from ascus.dataset import _worker, config
from ascus.dataset._columns import Array, Row
from ascus.dataset._planner import Planner
from ascus.dataset._processes import Processes, RowSize

# The path comes first, as the parent's may be where Ascus itself is found.
_SPAWNED = (
    "import sys; sys.path[:] = sys.argv[6:]; from ascus.dataset._worker import run_spawned; "
    "run_spawned(*map(int, sys.argv[1:6]))"
)


class WorkerTraceback(Exception):
    """Where an exception was raised in a worker process."""


class Workers:
    """The processes of one stage of one plan."""

    def __init__(
        self, who: str, function: Callable[..., Row], planner: Planner, processes: Processes
    ) -> None:
        self._who = who
        self._function = function
        self._count = processes.workers
        self._spawns = config.get_multiprocessing_start_method() == "spawn"
        self._largest_input, self._largest_output = _shared_bytes(processes.max_rowsize)
        self._patience = config.get_multiprocessing_timeout_interval()
        self._started = False
        hooks = [
            _data.callback_transform(planner.callback(who, hook))
            for hook in (self.start, _raise, self._report_slow)
        ]
        self.pool = _sharing.WorkerPool(who, hooks[0], hooks[1], hooks[2], self._patience)
        # This covers a plan that only a query ran, and the interpreter's exit.
        weakref.finalize(self, self.pool.close)

    def start(self) -> Row:
        if not self._started:
            try:
                with self._launcher() as launch:
                    for _ in range(self._count):
                        self._add_worker(launch)
            except BaseException as error:
                self.pool.close()
                if isinstance(error, OSError):
                    raise RuntimeError(f"{self._who}: cannot start {self._count} workers: {error}") from error
                raise
            self._started = True
        return ()

    def _add_worker(self, launch: Callable[[_worker.Link], int]) -> None:
        ours, theirs = socket.socketpair()
        with ours, theirs, _anonymous_file() as memory:
            for end in (ours, theirs):
                end.setblocking(True)  # The user may have set a default timeout.
            kept = os.dup(memory)
            try:
                process = launch(_worker.Link(os.getpid(), theirs.fileno(), memory, self._largest_output))
            except BaseException:
                os.close(kept)
                ours.shutdown(socket.SHUT_RDWR)  # Ctrl-C may have come just after the worker began.
                raise
            self.pool.add(process, ours.detach(), kept, self._largest_input)

    def _launcher(self) -> contextlib.AbstractContextManager[Callable[[_worker.Link], int]]:
        return _spawning(self._who, self._function) if self._spawns else _forking(self._function)

    def _report_slow(self, process: Array) -> Row:
        log.warning(
            f"{self._who}: the worker process {process} has spent over {self._patience} s on one row; "
            "its stack follows. config.set_multiprocessing_timeout_interval sets when this is said"
        )
        with contextlib.suppress(ProcessLookupError):
            os.kill(int(process), _worker.SHOW_STACK)
        return ()


def _shared_bytes(max_rowsize: RowSize) -> list[int]:
    sizes = max_rowsize if isinstance(max_rowsize, list) else [max_rowsize] * 2
    if not config.get_enable_shared_mem():
        return [0, 0]
    return [sys.maxsize if size is None or size < 0 else size << 20 for size in sizes]


@contextlib.contextmanager
def _anonymous_file() -> Iterator[int]:
    file = os.memfd_create("ascus-worker")
    try:
        yield file
    finally:
        os.close(file)


@contextlib.contextmanager
def _forking(function: Callable[..., Row]) -> Iterator[Callable[[_worker.Link], int]]:
    def fork(link: _worker.Link) -> int:
        # A KeyboardInterrupt in the child would carry it back into the parent's program.
        blocked = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, _worker.SHOW_STACK])
        try:
            # Every worker seeds NumPy's generator, which another thread could otherwise be holding.
            with get_bit_generator().lock, warnings.catch_warnings():
                warnings.simplefilter("ignore", DeprecationWarning)  # Python's, about forking beside threads.
                process = os.fork()
            if process == 0:
                _worker.run_forked(link, function)
            return process
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, blocked)

    _sharing.hold_callbacks()
    try:
        _worker.flush_output()  # Or each worker would print it again.
        yield fork
    finally:
        _sharing.release_callbacks()


@contextlib.contextmanager
def _spawning(who: str, function: Callable[..., Row]) -> Iterator[Callable[[_worker.Link], int]]:
    import cloudpickle

    def spawn(link: _worker.Link) -> int:
        arguments = [sys.executable, "-c", _SPAWNED, *map(str, [*link, recipe, *sys.path])]
        # Copying a descriptor onto itself lets this one child inherit it.
        kept = [(os.POSIX_SPAWN_DUP2, file, file) for file in (link.socket, link.memory, recipe)]
        environment = {**os.environ, "OMP_NUM_THREADS": "1"}
        return os.posix_spawn(
            sys.executable,
            arguments,
            environment,
            file_actions=kept,
            setpgroup=0,
            setsigmask=[_worker.SHOW_STACK],
        )

    with _anonymous_file() as recipe:
        with open(recipe, "wb", closefd=False) as file:
            try:
                cloudpickle.dump(function, file)
            except Exception as error:
                raise RuntimeError(
                    f"{who}: the start method 'spawn' needs to pickle it, and cannot: {error}"
                ) from error
        yield spawn


def _raise(description: Array) -> NoReturn:
    summary, traceback, pickled = pickle.loads(description.tobytes())
    error: Any
    try:
        error = pickle.loads(pickled)
    except Exception:
        error = RuntimeError(summary)
    raise error from WorkerTraceback(traceback)
