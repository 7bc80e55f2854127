"""Losses. `reduction` is "mean", "sum" or "none"; halves are worked in float32."""

from __future__ import annotations

from ascus import _arguments, _core
from ascus._tensor import Tensor
from ascus.ops._activations import logsigmoid
from ascus.ops._adapt import along_channels, checked_tensor, widened
from ascus.ops._primitive import Primitive, class_of

__all__ = [
    "BinaryCrossEntropy", "SigmoidCrossEntropyWithLogits", "SmoothL1Loss", "SoftmaxCrossEntropyWithLogits",
    "binary_cross_entropy", "binary_cross_entropy_with_logits", "cross_entropy", "l1_loss", "mse_loss",
    "nll_loss", "smooth_l1_loss",
]  # fmt: skip

# Keeps the logarithm of a probability of zero finite.
_SMALLEST_PROBABILITY = 1e-12


def _reduced(
    op: str, losses: Tensor, reduction: str, like: Tensor, total_weight: Tensor | None = None
) -> Tensor:
    """The losses combined, in the dtype of `like`. A mean divides by `total_weight`, if given."""
    if _arguments.one_of(op, "reduction", reduction, "mean", "sum", "none") == "sum":
        losses = losses.sum()
    elif reduction == "mean":
        losses = losses.mean() if total_weight is None else losses.sum() / total_weight
    return _core.cast(losses, like.dtype) if like.is_floating_point() else losses


def _errors(op: str, input: Tensor, target: Tensor) -> Tensor:
    return widened(checked_tensor(op, input)) - checked_tensor(op, target)


def _require_same_shape(op: str, input: Tensor, target: Tensor) -> None:
    if checked_tensor(op, input).shape != checked_tensor(op, target).shape:
        raise ValueError(f"{op}: the input has shape {input.shape}, but the target has {target.shape}")


def mse_loss(input: Tensor, target: Tensor, reduction: str = "mean") -> Tensor:
    """The squared error."""
    return _reduced("mse_loss", _errors("mse_loss", input, target).square(), reduction, input)


def l1_loss(input: Tensor, target: Tensor, reduction: str = "mean") -> Tensor:
    """The absolute error."""
    return _reduced("l1_loss", _errors("l1_loss", input, target).abs(), reduction, input)


def smooth_l1_loss(input: Tensor, target: Tensor, beta: float = 1.0, reduction: str = "none") -> Tensor:
    """The absolute error less beta / 2, rounded off by a parabola where the error is below `beta`."""
    _require_same_shape("smooth_l1_loss", input, target)
    errors = _errors("smooth_l1_loss", input, target)
    losses = errors.abs() - beta / 2
    if _arguments.number("smooth_l1_loss", "beta", beta, "[0, inf)") > 0:
        losses = _core.where(errors.abs() < beta, errors.square() / (2 * beta), losses)
    return _reduced("smooth_l1_loss", losses, reduction, input)


def binary_cross_entropy(
    logits: Tensor, labels: Tensor, weight: Tensor | None = None, reduction: str = "mean"
) -> Tensor:
    """The cross-entropy of yes-or-no predictions. Despite their name, `logits` are probabilities."""
    _require_same_shape("binary_cross_entropy", logits, labels)
    chance = widened(logits)
    yes, no = (_core.log(p + _SMALLEST_PROBABILITY) for p in (chance, 1 - chance))
    losses = -(labels * yes + (1 - labels) * no)
    return _reduced("binary_cross_entropy", losses if weight is None else losses * weight, reduction, logits)


def binary_cross_entropy_with_logits(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    pos_weight: Tensor | None = None,
    reduction: str = "mean",
) -> Tensor:
    """The cross-entropy of sigmoid(input), without overflow. `pos_weight` scales that of positive targets."""
    op = "binary_cross_entropy_with_logits"
    _require_same_shape(op, input, target)
    x, positive = widened(input), target if pos_weight is None else target * pos_weight
    losses = -(positive * logsigmoid(x) + (1 - target) * logsigmoid(-x))
    return _reduced(op, losses if weight is None else losses * weight, reduction, input)


def _sigmoid_cross_entropy(logits: Tensor, label: Tensor) -> Tensor:
    """The cross-entropy of sigmoid(logits), for each element."""
    return binary_cross_entropy_with_logits(logits, label, reduction="none")


def _class_scores(op: str, input: Tensor, target: Tensor, label_smoothing: float) -> tuple[Tensor, Tensor]:
    """Scores as [batch, classes, ...] with their targets; a lone sample gets a batch axis."""
    _arguments.number(op, "label_smoothing", label_smoothing, "[0, 1]")
    scores = widened(checked_tensor(op, input))
    if scores.ndim == 1:
        scores, target = scores[None], checked_tensor(op, target)[None]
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
) -> Tensor:
    classes = log_chances.shape[1]
    surprise = -log_chances if weight is None else -log_chances * along_channels(op, weight, log_chances)
    total_weight = None
    if target.is_floating_point():
        losses = (surprise * (target * (1 - smoothing) + smoothing / classes)).sum(1)
    else:
        target = target.long()
        counts = _core.not_equal(target, ignore_index)
        # Any other negative class is out of range, rather than counted from the end.
        labels = _core.where(counts, _core.where(target < 0, classes, target), 0)
        losses = _core.squeeze(_core.take_along_axis(surprise, _core.expand_dims(labels, 1), 1), [1])
        if smoothing:
            losses = losses * (1 - smoothing) + surprise.mean(1) * smoothing
        losses = _core.where(counts, losses, 0)
        total_weight = counts.sum() if weight is None else _total_weight(widened(weight), labels, counts)
    return _reduced(op, losses[0] if like.ndim == 1 else losses, reduction, like, total_weight)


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
    )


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
    log_chances = _core.log_softmax(scores, 1)
    return _negative_log_likelihood(
        "cross_entropy", input, log_chances, target, weight, ignore_index, reduction, label_smoothing
    )


def _softmax_cross_entropy(logits: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
    """The cross-entropy of each row against probabilities, and softmax(logits) - labels."""
    return _core.softmax_cross_entropy(logits, labels, False), _core.softmax(logits, -1) - labels


SigmoidCrossEntropyWithLogits = class_of("SigmoidCrossEntropyWithLogits", _sigmoid_cross_entropy)
SoftmaxCrossEntropyWithLogits = class_of("SoftmaxCrossEntropyWithLogits", _softmax_cross_entropy)


class SmoothL1Loss(Primitive):
    """`smooth_l1_loss` with fixed settings."""

    def __init__(self, beta: float = 1.0, reduction: str = "none") -> None:
        super().__init__("SmoothL1Loss", beta=beta, reduction=reduction)

    def __call__(self, logits: Tensor, labels: Tensor) -> Tensor:
        return smooth_l1_loss(logits, labels, self.beta, self.reduction)


class BinaryCrossEntropy(Primitive):
    """`binary_cross_entropy` with a fixed reduction."""

    def __init__(self, reduction: str = "mean") -> None:
        super().__init__("BinaryCrossEntropy", reduction=reduction)

    def __call__(self, logits: Tensor, labels: Tensor, weight: Tensor | None = None) -> Tensor:
        return binary_cross_entropy(logits, labels, weight, self.reduction)
