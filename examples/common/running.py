"""An example's command line, and its progress bar."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
from tqdm import tqdm

import ascus
from ascus.dataset import Dataset
from ascus.train import LambdaCallback, Model, RunContext


def command_line(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument("--output", type=Path, default="output", help="the folder for the results")
    parser.add_argument("--quick", action="store_true", help="do just enough to see that it works")
    return parser


def count(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected at least 1, but got {text}")
    return int(text)


def run(main: Callable[[argparse.Namespace], None], parser: argparse.ArgumentParser) -> None:
    """In graph mode, with a seed. A missing or damaged file ends it with one line."""
    options = parser.parse_args()
    ascus.set_seed(0)
    ascus.set_context(mode=ascus.GRAPH_MODE)
    try:
        options.output.mkdir(parents=True, exist_ok=True)
        main(options)
    except (OSError, RuntimeError, ValueError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


def one_cycle(peak: float, steps: int) -> list[float]:
    """A rate for each step: up to the peak in the first quarter, then down to nothing."""
    return list(np.interp(range(steps), [0, steps / 4, steps], [peak / 10, peak, 0]))


def train(model: Model, epochs: int, data: Dataset, *callbacks: ascus.train.Callback) -> list[float]:
    """Returns the loss of every step."""
    losses: list[float] = []

    def note(context: RunContext) -> None:
        bar.n = context.original_args().cur_step_num - 1  # A run may have been resumed.
        outputs = context.original_args().net_outputs  # With loss scaling, (loss, overflow, scale).
        losses.append(float(outputs[0] if isinstance(outputs, tuple) else outputs))
        bar.set_postfix_str(f"loss {losses[-1]:.3f}", refresh=False)
        bar.update()

    with tqdm(total=epochs * data.get_dataset_size(), desc="Training", unit="step") as bar:
        model.train(epochs, data, [LambdaCallback(on_train_step_end=note), *callbacks])
    return losses
