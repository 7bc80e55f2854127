"""The ROC curve, and the area under a curve."""

from typing import Any

import numpy as np

from ascus import _arguments
from ascus.train._metrics.base import Array, Builtin, rearrange_inputs


class ROC(Builtin):
    """The rates of false and true positives at each threshold. With `class_num`, a curve for each class."""

    def __init__(self, class_num: int | None = None, pos_label: int | None = None) -> None:
        super().__init__()
        self.class_num = _arguments.of_type("ROC", "class_num", class_num, int, type(None))
        self.pos_label = _arguments.of_type("ROC", "pos_label", pos_label, int, type(None))
        if pos_label is not None and class_num not in (None, 1):
            raise ValueError(
                "ROC: with class_num each class is the positive one in turn, so give no pos_label"
            )

    def clear(self) -> None:
        """Forgets every batch."""
        self._batches: list[tuple[Array, Array]] = []

    @rearrange_inputs
    def update(self, *inputs: Any) -> None:
        """Adds a batch of scores and labels."""
        scores, labels = self._arrays(inputs, "scores", "labels")
        if self.class_num in (None, 1):
            if scores.shape != labels.shape:
                raise ValueError(
                    f"ROC: without class_num, scores and labels need one shape, but have {scores.shape} and "
                    f"{labels.shape}"
                )
            positive = 1 if self.pos_label is None else self.pos_label
            self._batches.append((scores.flatten()[:, None], labels.reshape(-1, 1) == positive))
            return
        scores, classes = self._scores_and_classes(inputs)
        if (count := scores.shape[1]) != self.class_num:
            raise ValueError(f"ROC: class_num is {self.class_num}, but the scores are for {count} classes")
        rows = np.moveaxis(scores, 1, -1).reshape(-1, count).copy()
        self._batches.append((rows, classes.reshape(-1, 1) == np.arange(count)))

    def eval(self) -> tuple[Any, ...]:
        """`(false positive rates, true positive rates, thresholds)`; with `class_num`, a list of each."""
        self._check_has_data(self._batches)
        scores, truths = (np.concatenate(part).T for part in zip(*self._batches, strict=True))
        curves = list(map(_curve, scores, truths))
        return curves[0] if len(curves) == 1 else tuple(map(list, zip(*curves, strict=True)))


def _curve(scores: Array, is_positive: Array) -> tuple[Array, Array, Array]:
    if is_positive.all() or not is_positive.any():
        raise ValueError("ROC: a curve needs both positive and negative samples")
    levels, level_of = np.unique(scores, return_inverse=True)
    counts = (np.bincount(level_of[side], minlength=len(levels)) for side in (~is_positive, is_positive))
    false, true = (np.r_[0, count[::-1].cumsum()] / count.sum() for count in counts)
    # The first threshold is above every score, so that the curve starts at the origin.
    return false, true, np.r_[levels[-1] + 1, levels[::-1]]


def auc(x: Any, y: Any, reorder: bool = False) -> float:
    """The area under the straight lines through the points. `x` must be in order, unless `reorder` is set."""
    x, y = (
        np.asarray(_arguments.of_type("auc", "x and y", v, np.ndarray, list), np.float64).squeeze()
        for v in (x, y)
    )
    if x.ndim != 1 or x.shape != y.shape or len(x) < 2:
        raise ValueError(
            f"auc: x and y must be vectors of 2 or more points, but have shapes {x.shape} and {y.shape}"
        )
    if reorder:
        order = np.lexsort((y, x))
        x, y = x[order], y[order]
    widths = np.diff(x)
    if (widths < 0).any() and (widths > 0).any():
        raise ValueError("auc: x neither rises nor falls throughout; pass reorder=True to sort it")
    return float(np.abs(widths) @ (y[1:] + y[:-1]) / 2)
