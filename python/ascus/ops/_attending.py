"""What the attention operators share: layouts, masks, and attention itself in the layout BNSD.

A layout names the axes: B batch, S tokens, N heads, D features of a head, H those of all heads.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.ops._adapt import Operand, checked_tensor

UNBOUNDED = 2**31 - 1


def by_heads(op: str, x: Tensor, layout: str, heads: int) -> Tensor:
    """`x` in the layout BNSD."""
    if checked_tensor(op, x).ndim != len(layout) or ("H" in layout and x.shape[-1] % heads):
        raise ValueError(f"{op}: a tensor of shape {x.shape} is not {heads} heads in the layout {layout}")
    if "H" in layout:
        x, layout = x.reshape(*x.shape[:-1], heads, x.shape[-1] // heads), layout.replace("H", "ND")
    x = _core.transpose(x, [layout.index(axis) for axis in "BNSD"])
    if x.shape[1] != heads:
        raise RuntimeError(f"{op}: expected {heads} heads, but got {x.shape[1]}")
    return x


def in_layout(x: Tensor, layout: str) -> Tensor:
    """Undoes `by_heads`."""
    x = _core.transpose(x, ["BNSD".index(axis) for axis in layout.replace("H", "ND")])
    return x.reshape(*x.shape[:2], x.shape[2] * x.shape[3]) if "H" in layout else x


def head_count(op: str, name: str, heads: int) -> int:
    """`heads`, if it is positive."""
    if _arguments.integer(op, name, heads) <= 0:
        raise RuntimeError(f"{op}: {name} must be positive, but is {heads}")
    return heads


class Window(NamedTuple):
    """Which keys a query sees. In `mode` 0, those within a band that the mask allows too; in 1, all that the
    mask allows; in 2, those up to its own position; in 3, the same with the last query at the last key; in 4,
    a band aligned like that. Modes 2 to 4 do not read the mask."""

    mode: int
    before: int
    after: int

    def hidden(
        self, op: str, mask: Tensor | None, queries: Tensor, keys: Tensor, surplus: Tensor | int
    ) -> Tensor | None:
        """Bool, true for the pairs that do not attend, given the positions of the queries [..., m, 1] and of
        the keys [..., 1, n], and how many more keys than queries there are."""
        for name, setting in zip(("sparse_mode", "pre_tokens", "next_tokens"), self, strict=True):
            _arguments.integer(op, name, setting)
        if self.mode not in range(5):
            raise RuntimeError(f"{op}: sparse_mode must be from 0 to 4, but is {self.mode}")
        if mask is not None and checked_tensor(op, mask).dtype in (dtypes.float32, dtypes.float64):
            raise TypeError(
                f"{op}: the mask must be Bool, or integers that are 1 to hide, but is {mask.dtype}"
            )
        ahead = keys - queries - (surplus if self.mode > 2 else 0)
        if self.mode in (2, 3):
            return ahead > 0
        outside = (ahead > self.after) | (ahead < -self.before)
        if self.mode == 4:
            return outside
        if mask is None:
            return None
        (rows, _), (_, columns) = queries.shape[-2:], keys.shape[-2:]
        if mask.ndim not in (2, 3, 4) or mask.shape[-1] < columns or 1 != mask.shape[-2] < rows:
            raise RuntimeError(
                f"{op}: a mask of shape {mask.shape} does not cover {rows} queries and {columns} keys"
            )
        hidden = _core.not_equal((mask[:, None] if mask.ndim == 3 else mask)[..., :rows, :columns], 0)
        return hidden if self.mode == 1 or min(self.before, self.after) >= UNBOUNDED else hidden | outside


def _for_each_head(op: str, x: Tensor, query: Tensor) -> Tensor:
    """Keys or values of which each serves a group of neighbouring heads, repeated for them all."""
    (batch, groups, *rest), heads = x.shape, query.shape[1]
    if groups == 0 or heads % groups or batch != query.shape[0]:
        raise RuntimeError(
            f"{op}: keys or values {x.shape} cannot be shared out among the queries {query.shape}"
        )
    return _core.broadcast_to(x[:, :, None], (batch, groups, heads // groups, *rest)).reshape(
        batch, heads, *rest
    )


class Scores:
    """`scale * query @ key.T + bias`, less the pairs that are `hidden`. A blind query gives zeros."""

    def __init__(
        self, op: str, query: Tensor, key: Tensor, scale: float, bias: Tensor | None, hidden: Tensor | None
    ) -> None:
        if query.shape[3] != key.shape[3]:
            raise RuntimeError(
                f"{op}: queries have {query.shape[3]} features a head, but keys {key.shape[3]}"
            )
        self._op, self._query, self._key = op, query, _for_each_head(op, key, query)
        self._scale = _arguments.number(op, "the scale", scale)
        self._bias = None if bias is None else _core.cast(bias, query.dtype)
        self._is_blind = None
        if hidden is not None:
            self._is_blind = _core.all(hidden, (-1,), True)
            shown = _core.constant((), query.dtype, 0) if self._bias is None else self._bias
            self._bias = _core.where(hidden & ~self._is_blind, -math.inf, shown)

    def _unless_blind(self, x: Tensor, otherwise: Operand) -> Tensor:
        return x if self._is_blind is None else _core.where(self._is_blind, otherwise, x)

    def _written_out(self) -> Tensor:
        scores = self._query @ _core.swapaxes(self._key, 2, 3) * self._scale
        return scores if self._bias is None else scores + _core.broadcast_to(self._bias, scores.shape)

    def average(self, value: Tensor, reweigh: Callable[[Tensor], Tensor] | None = None) -> Tensor:
        """The values, weighted by the softmax of the scores; by `reweigh` of that, if it is given."""
        value = _for_each_head(self._op, value, self._query)
        if reweigh is None:
            return self._unless_blind(
                _core.attention(self._query, self._key, value, self._bias, self._scale), 0
            )
        return self._unless_blind(reweigh(_core.softmax(self._written_out(), -1)) @ value, 0)

    def peaks_and_totals(self) -> tuple[Tensor, Tensor]:
        """For each query, its highest score, and the sum of the exponentials of its scores less that."""
        scores = self._written_out()
        peaks = _core.amax(scores, (3,), True)
        totals = _core.sum((scores - peaks).exp(), (3,), True)
        return self._unless_blind(peaks, -math.inf), self._unless_blind(totals, 0)
