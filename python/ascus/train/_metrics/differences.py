"""Metrics of how far apart numbers are."""

from typing import Any

import numpy as np

from ascus import _arguments
from ascus.train._metrics.base import Array, Builtin, Mean, ratio, rearrange_inputs


class Loss(Mean):
    """The mean over batches of each batch's mean loss."""

    def update(self, *inputs: Any) -> None:
        """Adds a batch's loss: a scalar, or a vector with one for each sample."""
        (loss,) = self._arrays(inputs, "loss")
        if loss.ndim > 1:
            raise ValueError(f"Loss: the loss must be a scalar or a vector, but has the shape {loss.shape}")
        self._add(loss.mean(dtype=np.float64, keepdims=True))


class _Error(Mean):
    _power: int

    @rearrange_inputs
    def update(self, *inputs: Any) -> None:
        """Adds a batch of predictions and targets."""
        predictions, targets = map(np.atleast_1d, self._arrays(inputs, "predictions", "targets"))
        if predictions.size != targets.size:
            raise ValueError(
                f"{type(self).__name__}: predictions and targets need as many elements, but have the shapes "
                f"{predictions.shape} and {targets.shape}"
            )
        errors = np.abs(predictions.astype(np.float64).reshape(targets.shape) - targets) ** self._power
        self._add(errors.sum(axis=tuple(range(1, errors.ndim))))


class MAE(_Error):
    """The mean over samples of the sum of each sample's absolute errors."""

    _power = 1


class MSE(_Error):
    """The mean over samples of the sum of each sample's squared errors."""

    _power = 2


class CosineSimilarity(Builtin):
    """The cosine, or the `'dot'` product, of each pair of rows of the last matrix given."""

    def __init__(
        self, similarity: str = "cosine", reduction: str = "none", zero_diagonal: bool = True
    ) -> None:
        super().__init__()
        owner = "CosineSimilarity"
        self.similarity = _arguments.one_of(owner, "similarity", similarity, "cosine", "dot")
        self.reduction = _arguments.one_of(owner, "reduction", reduction, "none", "sum", "mean")
        self.zero_diagonal = _arguments.flag(owner, "zero_diagonal", zero_diagonal)

    def clear(self) -> None:
        """Forgets the matrix."""
        self._rows = np.empty((0, 0))

    @rearrange_inputs
    def update(self, inputs: Any) -> None:
        """Takes a matrix, in place of the one before."""
        rows = self._convert_data(inputs).astype(np.float64)
        if rows.ndim != 2:
            raise ValueError(f"CosineSimilarity: expected a matrix, but got the shape {rows.shape}")
        self._rows = rows if self.similarity == "dot" else ratio(rows, np.linalg.norm(rows, axis=1)[:, None])

    def eval(self) -> Array:
        """The square matrix of similarities, or the `reduction` of each of its rows."""
        self._check_has_data(len(self._rows))
        pairs: Array = self._rows @ self._rows.T
        if self.zero_diagonal:
            np.fill_diagonal(pairs, 0)
        return pairs if self.reduction == "none" else getattr(pairs, self.reduction)(axis=1)
