"""The guide's overview of the API's three levels."""

import mindspore
import pytest
from mindspore import Model, dataset, ms_function, nn, ops

from tests.guide.helpers import floats


def test_architecture(mode):
    """One step of descent is the same at each level."""
    x, y = floats([[1], [2]]), floats([[3], [6]])
    weight = floats([[1]])
    slope = ops.GradOperation()(lambda w: ops.ReduceMean()((ops.MatMul()(x, w) - y) ** 2))(weight)
    by_cells, by_model = (nn.Dense(1, 1, "ones", has_bias=False) for _ in range(2))
    descend = nn.SGD(by_cells.trainable_params(), 0.1)
    nn.TrainOneStepCell(nn.WithLossCell(by_cells, nn.MSELoss()), descend)(x, y)
    data = dataset.NumpySlicesDataset((x.asnumpy(), y.asnumpy())).batch(2)
    Model(by_model, nn.MSELoss(), nn.SGD(by_model.trainable_params(), 0.1)).train(1, data)
    found = [weight - 0.1 * slope, by_cells.weight, by_model.weight]
    assert [each.item() for each in found] == pytest.approx([2, 2, 2])


def test_api_structure(mode):
    grad = ops.composite.GradOperation()

    def cube(x):
        return x * x * x

    def first(x):
        return grad(cube)(x)

    @ms_function
    def second(x):
        return grad(first)(x)

    assert str(second(mindspore.Tensor(2, mindspore.float32))) == "12.0"
