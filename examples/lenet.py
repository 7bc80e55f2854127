"""Trains LeNet-5 on Fashion-MNIST, and saves its weights and a plot of its loss."""

import argparse
import sys
from pathlib import Path
from typing import Never

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from tqdm import tqdm

import ascus
from ascus import nn
from ascus.dataset import Dataset, FashionMnistDataset, transforms, vision
from ascus.train import Callback, Model, RunContext

BATCH_SIZE = 64
PEAK_RATE = 0.006


def lenet() -> nn.Cell:
    return nn.SequentialCell(
        nn.Conv2d(1, 6, 5, pad_mode="same", has_bias=True),
        nn.ReLU(),
        nn.MaxPool2d(2, stride=2),
        nn.Conv2d(6, 16, 5, pad_mode="valid", has_bias=True),
        nn.ReLU(),
        nn.MaxPool2d(2, stride=2),
        nn.Flatten(),
        nn.Dense(16 * 5 * 5, 120, activation="relu"),
        nn.Dense(120, 84, activation="relu"),
        nn.Dense(84, 10),
    )


def batches(folder: Path, usage: str) -> Dataset:
    return (
        FashionMnistDataset(str(folder), usage, shuffle=usage == "train")
        .map([vision.Normalize(mean=[73.0], std=[90.0]), vision.HWC2CHW()], "image")
        .map(transforms.TypeCast(ascus.int32), "label")
        .batch(BATCH_SIZE)
    )


def one_cycle(steps: int) -> list[float]:
    """A rate for each step: up to the peak in the first quarter, then down to nothing."""
    return list(np.interp(range(steps), [0, steps / 4, steps], [PEAK_RATE / 10, PEAK_RATE, 0]))


class Progress(Callback):
    """Moves a progress bar, and keeps the loss of every step."""

    def __init__(self, bar: "tqdm[Never]") -> None:
        self.bar = bar
        self.losses: list[float] = []

    def on_train_step_end(self, run_context: RunContext) -> None:
        state = run_context.original_args()
        outputs = state.net_outputs  # With loss scaling, (loss, overflow, scale).
        self.losses.append(float(outputs[0] if isinstance(outputs, tuple) else outputs))
        self.bar.set_postfix_str(f"epoch {state.cur_epoch_num}, loss {self.losses[-1]:.3f}", refresh=False)
        self.bar.update()


def plot(losses: list[float], path: Path) -> None:
    """Draws the loss of each step, under its running mean."""
    image = Image.new("RGB", (1600, 960), "white")  # Twice the final size, for smooth lines.
    draw = ImageDraw.Draw(image)
    draw.font = ImageFont.load_default(28)
    left, right, top, bottom = 120, 1520, 100, 840
    ceiling = np.ceil(2 * max(losses)) / 2
    x = np.linspace(left, right, len(losses) + 1)

    def y(loss: float) -> float:
        return float(bottom + (top - bottom) * loss / ceiling)

    for loss in np.linspace(0, ceiling, 6):
        draw.line([(left, y(loss)), (right, y(loss))], "gainsboro", 2)
        draw.text((left - 20, y(loss)), f"{loss:.1f}", "black", anchor="rm")
    for step in np.linspace(0, len(losses), 5, dtype=int):
        draw.text((x[step], bottom + 20), str(step), "black", anchor="mt")
    means = [float(np.mean(losses[max(0, step - 20) : step + 1])) for step in range(len(losses))]
    for curve, colour, width in [(losses, "lightsteelblue", 2), (means, "navy", 4)]:
        draw.line(list(zip(x[1:], map(y, curve), strict=True)), colour, width)
    draw.text((820, 50), "LeNet-5 on Fashion-MNIST: training loss", "black", anchor="mm")
    draw.text((820, 920), "step", "black", anchor="mm")
    image.reduce(2).save(path)


def train(data: Path, output: Path, epochs: int, amp_level: str) -> None:
    ascus.set_seed(0)
    ascus.set_context(mode=ascus.GRAPH_MODE)
    training, test = batches(data, "train"), batches(data, "test")
    steps = epochs * training.get_dataset_size()
    next(iter(test))  # A damaged file should show now, not after the training.
    output.mkdir(parents=True, exist_ok=True)

    network = lenet()
    optimizer = nn.Adam(network.trainable_params(), one_cycle(steps))
    model = Model(network, nn.CrossEntropyLoss(), optimizer, metrics={"accuracy"}, amp_level=amp_level)
    with tqdm(total=steps, desc="Training", unit="step") as bar:
        progress = Progress(bar)
        model.train(epochs, training, callbacks=progress)
    print(f"Test accuracy: {model.eval(test)['accuracy']:.2%}")

    ascus.save_checkpoint(network, output / "lenet.ckpt")
    plot(progress.losses, output / "loss.png")
    print(f"Saved {output / 'lenet.ckpt'} and {output / 'loss.png'}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument("--data", type=Path, default="/usr/share/datasets/fashion-mnist", help="the dataset")
    parser.add_argument("--output", type=Path, default="output", help="the folder for the results")
    parser.add_argument("--epochs", type=int, default=2, help="passes through the training images")
    parser.add_argument("--amp-level", default="O0", help="the level of mixed precision, such as O2")
    arguments = parser.parse_args()
    if arguments.epochs < 1:
        parser.error("--epochs must be at least 1")
    try:
        train(arguments.data, arguments.output, arguments.epochs, arguments.amp_level)
    except (OSError, RuntimeError, ValueError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
