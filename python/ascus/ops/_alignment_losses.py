"""Losses that sum over every alignment of labels with frames: CTC and the RNN transducer."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

from ascus import _arguments, _core
from ascus._autodiff import vjp
from ascus._tensor import Tensor
from ascus.ops._adapt import checked_tensor
from ascus.ops._decoding import frames_of, lengths_of, padded_rows
from ascus.ops._guards import integers, unwrapped, wide_floating
from ascus.ops._loss_reduction import checked_reduction, reduced
from ascus.ops._primitive import Primitive

__all__ = ["CTCLoss", "CTCLossV2", "CTCLossV2Grad", "RNNTLoss", "ctc_loss"]

Lengths = Tensor | Sequence[int]
_NEVER = -math.inf


def _log_add(a: Tensor, b: Tensor) -> Tensor:
    """`log(exp(a) + exp(b))`, with a gradient of zero where both are impossible."""
    peak = _core.stop_gradient(_core.maximum(a, b))
    is_impossible = peak == _NEVER
    level = _core.where(is_impossible, 0, peak)
    return _core.where(is_impossible, 1, (a - level).exp() + (b - level).exp()).log() + peak


def _at(values: Tensor, positions: Tensor) -> Tensor:
    """`values[i, positions[i]]` for each item of a batch."""
    return _core.gather(values, positions, 1, 1)


def _ctc(
    log_chances: Tensor, labels: Tensor, frames: Tensor, counts: Tensor, blank: int, merges: bool = True
) -> tuple[Tensor, Tensor]:
    """The loss of each item, and the log-probability [batch, time, states] of each beginning of it.

    `log_chances` is [time, batch, classes]. State 2i + 1 emits label i, and the even states blanks.
    """
    steps, _, classes = log_chances.shape
    state = _core.iota(2 * labels.shape[1] + 1)
    is_label, is_state = state % 2 == 1, state <= 2 * counts[:, None]
    spread = _core.gather(_core.pad(labels, (0, 0), (0, 1)), state // 2, 1)
    symbols = _core.where(is_label & is_state, unwrapped(spread, classes), blank)
    is_node = (_core.iota(steps)[:, None] < frames[:, None, None]) & is_state[:, None]
    emitted = _core.where(is_node, _core.gather(_core.swapaxes(log_chances, 0, 1), symbols, 2, 1), _NEVER)

    may_stay, may_skip = ~is_label, is_label
    if merges:
        may_stay, may_skip = state >= 0, is_label & (symbols != _core.pad(symbols, (0, 2), (0, 0))[:, :-2])
    ways = [_core.broadcast_to(way, symbols.shape) for way in (may_stay, state >= 0, may_skip)]
    moves = _core.where(_core.stack(ways, 2)[:, None], emitted[..., None], _NEVER)
    starts = _core.where((_core.iota(steps)[:, None] == 0) & (state < 2), emitted, _NEVER)
    sums = _core.where(is_node, _core.log_path_sums(starts, moves), _NEVER)

    # Padding stands for the time before the first frame, and for the label of an item that has none.
    last = _at(_core.pad(sums, (0, 1, 1), (0, 0, 0), _NEVER), frames)
    likelihood = _log_add(_at(last, 2 * counts), _at(last, 2 * counts + 1))
    return _core.where((frames == 0) & (counts == 0), 0, -likelihood), sums


def _dense_ctc(
    op: str,
    log_probs: Tensor,
    targets: Tensor,
    input_lengths: Lengths,
    target_lengths: Lengths,
    blank: int,
    zero_infinity: bool,
) -> tuple[Tensor, Tensor, Tensor]:
    """The losses and the sums of `_ctc`, and the number of labels of each item."""
    log_chances, labels = wide_floating(op, log_probs), integers(op, "targets", targets)
    frames = frames_of(op, log_probs, input_lengths, "input_lengths")
    steps, batch, classes = log_chances.shape
    if labels.ndim != 2 or labels.shape[0] != batch:
        raise ValueError(f"{op}: targets must be [{batch}, labels], but have shape {targets.shape}")
    if not 0 <= _arguments.integer(op, "blank", blank) < classes:
        raise ValueError(f"{op}: blank must be one of the {classes} classes, but is {blank}")
    counts = lengths_of(op, "target_lengths", target_lengths, batch, labels.shape[1])
    counts = _core.checked(counts, (counts <= frames).all(), f"{op}: a target is longer than its input")
    losses, sums = _ctc(log_chances, labels, frames, counts, blank)

    # MindSpore and PyTorch give the gradient for the logits behind `log_probs`. It is that of the loss plus
    # the total probability of every frame, a constant to which a log-softmax passes no gradient.
    is_frame = _core.iota(steps)[:, None, None] < frames[:, None]
    total = _core.where(is_frame, log_chances, _NEVER).exp().sum((0, 2))
    losses = losses + _core.where(total.isfinite(), total - _core.stop_gradient(total), 0)
    if _arguments.flag(op, "zero_infinity", zero_infinity):
        losses = _core.where(losses == math.inf, 0, losses)
    return losses, _core.cast(sums, log_probs.dtype), counts


def ctc_loss(
    log_probs: Tensor,
    targets: Tensor,
    input_lengths: Lengths,
    target_lengths: Lengths,
    blank: int = 0,
    reduction: str = "mean",
    zero_infinity: bool = False,
) -> tuple[Tensor, Tensor]:
    """Connectionist temporal classification of `log_probs` [time, batch, classes] against `targets`.

    Gives the loss, and the log-probability [batch, time, 2 * labels + 1] of each partial alignment. A mean
    first divides each loss by its number of labels. `zero_infinity` drops items that cannot be aligned.
    """
    op = "ctc_loss"
    losses, sums, counts = _dense_ctc(
        op, log_probs, targets, input_lengths, target_lengths, blank, zero_infinity
    )
    if checked_reduction(op, reduction) == "mean":
        losses = losses / _core.maximum(counts, 1)
    return reduced(op, losses, reduction, log_probs), sums


class CTCLossV2(Primitive):
    """`ctc_loss` with fixed settings, and no reduction."""

    def __init__(self, blank: int = 0, reduction: str = "none", zero_infinity: bool = False) -> None:
        name = type(self).__name__
        super().__init__(
            name,
            blank=_arguments.integer(name, "blank", blank),
            reduction=_arguments.one_of(name, "reduction", checked_reduction(name, reduction), "none"),
            zero_infinity=_arguments.flag(name, "zero_infinity", zero_infinity),
        )

    def __call__(
        self, log_probs: Tensor, targets: Tensor, input_lengths: Lengths, target_lengths: Lengths
    ) -> tuple[Tensor, Tensor]:
        return ctc_loss(
            log_probs, targets, input_lengths, target_lengths, self.blank, "none", self.zero_infinity
        )


class CTCLossV2Grad(CTCLossV2):
    """The gradient of `CTCLossV2`, given that of its losses. It has no use for the last two operands."""

    def __call__(  # type: ignore[override]
        self,
        grad_out: Tensor,
        log_probs: Tensor,
        targets: Tensor,
        input_lengths: Lengths,
        target_lengths: Lengths,
        neg_log_likelihood: Tensor,
        log_alpha: Tensor,
    ) -> Tensor:
        forward = super().__call__
        pull_back = vjp(lambda x: forward(x, targets, input_lengths, target_lengths)[0], log_probs)[1]
        gradient: Tensor = pull_back(grad_out)[0]
        return gradient


def _with_gradient(op: str, losses_of: Callable[[Tensor], Tensor], logits: Tensor) -> tuple[Tensor, Tensor]:
    """The losses of the log-softmax of `logits`, and the gradient of their sum."""
    losses, pull_back = vjp(lambda x: losses_of(_core.log_softmax(x, -1)), wide_floating(op, logits))
    return _core.cast(losses, logits.dtype), _core.cast(pull_back(_core.ones_like(losses))[0], logits.dtype)


class CTCLoss(Primitive):
    """The CTC loss of each item of logits [time, batch, classes], and its gradient. The blank is last.

    Labels are listed as (item, position) coordinates and values, and an item's may end in blanks.
    """

    def __init__(
        self,
        preprocess_collapse_repeated: bool = False,
        ctc_merge_repeated: bool = True,
        ignore_longer_outputs_than_inputs: bool = False,
    ) -> None:
        super().__init__(
            "CTCLoss",
            **_arguments.flags(
                "CTCLoss",
                preprocess_collapse_repeated=preprocess_collapse_repeated,
                ctc_merge_repeated=ctc_merge_repeated,
                ignore_longer_outputs_than_inputs=ignore_longer_outputs_than_inputs,
            ),
        )

    def __call__(
        self, x: Tensor, labels_indices: Tensor, labels_values: Tensor, sequence_length: Tensor
    ) -> tuple[Tensor, Tensor]:
        op = self.name
        frames = frames_of(op, x, checked_tensor(op, sequence_length), "sequence_length")
        steps, batch, classes = x.shape
        items, values = self._listed_labels(labels_indices, labels_values, batch, classes - 1)
        # An item with more labels than frames has no loss, so no more than that many need be kept.
        labels, counts = padded_rows(items, values, batch, min(steps, values.shape[0]))
        fits = counts <= frames
        if not self.ignore_longer_outputs_than_inputs:
            counts = _core.checked(counts, fits.all(), f"{op}: an item has more labels than frames")
        frames, counts = (_core.where(fits, lengths, 0) for lengths in (frames, counts))
        return _with_gradient(
            op,
            lambda scores: _ctc(scores, labels, frames, counts, classes - 1, self.ctc_merge_repeated)[0],
            x,
        )

    def _listed_labels(
        self, indices: Tensor, values: Tensor, batch: int, blank: int
    ) -> tuple[Tensor, Tensor]:
        """The item of each label, which is `batch` for those left out, and its class."""
        op = self.name
        indices, values = integers(op, "labels_indices", indices), integers(op, "labels_values", values)
        if values.ndim != 1 or indices.shape != (values.shape[0], 2):
            raise ValueError(
                f"{op}: expected labels_indices [n, 2] and labels_values [n], "
                f"but got shapes {indices.shape} and {values.shape}"
            )
        order = _core.argsort(indices[:, 0], 0, False, values.shape[0])
        items = _core.gather(_core.iota(batch), unwrapped(_core.gather(indices[:, 0], order, 0), batch), 0)
        values = _core.gather(values, order, 0)
        is_blank, continues = values >= blank, items == _core.pad(items, (1,), (0,), -1)[:-1]
        before = _core.pad(values, (1,), (0,))[:-1]
        is_sound = ~(continues & (before >= blank) & ~is_blank)
        values = _core.checked(values, is_sound.all(), f"{op}: a label follows a blank")
        is_dropped = (
            is_blank | (continues & (values == before)) if self.preprocess_collapse_repeated else is_blank
        )
        return _core.where(is_dropped, batch, items), values


def _transducer(log_chances: Tensor, labels: Tensor, frames: Tensor, counts: Tensor, blank: int) -> Tensor:
    """The loss of each item of `log_chances` [batch, time, labels + 1, classes]."""
    batch, steps, places, classes = log_chances.shape
    place = _core.iota(places)
    is_label = place < counts[:, None]
    wanted = _core.where(is_label, unwrapped(_core.pad(labels, (0, 0), (0, 1)), classes), blank)
    spoken = _core.gather(_core.swapaxes(log_chances, 1, 2), wanted, 3, 2)
    silent = _core.swapaxes(log_chances[..., blank], 1, 2)

    # A blank and a label each lead to the next diagonal of the grid, so the diagonals are the steps.
    diagonal = _core.iota(steps + places)
    time = diagonal - 1 - place[:, None]
    is_frame = (time >= 0) & (time < frames[:, None, None])
    index = _core.broadcast_to(_core.where(is_frame, time, 0), (batch, places, steps + places))

    def leaving(weights: Tensor, is_allowed: Tensor) -> Tensor:
        return _core.where(is_frame & is_allowed[..., None], _core.take_along_axis(weights, index, 2), _NEVER)

    staying = leaving(silent, place <= counts[:, None])
    advancing = _core.pad(leaving(spoken, is_label), (0, 1, 0), (0, 0, 0), _NEVER)[:, :-1]
    moves = _core.swapaxes(_core.stack([staying, advancing], 3), 1, 2)
    starts = _core.where((diagonal[:, None] == 0) & (place == 0), _core.constant((), moves.dtype, 0), _NEVER)
    return -_at(_at(_core.log_path_sums(starts, moves), frames + counts), counts)


class RNNTLoss(Primitive):
    """The transducer loss of each item of logits [batch, time, labels + 1, classes], and its gradient."""

    def __init__(self, blank_label: int = 0) -> None:
        blank_label = _arguments.integer("RNNTLoss", "blank_label", blank_label, at_least=0)
        super().__init__("RNNTLoss", blank_label=blank_label)

    def __call__(
        self, acts: Tensor, labels: Tensor, input_lengths: Tensor, label_lengths: Tensor
    ) -> tuple[Tensor, Tensor]:
        op, labels = self.name, integers(self.name, "labels", labels)
        if checked_tensor(op, acts).ndim != 4 or labels.shape != (acts.shape[0], acts.shape[2] - 1):
            raise ValueError(
                f"{op}: expected acts [batch, time, n + 1, classes] and labels [batch, n], "
                f"but got shapes {acts.shape} and {labels.shape}"
            )
        batch, steps, places, classes = acts.shape
        if self.blank_label >= classes:
            raise ValueError(
                f"{op}: blank_label must be one of the {classes} classes, but is {self.blank_label}"
            )
        frames = lengths_of(op, "input_lengths", checked_tensor(op, input_lengths), batch, steps)
        counts = lengths_of(op, "label_lengths", checked_tensor(op, label_lengths), batch, places - 1)
        return _with_gradient(
            op, lambda scores: _transducer(scores, labels, frames, counts, self.blank_label), acts
        )
