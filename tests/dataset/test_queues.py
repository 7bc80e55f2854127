import numpy as np
import pytest
from mindspore._c_expression import init_exec_dataset

import ascus
from ascus import nn


def test_a_network_reads_a_row_at_each_call(mode):
    queue = ascus.dataset.NumpySlicesDataset(np.arange(4), shuffle=False).batch(2).device_que()
    assert init_exec_dataset(queue.queue_name, 2, 2, [ascus.int64], [[2]], [])
    queue.send(2)
    read = nn.GetNextSingleOp([ascus.int64], [(2,)], queue.queue_name)
    assert [read()[0].tolist() for _ in range(4)] == [[0, 1], [2, 3]] * 2
    with pytest.raises(RuntimeError, match="has no row left"):
        read()
    with pytest.raises(ValueError, match="no queue named 'other'"):
        nn.GetNextSingleOp([ascus.int64], [(2,)], "other")()
