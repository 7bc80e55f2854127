import os
import subprocess
import sys

import numpy as np
import pytest

import ascus
from ascus import Tensor, _core, ops
from tests.kernels.precision import check, normal


def operands(heads, queries, keys, depth, width):
    return (
        normal(heads, queries, depth),
        normal(heads, keys, depth, seed=1),
        normal(heads, keys, width, seed=2),
    )


def distance(queries, keys):
    return np.arange(queries)[:, None] + keys - queries - np.arange(keys)


def masking(hidden, value=-1e9):
    return np.where(hidden, value, 0).astype(np.float32)


def attend(query, key, value, mask=None):
    return _core.attention(query, key, value, mask, 0.3)


MASKS = {
    "causal": lambda *size: masking(distance(*size) < 0),
    "window": lambda *size: masking(abs(distance(*size) - 9) > 9, -np.inf),
    "padding": lambda _, keys: masking(np.arange(keys) > keys // 3, np.finfo(np.float32).min),
    "bias": normal,
}
SIZES = [(2, 1, 3, 1, 1), (3, 2, 301, 33, 20), (5, 53, 53, 7, 19), (1, 277, 531, 24, 9)]


@pytest.mark.parametrize("size", SIZES, ids=str)
@pytest.mark.parametrize("mask", [None, *MASKS])
def test_attention(size, mask):
    masks = [MASKS[mask](*size[1:3])] if mask else []
    check(attend, *operands(*size), *masks, differentiated=3)


def test_each_head_has_its_own_mask():
    mask = masking(np.arange(90) >= np.array([20, 90, 47])[:, None, None])
    check(attend, *operands(3, 60, 90, 8, 8), mask, differentiated=3)


@pytest.mark.parametrize("spoiled", range(4), ids=["query", "key", "value", "mask"])
def test_a_mask_does_not_hide_nan(spoiled):
    arrays = [*operands(2, 120, 120, 8, 8), MASKS["causal"](120, 120)]
    arrays[spoiled].flat[119 if spoiled == 3 else 8 * 110] = np.nan
    check(attend, *arrays, differentiated=3)


def test_scores_may_outweigh_a_mask():
    query, key, value = operands(1, 120, 120, 8, 8)
    query[0, 0], key[0, 119] = 100, 100
    check(attend, query, key, value, masking(distance(120, 120) < 0, -2000))


def test_a_row_with_no_keys_is_nan():
    check(attend, *operands(1, 60, 60, 8, 8), masking(distance(60, 60) < 1, -np.inf), differentiated=3)


HIDDEN = distance(70, 70) < 0
SPELLINGS = {
    "plain": lambda scores: scores,
    "added": lambda scores: scores * 0.3 + Tensor(masking(HIDDEN), scores.dtype),
    "divided": lambda scores: Tensor(masking(HIDDEN), scores.dtype) + scores / 3,
    "filled": lambda scores: ops.masked_fill(0.3 * scores, Tensor(HIDDEN), -np.inf),
    "kept": lambda scores: ops.where(Tensor(distance(70, 70) > 0), scores, Tensor(-1e9, scores.dtype)),
    "by_rows": lambda scores: scores + Tensor(normal(70, 1), scores.dtype),
    "inverted": lambda scores: 3 / (scores * scores + 1),
    "scaled_last": lambda scores: (scores + Tensor(masking(HIDDEN), scores.dtype)) * 0.3,
    "detached": ops.stop_gradient,
}


def by_hand(spelling):
    def function(packed):
        query, key, value = (packed.transpose(2, 0, 3, 1, 4)[i] for i in range(3))
        weights = ops.softmax(spelling(ops.matmul(query, key.swapaxes(-1, -2))), -1)
        return ops.matmul(weights, value).swapaxes(1, 2).reshape(2, 70, -1)

    return function


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_attention_by_hand(spelling):
    check(by_hand(SPELLINGS[spelling]), normal(2, 70, 3, 3, 5), differentiated=1)


def test_weights_scale_and_mask_keep_their_gradients():
    def function(query, key, value, scale, bias):
        weights = ops.softmax(ops.matmul(query, key.swapaxes(-1, -2)) * scale + bias, -1)
        return ops.matmul(weights, value), weights

    check(function, *operands(2, 9, 11, 5, 4), normal(1), normal(9, 11), differentiated=5)


def test_transforms_compose():
    function = by_hand(SPELLINGS["filled"])
    check(ascus.grad(lambda packed: function(packed) ** 2), normal(2, 70, 3, 1, 5), differentiated=1)
    check(ascus.vmap(function), normal(3, 2, 70, 3, 1, 5), differentiated=1)


@pytest.mark.parametrize("transform", ["", "ascus.grad"])
def test_compiled_scores_are_never_stored(transform):
    script = f"""
import ascus
from tests.kernels.test_attention import SPELLINGS, by_hand, normal
for spelling in ("plain", "added", "divided", "filled", "kept"):
    ascus.jit({transform}(by_hand(SPELLINGS[spelling])))(ascus.Tensor(normal(2, 70, 3, 3, 5)))
"""
    environment = os.environ | {"ASCUS_DEBUG": "kernels"}
    log = subprocess.run(
        [sys.executable, "-c", script], env=environment, capture_output=True, text=True, check=True
    ).stderr
    assert log.count("  attention ") == 5
    assert "[2, 3, 70, 70]" not in log
