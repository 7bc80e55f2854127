"""The geometry of bounding boxes. An upright box is (x0, y0, x1, y1), and includes both corners' pixels."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ascus import _arguments, _core
from ascus._tensor import Tensor
from ascus.ops._adapt import widened
from ascus.ops._images import clipped, floating, of_shape
from ascus.ops._primitive import Primitive, class_of

__all__ = [
    "IOU", "BoundingBoxDecode", "BoundingBoxEncode", "CheckValid", "bounding_box_decode",
    "bounding_box_encode", "check_valid", "iou", "rotated_iou",
]  # fmt: skip

_ZEROS, _ONES = (0.0, 0.0, 0.0, 0.0), (1.0, 1.0, 1.0, 1.0)


def _columns(op: str, name: str, boxes: Tensor, count: int | None = None) -> tuple[Tensor, ...]:
    return _core.unstack(widened(floating(op, name, of_shape(op, name, boxes, count, 4))), 1)


def _ratio(part: Tensor, whole: Tensor) -> Tensor:
    return part / _core.where(whole == 0, 1, whole)


def _checked_mode(op: str, mode: str) -> str:
    if mode not in ("iou", "iof"):
        raise KeyError(f"{op}: mode must be 'iou' or 'iof', but got {mode!r}")
    return mode


def iou(anchor_boxes: Tensor, gt_boxes: Tensor, mode: str = "iou") -> Tensor:
    """[truths, anchors]: the area that two boxes share, over their union's or ("iof") over the truth's."""
    _checked_mode("iou", mode)
    a = _columns("iou", "anchor_boxes", anchor_boxes)
    b = [column[:, None] for column in _columns("iou", "gt_boxes", gt_boxes)]
    width, height = (
        _core.relu(_core.minimum(a[i + 2], b[i + 2]) - _core.maximum(a[i], b[i]) + 1) for i in (0, 1)
    )
    anchor_area, truth_area = ((x1 - x0 + 1) * (y1 - y0 + 1) for x0, y0, x1, y1 in (a, b))
    shared = width * height
    return _core.cast(
        _ratio(shared, truth_area if mode == "iof" else anchor_area + truth_area - shared), anchor_boxes.dtype
    )


class IOU(Primitive):
    """`iou` with a fixed mode."""

    def __init__(self, mode: str = "iou") -> None:
        super().__init__("IOU", mode=_checked_mode("IOU", mode))

    def __call__(self, anchor_boxes: Tensor, gt_boxes: Tensor) -> Tensor:
        return iou(anchor_boxes, gt_boxes, self.mode)


def _area_within(corners: Sequence[Tensor], reaches: Sequence[Tensor]) -> Tensor:
    """The area that anticlockwise polygons, as x and y [..., corners], have within boxes about the origin.

    An outline pressed into the box encloses just that area. It bends only where an edge crosses the line of
    a side, so no case needs a tolerance: edges may coincide, or miss.
    """
    starts = [c[..., None] for c in corners]
    edges = [_core.concatenate([s[..., 1:, :], s[..., :1, :]], -2) - s for s in starts]
    limits = [reach[..., None] for reach in reaches]
    crossings = [
        clipped(_ratio(side - start, edge), 0, 1)
        for start, edge, limit in zip(starts, edges, limits, strict=True)
        for side in (-limit, limit)
    ]
    bends = _core.pad(
        _core.concatenate(crossings, -1), (*[0] * (starts[0].ndim - 1), 1), [0] * starts[0].ndim
    )
    bends = _core.take_along_axis(bends, _core.argsort(bends, -1, False, 5), -1)
    shape = (*bends.shape[:-2], bends.shape[-2] * 5)
    x, y = (
        _core.reshape(clipped(start + edge * bends, -limit, limit), shape)
        for start, edge, limit in zip(starts, edges, limits, strict=True)
    )
    next_x, next_y = (_core.concatenate([c[..., 1:], c[..., :1]], -1) for c in (x, y))
    return _core.abs(_core.sum((x + next_x) * (next_y - y), (-1,))) / 2


def _rotated(boxes: Tensor, by_corners: bool) -> tuple[Tensor, ...]:
    """The centre, half the sides, and the angle in radians."""
    x, y, w, h, degrees = _core.unstack(widened(boxes)[..., None], -2)
    if by_corners:
        x, y, w, h = (x + w) / 2, (y + h) / 2, w - x, h - y
    return x, y, _core.abs(w) / 2, _core.abs(h) / 2, degrees * (math.pi / 180)


def rotated_iou(
    boxes: Tensor,
    query_boxes: Tensor,
    trans: bool = False,
    mode: int = 0,
    is_cross: bool = True,
    v_threshold: float = 0.0,
    e_threshold: float = 0.0,
) -> Tensor:
    """[batch, boxes, queries]: intersection over union, or with `mode` 1 over the area of the box.

    A box is (x, y, width, height, degrees) about its centre, or with `trans` (x0, y0, x1, y1, degrees).
    Without `is_cross` only boxes and queries of the same number are paired, and the rest is zero.
    """
    op = "rotated_iou"
    if v_threshold or e_threshold:
        raise NotImplementedError(f"{op}: v_threshold and e_threshold tune Ascend's kernel; leave them at 0")
    batch, count, _ = of_shape(op, "boxes", floating(op, "boxes", boxes), None, None, 5).shape
    of_shape(op, "query_boxes", floating(op, "query_boxes", query_boxes), batch, None, 5)
    x, y, w, h, angle = _rotated(boxes[:, :, None], _arguments.flag(op, "trans", trans))
    query_x, query_y, query_w, query_h, query_angle = _rotated(query_boxes[:, None], trans)

    def turned(u: Tensor, v: Tensor, by: Tensor) -> tuple[Tensor, Tensor]:
        return u * _core.cos(by) - v * _core.sin(by), u * _core.sin(by) + v * _core.cos(by)

    # Each box is seen from its query, which is then upright and about the origin.
    centre = turned(x - query_x, y - query_y, -query_angle)
    spokes = turned(w * Tensor([1, -1, -1, 1]), h * Tensor([1, 1, -1, -1]), angle - query_angle)
    shared = _area_within([c + s for c, s in zip(centre, spokes, strict=True)], (query_w, query_h))
    area, query_area = (4 * w * h)[..., 0], (4 * query_w * query_h)[..., 0]
    ratios = _ratio(shared, area if _arguments.integer(op, "mode", mode) == 1 else area + query_area - shared)
    if not _arguments.flag(op, "is_cross", is_cross):
        ratios = _core.where(_core.iota(count)[:, None] == _core.iota(query_boxes.shape[1]), ratios, 0)
    return _core.cast(ratios, boxes.dtype)


def _numbers(op: str, name: str, values: Sequence[float], count: int) -> tuple[float, ...]:
    if len(_arguments.of_type(op, name, values, tuple, list)) != count:
        raise ValueError(f"{op}: {name} must be {count} numbers, but got {values}")
    return tuple(_arguments.number(op, name, value) for value in values)


def _centres_and_sides(op: str, name: str, boxes: Tensor, count: int | None = None) -> tuple[Tensor, ...]:
    x0, y0, x1, y1 = _columns(op, name, boxes, count)
    return (x0 + x1) / 2, (y0 + y1) / 2, x1 - x0 + 1, y1 - y0 + 1


class BoundingBoxEncode(Primitive):
    """`bounding_box_encode` with fixed settings."""

    def __init__(self, means: Sequence[float] = _ZEROS, stds: Sequence[float] = _ONES) -> None:
        name = "BoundingBoxEncode"
        super().__init__(name, means=_numbers(name, "means", means, 4), stds=_numbers(name, "stds", stds, 4))

    def __call__(self, anchor_box: Tensor, groundtruth_box: Tensor) -> Tensor:
        x, y, w, h = _centres_and_sides(self.name, "anchor_box", anchor_box)
        true_x, true_y, true_w, true_h = _centres_and_sides(
            self.name, "groundtruth_box", groundtruth_box, x.size
        )
        deltas = (true_x - x) / w, (true_y - y) / h, _core.log(true_w / w), _core.log(true_h / h)
        scaled = [
            (delta - mean) / std for delta, mean, std in zip(deltas, self.means, self.stds, strict=True)
        ]
        return _core.cast(_core.stack(scaled, 1), anchor_box.dtype)


def bounding_box_encode(
    anchor_box: Tensor,
    groundtruth_box: Tensor,
    means: Sequence[float] = _ZEROS,
    stds: Sequence[float] = _ONES,
) -> Tensor:
    """How far each truth's centre is from its anchor's, in sides, and the logs of the ratios of their sides.

    `means` are subtracted from those four, which are then divided by `stds`.
    """
    return BoundingBoxEncode(means, stds)(anchor_box, groundtruth_box)


class BoundingBoxDecode(Primitive):
    """`bounding_box_decode` with fixed settings."""

    def __init__(
        self,
        max_shape: Sequence[int],
        means: Sequence[float] = _ZEROS,
        stds: Sequence[float] = _ONES,
        wh_ratio_clip: float = 0.016,
    ) -> None:
        name = "BoundingBoxDecode"
        _numbers(name, "max_shape", max_shape, 2)
        super().__init__(
            name,
            max_shape=max_shape,
            means=_numbers(name, "means", means, 4),
            stds=_numbers(name, "stds", stds, 4),
            wh_ratio_clip=_arguments.number(name, "wh_ratio_clip", wh_ratio_clip, "(0, inf)"),
        )

    def __call__(self, anchor_box: Tensor, deltas: Tensor) -> Tensor:
        anchors = _centres_and_sides(self.name, "anchor_box", anchor_box)
        given = _columns(self.name, "deltas", deltas, anchor_box.shape[0])
        moves = [delta * std + mean for delta, mean, std in zip(given, self.means, self.stds, strict=True)]
        most = abs(math.log(self.wh_ratio_clip))
        centres = [anchors[i] + anchors[i + 2] * moves[i] for i in (0, 1)]
        reaches = [(anchors[i] * _core.exp(clipped(moves[i], -most, most)) - 1) / 2 for i in (2, 3)]
        corners = [
            clipped(centres[i] + reaches[i] * sign, 0, self.max_shape[1 - i])
            for sign in (-1, 1)
            for i in (0, 1)
        ]
        return _core.cast(_core.stack(corners, 1), anchor_box.dtype)


def bounding_box_decode(
    anchor_box: Tensor,
    deltas: Tensor,
    max_shape: Sequence[int],
    means: Sequence[float] = _ZEROS,
    stds: Sequence[float] = _ONES,
    wh_ratio_clip: float = 0.016,
) -> Tensor:
    """Undoes `bounding_box_encode`, within an image of `max_shape` (height, width).

    A side changes by no more than the factor `wh_ratio_clip` or its inverse.
    """
    return BoundingBoxDecode(max_shape, means, stds, wh_ratio_clip)(anchor_box, deltas)


def check_valid(bboxes: Tensor, img_metas: Tensor) -> Tensor:
    """Whether each box lies in an image whose `img_metas` are a height, a width and a factor for both."""
    op = "check_valid"
    x0, y0, x1, y1 = _columns(op, "bboxes", bboxes)
    height, width, ratio = _core.unstack(
        widened(floating(op, "img_metas", of_shape(op, "img_metas", img_metas, 3))), 0
    )
    return (x0 >= 0) & (y0 >= 0) & (x1 <= width * ratio - 1) & (y1 <= height * ratio - 1)


CheckValid = class_of("CheckValid", check_valid)
