"""Worker processes: what passes through them, how they fail, and that nothing outlasts them."""

import gc
import itertools
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
import traceback
from pathlib import Path

import numpy as np
import pytest

import ascus
from ascus import dataset as ds
from tests.dataset.helpers import Calls, arrays, epochs, numbers, values

PATIENCE = 60


def from_source(function, count=12, workers=2, **options):
    return ds.GeneratorDataset(
        Calls(function, count), "n", num_parallel_workers=workers, shuffle=False, **options
    )


def from_map(function, count=12, workers=2, **options):
    return numbers(count).map(
        lambda n: function(int(n)), num_parallel_workers=workers, python_multiprocessing=True, **options
    )


def from_batch(function, count=12, workers=2, **options):
    return (
        numbers(count)
        .batch(
            1,
            per_batch_map=lambda items, _: ([function(int(items[0]))],),
            num_parallel_workers=workers,
            python_multiprocessing=True,
            **options,
        )
        .map(lambda batch: batch[0])
    )


each_stage = pytest.mark.parametrize("make", [from_source, from_map, from_batch])


def is_running(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def shared_memory():
    links = (os.path.realpath(file) for file in Path("/proc/self/fd").iterdir())
    return [
        line for line in (*links, *Path("/proc/self/maps").read_text().split("\n")) if "ascus-worker" in line
    ]


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.01)
    return condition()


@each_stage
def test_workers_run_at_once_and_last_from_epoch_to_epoch(make):
    meeting = multiprocessing.get_context("fork").Barrier(3, timeout=PATIENCE)
    first, second = epochs(make(lambda n: (meeting.wait(), os.getpid())[1], count=3, workers=3), 2)
    assert len(set(first)) == 3
    assert set(first) == set(second)
    assert os.getpid() not in first
    assert not any(Path(f"/proc/{process}").exists() for process in first)


@each_stage
def test_rows_keep_their_order(make):
    def slow_at_times(n):
        time.sleep(0.002 * (n % 5 == 0))
        return n * n

    assert values(make(slow_at_times, count=50, workers=5)) == [n * n for n in range(50)]


@each_stage
def test_one_worker_is_a_thread(make):
    assert set(values(make(lambda n: os.getpid(), workers=1))) == {os.getpid()}


def test_a_query_starts_no_process(monkeypatch):
    monkeypatch.setattr(os, "fork", None)
    data = from_source(abs)
    assert (len(data), data.get_col_names()) == (12, ["n"])


@pytest.mark.parametrize("max_rowsize", [None, -1, 0, 1, [0, 1]], ids=str)
def test_every_kind_of_column_passes_at_any_size(max_rowsize):
    columns = [
        np.array(True),
        np.zeros((0, 3), np.float16),
        np.arange(6, dtype=np.uint16).reshape(2, 3).T,
        np.array(["é", "", "three"]),
        np.array(b"\0\xff."),
        np.arange(400_000.0),
        np.array([1 + 2j], np.complex64),
        np.arange(900_000.0),
    ]
    data = ds.GeneratorDataset(lambda: ((column,) for column in columns), "x").map(
        lambda x: x, num_parallel_workers=2, python_multiprocessing=True, max_rowsize=max_rowsize
    )
    for [found], expected in zip(list(arrays(data)), columns, strict=True):
        np.testing.assert_array_equal(found, expected, strict=True)


@pytest.mark.parametrize("enabled", [True, False])
def test_shared_memory_is_used_if_enabled_and_then_freed(enabled):
    gc.collect()  # Other tests' tracebacks hold iterators.
    assert eventually(lambda: not shared_memory())
    ds.config.set_enable_shared_mem(enabled)
    iterator = arrays(from_source(lambda n: np.full(1000, n)))
    assert next(iterator)[0].shape == (1000,)
    assert any("rw-s" in line for line in shared_memory()) == enabled
    del iterator
    assert eventually(lambda: not shared_memory())


def test_built_in_transforms_mix_with_python_ones():
    cast = ds.transforms.TypeCast
    chain = [cast(np.float32), lambda x: x / 2, cast(np.int32), lambda x: x * 10, cast(np.uint8)]
    data = numbers(6).map(chain, num_parallel_workers=2, python_multiprocessing=True)
    assert values(data) == [0, 0, 10, 10, 20, 20]
    assert data.output_types() == [np.uint8]


def test_spawned_workers_start_afresh(monkeypatch):
    ds.config.set_multiprocessing_start_method("spawn")
    monkeypatch.setattr(sys, "inherited", 1000, raising=False)
    chain = [ds.transforms.TypeCast(np.int32), lambda n: n + getattr(sys, "inherited", 1)]
    data = numbers(4).map(chain, num_parallel_workers=2, python_multiprocessing=True)
    assert values(data) == [1, 2, 3, 4]

    lock = threading.Lock()
    with pytest.raises(RuntimeError, match="'spawn' needs to pickle"):
        values(from_source(lambda n: lock.locked()))


