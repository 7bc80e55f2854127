"""Losses that ask for a margin between scores or distances."""

from __future__ import annotations

from collections.abc import Callable

from ascus import _arguments, ops
from ascus._tensor import Tensor
from ascus.nn._losses import LossBase


class _Unset(float):
    """A default that a call's own 1.0 can be told from."""


_UNSET = _Unset(1.0)


class SoftMarginLoss(LossBase):
    """`log(1 + exp(-labels * logits))`, for labels of 1 and -1."""

    def construct(self, logits: Tensor, labels: Tensor) -> Tensor:
        return ops.soft_margin_loss(logits, labels, self.reduction)


class MultiLabelSoftMarginLoss(LossBase):
    """The binary cross-entropy of each class of `x` [batch, classes], averaged over the classes."""

    def __init__(self, weight: Tensor | None = None, reduction: str = "mean") -> None:
        super().__init__(reduction)
        self.weight = _arguments.of_type(self.cls_name, "weight", weight, Tensor, type(None))

    def construct(self, x: Tensor, target: Tensor) -> Tensor:
        return ops.multilabel_soft_margin_loss(x, target, self.weight, self.reduction)


class MultilabelMarginLoss(LossBase):
    """The hinge between each class listed in `target`, up to the first -1, and each other class."""

    def construct(self, x: Tensor, target: Tensor) -> Tensor:
        return ops.multilabel_margin_loss(x, target, self.reduction)


class MultiMarginLoss(LossBase):
    """The hinge between the class `target` and each other one, to the power `p`."""

    def __init__(
        self, p: int = 1, margin: float = 1.0, reduction: str = "mean", weight: Tensor | None = None
    ) -> None:
        super().__init__(reduction)
        self.p = _arguments.integer(self.cls_name, "p", p)
        self.margin = _arguments.number(self.cls_name, "margin", margin)
        self.weight = _arguments.of_type(self.cls_name, "weight", weight, Tensor, type(None))
        _arguments.one_of(self.cls_name, "p", p, 1, 2)

    def construct(self, x: Tensor, target: Tensor, weight: Tensor | None = None) -> Tensor:
        weight = self.weight if weight is None else weight
        return ops.multi_margin_loss(x, target, self.p, self.margin, weight, self.reduction)


class MarginRankingLoss(LossBase):
    """`max(0, margin - target * (input1 - input2))`."""

    def __init__(self, margin: float = 0.0, reduction: str = "mean") -> None:
        super().__init__(reduction)
        self.margin = _arguments.number(self.cls_name, "margin", margin)

    def construct(self, input1: Tensor, input2: Tensor, target: Tensor) -> Tensor:
        return ops.margin_ranking_loss(input1, input2, target, self.margin, self.reduction)


class HingeEmbeddingLoss(LossBase):
    """`logits` where the label is 1, and `max(0, margin - logits)` where it is -1."""

    def __init__(self, margin: float = 1.0, reduction: str = "mean") -> None:
        super().__init__(reduction)
        self.margin = _arguments.number(self.cls_name, "margin", margin)

    def construct(self, logits: Tensor, labels: Tensor) -> Tensor:
        return ops.hinge_embedding_loss(logits, labels, self.margin, self.reduction)


class CosineEmbeddingLoss(LossBase):
    """`1 - cos` of two rows where the label is 1, and `max(0, cos - margin)` where it is -1."""

    def __init__(self, margin: float = 0.0, reduction: str = "mean") -> None:
        super().__init__(reduction)
        self.margin = _arguments.number(self.cls_name, "margin", margin, "[-1, 1]")

    def construct(self, logits_x1: Tensor, logits_x2: Tensor, labels: Tensor) -> Tensor:
        return ops.cosine_embedding_loss(logits_x1, logits_x2, labels, self.margin, self.reduction)


class TripletMarginLoss(LossBase):
    """Asks that `x` be `margin` nearer to `positive` than to `negative`. A call may give its own margin."""

    def __init__(
        self,
        p: int = 2,
        swap: bool = False,
        eps: float = 1e-6,
        reduction: str = "mean",
        margin: float | Tensor = 1.0,
    ) -> None:
        super().__init__(reduction)
        self.p = _arguments.integer(self.cls_name, "p", p)
        self.swap = _arguments.flag(self.cls_name, "swap", swap)
        self.eps = _arguments.number(self.cls_name, "eps", eps)
        self.margin = margin

    def construct(
        self, x: Tensor, positive: Tensor, negative: Tensor, margin: float | Tensor = _UNSET
    ) -> Tensor:
        chosen = self.margin if margin is _UNSET else margin
        return ops.triplet_margin_loss(
            x, positive, negative, chosen, self.p, self.eps, self.swap, self.reduction
        )


class TripletMarginWithDistanceLoss(LossBase):
    """`TripletMarginLoss` under `distance_function`, by default the Euclidean distance of rows."""

    def __init__(
        self,
        distance_function: Callable[[Tensor, Tensor], Tensor] | None = None,
        swap: bool = False,
        reduction: str = "mean",
        margin: float = 1.0,
    ) -> None:
        super().__init__(reduction)
        self.distance_function = distance_function
        self.swap = _arguments.flag(self.cls_name, "swap", swap)
        self.margin = _arguments.number(self.cls_name, "margin", margin)

    def construct(self, x: Tensor, positive: Tensor, negative: Tensor) -> Tensor:
        distance = self.distance_function or (lambda a, b: ops.vector_norm(a - b, 2, -1))
        far = distance(x, negative)
        if self.swap:
            far = ops.minimum(far, distance(positive, negative))
        return self.get_loss(ops.relu(distance(x, positive) - far + self.margin))
