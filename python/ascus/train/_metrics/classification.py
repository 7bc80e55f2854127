"""Metrics of how often the predicted class is the true one."""

from typing import Any

import numpy as np

from ascus import _arguments
from ascus.train._metrics.base import Array, Builtin, Mean, ratio, rearrange_inputs


def _is_multilabel(owner: str, eval_type: str) -> bool:
    if eval_type not in ("classification", "multilabel"):
        raise TypeError(f"{owner}: eval_type must be 'classification' or 'multilabel', not {eval_type!r}")
    return eval_type == "multilabel"


class Accuracy(Mean):
    """The share of samples whose best score is the true class; if `'multilabel'`, whose flags all match."""

    def __init__(self, eval_type: str = "classification") -> None:
        super().__init__()
        self._is_multilabel = _is_multilabel("Accuracy", eval_type)

    @rearrange_inputs
    def update(self, *inputs: Any) -> None:
        """Adds a batch of predictions and labels."""
        if not self._is_multilabel:
            scores, classes = self._scores_and_classes(inputs)
            self._add(scores.argmax(axis=1) == classes)
            return
        flags, labels = self._flags(inputs)
        self._add((flags == labels).all(axis=1))


class TopKCategoricalAccuracy(Mean):
    """The share of samples whose true class has one of the `k` best scores. Ties go to the lower class."""

    def __init__(self, k: int) -> None:
        super().__init__()
        self.k = _arguments.integer("TopKCategoricalAccuracy", "k", k, at_least=1)

    @rearrange_inputs
    def update(self, *inputs: Any) -> None:
        """Adds a batch of scores and labels."""
        scores, classes = self._scores_and_classes(inputs)
        best = np.argsort(-scores.astype(np.float64), axis=1, kind="stable")[:, : self.k]
        self._add((best == np.expand_dims(classes, 1)).any(axis=1))


class Top1CategoricalAccuracy(TopKCategoricalAccuracy):
    """The share of samples whose true class has the best score."""

    def __init__(self) -> None:
        super().__init__(1)


class Top5CategoricalAccuracy(TopKCategoricalAccuracy):
    """The share of samples whose true class has one of the five best scores."""

    def __init__(self) -> None:
        super().__init__(5)


class _OfHits(Builtin):
    """Counts hits, predictions and true cases: for each class or, if multilabel, for each sample."""

    def __init__(self, eval_type: str = "classification") -> None:
        self._is_multilabel = _is_multilabel(type(self).__name__, eval_type)
        super().__init__()

    def clear(self) -> None:
        """Forgets every batch."""
        self._counts: list[Array] = []

    @rearrange_inputs
    def update(self, *inputs: Any) -> None:
        """Adds a batch of predictions and labels."""
        if self._is_multilabel:
            flags, labels = self._flags(inputs)
            self._counts.append(np.stack([x.sum(axis=1).ravel() for x in (flags * labels, flags, labels)]))
            return
        scores, classes = self._scores_and_classes(inputs)
        count = scores.shape[1]
        chosen, classes = scores.argmax(axis=1).ravel(), self._classes_below(classes, count).ravel()
        counts = np.stack(
            [np.bincount(x, minlength=count) for x in (classes[chosen == classes], chosen, classes)]
        )
        if self._counts and (before := self._counts[0].shape[1]) != count:
            raise ValueError(
                f"{type(self).__name__}: this batch has {count} classes, but others had {before}"
            )
        self._counts = [sum(self._counts, counts)]

    def eval(self, average: bool = False) -> Any:
        """The score of each class, or if multilabel of each sample; with `average`, their mean."""
        _arguments.flag(type(self).__name__, "average", average)
        self._check_has_data(self._counts)
        scores = self._score(*np.concatenate(self._counts, axis=1).astype(np.float64))
        return scores.mean() if average else scores

    def _score(self, hits: Array, predicted: Array, true: Array) -> Array:
        raise NotImplementedError


class Precision(_OfHits):
    """The share of the predictions that are right."""

    def _score(self, hits: Array, predicted: Array, true: Array) -> Array:
        return ratio(hits, predicted)


class Recall(_OfHits):
    """The share of the true cases that are found."""

    def _score(self, hits: Array, predicted: Array, true: Array) -> Array:
        return ratio(hits, true)


class Fbeta(_OfHits):
    """The harmonic mean of precision and recall, in which recall counts `beta` times as much."""

    def __init__(self, beta: float) -> None:
        super().__init__()
        self.beta = _arguments.number("Fbeta", "beta", beta, "(0, inf)")

    def _score(self, hits: Array, predicted: Array, true: Array) -> Array:
        return ratio((1 + self.beta**2) * hits, self.beta**2 * true + predicted)


class F1(Fbeta):
    """The harmonic mean of precision and recall."""

    def __init__(self) -> None:
        super().__init__(1.0)
