"""Epochs, failures, and every way in which a running pipeline can be left."""

import gc
import itertools
import queue
import subprocess
import sys
import textwrap
import threading
import traceback
import weakref

import numpy as np
import pytest

from ascus import dataset as ds
from ascus.dataset.transforms import TypeCast
from tests.dataset.helpers import arrays, numbers, values

PATIENCE = 60


def test_an_iterator_has_num_epochs():
    iterator = arrays(numbers(3), epochs=2)
    assert next(iterator) == [0]
    assert list(iterator) == [[1], [2]]
    assert list(iterator) == [[0], [1], [2]]
    with pytest.raises(RuntimeError, match="num_epochs=2"):
        next(iterator)


def test_a_stopped_iterator_says_so():
    iterator = arrays(numbers().repeat())
    next(iterator)
    iterator.stop()
    with pytest.raises(RuntimeError, match="stopped"):
        next(iterator)


def test_prefetch_runs_ahead_but_is_bounded():
    ds.config.set_prefetch_size(4)
    consumed, leads, ran_ahead = 0, [], threading.Event()

    def source():
        for n in range(200):
            leads.append(n - consumed)
            if n == 3:
                ran_ahead.set()
            yield n

    for _ in arrays(ds.GeneratorDataset(source, "n")):
        assert ran_ahead.wait(PATIENCE)
        consumed += 1
    assert max(leads) <= 4


def test_a_source_may_wait_for_its_consumer():
    requests = queue.Queue()
    requests.put(0)
    data = ds.GeneratorDataset(lambda: (requests.get(timeout=PATIENCE) for _ in range(300)), "n")
    for [n] in arrays(data.map(TypeCast(np.int32))):
        requests.put(n + 1)
    assert requests.get_nowait() == 300


def test_thread_locals_last_from_row_to_row():
    local = threading.local()

    def count(_):
        local.calls = getattr(local, "calls", 0) + 1
        return local.calls

    assert values(numbers(3).map(count)) == [1, 2, 3]


def fail_at_300(n):
    if n >= 300:
        raise KeyError(int(n))
    return n


@pytest.mark.parametrize("workers", [1, 3])
@pytest.mark.parametrize(
    "make",
    [
        lambda workers: numbers(1000).map(fail_at_300, num_parallel_workers=workers),
        lambda workers: ds.GeneratorDataset(lambda: map(fail_at_300, range(1000)), "n").map(
            TypeCast(int), num_parallel_workers=workers
        ),
    ],
    ids=["map", "source"],
)
def test_an_exception_comes_in_its_turn_with_its_cause(make, workers):
    iterator = arrays(make(workers), epochs=-1)
    assert [int(n) for [n] in itertools.islice(iterator, 300)] == list(range(300))
    for _ in range(2):
        with pytest.raises(RuntimeError, match="KeyError: 300") as error:
            next(iterator)
        assert traceback.extract_tb(error.value.__cause__.__traceback__)[-1].name == "fail_at_300"


def test_system_exit_is_not_wrapped():
    with pytest.raises(SystemExit):
        values(numbers().map(lambda n: sys.exit(3)))


def test_dropping_an_iterator_closes_its_source():
    closed = threading.Event()

    def source():
        try:
            yield from itertools.count()
        finally:
            closed.set()

    for _ in arrays(ds.GeneratorDataset(source, "n").map(abs, num_parallel_workers=2).shuffle(8)):
        break
    assert closed.wait(PATIENCE)


@pytest.mark.parametrize("fails", [False, True])
def test_cycles_through_callbacks_are_collected(fails):
    class Trainer:
        def rows(self):
            yield from itertools.count()

        def transform(self, n):
            assert not (fails and n == 2)
            return n

    trainer, collected = Trainer(), threading.Event()
    trainer.iterator = arrays(ds.GeneratorDataset(trainer.rows, "n").map(trainer.transform))
    next(trainer.iterator)
    weakref.finalize(trainer, collected.set)
    del trainer
    # A callback that is running keeps the cycle alive until it returns.
    for _ in range(PATIENCE * 10):
        gc.collect()
        if collected.wait(0.1):
            break
    assert collected.is_set()


