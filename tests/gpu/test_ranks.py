"""Ranks that compute on GPUs.

They talk through NCCL where each has one of its own, and else through the host.
"""

from contextlib import closing

import numpy as np
import pytest

import ascus
from tests.distributed.networks import Cnn, Transformer
from tests.distributed.pool import Pool
from tests.distributed.test_servers import trained
from tests.distributed.test_training import alone, divided, in_data_parallel


def on_the_gpu(function, *args, **kwargs):
    assert ascus.get_context("device_target") == "GPU"
    ascus.device_context.gpu.conv_allow_tf32(False)
    return function(*args, **kwargs)


def test_ranks_follow_one_process():
    settings = {"dropout": 0.2}
    with closing(Pool(2, BACKEND="nccl")) as pool:
        shares = pool.outcomes(on_the_gpu, in_data_parallel, Cnn, "data_parallel", ascus.GRAPH_MODE)
        np.testing.assert_allclose(np.mean(shares, 0), alone(Cnn), atol=1e-3)
        for way in ({"model": 2}, {"stages": 2}):
            for found in pool.outcomes(on_the_gpu, divided, Transformer, settings=settings, **way):
                np.testing.assert_allclose(found, alone(Transformer, **settings), atol=1e-3)


def test_an_optimizer_on_the_host_takes_its_tables_along():
    (found, step), (expected, _) = trained("LazyAdam", target="CPU"), trained("LazyAdam")
    assert found == pytest.approx(expected, abs=1e-4)
    assert step.network.deep.embedding_table._part.whole == (5000, 8)
