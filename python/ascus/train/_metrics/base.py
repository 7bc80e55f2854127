"""What metrics share."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ascus._tensor import Tensor

Array = NDArray[Any]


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


class Builtin(Metric):
    """The checks of inputs that the built-in metrics share."""

    def __init__(self) -> None:
        self.clear()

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

    def _flags(self, inputs: tuple[Any, ...]) -> tuple[Array, Array]:
        """Multilabel predictions and labels."""
        flags, labels = self._arrays(inputs, "predictions", "labels")
        if flags.ndim < 2 or flags.shape != labels.shape:
            raise ValueError(
                f"{type(self).__name__}: multilabel predictions and labels need one shape (N, C, ...), "
                f"but got {flags.shape} and {labels.shape}"
            )
        if not (_is_binary(flags) and _is_binary(labels)):
            raise ValueError(f"{type(self).__name__}: multilabel predictions and labels must all be 0 or 1")
        return flags, labels

    def _classes_below(self, classes: Array, count: int) -> Array:
        """`classes` as integers, if each is one of `count`."""
        if ((classes < 0) | (classes >= count) | (classes % 1 != 0)).any():
            raise ValueError(
                f"{type(self).__name__}: classes must be whole numbers in [0, {count}), but they range from "
                f"{classes.min()} to {classes.max()}"
            )
        return classes.astype(np.int64)

    def _check_has_data(self, has_data: object) -> None:
        if not has_data:
            raise RuntimeError(f"{type(self).__name__}: there is nothing to score; update() has had no data")


class Mean(Builtin):
    """The mean of the scores that each batch gives."""

    def clear(self) -> None:
        """Forgets every batch."""
        self._sum = 0.0
        self._count = 0

    def eval(self) -> float:
        """The mean over the batches so far."""
        self._check_has_data(self._count)
        return self._sum / self._count

    def _add(self, scores: NDArray[Any]) -> None:
        self._sum += float(scores.sum(dtype=np.float64))
        self._count += scores.size


def _is_binary(values: NDArray[Any]) -> bool:
    return bool(((values == 0) | (values == 1)).all())


def ratio(part: Any, whole: Any) -> Array:
    """`part / whole`, with 0 where `whole` is 0."""
    return np.where(whole == 0, 0.0, part / np.where(whole == 0, 1, whole))
