"""References for the alignment of sequences. The losses list every alignment in full."""

from functools import cache
from itertools import combinations, groupby, product

import numpy as np


def log_softmax(x):
    return x - np.log(np.exp(x).sum(-1, keepdims=True))


def log_path_sums(starts, moves):
    sums = starts.copy()
    for t, s, k in np.ndindex(moves.shape[1:]):
        if t > 0 and k <= s:
            sums[:, t, s] = np.logaddexp(sums[:, t, s], sums[:, t - 1, s - k] + moves[:, t, s, k])
    return sums


@cache
def edit_distance(a, b):
    if not a or not b:
        return len(a + b)
    return min(
        edit_distance(a[1:], b) + 1, edit_distance(a, b[1:]) + 1, edit_distance(a[1:], b[1:]) + (a[0] != b[0])
    )


def edit_distances(*operands):
    return np.array([edit_distance(tuple(a[:m]), tuple(b[:n])) for a, b, m, n in zip(*operands, strict=True)])


def spelling(path, blank, merges=True):
    return [symbol for symbol in ([key for key, _ in groupby(path)] if merges else path) if symbol != blank]


def paths(log_chances, target, blank, merges=True):
    """Each way to spell `target`, as the (frame, class) pairs that it uses."""
    every = product(range(log_chances.shape[1]), repeat=len(log_chances))
    return [list(enumerate(path)) for path in every if spelling(path, blank, merges) == list(target)]


def chance_of(log_chances, path):
    return np.exp(sum(log_chances[place] for place in path))


def loss_and_gradient(logits, ways):
    log_chances, gradient = log_softmax(logits), np.zeros_like(logits)
    total = sum(chance_of(log_chances, way) for way in ways)
    for way in ways:
        share = chance_of(log_chances, way) / total
        for place in way:
            gradient[place[:-1]] += share * np.exp(log_chances[place[:-1]])
            gradient[place] -= share
    return -np.log(total), gradient


def ctc(logits, targets, frames, counts, blank, reduction):
    log_chances = log_softmax(logits).swapaxes(0, 1)
    partial = np.zeros((*log_chances.shape[:2], 2 * targets.shape[1] + 1))
    for i, t, state in np.ndindex(partial.shape):
        if t < frames[i] and state <= 2 * counts[i]:
            ways = paths(log_chances[i, : t + 1], targets[i, : (state + 1) // 2], blank)
            ending = [way for way in ways if (way[-1][1] != blank) == state % 2]
            partial[i, t, state] = sum(chance_of(log_chances[i], way) for way in ending)
    ends = [partial[i, frames[i] - 1, max(2 * count - 1, 0) :].sum() for i, count in enumerate(counts)]
    losses = -np.log(ends)
    return (losses / np.maximum(counts, 1)).mean() if reduction == "mean" else losses, partial


def sparse_ctc(logits, targets, frames, merges=True):
    items = zip(logits.swapaxes(0, 1), targets, frames, strict=True)
    results = [loss_and_gradient(x, paths(x[:n], target, x.shape[1] - 1, merges)) for x, target, n in items]
    return np.array([loss for loss, _ in results]), np.stack([gradient for _, gradient in results], 1)


def transducer(logits, targets, frames, counts, blank):
    def ways(target, steps, count):
        for spoken in combinations(range(steps + count - 1), count):
            said = np.cumsum([0, *(move in spoken for move in range(steps + count - 1))])
            yield [(move - u, u, target[u] if move in spoken else blank) for move, u in enumerate(said)]

    items = zip(logits, targets, frames, counts, strict=True)
    results = [loss_and_gradient(x, list(ways(*item))) for x, *item in items]
    return tuple(map(np.array, zip(*results, strict=True)))
