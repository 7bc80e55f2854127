"""Multi-head attention with its projections, as a function of its weights."""

from __future__ import annotations

import math

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.ops._adapt import checked_tensor
from ascus.ops._attending import by_heads, in_layout
from ascus.ops._dropout import dropout
from ascus.ops._guards import of_rank

_OP = "multi_head_attention_forward"


def linear(x: Tensor, w: Tensor, b: Tensor | None) -> Tensor:
    """`x @ w.T + b`, under the name by which libraries import it beside the attention below."""
    return _core.dense(x, w, b)


def _additive(name: str, mask: Tensor, dtype: dtypes.Type, *shapes: tuple[int, ...]) -> Tensor:
    _arguments.one_of(_OP, f"the shape of {name}", checked_tensor(_OP, mask).shape, *shapes)
    if mask.dtype is dtypes.bool_:
        return _core.where(mask, -math.inf, _core.constant((), dtype, 0))
    if not mask.is_floating_point():
        raise TypeError(f"{_OP}: {name} must be Bool or floating, but is {mask.dtype}")
    return _core.cast(mask, dtype)


def multi_head_attention_forward(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    embed_dim_to_check: int,
    num_heads: int,
    in_proj_weight: Tensor | None,
    in_proj_bias: Tensor | None,
    bias_k: Tensor | None,
    bias_v: Tensor | None,
    add_zero_attn: bool,
    dropout_p: float,
    out_proj_weight: Tensor,
    out_proj_bias: Tensor | None,
    training: bool = True,
    key_padding_mask: Tensor | None = None,
    attn_mask: Tensor | None = None,
    use_separate_proj_weight: bool = False,
    q_proj_weight: Tensor | None = None,
    k_proj_weight: Tensor | None = None,
    v_proj_weight: Tensor | None = None,
    static_k: Tensor | None = None,
    static_v: Tensor | None = None,
    average_attn_weights: bool = True,
    is_causal: bool = False,
    k_is_v: bool = False,
    q_is_k: bool = False,
    dtype: dtypes.Type = dtypes.float32,
) -> tuple[Tensor, Tensor]:
    """Attention among sequences [tokens, batch, features], or [tokens, features], and its weights.

    Masks are added to the scores, or are true to hide. `bias_k` and `bias_v` make one more key and value, and
    `add_zero_attn` one of zeros. `static_k` and `static_v` [batch * heads, tokens, features] stand in for the
    projected ones. `q_is_k` and `k_is_v` say that the earlier operand is the later one too. The softmax is
    worked in `dtype`.
    """
    is_batched, width = of_rank(_OP, "query", query, 2, 3).ndim == 3, query.shape[-1]
    _arguments.one_of(_OP, "the number of features", width, embed_dim_to_check)
    _arguments.integer(_OP, "num_heads", num_heads, at_least=1)
    key = query if q_is_k and k_is_v else key
    inputs = [of_rank(_OP, "key and value", x, query.ndim) for x in (query, key, key if k_is_v else value)]
    weights = [q_proj_weight, k_proj_weight, v_proj_weight]
    if not use_separate_proj_weight and in_proj_weight is not None:
        weights = list(_core.split(in_proj_weight, [width] * 3, 0))
    biases = (None,) * 3 if in_proj_bias is None else _core.split(in_proj_bias, [width] * 3, 0)

    def projected(x: Tensor, weight: Tensor | None, bias: Tensor | None) -> Tensor:
        if weight is None:
            raise ValueError(f"{_OP}: needs in_proj_weight, or all three separate weights")
        return by_heads(_OP, linear(x if is_batched else x[:, None], weight, bias), "SBH", num_heads)

    def extended(x: Tensor, static: Tensor | None, extra: Tensor | None) -> Tensor:
        batch, heads, _, features = x.shape
        parts = [x if static is None else static.reshape(batch, heads, static.shape[1], features)]
        if extra is not None:
            extra = of_rank(_OP, "bias_k and bias_v", extra).reshape(heads, 1, features)
            parts.append(_core.broadcast_to(extra, (batch, heads, 1, features)))
        return _core.pad(_core.concatenate(parts, 2), (0,) * 4, (0, 0, int(add_zero_attn), 0))

    for static in (static_k, static_v):
        if static is not None:
            of_rank(_OP, "static_k and static_v", static, 3)
    q, k, v = map(projected, inputs, weights, biases)
    (batch, _, rows, features), columns = q.shape, k.shape[2] if static_k is None else static_k.shape[1]
    k, v = extended(k, static_k, bias_k), extended(v, static_v, bias_v)
    masks = []
    if attn_mask is not None:
        mask = _additive("attn_mask", attn_mask, dtype, (rows, columns), (batch * num_heads, rows, columns))
        masks.append(mask if mask.ndim == 2 else mask.reshape(batch, num_heads, rows, columns))
    if key_padding_mask is not None:
        mask = _additive(
            "key_padding_mask", key_padding_mask, dtype, (batch, columns) if is_batched else (columns,)
        )
        masks.append(mask.reshape(batch, 1, 1, columns))
    if is_causal:
        masks.append(
            _additive("is_causal", _core.iota(columns) > _core.iota(rows)[:, None], dtype, (rows, columns))
        )

    scores = _core.cast((q / math.sqrt(features)) @ _core.swapaxes(k, 2, 3), dtype)
    for mask in masks:
        scores = scores + _core.pad(mask, (0,) * mask.ndim, (0,) * (mask.ndim - 1) + (k.shape[2] - columns,))
    shares = dropout(_core.cast(_core.softmax(scores, -1), v.dtype), dropout_p, training)
    output = linear(in_layout(shares @ v, "SBH"), out_proj_weight, out_proj_bias)
    shares = shares.mean(1) if average_attn_weights else shares
    return (output, shares) if is_batched else (output[:, 0], shares[0])
