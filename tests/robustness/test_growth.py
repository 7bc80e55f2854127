"""Long runs take no more memory than short ones. Run as a module, this prints the figures."""

import ctypes
import gc
import subprocess
import sys
import weakref
from pathlib import Path

import pytest

from tests.conftest import ROOT
from tests.robustness.models import WAYS, Network, batch, training_step

STEPS, MODELS = 100_000, 1000


def resident_bytes():
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)
    [line] = [line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith("VmRSS")]
    return int(line.split()[1]) << 10


def growth(work, warm_up, count):
    """Over `count` turns, after the first have filled the allocators' pools and the bounded caches."""
    for number in range(warm_up):
        work(number)
    before = resident_bytes()
    for number in range(count):
        work(number)
    return resident_bytes() / before - 1


def growth_over_steps(way):
    step = training_step(Network(2), way)
    return growth(lambda number: step(*batch(number, 1)).item(), 1000, STEPS)


def growth_over_models(way):
    def train_and_drop(number):
        step = training_step(Network(1 + number % 4), way)
        step(*batch(number))
        step(*batch(number))

    return growth(train_and_drop, 300, MODELS)


CASES = [("steps", way) for way in WAYS[:2]] + [("models", way) for way in WAYS]


def measured(kind, way):
    """In a process of its own, where nothing that other tests left can absorb the growth."""
    program = f"from tests.robustness.test_growth import *; print(growth_over_{kind}({way!r}))"
    return float(subprocess.check_output([sys.executable, "-c", program], cwd=ROOT))


@pytest.mark.measures_memory
@pytest.mark.parametrize(("kind", "way"), CASES)
def test_memory_grows_by_under_one_percent(kind, way):
    assert measured(kind, way) < 0.01


@pytest.mark.parametrize("way", WAYS)
def test_a_dropped_model_is_freed_without_the_collector(way):
    network = Network(2)
    step, weight = training_step(network, way), weakref.ref(network.head.weight)
    step(*batch(0))
    gc.collect()
    gc.disable()
    try:
        del network, step
        assert weight() is None
    finally:
        gc.enable()


if __name__ == "__main__":
    for case in CASES:
        print(*case, f"{measured(*case):+.2%}", sep=", ", flush=True)
