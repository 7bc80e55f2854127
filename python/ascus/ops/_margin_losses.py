"""Hinge losses, which are zero once the right answer leads by a margin."""

from __future__ import annotations

import numpy as np

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.ops._adapt import Operand, along_channels, as_inexact, checked_tensor, widened
from ascus.ops._guards import integers, same_dtype, unwrapped, wide_floating
from ascus.ops._loss_reduction import checked_reduction, reduced, require_same_shape
from ascus.ops._losses import ReducingLoss
from ascus.ops._norms import vector_norm
from ascus.ops._primitive import Primitive

__all__ = [
    "MultiMarginLoss", "MultilabelMarginLoss", "TripletMarginLoss", "cosine_embedding_loss",
    "hinge_embedding_loss", "margin_ranking_loss", "multi_margin_loss", "multilabel_margin_loss",
    "triplet_margin_loss",
]  # fmt: skip

# Keeps the cosine with a vector of zeros finite.
_SMALLEST_SQUARED_NORM = 1e-24


def _by_sign(target: Tensor, if_one: Tensor, if_minus_one: Tensor) -> Tensor:
    return _core.where(target == 1, if_one, _core.where(target == -1, if_minus_one, 0))


def hinge_embedding_loss(
    inputs: Tensor, targets: Tensor, margin: float = 1.0, reduction: str = "mean"
) -> Tensor:
    """A distance where the target is 1, and by how much it falls short of `margin` where that is -1."""
    op = "hinge_embedding_loss"
    checked_tensor(op, targets)
    distances = wide_floating(op, inputs)
    shortfalls = _core.relu(_arguments.number(op, "margin", margin) - distances)
    return reduced(op, _by_sign(targets, distances, shortfalls), reduction, inputs)


def cosine_embedding_loss(
    input1: Tensor, input2: Tensor, target: Tensor, margin: float = 0.0, reduction: str = "mean"
) -> Tensor:
    """Of the cosine along axis 1: one less it where the target is 1, its excess over `margin` where -1."""
    op = "cosine_embedding_loss"
    margin = _arguments.number(op, "margin", margin, "[-1, 1]")
    same_dtype(op, input1=input1, input2=input2)
    require_same_shape(op, input1, input2)
    if input1.ndim < 2 or checked_tensor(op, target).shape != input1.shape[:1] + input1.shape[2:]:
        raise ValueError(f"{op}: the target must be {input1.shape} without axis 1, but is {target.shape}")
    a, b = (widened(as_inexact(op, x)) for x in (input1, input2))
    a_norm, b_norm = (_core.maximum(x.square().sum(1), _SMALLEST_SQUARED_NORM).sqrt() for x in (a, b))
    cosine = (a * b).sum(1) / (a_norm * b_norm)
    return reduced(op, _by_sign(target, 1 - cosine, _core.relu(cosine - margin)), reduction, input1)


def margin_ranking_loss(
    input1: Tensor, input2: Tensor, target: Tensor, margin: float = 0.0, reduction: str = "mean"
) -> Tensor:
    """By how much `input1` fails to lead `input2` by `margin`; where the target is -1, to trail it."""
    op = "margin_ranking_loss"
    same_dtype(op, input1=input1, input2=input2, target=target)
    require_same_shape(op, input1, input2)
    require_same_shape(op, input1, target)
    lead = (widened(input1) - input2) * target
    return reduced(op, _core.relu(_arguments.number(op, "margin", margin) - lead), reduction, input1)


def multi_margin_loss(
    input: Tensor,
    target: Tensor,
    p: int = 1,
    margin: float = 1,
    weight: Tensor | None = None,
    reduction: str = "mean",
) -> Tensor:
    """For scores [batch, classes]: how far each other class comes within `margin` of the target, to the
    power `p`, summed and divided by the number of classes. `weight` is looked up by the target."""
    op = "multi_margin_loss"
    _arguments.one_of(op, "p", _arguments.integer(op, "p", p), 1, 2)
    scores, labels = wide_floating(op, input), integers(op, "the target", target)
    if scores.ndim != 2 or labels.shape != scores.shape[:1]:
        raise ValueError(
            f"{op}: expected scores [batch, classes] and a target [batch], "
            f"but got shapes {input.shape} and {target.shape}"
        )
    classes = scores.shape[1]
    labels = unwrapped(labels, classes)
    lead = _core.take_along_axis(scores, labels[:, None], 1) - scores
    shortfalls = _core.relu(_arguments.number(op, "margin", margin) - lead)
    losses = _core.where(
        _core.one_hot(labels, classes), 0, shortfalls.square() if p == 2 else shortfalls
    ).mean(1)
    if weight is not None:
        same_dtype(op, input=input, weight=weight)
        losses = losses * _core.gather(along_channels(op, weight, scores), labels, 0)
    return reduced(op, losses, reduction, input)


