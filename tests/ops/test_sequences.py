"""What rows cannot say of attention and the recurrent operators."""

import numpy as np
import pytest

import ascus
from ascus import Tensor, ops
from tests.ops.rows_sequences import attend, stacked_lstm

RANDOM = np.random.default_rng(0)
Q, K, V = (RANDOM.normal(size=(2, 2, count, 4)).astype(np.float32) for count in (3, 5, 5))
SETTINGS = {"num_heads": 2, "scale": 0.3, "input_layout": "BNSD"}


def infer(*operands, **options):
    given = {name: Tensor(x) if isinstance(x, np.ndarray) else x for name, x in options.items()}
    return ops.fused_infer_attention_score(*map(Tensor, operands), **given, **SETTINGS)[0].asnumpy()


def quantised(x):
    return np.clip(np.round(x * 32), -128, 127).astype(np.int8)


@pytest.mark.parametrize(
    ("mode", "shape", "spread"), [(0, (2, 2, 1, 4), (2, 2, 1, 4)), (1, (2, 2, 5), (2, 2, 1, 5, 1))]
)
def test_keys_and_values_are_restored_from_int8(mode, shape, spread):
    scales, offsets = (RANDOM.uniform(low, 2 * low, shape).astype(np.float32) for low in (0.02, 1))
    stored = quantised(K), quantised(V)
    restored = [
        (x + b) * a for x, a, b in zip(stored, scales.reshape(spread), offsets.reshape(spread), strict=True)
    ]
    result = infer(Q, *stored, antiquant_scale=scales, antiquant_offset=offsets, antiquant_mode=mode)
    np.testing.assert_allclose(result, attend(Q, *restored), atol=1e-5)


def test_attention_in_int8_is_close_to_attention_in_floats():
    scales = {
        "dequant_scale1": 32**-2,
        "quant_scale1": 127,
        "dequant_scale2": 1 / (127 * 32),
        "quant_scale2": 20,
        "quant_offset2": 3,
    }
    result = infer(*map(quantised, (Q, K, V)), **{name: np.float32([x]) for name, x in scales.items()})
    assert result.dtype == np.int8
    np.testing.assert_allclose(result, attend(Q, K, V) * 20 + 3, atol=1.5)


def test_the_unused_part_of_a_cache_is_not_read():
    k, v = (np.where(np.arange(5)[:, None] < 2, x, np.float32("nan")) for x in (K, V))
    np.testing.assert_allclose(
        infer(Q, k, v, actual_seq_lengths_kv=[2]), attend(Q, K[:, :, :2], V[:, :, :2]), atol=1e-5
    )


def test_a_query_that_sees_nothing_has_no_result_and_no_gradient():
    mask = Tensor(np.arange(3)[:, None] + np.zeros(5) == 1)
    result, gradient = ascus.value_and_grad(
        lambda q: ops.flash_attention_score(q, Tensor(K), Tensor(V), 2, attn_mask=mask, input_layout="BNSD")
    )(Tensor(Q))
    for x in (result, gradient):
        assert (x != 0).all(-1).all((0, 1)).tolist() == [True, False, True]
        assert x.isfinite().all()


def test_a_short_bias_is_extended_by_distance():
    bias = np.float32(-0.5 * abs(np.arange(5) - np.arange(2, 5)[:, None]))[None, None]
    operands = *map(Tensor, (Q, K, V)), 2, Tensor(bias[:, :, 1:])
    result = ops.flash_attention_score(*operands, scalar_value=0.3, input_layout="BNSD", sparse_mode=3)
    np.testing.assert_allclose(
        result, attend(Q, K, V, bias, np.arange(5) > np.arange(2, 5)[:, None]), atol=1e-5
    )


def test_attention_draws_its_own_dropout():
    ascus.set_seed(1)
    result = ops.flash_attention_score(*[ops.ones((4000, 1, 1))] * 3, 1, keep_prob=0.25).asnumpy()
    assert set(result.ravel()) == {0, 4}
    assert result.mean() == pytest.approx(1, abs=0.1)


def test_lstm_drops_only_between_layers():
    x, h, w = (RANDOM.uniform(-1, 1, shape) for shape in ((3, 1, 2), (2, 1, 2), (64,)))
    first, second = (
        stacked_lstm(
            inputs,
            h[i : i + 1],
            h[i : i + 1],
            w.reshape(2, 2, 16)[:, i],
            directions=1,
            projects=False,
            bias_sets=0,
        )
        for i, inputs in enumerate((x, 0 * x))
    )
    y, states, *_ = ops.LSTM(2, 2, 2, False, False, 1.0)(*map(Tensor, (x, h, h, w)))
    np.testing.assert_allclose(y, second[0])
    np.testing.assert_allclose(states[:1], first[1])


X = ops.ones((2, 3, 4))
ERRORS = [
    (ValueError, "proj_size", lambda: ops.LSTM(4, 2, 1, True, False, 0.0, 2)),
    (ValueError, "size of w", lambda: ops.LSTM(4, 4, 1, True, False, 0.0)(X, X[:1], X[:1], X)),
    (ValueError, "use_peephole", lambda: ops.DynamicRNN(use_peephole=True)),
    (TypeError, "cell_clip", lambda: ops.DynamicGRUV2(cell_clip=1)),
    (ValueError, "input_layout", lambda: ops.flash_attention_score(X, X, X, 2, input_layout="HSB")),
    (RuntimeError, "head_num", lambda: ops.flash_attention_score(X, X, X, 0)),
    (RuntimeError, "sparse_mode", lambda: ops.flash_attention_score(X, X, X, 2, sparse_mode=7)),
    (RuntimeError, "does not cover", lambda: ops.flash_attention_score(X, X, X, 2, attn_mask=X[0, :2] > 0)),
    (ValueError, "TND", lambda: ops.flash_attention_score(X, X, X, 3, input_layout="TND")),
    (TypeError, "one dtype", lambda: ops.flash_attention_score(X, X.half(), X, 2)),
    (RuntimeError, "shared out", lambda: ops.flash_attention_score(X, *[ops.ones((2, 3, 6))] * 2, 2)),
    (TypeError, "antiquant", lambda: ops.prompt_flash_attention(X, X.to(ascus.int8), X)),
    (ValueError, "needs a scale", lambda: infer(Q, K, V, key_antiquant_offset=np.float32([1]))),
    (ValueError, "position bias", lambda: ops.flash_attention_score(X, X, X, 2, ops.ones((2, 2, 3, 2)))),
    (ValueError, "position bias", lambda: ops.flash_attention_score(X, X, X, 2, ops.ones((2, 2, 4, 4)))),
    (RuntimeError, "actual_seq", lambda: ops.prompt_flash_attention(X, X, X, actual_seq_lengths=[4, 1])),
    (ValueError, "even", lambda: ops.rotary_position_embedding(X[..., :3], X, X)),
    (ValueError, "padded_mode", lambda: ops.moe_token_permute(X[0], Tensor([0, 1, 0]), padded_mode=True)),
]


@pytest.mark.parametrize(("error", "words", "call"), ERRORS)
def test_errors(error, words, call):
    with pytest.raises(error, match=words):
        call()
