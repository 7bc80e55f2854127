"""Scores that are summed on the host, a batch at a time."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ascus import _arguments
from ascus._tensor import Tensor


def rearrange_inputs(func: Callable[..., Any]) -> Callable[..., Any]:
    """Makes a metric's `update` receive the inputs that `set_indexes` chose."""

    @functools.wraps(func)
    def update(self: Any, *inputs: Any) -> Any:
        if not (indexes := self.indexes):
            return func(self, *inputs)
        if not all(-len(inputs) <= index < len(inputs) for index in indexes):
            raise IndexError(f"{type(self).__name__}: the indexes {indexes} do not fit {len(inputs)} inputs")
        return func(self, *(inputs[index] for index in indexes))

    return update


class Metric(ABC):
    """A score over a dataset: `clear` starts it, `update` adds a batch, and `eval` gives it."""

    _indexes: list[int] | None = None

    @abstractmethod
    def clear(self) -> None:
        """Forgets every batch."""

    @abstractmethod
    def update(self, *inputs: Any) -> None:
        """Adds a batch."""

    @abstractmethod
    def eval(self) -> Any:
        """The score of the batches so far."""

    @property
    def indexes(self) -> list[int] | None:
        """What `set_indexes` chose."""
        return self._indexes

    def set_indexes(self, indexes: list[int]) -> Self:
        """Chooses, by position, which inputs `update` receives and in what order."""
        if not isinstance(indexes, list) or not all(isinstance(index, int) for index in indexes):
            raise ValueError(f"{type(self).__name__}: indexes must be a list of ints, but got {indexes!r}")
        self._indexes = indexes
        return self

    def __call__(self, *inputs: Any) -> Any:
        """The score of one batch."""
        self.clear()
        self.update(*inputs)
        return self.eval()

    # Users' subclasses call it by this name.
    def _convert_data(self, data: object) -> NDArray[Any]:
        if isinstance(data, Tensor):
            return data.asnumpy()
        if isinstance(data, list | np.ndarray):
            return np.asarray(data)
        raise TypeError(
            f"{type(self).__name__}: expected a Tensor, list or array, but got {type(data).__name__}"
        )


class _Mean(Metric):
    """The mean of the scores that each batch gives."""

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        """Forgets every batch."""
        self._sum = 0.0
        self._count = 0

    def eval(self) -> float:
        """The mean over the batches so far."""
        if self._count == 0:
            raise RuntimeError(f"{type(self).__name__}: there is nothing to score; update() has had no data")
        return self._sum / self._count

    def _add(self, scores: NDArray[Any]) -> None:
        self._sum += float(scores.sum(dtype=np.float64))
        self._count += scores.size

    def _arrays(self, inputs: tuple[Any, ...], *expected: str) -> list[NDArray[Any]]:
        if len(inputs) != len(expected):
            raise ValueError(
                f"{type(self).__name__}: update() takes ({', '.join(expected)}), but got {len(inputs)} inputs"
            )
        return [self._convert_data(data) for data in inputs]

    def _scores_and_classes(self, inputs: tuple[Any, ...]) -> tuple[NDArray[Any], NDArray[Any]]:
        """Scores with the classes along axis 1, and the true classes, which may be given one-hot."""
        scores, labels = self._arrays(inputs, "scores", "labels")
        if scores.ndim >= 2:
            if labels.shape == scores.shape and _is_binary(labels) and (labels.sum(axis=1) == 1).all():
                return scores, labels.argmax(axis=1)
            if labels.shape == scores.shape[:1] + scores.shape[2:]:
                return scores, labels
        raise ValueError(
            f"{type(self).__name__}: scores of shape (N, C, ...) need labels of shape (N, ...) or one-hot "
            f"labels, but got the shapes {scores.shape} and {labels.shape}"
        )


def _is_binary(values: NDArray[Any]) -> bool:
    return bool(((values == 0) | (values == 1)).all())


class Accuracy(_Mean):
    """The share of samples whose best score is the true class; if `'multilabel'`, whose flags all match."""

    def __init__(self, eval_type: str = "classification") -> None:
        if eval_type not in ("classification", "multilabel"):
            raise TypeError(
                f"Accuracy: eval_type must be 'classification' or 'multilabel', not {eval_type!r}"
            )
        super().__init__()
        self._is_multilabel = eval_type == "multilabel"

    @rearrange_inputs
    def update(self, *inputs: Any) -> None:
        """Adds a batch of predictions and labels."""
        if not self._is_multilabel:
            scores, classes = self._scores_and_classes(inputs)
            self._add(scores.argmax(axis=1) == classes)
            return
        flags, labels = self._arrays(inputs, "predictions", "labels")
        if flags.ndim < 2 or flags.shape != labels.shape:
            raise ValueError(
                "Accuracy: multilabel predictions and labels need one shape (N, C, ...), "
                f"but got {flags.shape} and {labels.shape}"
            )
        if not (_is_binary(flags) and _is_binary(labels)):
            raise ValueError("Accuracy: multilabel predictions and labels must all be 0 or 1")
        self._add((flags == labels).all(axis=1))


class TopKCategoricalAccuracy(_Mean):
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


class Loss(_Mean):
    """The mean over batches of each batch's mean loss."""

    def update(self, *inputs: Any) -> None:
        """Adds a batch's loss: a scalar, or a vector with one for each sample."""
        (loss,) = self._arrays(inputs, "loss")
        if loss.ndim > 1:
            raise ValueError(f"Loss: the loss must be a scalar or a vector, but has the shape {loss.shape}")
        self._add(loss.mean(dtype=np.float64, keepdims=True))


_BY_NAME: dict[str, Callable[..., Metric]] = {
    "acc": Accuracy,
    "accuracy": Accuracy,
    "loss": Loss,
    "top_1_accuracy": Top1CategoricalAccuracy,
    "top_5_accuracy": Top5CategoricalAccuracy,
    "topk": TopKCategoricalAccuracy,
}


def names() -> list[str]:
    """The names that `get_metric_fn` and `Model` know."""
    return sorted(_BY_NAME)


def get_metric_fn(name: str, *args: Any, **kwargs: Any) -> Metric:
    """A new metric of the given name, made with the other arguments."""
    if name not in _BY_NAME:
        raise KeyError(f"there is no metric named {name!r}; the names are {', '.join(names())}")
    return _BY_NAME[name](*args, **kwargs)
