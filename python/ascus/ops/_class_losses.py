"""Losses of a choice among classes."""

from __future__ import annotations

from ascus import _arguments, _core
from ascus._tensor import Tensor
from ascus.ops._adapt import along_channels, checked_tensor, widened
from ascus.ops._guards import integers, unwrapped, wide_floating
from ascus.ops._loss_reduction import checked_reduction, reduced, require_same_shape
from ascus.ops._primitive import Primitive, class_of

__all__ = [
    "NLLLoss", "SoftmaxCrossEntropyWithLogits", "SparseSoftmaxCrossEntropyWithLogits",
    "SparseSoftmaxCrossEntropyWithLogitsV2", "cross_entropy", "nll_loss",
]  # fmt: skip


def _class_scores(op: str, input: Tensor, target: Tensor, label_smoothing: float) -> tuple[Tensor, Tensor]:
    """Scores as [batch, classes, ...] with their targets; a lone sample gets a batch axis."""
    _arguments.number(op, "label_smoothing", label_smoothing, "[0, 1]")
    scores = wide_floating(op, input)
    if scores.ndim == 1:
        is_listed = checked_tensor(op, target).shape == (1,) and not target.is_floating_point()
        scores, target = scores[None], target if is_listed else target[None]
    wanted = (
        scores.shape
        if checked_tensor(op, target).is_floating_point()
        else scores.shape[:1] + scores.shape[2:]
    )
    if scores.ndim == 0 or target.shape != wanted:
        raise ValueError(
            f"{op}: scores of shape {input.shape} need {target.dtype} targets of shape {wanted}, "
            f"but got {target.shape}"
        )
    return scores, target


def _counted(op: str, target: Tensor, ignore_index: int, classes: int) -> tuple[Tensor, Tensor]:
    """The classes, with 0 for those that are ignored, and which are not."""
    target = target.long()
    counts = _core.not_equal(target, _arguments.integer(op, "ignore_index", ignore_index))
    return _core.where(counts, unwrapped(target, classes), 0), counts


def _total_weight(weight: Tensor, labels: Tensor, counts: Tensor) -> Tensor:
    """Counts each class exactly: the gradient of a weight per sample would be a long running sum."""
    zeros = _core.constant(weight.shape, labels.dtype, 0)
    return (weight * _core.scatter(zeros, labels, counts.long(), _core.ScatterMode.Add, 0)).sum()


def _negative_log_likelihood(
    op: str,
    like: Tensor,
    log_chances: Tensor,
    target: Tensor,
    weight: Tensor | None,
    ignore_index: int,
    reduction: str,
    smoothing: float,
) -> tuple[Tensor, Tensor | None]:
    """The loss and, for targets that are classes, the total of their weights."""
    classes = log_chances.shape[1]
    surprise = -log_chances if weight is None else -log_chances * along_channels(op, weight, log_chances)
    total_weight = None
    if target.is_floating_point():
        losses = (surprise * (target * (1 - smoothing) + smoothing / classes)).sum(1)
    else:
        labels, counts = _counted(op, target, ignore_index, classes)
        losses = _core.squeeze(_core.take_along_axis(surprise, _core.expand_dims(labels, 1), 1), [1])
        if smoothing:
            losses = losses * (1 - smoothing) + surprise.mean(1) * smoothing
        losses = _core.where(counts, losses, 0)
        total_weight = counts.sum() if weight is None else _total_weight(widened(weight), labels, counts)
    loss = reduced(op, losses[0] if like.ndim == 1 else losses, reduction, like, total_weight=total_weight)
    return loss, total_weight


def nll_loss(
    inputs: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    ignore_index: int = -100,
    reduction: str = "mean",
    label_smoothing: float = 0.0,
) -> Tensor:
    """Minus the log-probability [batch, classes, ...] of each target class. A mean is weighted by class."""
    scores, target = _class_scores("nll_loss", inputs, target, label_smoothing)
    return _negative_log_likelihood(
        "nll_loss", inputs, scores, target, weight, ignore_index, reduction, label_smoothing
    )[0]


