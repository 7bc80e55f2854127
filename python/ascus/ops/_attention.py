"""Attention for training. Masks are true, or 1, for the pairs that do not attend.

`inner_precise`, `gen_mask_parallel` and `sync` tune Ascend's kernels. Halves are worked in float32.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.ops._adapt import Ints, as_ints, checked_tensor
from ascus.ops._attending import UNBOUNDED, Scores, Window, by_heads, head_count, in_layout
from ascus.ops._dropout import dropout
from ascus.ops._guards import wide_floating
from ascus.ops._primitive import Primitive

__all__ = ["FlashAttentionScore", "flash_attention_score", "speed_fusion_attention"]

#: From the number of a sequence (None for a whole batch) and the positions of its queries and keys.
Bias = Callable[[int | None, Tensor, Tensor], Tensor]
# Ascend repeats each statistic of a query to fill a block of this many.
_STATISTIC_COPIES = 8


def _given_bias(op: str, table: Tensor, like: Tensor, factor: float = 1) -> Bias:
    """A bias [batch, heads, queries, keys]. With too few rows, it depends only on how far back a key is."""
    if checked_tensor(op, table).dtype is not like.dtype:
        raise TypeError(f"{op}: the position bias must be {like.dtype}, but is {table.dtype}")
    if table.ndim != 4:
        raise ValueError(f"{op}: the position bias must have four axes, but has shape {table.shape}")

    def bias(item: int | None, queries: Tensor, keys: Tensor) -> Tensor:
        rows = (
            wide_floating(op, table if item is None or table.shape[0] == 1 else table[item : item + 1])
            * factor
        )
        if rows.shape[2:] in ((queries.size, keys.size), (1, keys.size)):
            return rows
        # In the layout TND the table is as large as the longest sequence needs.
        is_oversized = item is None and (rows.shape[2] > queries.size or rows.shape[3] > keys.size)
        if is_oversized or rows.shape[3] < keys.size:
            raise ValueError(
                f"{op}: a position bias of shape {table.shape} does not fit "
                f"{queries.size} queries and {keys.size} keys"
            )
        back = _core.maximum(queries - keys + (keys.size - queries.size), 0)
        return _core.gather(rows[:, :, -1], rows.shape[3] - 1 - back, 2)

    return bias


def _linear_bias(op: str, slopes: Tensor, shift: int, takes_root: bool) -> Bias:
    """ALiBi: minus a slope for each head, times the distance from query to key."""
    _arguments.one_of(op, "the rank of the slopes", checked_tensor(op, slopes).ndim, 1, 2)

    def bias(item: int | None, queries: Tensor, keys: Tensor) -> Tensor:
        distances = _core.cast((queries - keys + shift).abs(), wide_floating(op, slopes).dtype)
        own = slopes if item is None or slopes.ndim == 1 else slopes[item]
        return -own[..., None, None] * (distances.sqrt() if takes_root else distances)

    return bias


class _Attention(NamedTuple):
    op: str
    heads: int
    layout: str
    scale: float
    keep_prob: float
    window: Window
    mask: Tensor | None
    prefix: Ints | None
    bias: Bias | None
    kept_bits: Tensor | None = None

    def _check(self) -> None:
        head_count(self.op, "head_num", self.heads)
        _arguments.of_type(self.op, "input_layout", self.layout, str)
        _arguments.one_of(self.op, "input_layout", self.layout, "BSH", "SBH", "BNSD", "BSND", "TND")
        _arguments.number(self.op, "keep_prob", self.keep_prob, "(0, 1]")
        if (self.prefix is not None) != (self.window.mode == 5):
            raise ValueError(f"{self.op}: prefix and sparse_mode 5 go together")

    def _batches(
        self, operands: tuple[Tensor, Tensor, Tensor], ends: tuple[Ints | None, ...]
    ) -> Iterator[list[Tensor]]:
        """The operands as BNSD: all at once, or in the layout TND a sequence at a time."""
        op, (query, key, _) = self.op, operands
        if len({checked_tensor(op, x).dtype for x in operands}) != 1:
            raise TypeError(f"{op}: query, key and value must have one dtype")
        if any((listed is None) == (self.layout == "TND") for listed in ends):
            raise ValueError(
                f"{op}: actual_seq_qlen and actual_seq_kvlen go with the layout TND, and only with it"
            )
        layout = self.layout.replace("T", "BS")
        wide = [
            wide_floating(op, x)[None] if self.layout == "TND" else wide_floating(op, x) for x in operands
        ]
        queries = by_heads(op, wide[0], layout, self.heads)
        if key.ndim != query.ndim:
            raise ValueError(f"{op}: the query has shape {query.shape}, but the key {key.shape}")
        groups = (
            key.shape[-1] // max(queries.shape[3], 1) if "H" in layout else wide[1].shape[layout.index("N")]
        )
        arranged = [queries, *(by_heads(op, x, layout, max(groups, 1)) for x in wide[1:])]
        if self.layout != "TND":
            yield arranged
            return
        sizes = [
            [end - start for start, end in pairwise((0, *as_ints(listed)))]
            for listed in ends
            if listed is not None
        ]
        if len(sizes[0]) != len(sizes[1]):
            raise ValueError(
                f"{op}: there are {len(sizes[0])} sequences of queries, but {len(sizes[1])} of keys"
            )
        parts = (_core.split(x, sizes[min(i, 1)], 2) for i, x in enumerate(arranged))
        yield from map(list, zip(*parts, strict=True))

    def _scores(self, item: int | None, query: Tensor, key: Tensor) -> Scores:
        queries, keys = _core.iota(query.shape[2])[:, None], _core.iota(key.shape[2])[None]
        window = self.window if self.prefix is None else self.window._replace(mode=3)
        hidden = window.hidden(self.op, self.mask, queries, keys, key.shape[2] - query.shape[2])
        if self.prefix is not None and hidden is not None:
            lengths = Tensor(as_ints(self.prefix), dtypes.int64).reshape(-1, 1, 1, 1)
            hidden = hidden & (keys >= (lengths if item is None else lengths[item]))
        bias = None if self.bias is None else self.bias(item, queries, keys)
        return Scores(self.op, query, key, self.scale, bias, hidden)

    def _dropout(self, first_bit: int) -> Callable[[Tensor], Tensor] | None:
        if (packed := self.kept_bits) is None:
            return None if self.keep_prob == 1 else lambda weights: dropout(weights, 1 - self.keep_prob)
        if checked_tensor(self.op, packed).dtype is not dtypes.uint8:
            raise TypeError(f"{self.op}: drop_mask must be UInt8, but is {packed.dtype}")

        def drop(weights: Tensor) -> Tensor:
            bits = first_bit + _core.iota(weights.size)
            masks = _core.gather(Tensor([1 << bit for bit in range(8)], dtypes.uint8), bits % 8, 0)
            is_kept = (_core.gather(packed.reshape(-1), bits // 8, 0) & masks) != 0
            return _core.where(is_kept.reshape(weights.shape), weights / self.keep_prob, 0)

        return drop

    def __call__(
        self, operands: tuple[Tensor, Tensor, Tensor], ends: tuple[Ints | None, ...], with_statistics: bool
    ) -> list[Tensor]:
        """The result, and perhaps each query's peak score and total weight."""
        self._check()
        results, first_bit = [], 0
        for item, (query, key, value) in enumerate(self._batches(operands, ends)):
            scores = self._scores(item if self.layout == "TND" else None, query, key)
            statistics = scores.peaks_and_totals() if with_statistics else ()
            copies = (
                _core.broadcast_to(x.float(), (*x.shape[:3], _STATISTIC_COPIES)).copy() for x in statistics
            )
            results.append(
                [_core.cast(scores.average(value, self._dropout(first_bit)), operands[0].dtype), *copies]
            )
            first_bit += math.prod(query.shape[:3]) * key.shape[2]
        if self.layout == "TND":
            return [in_layout(_core.concatenate(parts, 2), "BSND")[0] for parts in zip(*results, strict=True)]
        return [in_layout(results[0][0], self.layout), *results[0][1:]]


