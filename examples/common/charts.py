"""Pictures of results."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.figure import Figure
from matplotlib.ticker import LogFormatter

rcParams["text.parse_math"] = False  # Texts here come from data, in which a dollar is a dollar.


@contextmanager
def figure(path: Path, title: str, columns: int = 1) -> Iterator[Any]:
    """Gives the axes to draw on, and then saves the picture."""
    picture = Figure((3 + 4 * columns, 4.5), layout="constrained")
    picture.suptitle(title, wrap=True)
    yield picture.subplots(1, columns)
    for axis in (axes.yaxis for axes in picture.axes if axes.get_yscale() == "log"):
        # The usual labels are formulas, which would stay as typed.
        axis.set_major_formatter(LogFormatter())
        axis.set_minor_formatter(LogFormatter(labelOnlyBase=False))
    picture.savefig(path, dpi=110)
    print(f"Saved {path}")


def plot_losses(path: Path, title: str, losses: Sequence[float]) -> None:
    """Each step's, under their running mean."""
    with figure(path, title) as axes:
        axes.plot(losses, color="lightsteelblue")
        axes.plot(
            [np.mean(losses[max(0, step - 20) : step + 1]) for step in range(len(losses))], color="navy"
        )
        axes.set(xlabel="step", ylabel="training loss")


def draw_bars(axes: Any, names: Sequence[str], values: Sequence[float], meaning: str) -> None:
    """From the top down."""
    axes.barh(range(len(names)), values, tick_label=names, color="navy")
    axes.invert_yaxis()
    axes.set_xlabel(meaning)