PROLOGUE = """
import itertools, os, signal, threading, time
import numpy as np
from ascus import dataset as ds

def rows(data):
    return data.create_tuple_iterator(output_numpy=True)

def counting():
    return ds.GeneratorDataset(itertools.count, "n")

def spin_from_one(n):
    while n > 0:
        time.sleep(0.0001)
    return n
"""

PROGRAMS = {
    "exit while prefetching": """
        iterator = rows(counting().map(abs, num_parallel_workers=3).shuffle(4))
        next(iterator)
        """,
    "exit while callbacks are stuck": """
        iterator = rows(counting().map(spin_from_one, num_parallel_workers=2))
        next(iterator)
        class Slow:
            def __del__(self, sleep=time.sleep):
                sleep(0.1)
        delays_the_exit = Slow()
        """,
    "exit while a daemon thread iterates": """
        started = threading.Event()
        def read():
            while True:
                for _ in rows(counting().take(20)):
                    started.set()
        threading.excepthook = lambda arguments: None
        threading.Thread(target=read, daemon=True).start()
        started.wait()
        """,
    "abandon a stuck callback": """
        for _ in rows(counting().map(spin_from_one)):
            break
        """,
    "interrupt a wait": """
        signal.signal(signal.SIGINT, signal.default_int_handler)
        def interrupt(n):
            os.kill(os.getpid(), signal.SIGINT)
            threading.Event().wait()
        try:
            next(rows(counting().map(interrupt)))
        except KeyboardInterrupt:
            pass
        else:
            raise AssertionError
        """,
    "interrupt a count": """
        signal.signal(signal.SIGINT, signal.default_int_handler)
        def interrupt(n):
            os.kill(os.getpid(), signal.SIGINT)
            threading.Event().wait()
        try:
            len(ds.GeneratorDataset([1], "n").filter(interrupt))
        except KeyboardInterrupt:
            pass
        else:
            raise AssertionError
        """,
    "exit while waiting for an update": """
        iterator = rows(counting().sync_wait("never").map(abs, num_parallel_workers=3).batch(4))
        next(iterator)
        """,
    "far more workers than cores": """
        data = counting().take(3000).map(ds.transforms.TypeCast(np.int32), None, None, 2**31 - 1)
        assert sum(n.sum() for [n] in rows(data.batch(1000, False, 2**31 - 1))) == sum(range(3000))
        """,
    "fork": """
        import warnings
        warnings.simplefilter("ignore", DeprecationWarning)
        data = ds.GeneratorDataset(np.ones((50, 8, 8), np.uint8), "x").map(ds.vision.Resize(4), None, None, 2)
        inherited = rows(data.repeat())
        next(inherited)
        if (child := os.fork()) == 0:
            try:
                next(inherited)
            except RuntimeError as error:
                raise SystemExit("fork" not in str(error) or sum(x.sum() for [x] in rows(data)) != 800 or 0)
            raise AssertionError
        assert os.waitpid(child, 0)[1] == 0
        assert len(list(itertools.islice(inherited, 200))) == 200
        """,
    "fork while a file's rows are counted": """
        import tempfile, warnings
        warnings.simplefilter("ignore", DeprecationWarning)
        with tempfile.NamedTemporaryFile() as file:
            file.write(b"a\\n" * 5_000_000)
            file.flush()
            data = ds.TextFileDataset(file.name, shuffle=False, num_shards=2, shard_id=0)
            counter = threading.Thread(target=next, args=(rows(data),))
            counter.start()
            time.sleep(0.02)
            if (child := os.fork()) == 0:
                signal.alarm(10)
                os._exit(len(data) != 2_500_000)
            assert os.waitpid(child, 0)[1] == 0
            counter.join()
        """,
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_process_ends_cleanly(name):
    program = PROLOGUE + textwrap.dedent(PROGRAMS[name])
    result = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, timeout=PATIENCE, check=False
    )
    assert (result.returncode, result.stderr) == (0, "")
