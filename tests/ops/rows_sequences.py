"""Rows for the recurrent operators, attention, and the routing of tokens."""

from functools import partial

import numpy as np

import ascus
from ascus import Tensor, ops
from ascus.ops.function.nn_func import multi_head_attention_forward
from tests.ops import references as ref
from tests.ops.row import Input, N, Op, chances, flags, indices, real


def small(*shape):
    return real(*shape, low=-0.5, high=0.5)


def lstm_step(gates, c, clip=np.inf):
    i, f, g, o = ref.sigmoid(gates[0]), ref.sigmoid(gates[1]), np.tanh(gates[2]), ref.sigmoid(gates[3])
    c = np.clip(f * c + i * g, -clip, clip)
    return o * np.tanh(c), c, i, g, f, o, np.tanh(c)


def stacked_lstm(x, h0, c0, w, *, directions, projects, bias_sets):
    count, hidden, width = len(h0), c0.shape[2], h0.shape[2]
    rest = list(w.ravel())

    def taken(*shape):
        return np.reshape([rest.pop(0) for _ in range(np.prod(shape))], shape)

    w_ih = [taken(4 * hidden, x.shape[2] if i < directions else width * directions) for i in range(count)]
    w_hh = taken(count, 4 * hidden, width)
    projection = taken(count, width, hidden) if projects else [np.eye(hidden)] * count
    bias, h, c = taken(bias_sets, count, 4 * hidden).sum(0), h0.copy(), c0.copy()
    for first in range(0, count, directions):
        y = np.zeros((*x.shape[:2], directions, width))
        for way, i in enumerate(range(first, first + directions)):
            for t in range(len(x))[:: -1 if way else 1]:
                out, c[i], *_ = lstm_step(np.split(x[t] @ w_ih[i].T + h[i] @ w_hh[i].T + bias[i], 4, 1), c[i])
                y[t, :, way] = h[i] = out @ projection[i].T
        x = y.reshape(*x.shape[:2], directions * width)
    return x, h, c, np.zeros((1, 1)), np.zeros((1, 1))


def dynamic_rnn(x, w, b, h, c, forget_bias=0, clip=np.inf, time_axis=0):
    steps = [(h[0], c[0])]
    for now in np.moveaxis(x, time_axis, 0):
        i, j, f, o = np.split(np.hstack([now, steps[-1][0]]) @ w + b, 4, 1)
        steps.append(lstm_step((i, f + forget_bias, j, o), steps[-1][1], clip))
    y, *others = (np.stack(sequence, time_axis) for sequence in zip(*steps[1:], strict=True))
    return y, y, *others


def dynamic_gru(x, w_x, w_h, b_x, b_h, h, order=(0, 1, 2), reset_after=True):
    steps = []
    for now in x:
        (x_r, x_z, x_n), (h_r, h_z, h_n) = (
            [np.split(y, 3, 1)[i] for i in order] for y in (now @ w_x + b_x, h @ w_h + b_h)
        )
        r, z = ref.sigmoid(x_r + h_r), ref.sigmoid(x_z + h_z)
        h_n = h_n if reset_after else np.split((r * h) @ w_h + b_h, 3, 1)[2]
        n = np.tanh(x_n + (r * h_n if reset_after else h_n))
        h = (1 - z) * n + z * h
        steps.append((h, h, z, r, n, h_n))
    return tuple(map(np.stack, zip(*steps, strict=True)))


def rotated(x, cos, sin, mode):
    firsts, seconds = (slice(0, None, 2), slice(1, None, 2)) if mode else (slice(0, 2), slice(2, 4))
    turned = np.empty_like(x)
    turned[..., firsts], turned[..., seconds] = -x[..., seconds], x[..., firsts]
    return x * cos + turned * sin


