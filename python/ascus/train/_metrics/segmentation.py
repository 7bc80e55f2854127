"""Metrics of how well a predicted region fits the true one."""

from typing import Any

import numpy as np

from ascus import _arguments
from ascus.train._metrics.base import Array, Builtin, Mean, rearrange_inputs

#: The order of the norm behind each name.
_NORMS = {"euclidean": 2.0, "taxicab": 1.0, "chessboard": np.inf}
_PAIRS_AT_ONCE = 2**20


class Dice(Mean):
    """Twice the overlap over the sum of squares and `smooth`, summed over batches, per sample.

    It is the Dice coefficient only where each batch holds one sample.
    """

    def __init__(self, smooth: float = 1e-5) -> None:
        super().__init__()
        self.smooth = _arguments.number("Dice", "smooth", smooth, "(0, inf)")

    @rearrange_inputs
    def update(self, *inputs: Any) -> None:
        """Adds a batch of predictions and labels."""
        found, true = (x.astype(np.float64) for x in self._arrays(inputs, "predictions", "labels"))
        if found.shape != true.shape:
            raise ValueError(
                f"Dice: predictions and labels need one shape, but have {found.shape} and {true.shape}"
            )
        self._sum += float(
            2 * np.vdot(found, true) / (np.vdot(found, found) + np.vdot(true, true) + self.smooth)
        )
        self._count += len(true)


class _OfSurfaces(Builtin):
    """Compares the surfaces of the regions that have one label, in the last two images given."""

    def __init__(self, distance_metric: str) -> None:
        super().__init__()
        _arguments.of_type(type(self).__name__, "distance_metric", distance_metric, str)
        self.distance_metric = _arguments.one_of(
            type(self).__name__, "distance_metric", distance_metric, *_NORMS
        )

    def clear(self) -> None:
        """Forgets the images."""
        self._surfaces: list[Array] = []

    @rearrange_inputs
    def update(self, *inputs: Any) -> None:
        """Takes a predicted image, the true one, and the label of the region to compare."""
        owner = type(self).__name__
        if len(inputs) != 3:
            raise ValueError(
                f"{owner}: update() takes (prediction, truth, label), but got {len(inputs)} inputs"
            )
        found, true = map(self._convert_data, inputs[:2])
        label = _arguments.number(owner, "the label", inputs[2])
        if found.shape != true.shape or found.size == 0:
            raise ValueError(
                f"{owner}: the images need one shape, not empty, but have {found.shape} and {true.shape}"
            )
        self._surfaces = [_surface(np.atleast_1d(np.squeeze(image == label))) for image in (found, true)]

    def _distances(self, both_ways: bool) -> list[Array]:
        """From each point of the predicted surface to the true one, and perhaps back."""
        self._check_has_data(self._surfaces)
        found, true = self._surfaces
        pairs = [(found, true), (true, found)][: 1 + both_ways]
        return [_to_nearest(points, others, _NORMS[self.distance_metric]) for points, others in pairs]


def _surface(region: Array) -> Array:
    """The coordinates of the region's points that have a neighbour outside it."""
    padded = np.pad(region, 1)
    is_inside = np.logical_and.reduce(
        [np.roll(padded, by, axis) for axis in range(region.ndim) for by in (1, -1)]
    )
    return np.argwhere(padded & ~is_inside)


def _to_nearest(points: Array, others: Array, norm: float) -> Array:
    if not (len(points) and len(others)):
        return np.array([np.inf])
    blocks = np.array_split(points, min(len(points), 1 + len(points) * len(others) // _PAIRS_AT_ONCE))
    return np.concatenate(
        [np.linalg.norm(block[:, None] - others, norm, axis=2).min(axis=1) for block in blocks]
    )


class HausdorffDistance(_OfSurfaces):
    """The largest distance, or that `percentile` of them, from one surface to the other.

    With `directed`, only those from the prediction count. `crop` makes no difference to the result.
    """

    def __init__(
        self,
        distance_metric: str = "euclidean",
        percentile: float | None = None,
        directed: bool = False,
        crop: bool = True,
    ) -> None:
        super().__init__(distance_metric)
        owner = "HausdorffDistance"
        self.percentile = (
            None if percentile is None else _arguments.number(owner, "percentile", percentile, "[0, 100]")
        )
        self.directed = _arguments.flag(owner, "directed", directed)
        self.crop = _arguments.flag(owner, "crop", crop)

    def eval(self) -> float:
        """The distance; infinite if either image lacks the label."""
        rank = 100 if self.percentile is None else self.percentile
        distances = self._distances(both_ways=not self.directed)
        return max(float(np.percentile(way, rank)) if np.isfinite(way[0]) else np.inf for way in distances)


class _MeanOfSurfaces(_OfSurfaces):
    _power: int

    def __init__(self, symmetric: bool = False, distance_metric: str = "euclidean") -> None:
        super().__init__(distance_metric)
        self.symmetric = _arguments.flag(type(self).__name__, "symmetric", symmetric)

    def eval(self) -> float:
        """The distance; infinite if either image lacks the label."""
        means = [np.mean(way**self._power) for way in self._distances(self.symmetric)]
        return float(np.mean(means) ** (1 / self._power))


class MeanSurfaceDistance(_MeanOfSurfaces):
    """The mean distance from the predicted surface to the true one; if `symmetric`, the mean of both ways."""

    _power = 1


class RootMeanSquareDistance(_MeanOfSurfaces):
    """The root of the mean squared distance from the predicted surface; if `symmetric`, of both ways."""

    _power = 2
