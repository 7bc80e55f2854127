"""The guide's first program: fitting a line to noisy points."""

import mindspore
import numpy as np
import pytest
from mindspore import Model, Tensor, dataset, nn
from mindspore.common.initializer import Normal
from mindspore.train.callback import Callback


class Line(nn.Cell):
    def __init__(self):
        super().__init__()
        self.fc = nn.Dense(1, 1, Normal(0.02), Normal(0.02))

    def construct(self, x):
        return self.fc(x)


class Trail(Callback):
    """Keeps the line after every step, as the guide does to animate it."""

    def __init__(self, line):
        self.line = line
        self.fits = []

    def step_end(self, run_context):
        self.fits.append([Tensor(parameter).asnumpy().item() for parameter in self.line.trainable_params()])


@pytest.mark.usefixtures("mode")
def test_one_epoch_finds_the_line():
    mindspore.set_seed(1)
    xs = np.random.uniform(-10, 10, (1600, 1)).astype(np.float32)
    ys = 2 * xs + 3 + np.random.normal(0, 1, xs.shape).astype(np.float32)
    points = dataset.GeneratorDataset(list(zip(xs, ys, strict=True)), column_names=["data", "label"])
    points = points.batch(16).repeat(1)
    assert points.get_dataset_size() == 100
    first = next(points.create_dict_iterator())
    assert {name: column.shape for name, column in first.items()} == {"data": (16, 1), "label": (16, 1)}

    line = Line()
    assert [str(parameter) for parameter in line.trainable_params()] == [
        "Parameter (name=fc.weight, shape=(1, 1), dtype=Float32, requires_grad=True)",
        "Parameter (name=fc.bias, shape=(1,), dtype=Float32, requires_grad=True)",
    ]
    optimizer = nn.Momentum(line.trainable_params(), learning_rate=0.005, momentum=0.9)
    trail = Trail(line)
    Model(line, nn.loss.MSELoss(), optimizer).train(1, points, callbacks=[trail], dataset_sink_mode=False)

    assert len(trail.fits) == 100
    assert trail.fits[-1] == [pytest.approx(2, abs=0.15), pytest.approx(3, abs=0.1)]
