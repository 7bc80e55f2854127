"""Forks, pools, pickles, Ctrl-C and exits. Those of data pipelines are in tests/dataset/test_lifetime.py."""

import copy
import multiprocessing
import pickle
import subprocess
import sys
import textwrap

import numpy as np
import pytest

import ascus
from ascus import nn
from tests.conftest import ROOT
from tests.robustness.models import WAYS, Network, batch, trained

PROLOGUE = """
import os, signal, sys, threading, time, warnings
import ascus
from ascus import ops
from tests.robustness.models import *

warnings.simplefilter("ignore", DeprecationWarning)  # Python warns of any fork beside threads.
signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job inherits SIG_IGN.

def succeeds_in_a_child(work):
    if (child := os.fork()) == 0:
        signal.alarm(60)
        os._exit(0 if work() else 1)
    return os.waitpid(child, 0)[1] == 0

def in_the_background(work):
    has_started = threading.Event()
    def repeat():
        while True:
            work()
            has_started.set()
    threading.Thread(target=repeat, daemon=True).start()
    has_started.wait()

def is_interrupted(work):
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
    try:
        work()
    except KeyboardInterrupt:
        return True
"""

PROGRAMS = {
    "fork after computing on every core": """
        x = ops.ones((512, 512))
        square = ascus.jit(lambda x: (x @ x).sum())
        def computes():
            return square(x).item() == 512**3 and (x.double() @ x.double()).max() == 512
        assert computes() and succeeds_in_a_child(computes) and computes()
        """,
    "fork in the middle of training": """
        step, data = training_step(Network(16), "compiled"), batch(0, 256)
        step(*data)
        reading, writing = os.pipe()
        assert succeeds_in_a_child(lambda: os.write(writing, str(step(*data).item()).encode()))
        assert abs(float(os.read(reading, 100)) - step(*data).item()) < 1e-5
        """,
    "fork while other threads trace and train": """
        for way in WAYS:
            in_the_background(lambda way=way: trained(1, way, steps=2))
        for _ in range(10):
            assert succeeds_in_a_child(lambda: trained(2, "compiled forward", steps=1))
        """,
    "interrupt an endless compiled loop": """
        @ascus.jit(fullgraph=True)
        def halved(x):
            while x > 1:
                x = x / 2
            return x
        assert halved(ascus.Tensor(8.0)) == 1
        assert is_interrupted(lambda: halved(ascus.Tensor(float("inf"))))
        assert halved(ascus.Tensor(6.0)) == 0.75
        """,
    "interrupt a trace": """
        network, waits = Network(2), [True]
        def slowly(images):
            scores = network(images)
            if waits:
                time.sleep(100)
            return scores
        weights = network.head.weight.asnumpy().copy()
        assert is_interrupted(lambda: ascus.jit(slowly)(batch(0)[0]))
        assert (network.head.weight.asnumpy() == weights).all()
        assert training_step(network, "compiled")(*batch(0)) > 0
        """,
    "interrupt training, and go on": """
        for way in WAYS:
            step, data = training_step(Network(2), way), batch(0)
            step(*data)
            assert is_interrupted(lambda: any(step(*data) < 0 for _ in range(10**9)))
            assert step(*data) >= 0
        """,
    "exit while daemon threads train": """
        for way in WAYS:
            step, data = training_step(Network(16), way), batch(0, 256)
            in_the_background(lambda step=step: step(*data))
        """,
    "exit while a daemon thread traces": """
        in_the_background(lambda: trained(1, "compiled", steps=1))
        """,
    "exit with live iterators and pending gradients": """
        from tests.train import toy
        rows = toy.data().repeat().create_tuple_iterator()
        elements = iter(next(rows)[0])
        next(elements)
        _, pull_back = ascus.vjp(ascus.jit(Network(2).construct), batch(0)[0])
        """,
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_process_ends_cleanly(name, tmp_path, monkeypatch):
    # In a file, since control flow is compiled from its source.
    (tmp_path / "program.py").write_text(PROLOGUE + textwrap.dedent(PROGRAMS[name]))
    monkeypatch.setenv("PYTHONPATH", str(ROOT), prepend=":")
    command = [sys.executable, tmp_path / "program.py"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_a_pool_trains_and_exchanges_tensors_and_networks(method, monkeypatch):
    monkeypatch.chdir(ROOT)
    network, (images, _) = Network(3), batch(0)
    expected = [trained(1, way)[0] for way in WAYS], network(images)
    with multiprocessing.get_context(method).Pool(2) as pool:
        runs = pool.starmap(trained, [(1, way) for way in WAYS])
        np.testing.assert_allclose([losses for losses, _ in runs], expected[0], 1e-4)
        scores = pool.apply(network, [images])
    assert isinstance(scores, ascus.Tensor)
    np.testing.assert_allclose(scores.asnumpy(), expected[1].asnumpy(), atol=0.1)  # The noise differs.


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))])
def test_a_copy_made_in_the_middle_of_training_goes_on_alike(duplicate, mode):
    network = nn.SequentialCell(nn.Conv2d(1, 2, 3), nn.BatchNorm2d(2), nn.Flatten(), nn.Dense(128, 3))
    with_loss = nn.WithLossCell(network, nn.CrossEntropyLoss())
    step = nn.TrainOneStepCell(with_loss, nn.Adam(network.trainable_params(), 0.01)).set_train()
    step(*batch(0))
    twin = duplicate(step)
    assert [twin(*batch(i)).item() for i in range(3)] == [step(*batch(i)).item() for i in range(3)]


def test_a_copy_of_the_default_generator_goes_on_by_itself():
    twin = pickle.loads(pickle.dumps(ascus.manual_seed(3)))
    assert ascus.mint.rand(3, generator=twin).tolist() == ascus.mint.rand(3).tolist()