class TwoPartError(Exception):
    def __init__(self, first, second):
        super().__init__(f"{first} and {second}")


@each_stage
@pytest.mark.parametrize(
    ("error", "message"), [(KeyError(7), "KeyError: 7"), (TwoPartError(1, 2), "TwoPartError: 1 and 2")]
)
def test_an_exception_comes_in_its_turn_with_its_traceback(make, error, message):
    def fragile(n):
        if n == 7:
            raise error
        return n

    iterator = arrays(make(fragile))
    assert [int(n) for [n] in itertools.islice(iterator, 7)] == list(range(7))
    with pytest.raises(RuntimeError, match=message) as raised:
        next(iterator)
    assert "in fragile\n    raise error" in "".join(traceback.format_exception(raised.value))


@each_stage
@pytest.mark.parametrize(
    ("die", "message"),
    [(lambda: os.kill(os.getpid(), signal.SIGKILL), "killed by signal 9"), (lambda: os._exit(3), "status 3")],
)
def test_a_dead_worker_is_an_error(make, die, message):
    with pytest.raises(RuntimeError, match=message):
        values(make(lambda n: die() if n == 5 else n))


def test_a_death_is_reported_while_an_earlier_row_is_stuck_and_is_never_skipped():
    ds.config.set_error_samples_mode(ds.config.ErrorSamplesMode.SKIP)
    with pytest.raises(RuntimeError, match="status 3"):
        values(from_map(lambda n: os._exit(3) if n else time.sleep(10 * PATIENCE)))


def test_a_worker_killed_between_epochs_is_an_error():
    iterator = arrays(from_source(lambda n: os.getpid()), epochs=2)
    victim = int(list(iterator)[-1][0])
    os.kill(victim, signal.SIGKILL)
    assert eventually(lambda: not is_running(victim))
    with pytest.raises(RuntimeError, match=f"{victim} was killed"):
        list(iterator)


def test_break_ends_the_workers_and_their_children():
    def start_a_child(n):
        return [os.getpid(), os.posix_spawnp("sleep", ["sleep", "600"], os.environ)]

    for [processes] in arrays(from_source(start_a_child, count=4)):  # noqa: B007
        break
    assert not Path(f"/proc/{processes[0]}").exists()
    assert eventually(lambda: not is_running(processes[1]))


def test_a_worker_can_use_ops_and_pipelines_after_the_parent_has():
    ones = ascus.ops.ones((256, 256))
    running = arrays(numbers().repeat().map(abs, num_parallel_workers=2))
    next(running)

    def work(n):
        return (ones @ ones).sum().asnumpy() + sum(values(from_source(abs, count=3)))

    assert values(from_source(work, count=2)) == [np.float32(256**3) + 3] * 2


def test_no_worker_inherits_a_lock_from_another_pipeline():
    lock = threading.Lock()

    def holding(n):
        with lock:
            time.sleep(0.02)
        return n

    other = arrays(numbers().repeat().map(holding))
    next(other)
    assert values(from_source(lambda n: lock.locked(), count=4)) == [False] * 4


PROGRAM = """
import os, signal, sys, time
from ascus import dataset as ds

signal.signal(signal.SIGINT, signal.default_int_handler)

class Stuck:
    def __len__(self):
        return 100
    def __getitem__(self, index):
        if index > 1:
            os.write(1, b"%d\\n" % os.getpid())
            time.sleep(600)
        return index

iterator = ds.GeneratorDataset(Stuck(), "n", num_parallel_workers=2, shuffle=False).create_tuple_iterator()
try:
    next(iterator)
    if sys.stdin.readline() == "wait\\n":
        list(iterator)
except KeyboardInterrupt:
    sys.exit(7)
"""


@pytest.mark.parametrize(
    ("line", "sent", "status"),
    [("exit", None, 0), ("wait", signal.SIGINT, 7), ("wait", signal.SIGKILL, -signal.SIGKILL)],
    ids=["exit", "Ctrl-C", "kill"],
)
def test_busy_workers_end_with_their_parent(line, sent, status):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    command = [sys.executable, "-c", PROGRAM]
    with subprocess.Popen(command, text=True, start_new_session=True, **pipes) as parent:
        workers = {int(parent.stdout.readline()) for _ in range(2)}
        print(line, file=parent.stdin, flush=True)
        if sent:
            os.killpg(parent.pid, sent)  # A terminal signals the whole group.
        errors = parent.communicate(timeout=PATIENCE)[1]
    assert (parent.returncode, errors, len(workers)) == (status, "", 2)
    assert eventually(lambda: not any(map(is_running, workers)))


@pytest.mark.parametrize(("size", "error"), [(-2, ValueError), ("1", TypeError), ([1], TypeError)])
def test_bad_max_rowsize(size, error):
    with pytest.raises(error, match="max_rowsize"):
        from_map(abs, max_rowsize=size)
