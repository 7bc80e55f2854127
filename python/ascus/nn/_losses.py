"""Loss functions."""

from __future__ import annotations

from ascus import _arguments, _core, ops
from ascus._tensor import Tensor
from ascus.nn._cell import Cell
from ascus.ops._adapt import as_inexact, widened


class LossBase(Cell):
    """The base of losses. `construct(logits, labels)` passes its elementwise losses to `get_loss`."""

    def __init__(self, reduction: str = "mean") -> None:
        super().__init__()
        self.reduction = _arguments.one_of(self.cls_name, "reduction", reduction, "mean", "sum", "none")

    def get_axis(self, x: Tensor) -> tuple[int, ...]:
        """All the axes of `x`."""
        return tuple(range(x.ndim))

    def get_loss(self, x: Tensor, weights: Tensor | float = 1.0) -> Tensor:
        """`x * weights`, reduced as `reduction` says. It is computed in float32 at least."""
        loss = widened(as_inexact(self.cls_name, x))
        if isinstance(weights, Tensor) or weights != 1:
            loss = loss * weights
        if self.reduction != "none":
            reduce = _core.mean if self.reduction == "mean" else _core.sum
            loss = reduce(loss, self.get_axis(loss), False)
        return _core.cast(loss, x.dtype) if x.is_floating_point() else loss


class L1Loss(LossBase):
    """The absolute difference. The operands broadcast."""

    def construct(self, logits: Tensor, labels: Tensor) -> Tensor:
        return ops.l1_loss(logits, labels, self.reduction)


class MSELoss(LossBase):
    """The squared difference. The operands broadcast."""

    def construct(self, logits: Tensor, labels: Tensor) -> Tensor:
        return ops.mse_loss(logits, labels, self.reduction)


class SoftmaxCrossEntropyWithLogits(LossBase):
    """The cross-entropy of `logits` [batch, classes], by default one value per row.

    `labels` are class numbers [batch] if `sparse`, else probabilities [batch, classes].
    """

    def __init__(self, sparse: bool = False, reduction: str = "none") -> None:
        super().__init__(reduction)
        self.sparse = _arguments.flag(self.cls_name, "sparse", sparse)

    def construct(self, logits: Tensor, labels: Tensor) -> Tensor:
        return self.get_loss(_core.softmax_cross_entropy(logits, labels, self.sparse))


class CrossEntropyLoss(LossBase):
    """The cross-entropy of `logits` [classes] or [batch, classes, ...], with a `weight` for each class.

    Floating `labels` are probabilities shaped like `logits`. Integer ones are class numbers: those equal to
    `ignore_index` count for nothing, and the mean divides by the total weight of the others.
    """

    def __init__(
        self,
        weight: Tensor | None = None,
        ignore_index: int = -100,
        reduction: str = "mean",
        label_smoothing: float = 0.0,
    ) -> None:
        super().__init__(reduction)
        owner = self.cls_name
        self.weight = _arguments.of_type(owner, "weight", weight, Tensor, type(None))
        self.ignore_index = _arguments.integer(owner, "ignore_index", ignore_index)
        self.label_smoothing = _arguments.number(owner, "label_smoothing", label_smoothing, "[0, 1]")

    def construct(self, logits: Tensor, labels: Tensor) -> Tensor:
        return ops.cross_entropy(
            logits, labels, self.weight, self.ignore_index, self.reduction, self.label_smoothing
        )