def cross_entropy(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    ignore_index: int = -100,
    reduction: str = "mean",
    label_smoothing: float = 0.0,
) -> Tensor:
    """`nll_loss` of the log-softmax of `input`. Floating targets are probabilities, shaped like `input`."""
    scores, target = _class_scores("cross_entropy", input, target, label_smoothing)
    if input.ndim == 2 and weight is None and not label_smoothing and not target.is_floating_point():
        labels, counts = _counted("cross_entropy", target, ignore_index, scores.shape[1])
        losses = _core.where(counts, _core.softmax_cross_entropy(scores, labels, True), 0)
        return reduced("cross_entropy", losses, reduction, input, total_weight=_core.sum(counts, (0,)))
    log_chances = _core.log_softmax(scores, 1)
    return _negative_log_likelihood(
        "cross_entropy", input, log_chances, target, weight, ignore_index, reduction, label_smoothing
    )[0]


def _softmax_cross_entropy(logits: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
    """The cross-entropy of each row against probabilities, and softmax(logits) - labels."""
    require_same_shape("SoftmaxCrossEntropyWithLogits", logits, labels)
    return _core.softmax_cross_entropy(logits, labels, False), _core.softmax(logits, -1) - labels


def _sparse_losses(op: str, logits: Tensor, labels: Tensor) -> Tensor:
    scores, classes = wide_floating(op, logits), integers(op, "labels", labels)
    if scores.ndim != 2 or classes.shape != scores.shape[:1]:
        raise ValueError(
            f"{op}: expected logits [batch, classes] and labels [batch], "
            f"but got shapes {logits.shape} and {labels.shape}"
        )
    return _core.softmax_cross_entropy(scores, classes, True)


def _sparse_softmax_cross_entropy(logits: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
    """The cross-entropy of each row against a class, and its gradient."""
    losses = _sparse_losses("SparseSoftmaxCrossEntropyWithLogits", logits, labels)
    slopes = _core.softmax(widened(logits), 1) - _core.one_hot(labels, logits.shape[1])
    return _core.cast(losses, logits.dtype), _core.cast(slopes, logits.dtype)


SoftmaxCrossEntropyWithLogits = class_of("SoftmaxCrossEntropyWithLogits", _softmax_cross_entropy)
SparseSoftmaxCrossEntropyWithLogitsV2 = class_of(
    "SparseSoftmaxCrossEntropyWithLogitsV2", _sparse_softmax_cross_entropy
)


class SparseSoftmaxCrossEntropyWithLogits(Primitive):
    """The mean cross-entropy of logits [batch, classes] against classes; with `is_grad`, its gradient."""

    def __init__(self, is_grad: bool = False) -> None:
        name = "SparseSoftmaxCrossEntropyWithLogits"
        super().__init__(name, is_grad=_arguments.flag(name, "is_grad", is_grad))

    def __call__(self, logits: Tensor, labels: Tensor) -> Tensor:
        if self.is_grad:
            return _sparse_softmax_cross_entropy(logits, labels)[1] / logits.shape[0]
        return reduced(self.name, _sparse_losses(self.name, logits, labels), "mean", logits)


class NLLLoss(Primitive):
    """`nll_loss` with fixed settings. Also gives the total weight of the targets that count."""

    def __init__(self, reduction: str = "mean", ignore_index: int = -100) -> None:
        super().__init__(
            "NLLLoss", reduction=checked_reduction("NLLLoss", reduction), ignore_index=ignore_index
        )

    def __call__(self, logits: Tensor, labels: Tensor, weight: Tensor) -> tuple[Tensor, Tensor]:
        scores, classes = _class_scores(self.name, logits, integers(self.name, "labels", labels), 0)
        loss, total_weight = _negative_log_likelihood(
            self.name,
            logits,
            scores,
            classes,
            checked_tensor(self.name, weight),
            self.ignore_index,
            self.reduction,
            0,
        )
        assert total_weight is not None
        return loss, _core.cast(total_weight, weight.dtype)
