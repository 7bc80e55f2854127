"""Losses that compare each element with its target."""

from __future__ import annotations

import math

from ascus import _arguments, _core
from ascus._tensor import Tensor
from ascus.ops._adapt import Operand, as_inexact, checked_tensor, widened
from ascus.ops._guards import wide_floating
from ascus.ops._loss_reduction import checked_reduction, fitted, reduced, require_same_shape
from ascus.ops._primitive import Primitive, class_of

__all__ = [
    "BCEWithLogitsLoss", "BinaryCrossEntropy", "KLDivLoss", "L2Loss", "SigmoidCrossEntropyWithLogits",
    "SmoothL1Loss", "SoftMarginLoss", "SquareSumAll", "binary_cross_entropy",
    "binary_cross_entropy_with_logits", "gaussian_nll_loss", "huber_loss", "kl_div", "l1_loss", "mse_loss",
    "multilabel_soft_margin_loss", "smooth_l1_loss", "soft_margin_loss",
]  # fmt: skip

# Keeps the logarithm of a probability of zero finite.
_SMALLEST_PROBABILITY = 1e-12


def _errors(op: str, input: Tensor, target: Tensor) -> Tensor:
    return widened(checked_tensor(op, input)) - checked_tensor(op, target)


def mse_loss(input: Tensor, target: Tensor, reduction: str = "mean") -> Tensor:
    """The squared error."""
    errors = _errors("mse_loss", as_inexact("mse_loss", input), target)
    return reduced("mse_loss", errors.square(), reduction, input, target)


def l1_loss(input: Tensor, target: Tensor, reduction: str = "mean") -> Tensor:
    """The absolute error."""
    return reduced("l1_loss", _errors("l1_loss", input, target).abs(), reduction, input, target)


def smooth_l1_loss(input: Tensor, target: Tensor, beta: float = 1.0, reduction: str = "none") -> Tensor:
    """The absolute error less beta / 2, rounded off by a parabola where the error is below `beta`."""
    op = "smooth_l1_loss"
    require_same_shape(op, input, target)
    beta = _arguments.number(op, "beta", int(beta) if isinstance(beta, bool) else beta, "[0, inf)")
    return reduced(op, _core.smooth_l1(input, target, beta), reduction, input, target)


def huber_loss(input: Tensor, target: Tensor, reduction: str = "mean", delta: float = 1.0) -> Tensor:
    """Half the squared error up to `delta`, and from there on a line of slope `delta`."""
    op = "huber_loss"
    delta = _arguments.number(op, "delta", delta, "(0, inf)")
    losses = _core.smooth_l1(checked_tensor(op, input), checked_tensor(op, target), delta) * delta
    return reduced(op, losses, reduction, input, target)


def gaussian_nll_loss(
    x: Tensor, target: Tensor, var: Tensor, full: bool = False, eps: float = 1e-6, reduction: str = "mean"
) -> Tensor:
    """Minus the log-density of `target` under a normal of mean `x` and variance `max(var, eps)`.

    `var` may lack the last axis. Only `full` includes the constant term.
    """
    op = "gaussian_nll_loss"
    eps = _arguments.number(op, "eps", _arguments.of_type(op, "eps", eps, float), "(0, inf)")
    errors, variance = _errors(op, x, target), widened(checked_tensor(op, var))
    if var.shape != x.shape and var.shape == x.shape[:-1]:
        variance = variance[..., None]
    variance = _core.maximum(variance, eps)
    losses = (variance.log() + errors.square() / variance) / 2
    if _arguments.flag(op, "full", full):
        losses = losses + math.log(2 * math.pi) / 2
    return reduced(op, losses, reduction, x, target, var)


def binary_cross_entropy(
    logits: Tensor, labels: Tensor, weight: Tensor | None = None, reduction: str = "mean"
) -> Tensor:
    """The cross-entropy of yes-or-no predictions. Despite their name, `logits` are probabilities."""
    op = "binary_cross_entropy"
    require_same_shape(op, logits, labels)
    chance, truth = wide_floating(op, logits), widened(labels)
    yes, no = (_core.log(p + _SMALLEST_PROBABILITY) for p in (chance, 1 - chance))
    losses = -(truth * yes + (1 - truth) * no)
    return reduced(op, losses if weight is None else losses * fitted(op, weight, losses), reduction, logits)


def _logistic_losses(op: str, input: Tensor, target: Tensor, pos_weight: Tensor | None = None) -> Tensor:
    require_same_shape(op, input, target)
    return _core.logistic_loss(
        wide_floating(op, input), target, None if pos_weight is None else fitted(op, pos_weight, input)
    )


def binary_cross_entropy_with_logits(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    pos_weight: Tensor | None = None,
    reduction: str = "mean",
) -> Tensor:
    """The cross-entropy of sigmoid(input), without overflow. `pos_weight` scales that of positive targets."""
    op = "binary_cross_entropy_with_logits"
    losses = _logistic_losses(op, input, target, pos_weight)
    return reduced(op, losses if weight is None else losses * fitted(op, weight, losses), reduction, input)


