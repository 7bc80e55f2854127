"""Five networks with inputs for them. This file also runs on the real MindSpore."""

import mindspore as ms
import numpy as np
from mindspore import nn

import in_mindspore as models

VOCABULARY, LENGTH = 50, 12


class Encoder(nn.Cell):
    def __init__(self):
        super().__init__()
        self.decoder = models.GPT(32, 4, 2, LENGTH, VOCABULARY)
        self.layer = nn.TransformerEncoderLayer(32, 4, 64, activation="gelu", batch_first=True)

    def construct(self, tokens):
        return self.decoder.head(self.layer(self.decoder.body(tokens)))


NETWORKS = {
    "lenet": (models.lenet, (1, 32, 32)),
    "resnet50": (models.resnet50, (3, 64, 64)),
    "mobilenet": (models.mobilenet, (3, 64, 64)),
    "lstm": (lambda: models.Sentiment(16, VOCABULARY), (LENGTH,)),
    "transformer": (Encoder, (LENGTH,)),
}


def made(name):
    """The network, with weights and statistics that keep its signals alive to the last layer."""
    net, random = NETWORKS[name][0](), np.random.default_rng(0)
    for parameter in net.get_parameters():
        shape = parameter.shape
        if len(shape) > 1:
            values = random.standard_normal(shape, np.float32) / np.sqrt(np.prod(shape[1:]))
        else:
            is_scale = parameter.name.endswith(("gamma", "variance"))
            values = random.uniform(-0.2, 0.2, shape) + is_scale
        parameter.set_data(ms.Tensor(values.astype(np.float32)))
    return net.set_train(False)


def batch(name, size):
    shape, random = (size, *NETWORKS[name][1]), np.random.default_rng(size)
    if len(shape) == 2:
        return random.integers(0, VOCABULARY, shape, np.int32)
    return random.standard_normal(shape, np.float32)


class Growing(nn.Cell):
    """Its loop and its branch depend on its input."""

    def __init__(self):
        super().__init__()
        self.gain = ms.Parameter(ms.Tensor([1.5, 2.0, 1.25], ms.float32), "gain")

    def construct(self, x):
        turns = ms.Tensor(0, ms.int32)
        while x.abs().sum() < 100:
            x = x * self.gain if x.sum() > 10 else x + 1
            turns = turns + 1
        return x, turns
