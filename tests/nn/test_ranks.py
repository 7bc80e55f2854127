import numpy as np
import pytest

from ascus import Parameter, Tensor, communication, nn
from tests.nn.helpers import normal


def test_a_job_of_one_process_is_its_rank_zero(monkeypatch):
    monkeypatch.setenv("RANK_SIZE", "1")
    communication.init()
    assert (communication.get_rank(), communication.get_group_size()) == (0, 1)
    communication.release()
    with pytest.raises(ValueError, match="no group named 'odd'"):
        communication.get_rank("odd")


def test_shared_gradients_are_divided_by_the_degree(mode):
    weights = [Parameter(Tensor(0.0), "a"), Parameter(Tensor(0.0), "b", layerwise_parallel=True)]
    grads = Tensor(8.0), Tensor(8.0)
    assert list(map(float, nn.DistributedGradReducer(weights, True, 4)(grads))) == [2, 8]
    assert list(map(float, nn.DistributedGradReducer(weights, False, 4)(grads))) == [8, 8]


def test_one_rank_s_synchronised_statistics_are_its_own(mode):
    x = Tensor(normal(4, 3, 2, 2))
    found = nn.SyncBatchNorm(3, process_groups=[[0]]).set_train()(x)
    np.testing.assert_array_equal(found.asnumpy(), nn.BatchNorm2d(3).set_train()(x).asnumpy())
    with pytest.raises(ValueError, match="none has the number 1"):
        nn.SyncBatchNorm(3, process_groups=[[0, 1]])
