"""Non-maximum suppression: keeping boxes, best first, unless they overlap too much with one that is kept."""

from __future__ import annotations

import math

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.ops._adapt import Operand, as_int, as_tensor
from ascus.ops._guards import verified
from ascus.ops._images import clipped, floating, of_shape
from ascus.ops._primitive import PlainPrimitive, Primitive

__all__ = ["CombinedNonMaxSuppression", "NMSWithMask", "NonMaxSuppressionV3", "NonMaxSuppressionWithOverlaps"]


def _scalar(op: str, name: str, value: Operand, dtype: dtypes.Type) -> Tensor:
    if isinstance(value, Tensor):
        is_floating = of_shape(op, name, value).is_floating_point()
    else:
        is_floating = isinstance(_arguments.of_type(op, name, value, int, float), float)
    if is_floating and dtype is dtypes.int64:
        raise TypeError(f"{op}: {name} must be an integer")
    return as_tensor(value, dtype)


def _share(op: str, value: Operand) -> Tensor:
    threshold = _scalar(op, "iou_threshold", value, dtypes.float64)
    return verified(threshold, (threshold >= 0) & (threshold <= 1), f"{op}: iou_threshold must be in [0, 1]")


def _count(op: str, name: str, value: Operand) -> Tensor:
    count = _scalar(op, name, value, dtypes.int64)
    return verified(count, count >= 0, f"{op}: {name} must not be negative")


def _ranked(op: str, scores: Tensor, score_threshold: Operand) -> tuple[Tensor, Tensor, Tensor]:
    """Along the last axis, best first: the positions, the scores, and whether those pass the threshold."""
    order = _core.argsort(floating(op, "scores", scores), -1, True, scores.shape[-1])
    ranked = _core.take_along_axis(scores, order, -1)
    return order, ranked, ranked > _scalar(op, "score_threshold", score_threshold, scores.dtype)


def _chosen(order: Tensor, is_kept: Tensor) -> Tensor:
    return _core.cast(_core.gather(order, _core.true_positions(is_kept), 0), dtypes.int32)


class NMSWithMask(Primitive):
    """Rows (x0, y0, x1, y1, score) sorted by score, their new Int32 numbers, and whether each is kept."""

    def __init__(self, iou_threshold: float = 0.5) -> None:
        super().__init__(
            "NMSWithMask", iou_threshold=_arguments.number("NMSWithMask", "iou_threshold", iou_threshold)
        )

    def __call__(self, bboxes: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        count = of_shape(self.name, "bboxes", floating(self.name, "bboxes", bboxes), None, 5).shape[0]
        rows = _core.gather(bboxes, _core.argsort(bboxes[:, 4], 0, True, count), 0)
        threshold, limit = as_tensor(self.iou_threshold, dtypes.float64), as_tensor(2**62, dtypes.int64)
        is_kept = _core.suppress(
            rows[:, :4], _core.constant((count,), dtypes.bool_, True), threshold, limit, True
        )
        return rows, _core.iota(count, dtypes.int32), is_kept


class NonMaxSuppressionV3(PlainPrimitive):
    """The Int32 positions of the boxes that are kept, best first. A box is any two opposite corners."""

    def __call__(
        self,
        boxes: Tensor,
        scores: Tensor,
        max_output_size: Operand,
        iou_threshold: Operand,
        score_threshold: Operand,
    ) -> Tensor:
        op = self.name
        count = of_shape(op, "boxes", floating(op, "boxes", boxes), None, 4).shape[0]
        order, _, passes = _ranked(op, of_shape(op, "scores", scores, count), score_threshold)
        limit = _scalar(op, "max_output_size", max_output_size, dtypes.int64)
        return _chosen(
            order,
            _core.suppress(_core.gather(boxes, order, 0), passes, _share(op, iou_threshold), limit, True),
        )


class NonMaxSuppressionWithOverlaps(PlainPrimitive):
    """`NonMaxSuppressionV3` for any measure: `overlaps[box, kept]` is too much from the threshold on."""

    def __call__(
        self,
        overlaps: Tensor,
        scores: Tensor,
        max_output_size: Operand,
        overlap_threshold: Operand,
        score_threshold: Operand,
    ) -> Tensor:
        op = self.name
        order, _, passes = _ranked(op, of_shape(op, "scores", scores, None), score_threshold)
        of_shape(op, "overlaps", floating(op, "overlaps", overlaps), scores.size, scores.size)
        rows = _core.gather(_core.gather(overlaps, order, 0), order, 1)
        threshold = _scalar(op, "overlap_threshold", overlap_threshold, overlaps.dtype)
        limit = _count(op, "max_output_size", max_output_size)
        return _chosen(order, _core.suppress(rows, passes, threshold, limit, False))


class CombinedNonMaxSuppression(Primitive):
    """Suppresses within each class of each image, and then ranks what is left of all its classes.

    It takes boxes [batch, boxes, 1 or classes, 4] and scores [batch, boxes, classes]. It gives boxes, scores
    and classes, padded with zeros to `max_total_size`, and how many of them are real. `pad_per_class` pads no
    further than the classes could fill, and `clip_boxes` clips coordinates to [0, 1].
    """

    def __init__(self, pad_per_class: bool = False, clip_boxes: bool = True) -> None:
        name, flags = "CombinedNonMaxSuppression", {"pad_per_class": pad_per_class, "clip_boxes": clip_boxes}
        super().__init__(name, **{key: _arguments.flag(name, key, value) for key, value in flags.items()})

    def __call__(
        self,
        boxes: Tensor,
        scores: Tensor,
        max_output_size_per_class: Operand,
        max_total_size: Operand,
        iou_threshold: Operand,
        score_threshold: Operand,
    ) -> tuple[Tensor, ...]:
        op = self.name
        batch, count, classes = of_shape(op, "scores", scores, None, None, None).shape
        if of_shape(op, "boxes", floating(op, "boxes", boxes), batch, count, None, 4).shape[2] not in (
            1,
            classes,
        ):
            raise ValueError(
                f"{op}: the boxes {boxes.shape} are neither shared by {classes} classes, nor one each"
            )
        limit, total = (
            _count(op, "max_output_size_per_class", max_output_size_per_class),
            _count(op, "max_total_size", max_total_size),
        )
        size = as_int(_core.minimum(total, limit * classes) if self.pad_per_class else total)
        order, ranked, passes = _ranked(op, _core.swapaxes(scores, 1, 2), score_threshold)
        rows = _core.gather(
            _core.broadcast_to(_core.swapaxes(boxes, 1, 2), (batch, classes, count, 4)), order, 2, 2
        )
        is_kept = _core.suppress(rows, passes, _share(op, iou_threshold), limit, True)

        def listed(values: Tensor, filler: float) -> Tensor:
            """Each image's candidates in one list, with enough fillers to pick `size` from."""
            flat = _core.reshape(values, (batch, classes * count, *values.shape[3:]))
            return _core.pad(flat, [0] * flat.ndim, [0, size, 0][: flat.ndim], filler)

        best = _core.argsort(listed(_core.where(is_kept, ranked, -math.inf), -math.inf), 1, True, size)
        is_real, best_scores, best_boxes = (
            _core.gather(listed(t, 0), best, 1, 1) for t in (is_kept, ranked, rows)
        )
        return (
            _core.where(is_real[..., None], clipped(best_boxes, 0, 1) if self.clip_boxes else best_boxes, 0),
            _core.where(is_real, best_scores, 0),
            _core.cast(_core.where(is_real, best // max(count, 1), 0), scores.dtype),
            _core.cast(_core.sum(is_real, (1,)), dtypes.int32),
        )
