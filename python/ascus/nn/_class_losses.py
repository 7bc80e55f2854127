"""Losses for classes that are rare, overlapping or too many to score."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ascus import _arguments, _core, ops
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.nn._activations import get_activation
from ascus.nn._cell import Cell
from ascus.nn._losses import LossBase
from ascus.ops._adapt import checked_tensor
from ascus.ops._guards import of_rank


def _same_shape(owner: str, logits: Tensor, label: Tensor) -> None:
    if checked_tensor(owner, logits).shape != checked_tensor(owner, label).shape:
        raise ValueError(f"{owner}: the logits have shape {logits.shape}, but the labels {label.shape}")


class DiceLoss(LossBase):
    """One minus the overlap `2 * sum(logits * label) / (sum(logits**2) + sum(label**2) + smooth)`."""

    def __init__(self, smooth: float = 1e-5) -> None:
        super().__init__()
        self.smooth = _arguments.number(self.cls_name, "smooth", smooth, "(0, inf)")

    def construct(self, logits: Tensor, label: Tensor) -> Tensor:
        _same_shape(self.cls_name, logits, label)
        return 1 - 2 * (logits * label).sum() / (
            (logits * logits).sum() + (label * label).sum() + self.smooth
        )


class MultiClassDiceLoss(LossBase):
    """`DiceLoss` of `activation(logits)` for each class (axis 1), times its row of `weights`, averaged.

    The class `ignore_indiex` counts as zero.
    """

    def __init__(
        self,
        weights: Tensor | None = None,
        ignore_indiex: int | None = None,
        activation: str | Cell | None = "softmax",
    ) -> None:
        super().__init__()
        owner = self.cls_name
        self.weights = None if weights is None else of_rank(owner, "weights", weights, 2)
        self.ignore_indiex = _arguments.of_type(owner, "ignore_indiex", ignore_indiex, int, type(None))
        _arguments.of_type(owner, "activation", activation, str, Cell, type(None))
        if isinstance(activation, str):
            _arguments.one_of(
                owner,
                "activation",
                activation.lower(),
                "softmax",
                "logsoftmax",
                "relu",
                "relu6",
                "tanh",
                "sigmoid",
            )
            activation = get_activation(activation.lower())
        self.activation = activation
        self.binarydiceloss = DiceLoss()

    def construct(self, logits: Tensor, label: Tensor) -> Tensor:
        _same_shape(self.cls_name, logits, label)
        if logits.ndim < 2 or (self.weights is not None and len(self.weights) != logits.shape[1]):
            raise ValueError(
                f"{self.cls_name}: logits {logits.shape} need an axis of classes, each with a row of weights"
            )
        scores = logits if self.activation is None else self.activation(logits)
        total = _core.full((), scores.dtype, 0)
        for index in range(logits.shape[1]):
            if index != self.ignore_indiex:
                loss = self.binarydiceloss(scores[:, index], label[:, index])
                total = total + (loss if self.weights is None else loss * self.weights[index])
        return total / logits.shape[1]


class FocalLoss(LossBase):
    """`-(1 - p)**gamma * log(p)`, times the class's `weight`, for `logits` [batch, classes, ...].

    `labels` are class numbers [batch, 1, ...], or shaped like `logits`. Further axes are averaged first.
    """

    def __init__(self, weight: Tensor | None = None, gamma: float = 2.0, reduction: str = "mean") -> None:
        super().__init__(reduction)
        self.weight = None if weight is None else of_rank("FocalLoss", "weight", weight, 1)
        self.gamma = _arguments.number("FocalLoss", "gamma", gamma)

    def construct(self, logits: Tensor, labels: Tensor) -> Tensor:
        batch, classes = of_rank("FocalLoss", "logits", logits, 2, 3, 4).shape[:2]
        if classes < 2 or of_rank("FocalLoss", "labels", labels, logits.ndim).shape[1] not in (1, classes):
            raise ValueError(
                f"FocalLoss: needs two or more classes, and labels with as many or one, "
                f"but got {logits.shape} and {labels.shape}"
            )
        log_p = _core.log_softmax(logits.reshape(batch, classes, -1), 1)
        labels = labels.reshape(batch, labels.shape[1], -1)
        doubt = 1 - ops.exp(log_p)
        # Below a gamma of one, the power has no derivative at zero.
        is_sure = doubt == 0
        focus = _core.where(is_sure, float(self.gamma == 0), _core.where(is_sure, 1.0, doubt) ** self.gamma)
        loss = -log_p * focus
        if self.weight is not None:
            loss = loss * self.weight[:, None]
        if labels.shape[1] == 1:
            return self.get_loss(
                _core.take_along_axis(loss, _core.cast(labels, dtypes.int64), 1)[:, 0].mean(-1)
            )
        return self.get_loss((loss * labels).mean(-1))


class SampledSoftmaxLoss(LossBase):
    """The cross-entropy among the true classes and `num_sampled` others, which are drawn uniformly.

    A call takes `weights` [classes, features], `biases`, `labels` [batch, num_true] and `logits` [batch,
    features]. `sampled_values` fixes the draw: (classes, expected counts of the true ones, and of these).
    """

    def __init__(
        self,
        num_sampled: int,
        num_classes: int,
        num_true: int = 1,
        sampled_values: Sequence[Tensor] | None = None,
        remove_accidental_hits: bool = True,
        seed: int = 0,
        reduction: str = "none",
    ) -> None:
        super().__init__(reduction)
        owner = self.cls_name
        self.num_sampled = _arguments.integer(owner, "num_sampled", num_sampled, at_least=1)
        self.num_true = _arguments.integer(owner, "num_true", num_true, at_least=1)
        self.num_classes = _arguments.integer(owner, "num_classes", num_classes, max(num_sampled, num_true))
        if sampled_values is not None:
            _arguments.of_type(owner, "sampled_values", sampled_values, list, tuple)
            _arguments.one_of(owner, "the length of sampled_values", len(sampled_values), 3)
        self.sampled_values = sampled_values
        self.remove_accidental_hits = _arguments.flag(owner, "remove_accidental_hits", remove_accidental_hits)
        self.sampler = ops.UniformCandidateSampler(num_true, num_sampled, True, num_classes, seed)

    def construct(self, weights: Tensor, biases: Tensor, labels: Tensor, logits: Tensor) -> Tensor:
        labels = checked_tensor(self.cls_name, labels).reshape(-1, self.num_true)
        drawn, true_counts, drawn_counts = self.sampled_values or self.sampler(labels)
        true = (weights[labels] * logits[:, None]).sum(-1) + biases[labels] - ops.log(true_counts)
        others = _core.dense(logits, weights[drawn], biases[drawn]) - ops.log(drawn_counts)
        if self.remove_accidental_hits:
            others = others.masked_fill((labels[..., None] == drawn).any(1), -math.inf)
        log_p = _core.log_softmax(_core.concatenate((true, others), 1), 1)
        return self.get_loss(-log_p[:, : self.num_true].mean(1))
