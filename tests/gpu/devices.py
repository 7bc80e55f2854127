"""Running one thing on both back ends."""

import contextlib
import os
import subprocess
import sys
import textwrap

import numpy as np

import ascus


@contextlib.contextmanager
def on_cpu():
    ascus.set_device("CPU")
    try:
        yield
    finally:
        ascus.set_device("GPU")


def arrays_of(results):
    return [y.asnumpy() for y in (results if isinstance(results, (tuple, list)) else [results])]


def assert_agrees(function, *arrays, tolerance=0.0):
    """`function` gives the CPU's results: their very values, or within `tolerance` of the largest."""
    with on_cpu():
        expected = arrays_of(function(*map(ascus.Tensor, arrays)))
    for got, wanted in zip(arrays_of(function(*map(ascus.Tensor, arrays))), expected, strict=True):
        assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape)
        if tolerance:
            wide = wanted.astype(np.float64)
            np.testing.assert_allclose(got.astype(np.float64), wide, 0, tolerance * np.abs(wide).max())
        else:
            np.testing.assert_array_equal(got, wanted)


def draw(*shape, dtype=np.float32, seed=0):
    return np.random.default_rng(seed).normal(size=shape).astype(dtype)


def output_of(program, **environment):
    """What a program prints in a new process, which starts by choosing the GPU."""
    source = "import numpy as np, ascus\nfrom ascus import Tensor, _devices, ops\nascus.set_device('GPU')\n"
    result = subprocess.run(
        [sys.executable, "-c", source + textwrap.dedent(program)],
        env=os.environ | environment,
        capture_output=True,
        text=True,
        check=False,
        timeout=300,
    )
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()