def _refuse_padding_mask(op: str, padding_mask: Tensor | None) -> None:
    if padding_mask is not None:
        checked_tensor(op, padding_mask)
        raise ValueError(f"{op}: padding_mask is reserved, and has no meaning; use the attention mask")


def flash_attention_score(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    head_num: int,
    real_shift: Tensor | None = None,
    drop_mask: Tensor | None = None,
    padding_mask: Tensor | None = None,
    attn_mask: Tensor | None = None,
    prefix: Ints | None = None,
    actual_seq_qlen: Ints | None = None,
    actual_seq_kvlen: Ints | None = None,
    keep_prob: float = 1.0,
    scalar_value: float = 1.0,
    pre_tokens: int = UNBOUNDED,
    next_tokens: int = UNBOUNDED,
    inner_precise: int = 0,
    input_layout: str = "BSH",
    sparse_mode: int = 0,
) -> Tensor:
    """`dropout(softmax(scalar_value * query @ key.T + real_shift)) @ value`. Keys may have fewer heads.

    `sparse_mode` 0 applies `attn_mask`, and with it a band from `pre_tokens` back to `next_tokens` ahead; 1
    the mask alone; 2 and 3 are causal, aligned at the first and at the last token; 4 is the band, aligned at
    the last; 5 is as 3, but shows the first `prefix` keys to all. The layout "TND" strings sequences out,
    and `actual_seq_qlen` and `actual_seq_kvlen` say where each ends. `drop_mask` has a bit for each weight,
    lowest first, that is set to keep it; without it, dropout draws its own.
    """
    op = "flash_attention_score"
    _refuse_padding_mask(op, padding_mask)
    _arguments.integer(op, "inner_precise", inner_precise)
    bias = None if real_shift is None else _given_bias(op, real_shift, checked_tensor(op, query))
    window = Window(sparse_mode, pre_tokens, next_tokens)
    attention = _Attention(
        op, head_num, input_layout, scalar_value, keep_prob, window, attn_mask, prefix, bias, drop_mask
    )
    return attention((query, key, value), (actual_seq_qlen, actual_seq_kvlen), with_statistics=False)[0]


