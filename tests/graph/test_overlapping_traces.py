"""One thread's trace does not disturb other threads."""

import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import numpy as np
import pytest

from ascus import Parameter, Tensor, nn
from ascus._compile import _files, _patching
from ascus._compile._attempt import Lessons


@pytest.fixture
def frequent_switches():
    before = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(before)


class Kinked(nn.Cell):
    def __init__(self, start):
        super().__init__()
        self.weight = Parameter(Tensor(np.full(4, start, np.float32)), "weight")

    def construct(self, x):
        y = (x * self.weight).sum()
        if y > 0:
            return y * y
        return -y


def key_of(function):
    return _patching._key_of(function.__code__)


def test_a_trace_lets_other_threads_build_tuples(frequent_switches):
    has_ended = threading.Event()

    def build():
        while not has_ended.is_set():
            assert len(tuple(number for number in range(3000))) == 3000

    with ThreadPoolExecutor(1) as pool:
        building = pool.submit(build)
        try:
            for _ in range(5):
                with _patching.rewritten({key_of(Kinked.construct)}):
                    pass
        finally:
            has_ended.set()
        building.result()


def test_code_stays_rewritten_until_the_last_of_overlapping_traces_ends():
    original = Kinked.construct.__code__
    with ExitStack() as first, ExitStack() as second:
        first.enter_context(_patching.rewritten({key_of(Kinked.construct)}))
        second.enter_context(_patching.rewritten({key_of(Kinked.construct)}))
        first.close()
        assert Kinked.construct.__code__ is not original
    assert Kinked.construct.__code__ is original


def test_threads_write_one_entry_of_the_compile_cache_at_once(tmp_path, monkeypatch):
    entry, both_have_written, replace = tmp_path / "entry.json", threading.Barrier(2), os.replace

    def replace_together(source, target):
        both_have_written.wait(60)
        replace(source, target)

    monkeypatch.setattr(_files, "_cache_file", lambda line: str(entry))
    monkeypatch.setattr(os, "replace", replace_together)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(_files.save_lessons, [Lessons(), Lessons()], [(__file__, 1)] * 2))
    assert list(tmp_path.iterdir()) == [entry]