def _multilabel_margin(op: str, input: Tensor, target: Tensor, reduction: str) -> tuple[Tensor, Tensor]:
    scores, labels = wide_floating(op, input), integers(op, "the target", target)
    require_same_shape(op, input, target)
    if scores.ndim not in (1, 2):
        raise ValueError(
            f"{op}: the input must be [classes] or [batch, classes], but has shape {input.shape}"
        )
    is_listed = _core.cumsum(labels < 0, -1, False) == 0
    labels = _core.where(is_listed, labels, 0)
    axis, nothing = scores.ndim - 1, _core.zeros_like(labels)
    is_target = _core.scatter(nothing, labels, is_listed.long(), _core.ScatterMode.Max, axis, axis)
    lead = _core.take_along_axis(scores, labels, -1)[..., :, None] - scores[..., None, :]
    counts = is_listed[..., :, None] & (is_target == 0)[..., None, :]
    losses = _core.where(counts, _core.relu(1 - lead), 0).sum(-1).mean(-1)
    return reduced(op, losses, reduction, input), _core.cast(is_target, dtypes.int32)


def multilabel_margin_loss(input: Tensor, target: Tensor, reduction: str = "mean") -> Tensor:
    """How far each other class comes within 1 of each target class, summed and divided by the number of
    classes. A row of `target` lists its classes, up to the first negative entry."""
    return _multilabel_margin("multilabel_margin_loss", input, target, reduction)[0]


def _check_triplet_settings(op: str, p: int, eps: float, swap: bool) -> None:
    _arguments.integer(op, "p", p)
    _arguments.of_type(op, "eps", eps, float)
    _arguments.flag(op, "swap", swap)


def triplet_margin_loss(
    anchor: Tensor,
    positive: Tensor,
    negative: Tensor,
    margin: Operand = 1.0,
    p: int = 2,
    eps: float = 1e-6,
    swap: bool = False,
    reduction: str = "mean",
) -> Tensor:
    """By how much `negative` fails to be `margin` further from `anchor` than `positive` is.

    Distances are `p`-norms along axis 1 of differences plus `eps`. With `swap`, the distance of `negative`
    is that to the nearer of the other two.
    """
    op = "triplet_margin_loss"
    _check_triplet_settings(op, p, eps, swap)
    same_dtype(op, anchor=anchor, positive=positive, negative=negative)
    _arguments.of_type(op, "margin", margin, float, Tensor)
    if isinstance(margin, Tensor) and margin.ndim:
        raise ValueError(f"{op}: margin must be a scalar, but has shape {margin.shape}")
    shape = np.broadcast_shapes(anchor.shape, positive.shape, negative.shape)
    if len(shape) < 2:
        raise ValueError(f"{op}: the operands must be [batch, features, ...], but broadcast to {shape}")
    a, near, far = (
        _core.broadcast_to(widened(as_inexact(op, x)), shape) for x in (anchor, positive, negative)
    )

    def distance(x: Tensor, y: Tensor) -> Tensor:
        return vector_norm(x - y + eps, p, (1,), False)

    apart = _core.minimum(distance(a, far), distance(near, far)) if swap else distance(a, far)
    return reduced(op, _core.relu(distance(a, near) - apart + margin), reduction, anchor)


class MultiMarginLoss(Primitive):
    """`multi_margin_loss` with fixed settings."""

    def __init__(self, p: int = 1, margin: float = 1.0, reduction: str = "mean") -> None:
        name = "MultiMarginLoss"
        _arguments.one_of(name, "p", _arguments.integer(name, "p", p), 1, 2)
        margin = _arguments.number(name, "margin", margin)
        super().__init__(name, p=p, margin=margin, reduction=checked_reduction(name, reduction))

    def __call__(self, x: Tensor, target: Tensor, weight: Tensor | None = None) -> Tensor:
        return multi_margin_loss(x, target, self.p, self.margin, weight, self.reduction)


class MultilabelMarginLoss(ReducingLoss):
    """`multilabel_margin_loss` with a fixed reduction. Also marks the target classes with ones."""

    def __call__(self, x: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
        return _multilabel_margin(self.name, x, target, self.reduction)


class TripletMarginLoss(Primitive):
    """`triplet_margin_loss` with fixed settings, but for the margin."""

    def __init__(self, p: int = 2, swap: bool = False, eps: float = 1e-6, reduction: str = "mean") -> None:
        name = "TripletMarginLoss"
        _check_triplet_settings(name, p, eps, swap)
        super().__init__(name, p=p, swap=swap, eps=eps, reduction=checked_reduction(name, reduction))

    def __call__(self, x: Tensor, positive: Tensor, negative: Tensor, margin: Tensor) -> Tensor:
        checked_tensor(self.name, margin)
        return triplet_margin_loss(x, positive, negative, margin, self.p, self.eps, self.swap, self.reduction)
