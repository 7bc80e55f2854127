"""A small network with one of each kind of state, and steps that train it."""

import numpy as np

import ascus
from ascus import Tensor, mint, nn, ops


class Network(nn.Cell):
    def __init__(self, width):
        super().__init__()
        self.image = nn.SequentialCell(
            nn.Conv2d(1, width, 3), nn.BatchNorm2d(width), nn.ReLU(), nn.MaxPool2d(2, 2)
        )
        self.dropout = nn.Dropout(p=0.2)
        self.head = nn.Dense(16 * width, 3)

    def construct(self, images):
        features = self.dropout(self.image(images).flatten(start_dim=1))
        scores = self.head(features + 0.01 * mint.randn_like(features))
        if scores.abs().max() > 1:
            scores = scores / 2
        return scores


def batch(seed, size=4):
    random = np.random.default_rng(seed)
    return Tensor(random.standard_normal((size, 1, 8, 8), np.float32)), Tensor(
        random.integers(0, 3, size, np.int32)
    )


#: Ways to run a step: op by op, as one graph, and as a compiled network under an eager gradient.
WAYS = ["eager", "compiled", "compiled forward"]


def training_step(network, way):
    optimizer = nn.Adam(network.set_train().trainable_params(), 1e-3)

    def loss_of(images, labels):
        return ops.cross_entropy(network(images), labels)

    forward = ascus.jit(loss_of, fullgraph=True) if way == "compiled forward" else loss_of
    loss_and_gradients = ascus.value_and_grad(forward, None, optimizer.parameters)

    def step(images, labels):
        loss, gradients = loss_and_gradients(images, labels)
        optimizer(gradients)
        return loss

    return ascus.jit(step, fullgraph=True) if way == "compiled" else step


def trained(seed, way, steps=5):
    """The losses and weights of a run that depends on nothing but its arguments."""
    ascus.set_seed(seed)
    ascus.manual_seed(seed)
    network = Network(4 + seed)
    # Large enough for a compiled step to let other threads run.
    step, data = training_step(network, way), batch(seed, 64)
    losses = [step(*data).item() for _ in range(steps)]
    return losses, [parameter.asnumpy().tobytes() for parameter in network.get_parameters()]
