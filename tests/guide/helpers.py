"""The network and the comparison that many pages share."""

import numpy as np
from mindspore import Model, Tensor, nn


class LeNet(nn.Cell):
    def __init__(self, init="he_uniform"):
        super().__init__()
        self.conv1 = nn.Conv2d(1, 6, 5, pad_mode="valid", weight_init=init)
        self.conv2 = nn.Conv2d(6, 16, 5, pad_mode="valid", weight_init=init)
        self.fc1, self.fc2, self.fc3 = (
            nn.Dense(*sizes, init, "zeros") for sizes in [(400, 120), (120, 84), (84, 10)]
        )
        self.relu, self.pool, self.flatten = nn.ReLU(), nn.MaxPool2d(2, 2), nn.Flatten()

    def construct(self, x):
        for conv in (self.conv1, self.conv2):
            x = self.pool(self.relu(conv(x)))
        return self.fc3(self.relu(self.fc2(self.relu(self.fc1(self.flatten(x))))))


def cross_entropy():
    return nn.SoftmaxCrossEntropyWithLogits(sparse=True, reduction="mean")


def momentum(net):
    return nn.Momentum(net.trainable_params(), 0.01, 0.9)


def model_of(net, metrics=None, **options):
    return Model(net, cross_entropy(), momentum(net), metrics or {"Accuracy": nn.Accuracy()}, **options)


def floats(values):
    return Tensor(np.array(values, np.float32))


def drawn(*shape):
    return floats(np.random.normal(size=shape))


def assert_close(found, expected, tolerance=1e-5):
    found, expected = (x.asnumpy() if isinstance(x, Tensor) else x for x in (found, expected))
    np.testing.assert_allclose(found, expected, rtol=tolerance, atol=tolerance)
