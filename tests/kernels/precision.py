"""What every hand-written Float32 kernel owes: Float64's results, and the same bits on any number of threads.

Float64 has none of these kernels. It runs the decompositions, which tests/ops checks against NumPy.
"""

from contextlib import contextmanager

import numpy as np

import ascus
from ascus import Tensor, _core


def normal(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape).astype(np.float32)


@contextmanager
def threads(count):
    before = _core.thread_count()
    _core.set_thread_count(count)
    try:
        yield
    finally:
        _core.set_thread_count(before)


def assert_near(got, wanted):
    """Within 1e-5 by norm, and not finite in the same places."""
    finite = np.isfinite(wanted)
    np.testing.assert_array_equal(np.isfinite(got), finite)
    np.testing.assert_array_equal(got[~finite], wanted[~finite])
    assert np.linalg.norm(got[finite] - wanted[finite]) <= 1e-5 * np.linalg.norm(wanted[finite]) + 1e-12


def as_tuple(results):
    return tuple(results) if isinstance(results, tuple | list) else (results,)


def with_gradients(function, count):
    """A function that gives the results, then the gradients of the first `count` arguments."""

    def weighted(*args):
        results = as_tuple(function(*args))
        return sum((y * Tensor(normal(*y.shape, seed=7), y.dtype)).sum() for y in results)

    gradients = ascus.grad(weighted, tuple(range(count)))
    return lambda *args: as_tuple(function(*args)) + as_tuple(gradients(*args))


def check(function, *arrays, differentiated=0):
    """Holds `function` to its Float64 self, eagerly and compiled."""
    if differentiated:
        function = with_gradients(function, differentiated)

    def run(callee, dtype):
        args = [Tensor(a.astype(dtype) if a.dtype == np.float32 else a) for a in arrays]
        return [result.asnumpy() for result in as_tuple(callee(*args))]

    wanted = run(function, np.float64)
    for callee in (function, ascus.jit(function)):
        with threads(1):
            results = run(callee, np.float32)
        for got, reference in zip(results, wanted, strict=True):
            assert_near(got, reference)
        for count in (2, 5):
            with threads(count):
                for again, got in zip(run(callee, np.float32), results, strict=True):
                    np.testing.assert_array_equal(again, got)