def permuted(tokens, experts):
    order = np.argsort(experts.ravel(), kind="stable")
    return tokens[order // 2], np.argsort(order)


def scores_of(q, k, bias=0, hidden=False):
    return np.where(
        hidden, -np.inf, 0.3 * q @ np.repeat(k, q.shape[1] // k.shape[1], 1).swapaxes(2, 3) + bias
    )


def attend(q, k, v, bias=0, hidden=False, kept=1):
    weights = np.exp(scores_of(q, k, bias, hidden))
    is_blind = np.broadcast_to(hidden, weights.shape).all(3, keepdims=True)
    return np.where(
        is_blind,
        0,
        weights / weights.sum(3, keepdims=True) * kept @ np.repeat(v, q.shape[1] // v.shape[1], 1),
    )


def statistics(scores):
    peaks = scores.max(3, keepdims=True)
    return [np.repeat(x, 8, 3) for x in (peaks, np.exp(scores - peaks).sum(3, keepdims=True))]


def in_bsh(like):
    def merged(*operands):
        result = like(
            *(x.reshape(*x.shape[:2], x.shape[2] // 2, 2).swapaxes(1, 2) for x in operands[:3]), *operands[3:]
        )
        return result.swapaxes(1, 2).reshape(operands[0].shape)

    return merged


def end_to_end(q, k, v):
    spans = [(slice(0, 1), slice(0, 3)), (slice(1, 3), slice(3, 5))]
    parts = [[x.swapaxes(0, 1)[None] for x in (q[rows], k[columns], v[columns])] for rows, columns in spans]
    hidden = [False, np.array([[False, True], [False, False]])]
    return np.concatenate(
        [attend(*part, 0, mask)[0].swapaxes(0, 1) for part, mask in zip(parts, hidden, strict=True)]
    )


def with_statistics(q, k, v, bias):
    return attend(q, k, v, bias), *statistics(scores_of(q, k, bias)), np.zeros(0), *[np.zeros(1, int)] * 3


def paged(q, k, v):
    k, v = (x[TABLE].reshape(2, 4, 4) for x in (k, v))
    return in_bsh(partial(attend, hidden=np.arange(4) >= np.reshape([3, 1], (2, 1, 1, 1))))(q, k, v)


def left_padded(q, k, v):
    lengths = np.reshape([4, 2], (2, 1, 1, 1))
    hidden = (np.arange(5) < 4 - lengths) | (np.arange(5) == 4) | (AHEAD > 1)
    totals = np.exp(scores_of(q, k, 0, hidden)).sum(3, keepdims=True)
    return attend(q, k, v, 0, hidden).swapaxes(1, 2), np.log(totals)


def multi_head(query, key, value, w_in, b_in, extra_k, extra_v, w_out, b_out, mask):
    q, k, v = (
        x @ w.T + b for x, w, b in zip((query, key, value), np.split(w_in, 3), np.split(b_in, 3), strict=True)
    )
    k, v = (
        np.concatenate([x, extra + 0 * x[:1], np.zeros_like(x[:1])])
        for x, extra in ((k, extra_k), (v, extra_v))
    )
    q, k, v = (x.reshape(len(x), 2, 2, 2).transpose(1, 2, 0, 3) for x in (q, k, v))
    added = np.pad(np.where(PADDING[:, None, None], -np.inf, mask), [(0, 0)] * 3 + [(0, 2)])
    shares = ref.softmax(q @ k.swapaxes(2, 3) / 2**0.5 + added)
    return (shares @ v).transpose(2, 0, 1, 3).reshape(query.shape) @ w_out.T + b_out, shares.mean(1)


PADDING = np.arange(5) >= np.array([[5], [2]])
Q, KV, BIAS = real(2, 4, 3, 2), real(2, 2, 5, 2), real(1, 4, 3, 5)
AHEAD, TABLE = np.arange(5) - np.arange(3)[:, None], np.array([[2, 0], [1, -1]])
BITS = np.arange(15, dtype=np.uint8) * 17
KEPT = np.unpackbits(BITS, bitorder="little").reshape(2, 4, 3, 5) / 0.8
PACKED = [real(2, 3, 8), real(2, 5, 4), real(2, 5, 4)]
BNSD = {"scalar_value": 0.3, "input_layout": "BNSD", "slack": 4}
# Statistics are Float32 whatever the operands are.
SINGLE = [Input(spec.shape, -2, 2, ascus.float32) for spec in (Q, KV, KV, BIAS, real(4))]

# fmt: off
RECURRENT = [
    Op(ops.LSTM(2, 3, 1, False, False, 0.0), partial(stacked_lstm, directions=1, projects=False, bias_sets=0), real(3, N, 2), real(1, N, 3), real(1, N, 3), small(60, 1, 1), slack=4),
    Op(ops.LSTM(2, 3, 2, True, True, 0.0, 2), partial(stacked_lstm, directions=2, projects=True, bias_sets=2), real(3, 2, 2), real(4, 2, 2), real(4, 2, 3), small(360), slack=4),
    Op(ops.DynamicRNN(forget_bias=0.5), partial(dynamic_rnn, forget_bias=0.5), real(3, 2, 2), small(5, 12), small(12), None, real(1, 2, 3), real(1, 2, 3), slack=4),
    Op(ops.DynamicRNN(cell_clip=0.6, time_major=False), partial(dynamic_rnn, clip=0.6, time_axis=1), real(2, 3, 2), small(5, 12), small(12), None, real(1, 2, 3), real(1, 2, 3), slack=4),
    Op(ops.DynamicGRUV2(gate_order="zrh"), partial(dynamic_gru, order=(1, 0, 2)), real(3, 2, 2), small(2, 9), small(3, 9), small(9), small(9), None, real(2, 3), slack=4),
    Op(ops.DynamicGRUV2(reset_after=False), lambda x, a, b, h: dynamic_gru(x, a, b, 0, 0, h, reset_after=False), real(3, 2, 2), small(2, 9), small(3, 9), None, None, None, real(2, 3), slack=4),
]

TOKENS = [
    *(Op(ops.rotary_position_embedding, partial(rotated, mode=mode), real(N, 2, 3, 4), real(1, 1, 3, 4), real(1, 1, 3, 4), mode) for mode in (0, 1)),
    Op(ops.moe_token_permute, permuted, real(N, 4), indices(N, 2, below=3)),
    Op(ops.moe_token_unpermute, lambda x, p: (np.vstack([x, 0 * x[-1:]])[[1, 3, 0, 2]].reshape(2, 2, 4) * p[..., None]).sum(1), real(3, 4), Tensor([1, 3, 0, 2]), chances(2, 2)),
]

ATTENTION = [
    Op(multi_head_attention_forward, multi_head, real(3, 2, 4), real(5, 2, 4), real(5, 2, 4), 4, 2, small(12, 4), small(12), real(1, 1, 4), real(1, 1, 4), True, 0.0, small(4, 4), small(4), True, Tensor(PADDING), real(3, 5), dtype=ascus.float64, slack=4),
    Op(ops.flash_attention_score, in_bsh(attend), *PACKED, 4, scalar_value=0.3, slack=4),
    Op(ops.flash_attention_score, lambda q, k, v, b, m: attend(q, k, v, b, m | (AHEAD > 2) | (AHEAD < -1)), Q, KV, KV, 4, BIAS, attn_mask=flags(2, 1, 3, 5), pre_tokens=1, next_tokens=2, **BNSD),
    Op(ops.flash_attention_score, partial(attend, hidden=AHEAD > 0, kept=KEPT), Q, KV, KV, 4, None, Tensor(BITS), keep_prob=0.8, sparse_mode=2, **BNSD),
    Op(ops.flash_attention_score, partial(attend, hidden=(AHEAD > 2) | (AHEAD < 1)), Q, KV, KV, 4, pre_tokens=1, next_tokens=0, sparse_mode=4, **BNSD),
    Op(ops.flash_attention_score, partial(attend, hidden=(AHEAD > 2) & (np.arange(5) >= np.reshape([4, 2], (2, 1, 1, 1)))), Q, KV, KV, 4, prefix=(4, 2), sparse_mode=5, **BNSD),
    Op(ops.flash_attention_score, end_to_end, real(3, 2, 2), real(5, 1, 2), real(5, 1, 2), 2, actual_seq_qlen=(1, 3), actual_seq_kvlen=(3, 5), scalar_value=0.3, input_layout="TND", sparse_mode=3, slack=4),
    Op(ops.FlashAttentionScore(4, scale_value=0.3, input_layout="BNSD"), lambda q, k, v: (*statistics(scores_of(q, k)), np.zeros(1), attend(q, k, v)), *SINGLE[:3], slack=4),
    Op(ops.speed_fusion_attention, lambda q, k, v, b: with_statistics(q, k, v, 0.3 * b), *SINGLE[:3], 4, "BNSD", pse=SINGLE[3], scale=0.3, slack=4),
    Op(ops.speed_fusion_attention, lambda q, k, v, s: with_statistics(q, k, v, -s[:, None, None] * abs(AHEAD - 2) ** 0.5), *SINGLE[:3], 4, "BNSD", pse=SINGLE[4], scale=0.3, pse_type=3, q_start_idx=[2], slack=4),
    Op(ops.prompt_flash_attention, in_bsh(lambda q, k, v, m, b: attend(q, k, v, b, m | (AHEAD > 0) | (np.arange(3)[:, None] >= 2))), *PACKED, flags(3, 5), [2], None, BIAS, num_heads=4, num_key_value_heads=2, scale_value=0.3, slack=4),
    Op(ops.incre_flash_attention, paged, real(2, 1, 8), [real(3, 2, 4)], [real(3, 2, 4)], None, [3, 1], block_table=Tensor(TABLE), block_size=2, num_heads=4, num_key_value_heads=2, scale_value=0.3, slack=4),
    Op(ops.fused_infer_attention_score, left_padded, *SINGLE[:3], actual_seq_lengths_kv=[4, 2], kv_padding_size=Tensor([1]), num_heads=4, num_key_value_heads=2, scale=0.3, input_layout="BNSD_BSND", sparse_mode=3, softmax_lse_flag=True, slack=4),
]
# fmt: on
