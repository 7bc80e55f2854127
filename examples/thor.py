"""Counts the steps that momentum and THOR need to reach one loss on Fashion-MNIST, at each of some rates."""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

import ascus
from ascus import Tensor, nn
from ascus.dataset import FashionMnistDataset

BATCH_SIZE = 256
TARGET = 0.4
WINDOW = 10
MOST_STEPS = 500


def batches(folder: Path) -> list[tuple[Tensor, Tensor]]:
    rows = FashionMnistDataset(str(folder), "train", shuffle=False).batch(BATCH_SIZE, drop_remainder=True)
    return [(images.float() / 255, labels.astype(ascus.int32)) for images, labels in rows]


def steps_to_target(make: Callable[[nn.Cell], nn.Optimizer], data: list[tuple[Tensor, Tensor]]) -> str:
    """The first step at which the mean of the last `WINDOW` losses is below `TARGET`."""
    ascus.set_seed(0)
    net = nn.SequentialCell(nn.Flatten(), nn.Dense(784, 128, activation="relu"), nn.Dense(128, 10))
    optimizer = make(net)
    step = nn.TrainOneStepCell(nn.WithLossCell(net, nn.CrossEntropyLoss()), optimizer)
    losses = []
    for count in range(MOST_STEPS):
        losses.append(float(step(*data[count % len(data)])))
        if np.mean(losses[-WINDOW:]) < TARGET:
            return str(count + 1)
    return f"over {MOST_STEPS}"


def momentum(rate: float, net: nn.Cell) -> nn.Optimizer:
    return nn.Momentum(net.trainable_params(), rate, 0.9)


def thor(rate: float, net: nn.Cell) -> nn.Optimizer:
    return nn.thor(net, Tensor(rate), Tensor(0.1), 0.9, batch_size=BATCH_SIZE, frequency=10)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("/usr/share/datasets/fashion-mnist"))
    data = batches(parser.parse_args().data)
    ascus.set_context(mode=ascus.GRAPH_MODE)
    for make, rates in ((momentum, (0.03, 0.05, 0.1, 0.2, 0.3)), (thor, (0.003, 0.01, 0.03))):
        for rate in rates:
            print(f"{make.__name__} at {rate}: {steps_to_target(partial(make, rate), data)} steps")


if __name__ == "__main__":
    main()
