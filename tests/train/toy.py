"""A problem small enough to train in every test: three classes of points in the plane."""

import numpy as np

from ascus import nn
from ascus.dataset import GeneratorDataset
from ascus.train import Model

POINTS = np.random.default_rng(0).normal(size=(8, 2)).astype(np.float32)
LABELS = np.arange(8, dtype=np.int32) % 3


def data(rows=8):
    """Batches of two, in order."""
    return GeneratorDataset(list(zip(POINTS[:rows], LABELS, strict=False)), ["x", "y"], shuffle=False).batch(
        2
    )


def model(network=None, **options):
    network = nn.Dense(2, 3, "zeros", "zeros") if network is None else network
    return Model(network, nn.CrossEntropyLoss(), nn.Momentum(network.trainable_params(), 0.1, 0.9), **options)


def reference(epochs):
    """The loss at each step of training `model()` on `data()`, and the final weight and bias."""
    inputs = np.c_[POINTS, np.ones(8)]
    weights, velocity, losses = np.zeros((3, 3)), 0, []
    for start in [0, 2, 4, 6] * epochs:
        x, truth = inputs[start : start + 2], np.eye(3)[LABELS[start : start + 2]]
        odds = np.exp(x @ weights.T)
        probabilities = odds / odds.sum(1, keepdims=True)
        losses.append(-(truth * np.log(probabilities)).sum() / 2)
        velocity = 0.9 * velocity + (probabilities - truth).T @ x / 2
        weights -= 0.1 * velocity
    return losses, weights[:, :2], weights[:, 2]
