"""Loss functions."""

from __future__ import annotations

from ascus import _arguments
from ascus._tensor import Tensor
from ascus.mint.nn import functional as F
from ascus.nn._cell import Cell
from ascus.nn._losses import LossBase


class MSELoss(LossBase):
    """The squared difference."""

    def construct(self, input: Tensor, target: Tensor) -> Tensor:
        return F.mse_loss(input, target, self.reduction)


class SmoothL1Loss(LossBase):
    """Half the squared difference over `beta` below `beta`, and linear above."""

    def __init__(self, reduction: str = "mean", beta: float = 1.0) -> None:
        super().__init__(reduction)
        self.beta = _arguments.number(self.cls_name, "beta", beta, "[0, inf)")

    def construct(self, input: Tensor, target: Tensor) -> Tensor:
        return F.smooth_l1_loss(input, target, self.reduction, self.beta)


class BCELoss(LossBase):
    """The binary cross-entropy of probabilities."""

    def __init__(self, weight: Tensor | None = None, reduction: str = "mean") -> None:
        super().__init__(reduction)
        self.weight = _arguments.of_type(self.cls_name, "weight", weight, Tensor, type(None))

    def construct(self, input: Tensor, target: Tensor) -> Tensor:
        return F.binary_cross_entropy(input, target, self.weight, self.reduction)


class BCEWithLogitsLoss(LossBase):
    """`BCELoss` of `sigmoid(input)`, without overflow. `pos_weight` scales the positive term."""

    def __init__(
        self, weight: Tensor | None = None, reduction: str = "mean", pos_weight: Tensor | None = None
    ) -> None:
        super().__init__(reduction)
        self.weight = _arguments.of_type(self.cls_name, "weight", weight, Tensor, type(None))
        self.pos_weight = _arguments.of_type(self.cls_name, "pos_weight", pos_weight, Tensor, type(None))

    def construct(self, input: Tensor, target: Tensor) -> Tensor:
        return F.binary_cross_entropy_with_logits(input, target, self.weight, self.reduction, self.pos_weight)


class NLLLoss(LossBase):
    """`CrossEntropyLoss` for class numbers, given log-probabilities."""

    def __init__(
        self, weight: Tensor | None = None, ignore_index: int = -100, reduction: str = "mean"
    ) -> None:
        super().__init__(reduction)
        self.weight = _arguments.of_type(self.cls_name, "weight", weight, Tensor, type(None))
        self.ignore_index = _arguments.integer(self.cls_name, "ignore_index", ignore_index)

    def construct(self, input: Tensor, target: Tensor) -> Tensor:
        return F.nll_loss(input, target, self.weight, self.ignore_index, self.reduction)


class CrossEntropyLoss(LossBase):
    """The cross-entropy of logits with class numbers or probabilities."""

    def __init__(
        self,
        weight: Tensor | None = None,
        ignore_index: int = -100,
        reduction: str = "mean",
        label_smoothing: float = 0.0,
    ) -> None:
        super().__init__(reduction)
        self.weight = _arguments.of_type(self.cls_name, "weight", weight, Tensor, type(None))
        self.ignore_index = _arguments.integer(self.cls_name, "ignore_index", ignore_index)
        self.label_smoothing = _arguments.number(self.cls_name, "label_smoothing", label_smoothing, "[0, 1]")

    def construct(self, input: Tensor, target: Tensor) -> Tensor:
        return F.cross_entropy(
            input, target, self.weight, self.ignore_index, self.reduction, self.label_smoothing
        )


class KLDivLoss(Cell):
    """`target * (log(target) - input)`. With `log_target`, `target` is a logarithm too."""

    def __init__(self, reduction: str = "mean", log_target: bool = False) -> None:
        super().__init__()
        self.reduction = reduction
        self.log_target = _arguments.flag(self.cls_name, "log_target", log_target)
        _arguments.one_of("KLDivLoss", "reduction", reduction, "none", "mean", "sum", "batchmean")

    def construct(self, input: Tensor, target: Tensor) -> Tensor:
        return F.kl_div(input, target, self.reduction, self.log_target)
