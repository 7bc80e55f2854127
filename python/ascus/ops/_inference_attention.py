"""Attention for inference: over padded batches, paged caches and quantised operands.

Masks are true, or 1, for the pairs that do not attend. Whatever `inner_precise` says, halves are worked in
float32, and a query that sees no key gives zeros.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.ops._adapt import Ints, as_ints, checked_tensor
from ascus.ops._attending import UNBOUNDED, Scores, Window, by_heads, head_count, in_layout
from ascus.ops._decoding import lengths_of
from ascus.ops._guards import integers, wide_floating

__all__ = ["fused_infer_attention_score", "incre_flash_attention", "prompt_flash_attention"]

_OP = "fused_infer_attention_score"
Cache = Tensor | Sequence[Tensor]


def _cache(cache: Cache, layout: str, heads: int, table: Tensor | None, block_size: int) -> Tensor:
    """Keys or values as BNSD, from one tensor, one for each item, or the blocks that `table` lists."""
    listed = _arguments.of_type(_OP, "key and value", cache, Tensor, tuple, list)
    parts = [listed] if isinstance(listed, Tensor) else listed
    if table is None:
        arranged = [by_heads(_OP, part, layout, heads) for part in parts]
        longest = max(part.shape[2] for part in arranged)
        if len(arranged) == 1:
            return arranged[0]
        return _core.concatenate(
            [_core.pad(x, (0,) * 4, (0, 0, longest - x.shape[2], 0)) for x in arranged], 0
        )
    _arguments.one_of(_OP, "the number of paged caches", len(parts), 1)
    blocks = by_heads(_OP, parts[0], "BSH" if checked_tensor(_OP, parts[0]).ndim == 3 else "BNSD", heads)
    if blocks.shape[2] != block_size or checked_tensor(_OP, table).ndim != 2:
        raise ValueError(f"{_OP}: expected blocks of {block_size} tokens and a block_table [batch, blocks]")
    # Unused entries of the table are often -1.
    paged = _core.swapaxes(
        _core.gather(blocks, _core.maximum(integers(_OP, "block_table", table), 0), 0), 1, 2
    )
    return paged.reshape(table.shape[0], heads, table.shape[1] * block_size, blocks.shape[3])


def _per_channel(factors: Tensor, x: Tensor) -> Tensor:
    """One factor, or one for each feature of each head, shaped to broadcast against `x`."""
    if checked_tensor(_OP, factors).dtype is dtypes.uint64:
        raise NotImplementedError(f"{_OP}: UInt64 scales are in a format of Ascend's; pass them as Float32")
    _arguments.one_of(_OP, "the size of a scale or offset", factors.size, 1, x.shape[1] * x.shape[3])
    return wide_floating(_OP, factors).reshape(() if factors.size == 1 else (x.shape[1], 1, x.shape[3]))


def _dequantised(x: Tensor, scale: Tensor | None, offset: Tensor | None, mode: int) -> Tensor:
    """`(x + offset) * scale`, with factors for each channel in mode 0, and for each token in mode 1."""
    if scale is None:
        return x

    def spread(factors: Tensor) -> Tensor:
        if _arguments.one_of(_OP, "an antiquant mode", mode, 0, 1) == 0:
            return _per_channel(factors, x)
        return wide_floating(_OP, factors).reshape(x.shape[0], 1, -1, 1)[:, :, : x.shape[2]]

    return (x if offset is None else x + spread(offset)) * spread(scale)


def _quantised(x: Tensor, scale: Tensor, offset: Tensor | None = None) -> Tensor:
    x = x * _per_channel(scale, x) + (0 if offset is None else _per_channel(offset, x))
    return _core.minimum(_core.maximum(_core.round(x), -128), 127)


def _span(name: str, x: Tensor, lengths: Ints | None, padding: Tensor | None) -> tuple[Tensor, Tensor | int]:
    """The position of each token [batch, 1, 1, tokens] in its sequence, and the lengths. A sequence starts
    at the first token, or with `padding` ends that many before the last."""
    batch, _, count, _ = x.shape
    positions = _core.iota(count).reshape(1, 1, 1, count)
    if lengths is None:
        return positions, count
    listed = (
        checked_tensor(_OP, lengths).reshape(-1) if isinstance(lengths, Tensor) else Tensor(as_ints(lengths))
    )
    listed = _core.broadcast_to(listed, (batch,)) if listed.size == 1 else listed
    sizes = lengths_of(_OP, name, listed, batch, count).reshape(batch, 1, 1, 1)
    if padding is None:
        return positions, sizes
    start = count - sizes - _core.maximum(integers(_OP, "a padding size", padding).reshape(()), 0)
    return positions - start, _core.where(start < 0, 0, sizes)


def fused_infer_attention_score(
    query: Tensor,
    key: Cache,
    value: Cache,
    *,
    pse_shift: Tensor | None = None,
    atten_mask: Tensor | None = None,
    actual_seq_lengths: Ints | None = None,
    actual_seq_lengths_kv: Ints | None = None,
    dequant_scale1: Tensor | None = None,
    quant_scale1: Tensor | None = None,
    dequant_scale2: Tensor | None = None,
    quant_scale2: Tensor | None = None,
    quant_offset2: Tensor | None = None,
    antiquant_scale: Tensor | None = None,
    antiquant_offset: Tensor | None = None,
    key_antiquant_scale: Tensor | None = None,
    key_antiquant_offset: Tensor | None = None,
    value_antiquant_scale: Tensor | None = None,
    value_antiquant_offset: Tensor | None = None,
    block_table: Tensor | None = None,
    query_padding_size: Tensor | None = None,
    kv_padding_size: Tensor | None = None,
    key_shared_prefix: Tensor | None = None,
    value_shared_prefix: Tensor | None = None,
    actual_shared_prefix_len: Ints | None = None,
    num_heads: int = 1,
    scale: float = 1.0,
    pre_tokens: int = UNBOUNDED,
    next_tokens: int = UNBOUNDED,
    input_layout: str = "BSH",
    num_key_value_heads: int = 0,
    sparse_mode: int = 0,
    inner_precise: int = 1,
    block_size: int = 0,
    antiquant_mode: int = 0,
    key_antiquant_mode: int = 0,
    value_antiquant_mode: int = 0,
    softmax_lse_flag: bool = False,
) -> tuple[Tensor, Tensor]:
    """`softmax(scale * query @ key.T + pse_shift) @ value`, masked as by `flash_attention_score`.

    The second result is each query's log-sum-exp of scores if `softmax_lse_flag`, else a zero. A lone query
    has no length or band. The `antiquant` operands restore Int8 keys and values, as `(x + offset) * scale`.
    With an Int8 query, the first product is scaled by `dequant_scale1`, the weights are quantised by
    `quant_scale1`, and the second product is scaled by `dequant_scale2`. `quant_scale2` gives an Int8 result.
    A padding size counts only with the lengths of its sequences.
    """
    if any(
        shared is not None for shared in (key_shared_prefix, value_shared_prefix, actual_shared_prefix_len)
    ):
        raise ValueError(f"{_OP}: the shared prefix is reserved, and has no meaning")
    _arguments.one_of(
        _OP, "inner_precise", _arguments.integer(_OP, "inner_precise", inner_precise), *range(4)
    )
    _arguments.of_type(_OP, "input_layout", input_layout, str)
    layouts = _arguments.one_of(_OP, "input_layout", input_layout, "BSH", "BNSD", "BSND", "BNSD_BSND").split(
        "_"
    )
    groups = head_count(
        _OP, "num_key_value_heads", num_key_value_heads or head_count(_OP, "num_heads", num_heads)
    )
    q = by_heads(_OP, query, layouts[0], head_count(_OP, "num_heads", num_heads))
    k, v = (_cache(cache, layouts[0], groups, block_table, block_size) for cache in (key, value))

    restoring = [
        (key_antiquant_scale, key_antiquant_offset, key_antiquant_mode),
        (value_antiquant_scale, value_antiquant_offset, value_antiquant_mode),
    ]
    if all(factor is None and offset is None for factor, offset, _ in restoring):
        pairs = (_key_and_value(both) for both in (antiquant_scale, antiquant_offset))
        restoring = [(factor, offset, antiquant_mode) for factor, offset in zip(*pairs, strict=True)]
    if any(factor is None and offset is not None for factor, offset, _ in restoring):
        raise ValueError(f"{_OP}: an antiquant offset needs a scale")
    if any(
        (x.dtype is not dtypes.int8) if factors[0] is not None else x.dtype is not q.dtype
        for x, factors in zip((k, v), restoring, strict=True)
    ):
        raise TypeError(
            f"{_OP}: key and value must be {q.dtype} like the query, or Int8 with an antiquant scale"
        )
    is_int8 = q.dtype is dtypes.int8
    if any((factor is not None) != is_int8 for factor in (dequant_scale1, quant_scale1, dequant_scale2)):
        raise ValueError(f"{_OP}: dequant_scale1, quant_scale1 and dequant_scale2 all go with an Int8 query")
    if quant_offset2 is not None and quant_scale2 is None:
        raise ValueError(f"{_OP}: quant_offset2 needs quant_scale2")
    q = wide_floating(_OP, q) if dequant_scale1 is None else q * _per_channel(dequant_scale1, q)
    k, v = (
        _core.cast(_dequantised(x, *factors), q.dtype) for x, factors in zip((k, v), restoring, strict=True)
    )

    window = Window(sparse_mode, pre_tokens, next_tokens)
    if q.shape[2] == 1:
        window, actual_seq_lengths = window._replace(mode=1), None
        if atten_mask is not None and checked_tensor(_OP, atten_mask).ndim == 2:
            atten_mask = atten_mask[:, None]
    queries, query_count = _span("actual_seq_lengths", q, actual_seq_lengths, query_padding_size)
    keys, key_count = _span("actual_seq_lengths_kv", k, actual_seq_lengths_kv, kv_padding_size)
    queries = _core.swapaxes(queries, 2, 3)
    hidden = window.hidden(_OP, atten_mask, queries, keys, key_count - query_count)
    if actual_seq_lengths is not None or actual_seq_lengths_kv is not None:
        is_absent = (keys < 0) | (keys >= key_count)
        # The unused part of a cache may hold anything, and NaN times a weight of zero is not zero.
        k, v = (_core.where(_core.swapaxes(is_absent, 2, 3), 0, x) for x in (k, v))
        is_padding = is_absent | (queries < 0) | (queries >= query_count)
        hidden = is_padding if hidden is None else hidden | is_padding

    bias = None if pse_shift is None else wide_floating(_OP, pse_shift)[..., : q.shape[2], : k.shape[2]]
    scores = Scores(_OP, q, k, scale, bias, hidden)
    result = scores.average(v, None if quant_scale1 is None else partial(_quantised, scale=quant_scale1))
    if dequant_scale2 is not None:
        result = result * _per_channel(dequant_scale2, result)
    if quant_scale2 is None:
        result = _core.cast(result, dtypes.float16 if is_int8 else query.dtype)
    else:
        result = _core.cast(_quantised(result, quant_scale2, quant_offset2), dtypes.int8)
    if not _arguments.flag(_OP, "softmax_lse_flag", softmax_lse_flag):
        return in_layout(result, layouts[-1]), _core.full((1,), dtypes.float32, 0)
    peaks, totals = scores.peaks_and_totals()
    return in_layout(result, layouts[-1]), (peaks + totals.log()).float()


def _key_and_value(both: Tensor | None) -> Sequence[Tensor | None]:
    if both is not None and checked_tensor(_OP, both).shape[:1] != (2,):
        raise ValueError(
            f"{_OP}: antiquant operands must be [2, ...], for key and value, but one is {both.shape}"
        )
    return (None, None) if both is None else _core.unstack(both, 0)


def prompt_flash_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    actual_seq_lengths: Ints | None = None,
    actual_seq_lengths_kv: Ints | None = None,
    pse_shift: Tensor | None = None,
    deq_scale1: Tensor | None = None,
    quant_scale1: Tensor | None = None,
    deq_scale2: Tensor | None = None,
    quant_scale2: Tensor | None = None,
    quant_offset2: Tensor | None = None,
    num_heads: int = 1,
    scale_value: float = 1.0,
    pre_tokens: int = UNBOUNDED,
    next_tokens: int = 0,
    input_layout: str = "BSH",
    num_key_value_heads: int = 0,
    sparse_mode: int = 0,
    inner_precise: int = 1,
) -> Tensor:
    """`fused_infer_attention_score` of whole prompts. With a mask, the default band is causal."""
    return fused_infer_attention_score(
        query, key, value, pse_shift=pse_shift, atten_mask=attn_mask, actual_seq_lengths=actual_seq_lengths,
        actual_seq_lengths_kv=actual_seq_lengths_kv, dequant_scale1=deq_scale1, quant_scale1=quant_scale1,
        dequant_scale2=deq_scale2, quant_scale2=quant_scale2, quant_offset2=quant_offset2,
        num_heads=num_heads, scale=scale_value, pre_tokens=pre_tokens, next_tokens=next_tokens,
        input_layout=input_layout, num_key_value_heads=num_key_value_heads, sparse_mode=sparse_mode,
        inner_precise=inner_precise,
    )[0]  # fmt: skip


def incre_flash_attention(
    query: Tensor,
    key: Cache,
    value: Cache,
    attn_mask: Tensor | None = None,
    actual_seq_lengths: Ints | None = None,
    pse_shift: Tensor | None = None,
    dequant_scale1: Tensor | None = None,
    quant_scale1: Tensor | None = None,
    dequant_scale2: Tensor | None = None,
    quant_scale2: Tensor | None = None,
    quant_offset2: Tensor | None = None,
    antiquant_scale: Tensor | None = None,
    antiquant_offset: Tensor | None = None,
    block_table: Tensor | None = None,
    num_heads: int = 1,
    input_layout: str = "BSH",
    scale_value: float = 1.0,
    num_key_value_heads: int = 0,
    block_size: int = 0,
    inner_precise: int = 1,
    kv_padding_size: Tensor | None = None,
) -> Tensor:
    """`fused_infer_attention_score` of the next token. `actual_seq_lengths` are those of the cached keys."""
    return fused_infer_attention_score(
        query, key, value, pse_shift=pse_shift, atten_mask=attn_mask,
        actual_seq_lengths_kv=actual_seq_lengths, dequant_scale1=dequant_scale1, quant_scale1=quant_scale1,
        dequant_scale2=dequant_scale2, quant_scale2=quant_scale2, quant_offset2=quant_offset2,
        antiquant_scale=antiquant_scale, antiquant_offset=antiquant_offset, block_table=block_table,
        kv_padding_size=kv_padding_size, num_heads=num_heads, scale=scale_value, input_layout=input_layout,
        sparse_mode=1, num_key_value_heads=num_key_value_heads, inner_precise=inner_precise,
        block_size=block_size,
    )[0]  # fmt: skip
