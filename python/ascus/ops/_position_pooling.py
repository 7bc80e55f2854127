"""Position-sensitive pooling of regions, in which each cell has channels of its own."""

from __future__ import annotations

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.ops._adapt import as_int, widened
from ascus.ops._cropping import checked_images
from ascus.ops._guards import verified
from ascus.ops._images import clipped, floating, of_shape
from ascus.ops._pixel_reading import nearest, read_pixels
from ascus.ops._primitive import Primitive

__all__ = ["PSROIPooling"]


def _cell_pixels(start: Tensor, end: Tensor, cells: int, size: int) -> tuple[Tensor, Tensor]:
    """Along one axis: the pixels [regions, cells, most], filled up with -1, and how many each cell has."""
    bounds = start + _core.iota(cells + 1, start.dtype) * _core.maximum(end - start, 0.1) / cells
    first = clipped(_core.floor(bounds[:, :-1]), 0, size - 1)
    counts = clipped(_core.ceil(bounds[:, 1:]), 0, size - 1) - first
    steps = _core.iota(as_int(_core.amax(_core.pad(counts.long(), (1, 0), (0, 0), 1), (0, 1))), start.dtype)
    return _core.where(steps < counts[..., None], first[..., None] + steps, -1), counts


class PSROIPooling(Primitive):
    """The means [regions, output_dim, group_size, group_size] of each region's cells; 0 outside the image.

    `rois` is [batch, 5, count]: an image's number, then x0, y0, x1 and y1, which are scaled and rounded.
    `features` has a channel for each element of a region's result, in the same order.
    As in MindSpore, an image's last row and last column belong to no cell.
    """

    def __init__(self, spatial_scale: float, group_size: int, output_dim: int) -> None:
        name = "PSROIPooling"
        super().__init__(
            name,
            spatial_scale=_arguments.number(name, "spatial_scale", spatial_scale, "(0, inf)"),
            group_size=_arguments.integer(name, "group_size", group_size, at_least=1),
            output_dim=_arguments.integer(name, "output_dim", output_dim, at_least=1),
        )

    def __call__(self, features: Tensor, rois: Tensor) -> Tensor:
        op, side, depth = self.name, self.group_size, self.output_dim
        cells = side * side
        floating(op, "features", of_shape(op, "features", features, None, depth * cells, None, None))
        batch, _, height, width = features.shape
        count = batch * floating(op, "rois", of_shape(op, "rois", rois, batch, 5, None)).shape[2]
        boxes = _core.reshape(_core.swapaxes(widened(_core.stop_gradient(rois)), 1, 2), (count, 5))
        boxes = verified(boxes, boxes - boxes == 0, f"{op}: rois must be finite")
        corners = nearest(_core.cast(boxes[:, 1:, None] * self.spatial_scale, dtypes.float64))
        x0, y0, x1, y1 = _core.unstack(corners, 1)
        rows, row_counts = _cell_pixels(y0, y1, side, height)
        columns, column_counts = _cell_pixels(x0, x1, side, width)

        # The channels of each cell become an image of their own.
        grouped = _core.reshape(widened(features), (batch, depth, cells, height, width))
        planes = _core.reshape(_core.moveaxis(grouped, 1, -1), (batch * cells, height, width, depth))
        numbers = checked_images(op, boxes[:, :1], batch).long() * cells + _core.iota(cells)
        ys = _core.broadcast_to(rows[:, :, None], (count, side, side, rows.shape[2]))
        xs = _core.broadcast_to(columns[:, None], (count, side, side, columns.shape[2]))
        places = [
            _core.reshape(ys, (count * cells, ys.shape[3], 1)),
            _core.reshape(xs, (count * cells, 1, xs.shape[3])),
        ]
        sums = _core.sum(read_pixels(planes, numbers, places), (1, 2))
        areas = _core.cast(_core.maximum(row_counts[:, :, None] * column_counts[:, None], 1), sums.dtype)
        means = _core.reshape(sums, (count, side, side, depth)) / areas[..., None]
        return _core.cast(_core.moveaxis(means, -1, 1), features.dtype)