def speed_fusion_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    head_num: int,
    input_layout: str,
    *,
    pse: Tensor | None = None,
    padding_mask: Tensor | None = None,
    atten_mask: Tensor | None = None,
    scale: float = 1.0,
    keep_prob: float = 1.0,
    pre_tokens: int = UNBOUNDED,
    next_tokens: int = UNBOUNDED,
    inner_precise: int = 0,
    prefix: Ints | None = None,
    actual_seq_qlen: Ints | None = None,
    actual_seq_kvlen: Ints | None = None,
    sparse_mode: int = 0,
    gen_mask_parallel: bool = True,
    sync: bool = False,
    pse_type: int = 1,
    q_start_idx: Ints | None = None,
    kv_start_idx: Ints | None = None,
) -> tuple[Tensor, ...]:
    """`flash_attention_score`, then each query's peak score and total weight, and four placeholders.

    With `pse_type` 0 the bias `pse` is added after scaling, and with 1 before. With 2 it holds the slopes of
    a bias that falls with distance, and with 3 with its root. Positions are then counted from `q_start_idx`
    and `kv_start_idx`.
    """
    op = "speed_fusion_attention"
    _refuse_padding_mask(op, padding_mask)
    _arguments.integer(op, "inner_precise", inner_precise)
    _arguments.flags(op, gen_mask_parallel=gen_mask_parallel, sync=sync)
    _arguments.one_of(op, "sparse_mode", _arguments.integer(op, "sparse_mode", sparse_mode), *range(6))
    _arguments.one_of(op, "pse_type", _arguments.integer(op, "pse_type", pse_type), *range(4))
    bias = None
    if pse is not None and pse_type < 2:
        bias = _given_bias(op, pse, checked_tensor(op, query), scale if pse_type == 1 else 1)
    elif pse is not None:
        first_query, first_key = (
            0 if start is None else as_ints(start)[0] for start in (q_start_idx, kv_start_idx)
        )
        bias = _linear_bias(op, pse, first_query - first_key, takes_root=pse_type == 3)
    window = Window(sparse_mode, pre_tokens, next_tokens)
    attention = _Attention(op, head_num, input_layout, scale, keep_prob, window, atten_mask, prefix, bias)
    results = attention((query, key, value), (actual_seq_qlen, actual_seq_kvlen), with_statistics=True)
    return *results, _core.full((0,), query.dtype, 0), *(_core.full((1,), dtypes.int64, 0) for _ in range(3))


class FlashAttentionScore(Primitive):
    """`flash_attention_score` with fixed settings. Its result comes fourth, after each query's peak score,
    its total weight, and a placeholder."""

    def __init__(
        self,
        head_num: int,
        keep_prob: float = 1.0,
        scale_value: float = 1.0,
        pre_tokens: int = UNBOUNDED,
        next_tokens: int = UNBOUNDED,
        inner_precise: int = 0,
        input_layout: str = "BSH",
        sparse_mode: int = 0,
    ) -> None:
        super().__init__(
            "FlashAttentionScore", head_num=head_num, keep_prob=keep_prob, scale_value=scale_value,
            pre_tokens=pre_tokens, next_tokens=next_tokens, inner_precise=inner_precise,
            input_layout=input_layout, sparse_mode=sparse_mode,
        )  # fmt: skip

    def __call__(
        self,
        query: Tensor,
        key: Tensor,
        value: Tensor,
        real_shift: Tensor | None = None,
        drop_mask: Tensor | None = None,
        padding_mask: Tensor | None = None,
        attn_mask: Tensor | None = None,
        prefix: Ints | None = None,
        actual_seq_qlen: Ints | None = None,
        actual_seq_kvlen: Ints | None = None,
    ) -> tuple[Tensor, ...]:
        op, window = self.name, Window(self.sparse_mode, self.pre_tokens, self.next_tokens)
        _refuse_padding_mask(op, padding_mask)
        bias = None if real_shift is None else _given_bias(op, real_shift, checked_tensor(op, query))
        settings = self.head_num, self.input_layout, self.scale_value, self.keep_prob
        attention = _Attention(op, *settings, window, attn_mask, prefix, bias, drop_mask)
        result, *statistics = attention(
            (query, key, value), (actual_seq_qlen, actual_seq_kvlen), with_statistics=True
        )
        return *statistics, _core.full((1,), query.dtype, 0), result
