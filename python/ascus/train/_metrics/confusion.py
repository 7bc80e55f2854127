"""The confusion matrix, and the rates that follow from it."""

from typing import Any

import numpy as np

from ascus import _arguments
from ascus.train._metrics.base import Array, Builtin, ratio, rearrange_inputs

_SUMMED_AXES = {"no_norm": None, "target": (1,), "prediction": (0,), "all": (0, 1)}
_REDUCED_AXES = {
    "none": None,
    "mean": (0, 1),
    "sum": (0, 1),
    "mean_batch": (0,),
    "sum_batch": (0,),
    "mean_channel": (1,),
    "sum_channel": (1,),
}


class ConfusionMatrix(Builtin):
    """How often each true class (a row) is predicted as each class (a column).

    `normalize` divides by the sums for each `'target'`, each `'prediction'` or `'all'`. Floats shaped like
    the labels are compared with `threshold`.
    """

    def __init__(self, num_classes: int, normalize: str = "no_norm", threshold: float = 0.5) -> None:
        self.num_classes = _arguments.integer("ConfusionMatrix", "num_classes", num_classes, at_least=1)
        self.normalize = _arguments.one_of("ConfusionMatrix", "normalize", normalize, *_SUMMED_AXES)
        self.threshold = _arguments.number("ConfusionMatrix", "threshold", threshold)
        super().__init__()

    def clear(self) -> None:
        """Forgets every batch."""
        self._matrix = np.zeros((self.num_classes, self.num_classes))

    @rearrange_inputs
    def update(self, *inputs: Any) -> None:
        """Adds a batch of predictions and labels."""
        chosen, classes = self._arrays(inputs, "predictions", "labels")
        if chosen.shape != classes.shape:
            scores, classes = self._scores_and_classes(inputs)
            chosen = scores.argmax(axis=1)
        elif chosen.dtype.kind not in "iub":
            chosen = chosen >= self.threshold
        cells = tuple(self._classes_below(x, self.num_classes).ravel() for x in (classes, chosen))
        np.add.at(self._matrix, cells, 1)

    def eval(self) -> Array:
        """The matrix."""
        self._check_has_data(self._matrix.any())
        axes = _SUMMED_AXES[self.normalize]
        return (
            self._matrix.copy()
            if axes is None
            else ratio(self._matrix, self._matrix.sum(axes, keepdims=True))
        )


def _rates(tp: Array, fp: Array, tn: Array, fn: Array) -> dict[tuple[str, ...], Array]:
    """Each rate under its names; NaN where it is not defined."""
    with np.errstate(divide="ignore", invalid="ignore"):
        tpr, tnr, ppv, npv = tp / (tp + fn), tn / (tn + fp), tp / (tp + fp), tn / (tn + fn)
        margins = (tp + fn) * (tn + fp) * (tp + fp) * (tn + fn)
        return {
            ("sensitivity", "recall", "hit rate", "true positive rate", "tpr"): tpr,
            ("specificity", "selectivity", "true negative rate", "tnr"): tnr,
            ("precision", "positive predictive value", "ppv"): ppv,
            ("negative predictive value", "npv"): npv,
            ("miss rate", "false negative rate", "fnr"): 1 - tpr,
            ("fall out", "false positive rate", "fpr"): 1 - tnr,
            ("false discovery rate", "fdr"): 1 - ppv,
            ("false omission rate", "for"): 1 - npv,
            ("prevalence threshold", "pt"): (np.sqrt(tpr * (1 - tnr)) + tnr - 1) / (tpr + tnr - 1),
            ("threat score", "critical success index", "ts", "csi"): tp / (tp + fn + fp),
            ("accuracy", "acc"): (tp + tn) / (tp + fp + tn + fn),
            ("balanced accuracy", "ba"): (tpr + tnr) / 2,
            ("f1 score", "f1"): 2 * tp / (2 * tp + fp + fn),
            ("matthews correlation coefficient", "mcc"): (tp * tn - fp * fn) / np.sqrt(margins),
            ("fowlkes mallows index", "fm"): np.sqrt(ppv * tpr),
            ("informedness", "bookmaker informedness", "bm"): tpr + tnr - 1,
            ("markedness", "deltap", "mk"): ppv + npv - 1,
        }


class ConfusionMatrixMetric(Builtin):
    """A rate such as `'sensitivity'` or `'f1 score'`, from flags of shape (N, C, ...).

    The counts of all samples and channels are pooled. With `calculation_method`, each has its own rate, and
    `decrease` reduces those that are defined. `skip_channel` leaves out channel 0, the background.
    """

    def __init__(
        self,
        skip_channel: bool = True,
        metric_name: str = "sensitivity",
        calculation_method: bool = False,
        decrease: str = "mean",
    ) -> None:
        super().__init__()
        owner = "ConfusionMatrixMetric"
        self.skip_channel = _arguments.flag(owner, "skip_channel", skip_channel)
        self.calculation_method = _arguments.flag(owner, "calculation_method", calculation_method)
        self.decrease = _arguments.one_of(owner, "decrease", decrease, *_REDUCED_AXES)
        self.metric_name = _arguments.of_type(owner, "metric_name", metric_name, str)
        rates = {name: names for names in _rates(*np.ones((4, 1))) for name in names}
        self._names = rates[
            _arguments.one_of(owner, "metric_name", metric_name.lower().replace("_", " "), *rates)
        ]

    def clear(self) -> None:
        """Forgets every batch."""
        self._counts: list[Array] = []

    @rearrange_inputs
    def update(self, *inputs: Any) -> None:
        """Adds a batch of predicted and true flags, with the classes along axis 1."""
        pair = tuple(x[:, None] if x.ndim == 1 else x for x in self._arrays(inputs, "predictions", "labels"))
        first = int(self.skip_channel and pair[0].ndim > 1 and pair[0].shape[1] > 1)
        found, true = (x[:, first:] == 1 for x in self._flags(pair))
        outcomes = np.stack([found & true, found & ~true, ~found & ~true, ~found & true])
        self._counts.append(outcomes.sum(axis=tuple(range(3, outcomes.ndim)), dtype=np.float64))

    def eval(self) -> Any:
        """The rate."""
        self._check_has_data(self._counts)
        counts = np.concatenate(self._counts, axis=1)
        if not self.calculation_method:
            return _rates(*counts.sum(axis=(1, 2))[:, None])[self._names]
        rates, axes = _rates(*counts)[self._names], _REDUCED_AXES[self.decrease]
        if axes is None:
            return rates
        total = np.nansum(rates, axis=axes)
        return (
            total if self.decrease.startswith("sum") else ratio(total, (~np.isnan(rates)).sum(axis=axes))[()]
        )
