"""Operators on batches of symbol sequences: decoding, comparing and constraining them."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._core import ScatterMode
from ascus._tensor import Tensor
from ascus.ops._adapt import as_ints, checked_tensor
from ascus.ops._guards import integers, unwrapped, verified, wide_floating
from ascus.ops._limits import largest_finite
from ascus.ops._primitive import Primitive

__all__ = ["CTCGreedyDecoder", "EditDistance", "NoRepeatNGram", "ctc_greedy_decoder"]


def lengths_of(
    op: str,
    name: str,
    lengths: Tensor | Sequence[int],
    batch: int,
    longest: int,
    error: type[Exception] = RuntimeError,
) -> Tensor:
    """An Int64 length for each item of a batch. One out of range raises `error`."""
    if isinstance(lengths, (tuple, list)):
        lengths = Tensor(as_ints(lengths), dtypes.int64)
    listed = integers(op, name, lengths)  # type: ignore[arg-type]
    if listed.shape != (batch,):
        raise ValueError(f"{op}: {name} must have shape ({batch},), but has {listed.shape}")
    in_range = (listed >= 0) & (listed <= longest)
    return verified(
        listed, in_range, f"{op}: {name} must not be negative or beyond the end of the data", error
    )


def frames_of(
    op: str, scores: Tensor, lengths: Tensor | Sequence[int], name: str, error: type[Exception] = RuntimeError
) -> Tensor:
    """How many frames each item of `scores` [time, batch, classes] has."""
    if checked_tensor(op, scores).ndim != 3:
        raise ValueError(f"{op}: the input must be [time, batch, classes], but has shape {scores.shape}")
    return lengths_of(op, name, lengths, scores.shape[1], scores.shape[0], error)


def padded_rows(rows: Tensor, values: Tensor, count: int, width: int) -> tuple[Tensor, Tensor]:
    """A matrix [count, width] that lists the values of each row in order, and how many each row has.

    Values of row `count`, and those that do not fit, are left out.
    """
    order = _core.argsort(rows, 0, False, rows.shape[0])
    firsts = _core.searchsorted(_core.gather(rows, order, 0), _core.iota(count + 1), False)
    positions = _core.minimum(firsts[:-1, None] + _core.iota(width), rows.shape[0])
    listed = _core.pad(_core.gather(values, order, 0), (0,), (1,))
    return _core.gather(listed, positions, 0), firsts[1:] - firsts[:-1]


def ctc_greedy_decoder(
    inputs: Tensor, sequence_length: Tensor, merge_repeated: bool = True
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """The best class of each frame of `inputs` [time, batch, classes], less blanks, which are the last class.

    Gives the coordinates, values and shape of a sparse matrix [batch, longest], and minus the total score
    [batch, 1] of each item.
    """
    op = "ctc_greedy_decoder"
    frames = frames_of(op, inputs, checked_tensor(op, sequence_length), "sequence_length", ValueError)
    steps, _, classes = inputs.shape
    scores = _core.swapaxes(wide_floating(op, inputs), 0, 1)
    best, is_frame = _core.argmax(scores, 2), _core.iota(steps) < frames[:, None]
    is_kept = is_frame & (best != classes - 1)
    if _arguments.flag(op, "merge_repeated", merge_repeated):
        is_kept = is_kept & (best != _core.pad(best, (0, 1), (0, 0), -1)[:, :-1])
    kept, tallies = _core.true_positions(is_kept.reshape(-1)), _core.cumsum(is_kept, 1, False).reshape(-1)
    coordinates = _core.stack([kept // steps, _core.gather(tallies, kept, 0) - 1], 1)
    shape = _core.stack([_core.ones_like(frames).sum(), _core.amax(_core.pad(tallies, (1,), (0,)), (0,))], 0)
    costs = -_core.sum(_core.where(is_frame, _core.amax(scores, (2,)), 0), (1,), True)
    return coordinates, _core.gather(best.reshape(-1), kept, 0), shape, _core.cast(costs, inputs.dtype)


class CTCGreedyDecoder(Primitive):
    """`ctc_greedy_decoder` with a fixed setting."""

    def __init__(self, merge_repeated: bool = True) -> None:
        super().__init__(
            "CTCGreedyDecoder", **_arguments.flags("CTCGreedyDecoder", merge_repeated=merge_repeated)
        )

    def __call__(self, inputs: Tensor, sequence_length: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        return ctc_greedy_decoder(inputs, sequence_length, self.merge_repeated)


class EditDistance(Primitive):
    """The Levenshtein distance between the sequences along the last axes of two sparse tensors.

    Each is given as coordinates, values and shape. As in MindSpore, a sequence is read in the order in which
    its values are listed. `normalize` divides by the length of the truth.
    """

    def __init__(self, normalize: bool = True) -> None:
        super().__init__("EditDistance", **_arguments.flags("EditDistance", normalize=normalize))

    def __call__(
        self,
        hypothesis_indices: Tensor,
        hypothesis_values: Tensor,
        hypothesis_shape: Tensor,
        truth_indices: Tensor,
        truth_values: Tensor,
        truth_shape: Tensor,
    ) -> Tensor:
        shapes = as_ints(hypothesis_shape), as_ints(truth_shape)
        if len(shapes[0]) != len(shapes[1]) or len(shapes[0]) < 2:
            raise ValueError(f"{self.name}: the shapes must have one rank, of at least 2, but are {shapes}")
        shape = tuple(map(max, *shapes))[:-1]
        guesses, guess_lengths = self._sequences(hypothesis_indices, hypothesis_values, shape)
        truths, truth_lengths = self._sequences(truth_indices, truth_values, shape)
        distances = _core.edit_distance(guesses, truths, guess_lengths, truth_lengths).float()
        if self.normalize:
            distances = _core.where(distances == 0, 0, distances / truth_lengths)
        return _core.reshape(distances, shape)

    def _sequences(self, indices: Tensor, values: Tensor, shape: tuple[int, ...]) -> tuple[Tensor, Tensor]:
        indices = integers(self.name, "indices", indices)
        if checked_tensor(self.name, values).ndim != 1 or indices.shape != (values.shape[0], len(shape) + 1):
            raise ValueError(
                f"{self.name}: expected indices [n, {len(shape) + 1}] and values [n], "
                f"but got shapes {indices.shape} and {values.shape}"
            )
        rows, count = _core.zeros_like(indices[:, 0]), math.prod(shape)
        for axis, size in enumerate(shape):
            # Gathering from 0, 1, ... checks the bounds.
            rows = rows * size + _core.gather(_core.iota(size), unwrapped(indices[:, axis], size), 0)
        lengths = padded_rows(rows, values, count, 0)[1]
        return padded_rows(
            rows, values, count, _core.as_size(_core.amax(_core.pad(lengths, (1,), (0,)), (0,)))
        )


class NoRepeatNGram(Primitive):
    """Gives the lowest score to each word that would make a beam repeat a run of `ngram_size` words.

    Takes the words so far [batch, beams, length] and the scores of the next [batch, beams, vocabulary].
    """

    def __init__(self, ngram_size: int = 1) -> None:
        ngram_size = _arguments.integer("NoRepeatNGram", "ngram_size", ngram_size, at_least=1)
        super().__init__("NoRepeatNGram", ngram_size=ngram_size)

    def __call__(self, state_seq: Tensor, log_probs: Tensor) -> Tensor:
        op, size, words = self.name, self.ngram_size, integers(self.name, "state_seq", state_seq)
        wide_floating(op, log_probs)
        if (
            (words.ndim, log_probs.ndim) != (3, 3)
            or words.shape[:2] != log_probs.shape[:2]
            or size > words.shape[2]
        ):
            raise ValueError(
                f"{op}: expected words [batch, beams, at least {size}] and scores [batch, beams, words], "
                f"but got shapes {words.shape} and {log_probs.shape}"
            )
        runs = words.shape[2] - size + 1
        openings = _core.gather(words, _core.iota(runs)[:, None] + _core.iota(size - 1), 2)
        repeats = _core.all(openings == words[:, :, None, runs:], (3,))
        endings = _core.where(repeats, unwrapped(words[..., size - 1 :], log_probs.shape[2]), 0)
        nothing = _core.constant(log_probs.shape, dtypes.bool_, False)
        lowest = _core.constant((), log_probs.dtype, -largest_finite(log_probs.dtype))
        return _core.where(_core.scatter(nothing, endings, repeats, ScatterMode.Max, 2, 2), lowest, log_probs)
