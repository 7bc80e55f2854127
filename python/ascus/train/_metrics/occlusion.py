"""Which parts of an image a network's answer depends on."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from ascus import _arguments
from ascus._tensor import Tensor
from ascus.nn import Cell
from ascus.train._metrics.base import Array, Builtin, rearrange_inputs

_OWNER = "OcclusionSensitivity"


class OcclusionSensitivity(Builtin):
    """How far a class's score falls when the box `[i - margin, i + margin)` around each point is `pad_val`.

    `b_box` gives the first and the last point to try on each axis, with -1 for no limit. The network gets
    `n_batch` images at a time.
    """

    def __init__(
        self,
        pad_val: float = 0.0,
        margin: int | Sequence[int] = 2,
        n_batch: int = 128,
        b_box: Sequence[int] | None = None,
    ) -> None:
        super().__init__()
        self.pad_val = _arguments.number(_OWNER, "pad_val", pad_val)
        self.margin = _arguments.of_type(_OWNER, "margin", margin, int, list, tuple)
        self.n_batch = _arguments.integer(_OWNER, "n_batch", n_batch, at_least=1)
        self.b_box = _arguments.of_type(_OWNER, "b_box", b_box, list, tuple, type(None))

    def clear(self) -> None:
        """Forgets the image."""
        self._falls = np.empty(0)

    @rearrange_inputs
    def update(self, *inputs: Any) -> None:
        """Takes a network, a batch of one image, and the class."""
        if len(inputs) != 3:
            raise ValueError(
                f"{_OWNER}: update() takes (network, image, class), but got {len(inputs)} inputs"
            )
        network = _arguments.of_type(_OWNER, "the network", inputs[0], Cell)
        batch, label = self._convert_data(inputs[1]), self._convert_data(inputs[2])
        if batch.ndim < 2 or len(batch) != 1 or label.size != 1:
            raise ValueError(
                f"{_OWNER}: expected one image and one class, not the shapes {batch.shape} and {label.shape}"
            )

        def scores(images: Array) -> Array:
            output: Array = network(Tensor(images)).asnumpy()
            return output[:, self._classes_below(label, output.shape[1]).item()]

        ranges = self._ranges(batch.shape[1:])
        margins = np.broadcast_to(self.margin, len(ranges))
        points, occluded = itertools.product(*ranges), []
        while some := list(itertools.islice(points, self.n_batch)):
            images = batch.repeat(len(some), axis=0)
            for image, point in zip(images, some, strict=True):
                image[tuple(map(slice, np.maximum(point - margins, 0), point + margins))] = self.pad_val
            occluded.append(scores(images))
        self._falls = (scores(batch) - np.concatenate(occluded)).reshape(list(map(len, ranges))).squeeze()

    def _ranges(self, shape: tuple[int, ...]) -> list[range]:
        box = [-1, -1] * len(shape) if self.b_box is None else self.b_box
        ranges = [
            range(size)[max(first, 0) : last + 1 if last >= 0 else None]
            for size, first, last in zip(shape, box[::2], box[1::2], strict=False)
        ]
        if len(box) != 2 * len(shape) or not all(ranges):
            raise ValueError(f"{_OWNER}: b_box {box} is not a box in an image of shape {shape}")
        return ranges

    def eval(self) -> Array:
        """The fall at each point, without the axes of size 1."""
        self._check_has_data(self._falls.size)
        return self._falls
