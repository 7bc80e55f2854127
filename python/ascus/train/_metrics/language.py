"""Metrics of language models and translations."""

import functools
import math
import operator
from collections import Counter
from typing import Any

import numpy as np

from ascus import _arguments
from ascus.train._metrics.base import Builtin, Mean, rearrange_inputs


class Perplexity(Mean):
    """The inverse of the geometric mean of the probabilities given to the true classes."""

    def __init__(self, ignore_label: int | None = None) -> None:
        super().__init__()
        self.ignore_label = _arguments.of_type("Perplexity", "ignore_label", ignore_label, int, type(None))

    @rearrange_inputs
    def update(self, *inputs: Any) -> None:
        """Adds a batch of probabilities, with the classes along the last axis, and labels."""
        probabilities, labels = self._arrays(inputs, "probabilities", "labels")
        if probabilities.ndim == 0 or labels.size * probabilities.shape[-1] != probabilities.size:
            raise ValueError(
                f"Perplexity: probabilities of shape (..., C) need a label for each row, but the shapes are "
                f"{probabilities.shape} and {labels.shape}"
            )
        count = probabilities.shape[-1]
        counted = np.flatnonzero(labels.ravel() != self.ignore_label)
        chosen = probabilities.reshape(-1, count)[
            counted, self._classes_below(labels.ravel()[counted], count)
        ]
        self._add(-np.log(np.maximum(chosen.astype(np.float64), 1e-10)))

    def eval(self) -> float:
        """The perplexity of the batches so far."""
        return math.exp(super().eval())


class BleuScore(Builtin):
    """BLEU (Papineni et al., 2002) over phrases of up to `n_gram` words. `smooth` adds one to each count."""

    def __init__(self, n_gram: int = 4, smooth: bool = False) -> None:
        self.n_gram = _arguments.one_of(
            "BleuScore", "n_gram", _arguments.integer("BleuScore", "n_gram", n_gram), 1, 2, 3, 4
        )
        self.smooth = _arguments.flag("BleuScore", "smooth", smooth)
        super().__init__()

    def clear(self) -> None:
        """Forgets every batch."""
        self._matched, self._proposed = np.zeros((2, self.n_gram))
        self._reference_length = self._sentences = 0

    @rearrange_inputs
    def update(self, *inputs: Any) -> None:
        """Adds a list of candidates, each a list of words, and a list of the references of each."""
        if len(inputs) != 2 or len(inputs[0]) != len(inputs[1]) or not all(map(len, inputs[1])):
            raise ValueError(
                "BleuScore: update() takes (candidates, references), with references for each candidate"
            )
        for candidate, references in zip(*inputs, strict=True):
            self._sentences += 1
            self._reference_length += min((abs(len(r) - len(candidate)), len(r)) for r in references)[1]
            for size in range(1, self.n_gram + 1):
                proposed = _phrases(candidate, size)
                allowed = functools.reduce(
                    operator.or_, (_phrases(reference, size) for reference in references)
                )
                self._matched[size - 1] += (proposed & allowed).total()
                self._proposed[size - 1] += proposed.total()

    def eval(self) -> float:
        """The score of the sentences so far, from 0 to 1."""
        self._check_has_data(self._sentences)
        if self._matched[0] == 0 or (self._matched.min() == 0 and not self.smooth):
            return 0.0
        precisions = (self._matched + self.smooth) / (self._proposed + self.smooth)
        return math.exp(np.log(precisions).mean() + min(0, 1 - self._reference_length / self._proposed[0]))


def _phrases(words: Any, size: int) -> Counter[tuple[Any, ...]]:
    return Counter(tuple(words[start : start + size]) for start in range(len(words) - size + 1))
