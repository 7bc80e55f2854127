"""The life of a worker process."""

import contextlib
import faulthandler
import functools
import gc
import mmap
import os
import pickle
import random
import signal
import sys
import traceback
from collections.abc import Callable
from typing import Any, NamedTuple, NoReturn

from ascus import _data, _sharing
from ascus.dataset import _row_draws
from ascus.dataset._columns import Array, Row

SHOW_STACK = signal.SIGUSR1


class Link(NamedTuple):
    """The parent's id, two descriptors, and the most bytes of a result that pass through `memory`."""

    parent: int
    socket: int
    memory: int
    largest_shared: int


def run_forked(link: Link, function: Callable[..., Row]) -> NoReturn:
    """Serves in a child of `fork`. It never returns into the parent's frames, nor runs its exit handlers."""
    status = 1
    try:
        os.setpgid(0, 0)
        # A collection would copy every inherited page, and finalise what still belongs to the parent.
        gc.freeze()
        signal.set_wakeup_fd(-1)
        for number in signal.valid_signals():
            if callable(signal.getsignal(number)):
                signal.signal(number, signal.SIG_DFL)
        if (multiprocessing := sys.modules.get("multiprocessing.util")) is not None:
            # The user's queues and managers' proxies need connections of their own.
            multiprocessing._run_after_forkers()
        _serve(link, function)
        status = 0
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(status)


def run_spawned(parent: int, socket: int, memory: int, largest_shared: int, recipe: int) -> NoReturn:
    """Serves in a new interpreter. The file `recipe` holds the pickled function."""

    # Loading waits for a row, so that its exception has a way to the user.
    @functools.cache
    def load() -> Any:
        with mmap.mmap(recipe, 0, access=mmap.ACCESS_READ) as pickled:
            function = pickle.loads(pickled)
        os.close(recipe)
        return function

    for file in (socket, memory, recipe):
        os.set_inheritable(file, False)
    _serve(Link(parent, socket, memory, largest_shared), lambda *columns: load()(*columns))
    os._exit(0)


def flush_output() -> None:
    """Writes what has been printed."""
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(AttributeError, ValueError, OSError):
            stream.flush()


def _serve(link: Link, function: Callable[..., Row]) -> None:
    loop = _sharing.WorkerLoop(*link)
    # In a process group of its own, a worker misses the terminal's Ctrl-C, which is for the parent to act on.
    # Touching the terminal from there must not suspend it.
    for number in (signal.SIGINT, signal.SIGTTOU, signal.SIGTTIN):
        signal.signal(number, signal.SIG_IGN)
    faulthandler.register(SHOW_STACK, file=2)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT, SHOW_STACK])
    _row_draws.part_from_parent()

    def work(*columns: Any) -> Row:
        try:
            return function(*columns)
        finally:
            flush_output()

    while True:
        try:
            return loop.serve(_data.callback_transform(_seed_python), _data.callback_transform(work))
        except BaseException as error:
            with contextlib.suppress(RuntimeError):  # The parent has hung up, as `serve` will find.
                loop.fail(_described(error))


def _seed_python(seed: Array) -> Row:
    # For `from random import random`, which reaches this generator even within a row.
    random.seed(int(seed))
    return ()


def _described(error: BaseException) -> bytes:
    text = f"in the worker process {os.getpid()}\n" + "".join(traceback.format_exception(error))
    try:
        pickled = pickle.dumps(error)
    except Exception:
        pickled = b""
    return pickle.dumps(("".join(traceback.format_exception_only(error)).strip(), text.rstrip(), pickled))
