"""A decoder's caches: rows of Parameters, written at a position that is a tensor."""

import os
import subprocess
import sys

import numpy as np
import pytest

from ascus import Parameter, Tensor, jit


def caches_and_writer():
    caches = [Parameter(np.zeros((3, 5, 7), np.float32)) for _ in range(2)]

    @jit
    def write(position, row):
        for cache in caches:
            cache[:, position] = row

    return caches, lambda position: write(Tensor([position]), Tensor(np.ones((3, 1, 7), np.float32)))


def test_a_bad_position_writes_nothing():
    caches, write = caches_and_writer()
    write(-2)
    with pytest.raises(IndexError, match="index 5 is out of range for axis 1"):
        write(5)
    for cache in caches:
        np.testing.assert_array_equal(cache.asnumpy().sum((0, 2)), [0, 0, 0, 21, 0])


def test_caches_are_not_copied():
    script = "from tests.kernels.test_caches import caches_and_writer; caches_and_writer()[1](2)"
    environment = os.environ | {"ASCUS_DEBUG": "kernels"}
    log = subprocess.run(
        [sys.executable, "-c", script], env=environment, capture_output=True, text=True, check=True
    ).stderr
    assert log.count("scatter{") == 2
    assert "copy of Float32[3, 5, 7]" not in log
