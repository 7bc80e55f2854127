import numpy as np

import ascus
from ascus import Tensor


def tensor(*values, dtype=np.float32):
    return Tensor(np.array(values[0] if len(values) == 1 else values, dtype))


def assert_same(got, want):
    """The same structure, the same Python types, and tensors of the same dtype, shape and elements."""
    if isinstance(want, Tensor):
        assert isinstance(got, Tensor)
        assert (got.dtype, got.shape) == (want.dtype, want.shape)
        np.testing.assert_allclose(got.asnumpy(), want.asnumpy(), rtol=1e-5, atol=1e-6)
        return
    assert type(got) is type(want)
    if isinstance(want, dict):
        assert list(got) == list(want)
        assert_same(list(got.values()), list(want.values()))
    elif isinstance(want, tuple | list):
        for pair in zip(got, want, strict=True):
            assert_same(*pair)
    else:
        assert got == want


def compile_count(function, *args):
    """How often `function` has been compiled, after one more call."""
    (graph,) = ascus.explain(function, *args).graphs
    return len(graph.compiles)