def _sigmoid_cross_entropy(logits: Tensor, label: Tensor) -> Tensor:
    """The cross-entropy of sigmoid(logits), for each element."""
    return binary_cross_entropy_with_logits(logits, label, reduction="none")


def multilabel_soft_margin_loss(
    input: Tensor, target: Tensor, weight: Operand | None = None, reduction: str = "mean"
) -> Tensor:
    """For each row of `input` [batch, classes], the mean cross-entropy of its sigmoids."""
    op = "multilabel_soft_margin_loss"
    losses = _logistic_losses(op, input, target)
    if input.ndim != 2:
        raise ValueError(f"{op}: the input must be [batch, classes], but has shape {input.shape}")
    return reduced(op, (losses if weight is None else losses * weight).mean(1), reduction, input)


def soft_margin_loss(input: Tensor, target: Tensor, reduction: str = "mean") -> Tensor:
    """`log(1 + exp(-target * input))`, for targets of 1 and -1."""
    op = "soft_margin_loss"
    require_same_shape(op, input, target)
    return reduced(op, _core.softplus(-wide_floating(op, input) * target), reduction, input)


def divergence(op: str, input: Tensor, target: Tensor, reduction: str, log_target: bool) -> Tensor:
    """The Kullback-Leibler divergence of operands that broadcast."""
    x, truth = wide_floating(op, input), wide_floating(op, target)
    if log_target:
        losses = truth.exp() * (truth - x)
    else:
        is_impossible = truth <= 0
        truth = _core.where(is_impossible, 1, truth)
        losses = truth * (truth.log() - _core.where(is_impossible, 0, x))
    if checked_reduction(op, reduction, "batchmean") != "batchmean":
        return reduced(op, losses, reduction, input, target)
    if losses.ndim == 0:
        raise RuntimeError(f"{op}: 'batchmean' needs a batch axis, but the operands are scalars")
    return reduced(op, losses.sum(tuple(range(1, losses.ndim))) if losses.ndim > 1 else losses, "mean", input)


def kl_div(logits: Tensor, labels: Tensor, reduction: str = "mean") -> Tensor:
    """`labels * (log(labels) - logits)`, for log-probabilities `logits`; zero where a label is not positive.

    The reduction "batchmean" divides the sum by the size of the first axis.
    """
    require_same_shape("kl_div", logits, labels)
    return divergence("kl_div", logits, labels, reduction, log_target=False)


def _l2_loss(input_x: Tensor) -> Tensor:
    """Half the sum of the squares."""
    return reduced("L2Loss", wide_floating("L2Loss", input_x).square() / 2, "sum", input_x)


def _square_sums(x: Tensor, y: Tensor) -> tuple[Tensor, ...]:
    """The sum of the squares of each of two tensors of one shape."""
    op = "SquareSumAll"
    require_same_shape(op, x, y)
    return tuple(reduced(op, wide_floating(op, each).square(), "sum", each) for each in (x, y))


L2Loss = class_of("L2Loss", _l2_loss)
SigmoidCrossEntropyWithLogits = class_of("SigmoidCrossEntropyWithLogits", _sigmoid_cross_entropy)
SquareSumAll = class_of("SquareSumAll", _square_sums)


class SmoothL1Loss(Primitive):
    """`smooth_l1_loss` with fixed settings."""

    def __init__(self, beta: float = 1.0, reduction: str = "none") -> None:
        super().__init__("SmoothL1Loss", beta=beta, reduction=checked_reduction("SmoothL1Loss", reduction))

    def __call__(self, prediction: Tensor, target: Tensor) -> Tensor:
        return smooth_l1_loss(prediction, target, self.beta, self.reduction)


class ReducingLoss(Primitive):
    """A loss whose one setting is its reduction."""

    def __init__(self, reduction: str = "mean") -> None:
        name = type(self).__name__
        super().__init__(name, reduction=checked_reduction(name, reduction))


class BinaryCrossEntropy(ReducingLoss):
    """`binary_cross_entropy` with a fixed reduction."""

    def __call__(self, input: Tensor, target: Tensor, weight: Tensor | None = None) -> Tensor:
        return binary_cross_entropy(input, target, weight, self.reduction)


class BCEWithLogitsLoss(ReducingLoss):
    """`binary_cross_entropy_with_logits` with a fixed reduction."""

    def __call__(
        self, input: Tensor, target: Tensor, weight: Tensor | None = None, posWeight: Tensor | None = None
    ) -> Tensor:
        return binary_cross_entropy_with_logits(input, target, weight, posWeight, self.reduction)


class SoftMarginLoss(ReducingLoss):
    """`soft_margin_loss` with a fixed reduction."""

    def __call__(self, input: Tensor, target: Tensor) -> Tensor:
        return soft_margin_loss(input, target, self.reduction)


class KLDivLoss(Primitive):
    """`kl_div` with a fixed reduction."""

    def __init__(self, reduction: str = "mean") -> None:
        super().__init__("KLDivLoss", reduction=checked_reduction("KLDivLoss", reduction, "batchmean"))

    def __call__(self, logits: Tensor, labels: Tensor) -> Tensor:
        return kl_div(logits, labels, self.reduction)
