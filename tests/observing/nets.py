"""Networks for the tools to look at."""

import inspect

import numpy as np

import ascus
from ascus import Tensor, nn, ops


class Net(nn.Cell):
    def __init__(self, width=8):
        super().__init__()
        self.conv, self.scale = nn.Conv2d(1, 4, 3), ops.Mul()
        self.layers = nn.CellList([nn.Dense(4 * 6 * 6, width), nn.Dense(width, 3)])

    def construct(self, x):
        x = ops.relu(self.conv(x)).flatten(start_dim=1)
        return self.layers[1](ops.tanh(self.scale(self.layers[0](x), 0.5)) + 1)


def training_step(net=None):
    ascus.set_seed(0)
    net = net or Net()
    loss = nn.WithLossCell(net, nn.SoftmaxCrossEntropyWithLogits(sparse=True, reduction="mean"))
    return nn.TrainOneStepCell(loss, nn.Momentum(net.trainable_params(), 0.1, 0.9)).set_train()


def batch(size=4):
    random = np.random.default_rng(0)
    return Tensor(random.normal(size=(size, 1, 6, 6)), ascus.float32), Tensor(
        random.integers(0, 3, size), ascus.int32
    )


def dataset(steps=6):
    return ascus.dataset.NumpySlicesDataset(
        tuple(x.asnumpy() for x in batch(4 * steps)), shuffle=False
    ).batch(4)


def model(net=None, **options):
    net = net or Net()
    loss = nn.SoftmaxCrossEntropyWithLogits(sparse=True, reduction="mean")
    return ascus.Model(net, loss, nn.Momentum(net.trainable_params(), 0.1, 0.9), **options)


def line_with(function, text):
    """As "file:line"."""
    lines, first = inspect.getsourcelines(function)
    return (
        f"{inspect.getsourcefile(function)}:{first + next(i for i, line in enumerate(lines) if text in line)}"
    )


def named(cell, name):
    cell.__class__ = type(name, (type(cell),), {})
    return cell
