"""The guide's table of MindSpore 1.3's spellings. Those that need files or ranks are with their pages."""

from operator import attrgetter

import mindspore
import numpy as np
import pytest
from mindspore import Tensor, context, dataset, ms_function, nn, ops

from tests.guide.helpers import assert_close, drawn, floats

SAME = {
    "context.ParallelMode": "ParallelMode",
    "context.set_context": "set_context",
    "dataset.vision.c_transforms.Rescale": "dataset.vision.Rescale",
    "dataset.vision.py_transforms.ToTensor": "dataset.vision.ToTensor",
    "dataset.transforms.c_transforms.TypeCast": "dataset.transforms.TypeCast",
    "dataset.transforms.py_transforms.RandomApply": "dataset.transforms.RandomApply",
    "nn.Accuracy": "train.Accuracy",
    "nn.metrics.Recall": "train.Recall",
    "train.callback.LossMonitor": "train.LossMonitor",
    "train.serialization.load_checkpoint": "load_checkpoint",
    "communication.management.init": "communication.init",
}


@pytest.mark.parametrize("older", SAME)
def test_an_older_path_leads_to_the_same_object(older):
    assert attrgetter(older)(mindspore) is attrgetter(SAME[older])(mindspore)


def test_spellings(set_context):
    class Twice(nn.Cell):
        @ms_function
        def construct(self, x):
            return ops.TensorAdd()(x, x)

    set_context(device_target="CPU")
    assert context.get_context("device_target") == mindspore.get_current_device().device_target == "CPU"
    x = floats([[3, 4], [6, 8]])
    assert Twice()(x).tolist() == ms_function(lambda x: x * 2)(x).tolist() == [[6, 8], [12, 16]]
    assert ops.GatherV2()(x, Tensor([1]), 0).tolist() == [[6, 8]]
    assert ops.Pack()([x[1], x[0]]).tolist() == [[6, 8], [3, 4]]
    assert ops.scalar_to_array(2.5).tolist() == 2.5
    assert nn.Norm(axis=1)(x).tolist() == [5, 10]
    assert nn.OneHot(depth=3)(Tensor([2, 0])).tolist() == [[0, 0, 1], [1, 0, 0]]
    assert nn.Range(1, 8, 2)().tolist() == [1, 3, 5, 7]
    assert nn.LinSpace(1, 4, 4)().tolist() == [1, 2, 3, 4]

    images = drawn(4, 3, 2, 2)
    assert_close(nn.GlobalBatchNorm(3).set_train()(images), nn.BatchNorm2d(3).set_train()(images))
    kept = nn.Dropout(0.8).set_train()(ops.ones(10000)).asnumpy()
    assert np.unique(kept).tolist() == [0, 1.25]
    assert np.mean(kept > 0) == pytest.approx(0.8, abs=0.02)

    rows = dataset.NumpySlicesDataset({"a": [1], "b": [2], "c": [3]})
    rows = rows.map(lambda a: -a, "a", column_order=["c", "a"])
    assert [[x.item() for x in row] for row in rows] == [[3, -1]]
