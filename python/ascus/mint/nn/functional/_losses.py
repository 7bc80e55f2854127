"""Losses, and the look-up of embeddings."""

from __future__ import annotations

from ascus import _arguments, ops
from ascus._tensor import Tensor
from ascus.ops import cross_entropy, embedding, l1_loss, mse_loss, soft_margin_loss
from ascus.ops._losses import divergence

__all__ = [
    "binary_cross_entropy", "binary_cross_entropy_with_logits", "cross_entropy", "embedding", "kl_div",
    "l1_loss", "mse_loss", "nll_loss", "smooth_l1_loss", "soft_margin_loss",
]  # fmt: skip


def binary_cross_entropy(
    input: Tensor, target: Tensor, weight: Tensor | None = None, reduction: str = "mean"
) -> Tensor:
    """The cross-entropy of the probabilities `input` of yes-or-no predictions."""
    return ops.binary_cross_entropy(input, target, weight, reduction)


def binary_cross_entropy_with_logits(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    reduction: str = "mean",
    pos_weight: Tensor | None = None,
) -> Tensor:
    """The cross-entropy of sigmoid(input), without overflow. `pos_weight` scales that of positive targets."""
    return ops.binary_cross_entropy_with_logits(input, target, weight, pos_weight, reduction)


def kl_div(input: Tensor, target: Tensor, reduction: str = "mean", log_target: bool = False) -> Tensor:
    """`target * (log(target) - input)` of operands that broadcast. With `log_target`, both are logarithms."""
    return divergence("kl_div", input, target, reduction, _arguments.flag("kl_div", "log_target", log_target))


def nll_loss(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    ignore_index: int = -100,
    reduction: str = "mean",
) -> Tensor:
    """Minus the log-probability [batch, classes, ...] of each target class. A mean is weighted by class."""
    return ops.nll_loss(input, target, weight, ignore_index, reduction)


def smooth_l1_loss(input: Tensor, target: Tensor, reduction: str = "mean", beta: float = 1.0) -> Tensor:
    """The absolute error less beta / 2, rounded off by a parabola where the error is below `beta`."""
    return ops.smooth_l1_loss(input, target, beta, reduction)
