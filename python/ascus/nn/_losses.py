"""Loss functions."""

from __future__ import annotations

import math
from typing import Any

from ascus import _arguments, _core, ops
from ascus._tensor import Tensor
from ascus.nn._cell import Cell
from ascus.ops._adapt import as_inexact, checked_tensor, widened


class LossBase(Cell):
    """The base of losses. `construct(logits, labels)` passes its elementwise losses to `get_loss`."""

    # Subclasses written for MindSpore expect these of their base.
    cast = ops.Cast()
    mul = ops.Mul()
    reduce_mean = ops.ReduceMean()
    reduce_sum = ops.ReduceSum()

    def __init__(self, reduction: str = "mean") -> None:
        super().__init__()
        self.reduction = _arguments.one_of(self.cls_name, "reduction", reduction, "mean", "sum", "none")
        self.reduce, self.average = reduction != "none", reduction != "sum"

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


class MAELoss(LossBase):
    """The absolute difference, as `L1Loss`."""

    def construct(self, logits: Tensor, label: Tensor) -> Tensor:
        return ops.l1_loss(logits, label, self.reduction)


class RMSELoss(LossBase):
    """The root of the mean squared difference."""

    def __init__(self) -> None:
        super().__init__()

    def construct(self, logits: Tensor, label: Tensor) -> Tensor:
        return ops.sqrt(ops.mse_loss(logits, label))


class SmoothL1Loss(LossBase):
    """Half the squared difference over `beta` below `beta`, and linear above. By default not reduced."""

    def __init__(self, beta: float = 1.0, reduction: str = "none") -> None:
        super().__init__(reduction)
        self.beta = _arguments.number(self.cls_name, "beta", beta, "[0, inf)")

    def construct(self, logits: Tensor, labels: Tensor) -> Tensor:
        return ops.smooth_l1_loss(logits, labels, self.beta, self.reduction)


class HuberLoss(LossBase):
    """Half the squared difference below `delta`, and linear with slope `delta` above."""

    def __init__(self, reduction: str = "mean", delta: float = 1.0) -> None:
        super().__init__(reduction)
        self.delta = _arguments.number(self.cls_name, "delta", delta, "(0, inf)")

    def construct(self, logits: Tensor, labels: Tensor) -> Tensor:
        return ops.huber_loss(logits, labels, self.reduction, self.delta)


class NLLLoss(LossBase):
    """`CrossEntropyLoss` for class numbers, given log-probabilities."""

    def __init__(
        self, weight: Tensor | None = None, ignore_index: int = -100, reduction: str = "mean"
    ) -> None:
        super().__init__(reduction)
        self.weight = _arguments.of_type(self.cls_name, "weight", weight, Tensor, type(None))
        self.ignore_index = _arguments.integer(self.cls_name, "ignore_index", ignore_index)

    def construct(self, logits: Tensor, labels: Tensor) -> Tensor:
        return ops.nll_loss(logits, labels, self.weight, self.ignore_index, self.reduction)


class BCELoss(LossBase):
    """The binary cross-entropy of probabilities, with a `weight` for each element."""

    def __init__(self, weight: Tensor | None = None, reduction: str = "mean") -> None:
        super().__init__(reduction)
        self.weight = _arguments.of_type(self.cls_name, "weight", weight, Tensor, type(None))

    def construct(self, logits: Tensor, labels: Tensor) -> Tensor:
        return ops.binary_cross_entropy(logits, labels, self.weight, self.reduction)


class BCEWithLogitsLoss(LossBase):
    """`BCELoss` of `sigmoid(input)`, without overflow. `pos_weight` scales the positive term."""

    def __init__(
        self, reduction: str = "mean", weight: Tensor | None = None, pos_weight: Tensor | None = None
    ) -> None:
        super().__init__(reduction)
        self.weight = _arguments.of_type(self.cls_name, "weight", weight, Tensor, type(None))
        self.pos_weight = _arguments.of_type(self.cls_name, "pos_weight", pos_weight, Tensor, type(None))

    def construct(self, input: Tensor, target: Tensor) -> Tensor:
        return ops.binary_cross_entropy_with_logits(
            input, target, self.weight, self.pos_weight, self.reduction
        )


class KLDivLoss(LossBase):
    """`labels * (log(labels) - logits)`. The reduction "batchmean" divides the sum by the batch size."""

    def __init__(self, reduction: str = "mean") -> None:
        super().__init__("sum" if reduction == "batchmean" else reduction)
        self.reduction = reduction

    def construct(self, logits: Tensor, labels: Tensor) -> Tensor:
        return ops.kl_div(logits, labels, self.reduction)


class GaussianNLLLoss(LossBase):
    """The negative log-likelihood of `labels` under normals with means `logits` and variances `var`."""

    def __init__(self, *, full: bool = False, eps: float = 1e-6, reduction: str = "mean") -> None:
        super().__init__(reduction)
        self.full = _arguments.flag(self.cls_name, "full", full)
        self.eps = _arguments.number(self.cls_name, "eps", eps, "(0, inf)")

    def construct(self, logits: Tensor, labels: Tensor, var: Tensor) -> Tensor:
        return ops.gaussian_nll_loss(logits, labels, var, self.full, self.eps, self.reduction)


class PoissonNLLLoss(LossBase):
    """That of counts `target` under Poisson rates, or their logarithms. `full` adds Stirling's term."""

    def __init__(
        self, log_input: bool = True, full: bool = False, eps: float = 1e-8, reduction: str = "mean"
    ) -> None:
        super().__init__(reduction)
        self.log_input = _arguments.flag(self.cls_name, "log_input", log_input)
        self.full = _arguments.flag(self.cls_name, "full", full)
        self.eps = _arguments.number(self.cls_name, "eps", eps, "(0, inf)")

    def construct(self, input: Tensor, target: Tensor) -> Tensor:
        target = _core.cast(checked_tensor(self.cls_name, target), checked_tensor(self.cls_name, input).dtype)
        loss = (
            ops.exp(input) - target * input if self.log_input else input - target * ops.log(input + self.eps)
        )
        if self.full:
            count = target.clamp(min=1)
            loss += (count * ops.log(count) - count + ops.log(2 * math.pi * count) / 2) * (target > 1)
        return self.get_loss(loss)


class CTCLoss(LossBase):
    """Connectionist temporal classification, for `log_probs` [time, batch, classes] or [time, classes]."""

    def __init__(self, blank: int = 0, reduction: str = "mean", zero_infinity: bool = False) -> None:
        super().__init__(reduction)
        self.blank = _arguments.integer(self.cls_name, "blank", blank)
        self.zero_infinity = _arguments.flag(self.cls_name, "zero_infinity", zero_infinity)

    def construct(
        self, log_probs: Tensor, targets: Tensor, input_lengths: Any, target_lengths: Any
    ) -> Tensor:
        if checked_tensor(self.cls_name, log_probs).ndim == 2:
            lengths = (Tensor(length).reshape(1) for length in (input_lengths, target_lengths))
            return self.construct(log_probs[:, None], targets.reshape(1, -1), *lengths).reshape(())
        how = self.blank, self.reduction, self.zero_infinity
        return ops.ctc_loss(log_probs, targets, input_lengths, target_lengths, *how)[0]
