"""Ctrl-C during training, in a process of its own."""

import signal
import subprocess
import sys

import pytest

import ascus
from tests.conftest import ROOT

PROGRAM = """
import signal, sys
import ascus
from ascus.train import CheckpointConfig, LossMonitor, ModelCheckpoint
from tests.train import toy

signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job inherits SIG_IGN.
ascus.set_context(mode=int(sys.argv[2]))
network = ascus.nn.SequentialCell(ascus.nn.Dense(2, 50000), ascus.nn.Dense(50000, 3))
config = CheckpointConfig(async_save=sys.argv[3] == "True")
toy.model(network).train(10**6, toy.data(), [LossMonitor(), ModelCheckpoint("net", sys.argv[1], config)])
"""


@pytest.mark.parametrize("async_save", [False, True])
def test_ctrl_c_ends_training_and_leaves_only_whole_checkpoints(async_save, tmp_path, mode):
    command = [sys.executable, "-c", PROGRAM, tmp_path, str(mode), str(async_save)]
    with subprocess.Popen(
        command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            # Each line comes just before a save, so the signal tends to land in one.
            lines = [process.stdout.readline() for _ in range(3)]
            process.send_signal(signal.SIGINT)
            _, errors = process.communicate(timeout=60)
        finally:
            process.kill()
    assert lines[-1].startswith("epoch: 1 step: 3"), errors
    assert errors.endswith("KeyboardInterrupt\n"), errors
    saved = [path for path in tmp_path.iterdir() if path.name != "net-graph.meta"]
    assert saved
    for path in saved:
        assert path.suffix == ".ckpt"
        assert list(ascus.load_checkpoint(path))[-1] == "moments.1.bias"
