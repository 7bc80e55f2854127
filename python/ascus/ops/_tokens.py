"""What transformers do to tokens besides attending: rotating by position, and routing to experts."""

from __future__ import annotations

from collections.abc import Sequence

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.ops._adapt import checked_tensor
from ascus.ops._guards import integers, unwrapped, wide_floating
from ascus.ops._loss_reduction import fitted

__all__ = ["moe_token_permute", "moe_token_unpermute", "rotary_position_embedding"]


def rotary_position_embedding(x: Tensor, cos: Tensor, sin: Tensor, mode: int = 0) -> Tensor:
    """Rotates pairs of features: in mode 0 those half the last axis apart, in mode 1 neighbours."""
    op = "rotary_position_embedding"
    _arguments.one_of(op, "mode", _arguments.integer(op, "mode", mode), 0, 1)
    wide = wide_floating(op, x)
    if x.ndim == 0 or x.shape[-1] % 2:
        raise ValueError(f"{op}: the last axis must have an even size, but the shape is {x.shape}")
    half, axis = x.shape[-1] // 2, -1 if mode else -2
    first, second = _core.unstack(wide.reshape(x.shape[:-1] + ((half, 2) if mode else (2, half))), axis)
    turned = _core.stack([-second, first], axis).reshape(x.shape)
    return _core.cast(wide * fitted(op, cos, x) + turned * fitted(op, sin, x), x.dtype)


def _check_tokens(op: str, tokens: Tensor, padded_mode: bool) -> None:
    _arguments.one_of(op, "padded_mode", _arguments.flag(op, "padded_mode", padded_mode), False)
    if checked_tensor(op, tokens).ndim != 2:
        raise ValueError(f"{op}: the tokens must be [count, features], but have shape {tokens.shape}")


def moe_token_permute(
    tokens: Tensor, indices: Tensor, num_out_tokens: int | None = None, padded_mode: bool = False
) -> tuple[Tensor, Tensor]:
    """A copy of each token for each expert that `indices` [tokens, k] names, grouped by expert.

    Also gives the Int32 row to which each choice went. A positive `num_out_tokens` keeps only so many rows.
    """
    op = "moe_token_permute"
    _check_tokens(op, tokens, padded_mode)
    experts = integers(op, "indices", indices).reshape(-1)
    if indices.ndim not in (1, 2):
        raise ValueError(f"{op}: indices must be [tokens] or [tokens, k], but have shape {indices.shape}")
    if indices.shape[0] != tokens.shape[0]:
        raise RuntimeError(f"{op}: there are {tokens.shape[0]} tokens, but indices for {indices.shape[0]}")
    kept = (
        None
        if num_out_tokens is None
        else _arguments.integer(op, "num_out_tokens", num_out_tokens, at_least=0)
    )
    order = _core.argsort(experts, 0, False, experts.size)
    rows = _core.scatter(order, order, _core.iota(experts.size), _core.ScatterMode.Replace, 0)
    sources = order[: kept or None] // (indices.shape[1] if indices.ndim == 2 else 1)
    return _core.gather(tokens, sources, 0), _core.cast(rows, dtypes.int32)


def moe_token_unpermute(
    permuted_tokens: Tensor,
    sorted_indices: Tensor,
    probs: Tensor | None = None,
    padded_mode: bool = False,
    restore_shape: Sequence[int] | None = None,
) -> Tensor:
    """Undoes `moe_token_permute`, summing the copies of a token with the weights `probs` [tokens, k].

    A row that was not kept counts as zeros. `restore_shape` belongs to the padded mode, which is refused.
    """
    op = "moe_token_unpermute"
    _check_tokens(op, permuted_tokens, padded_mode)
    rows = integers(op, "sorted_indices", sorted_indices)
    if rows.ndim != 1 or (
        probs is not None and (checked_tensor(op, probs).ndim != 2 or probs.size != rows.size)
    ):
        raise ValueError(f"{op}: expected sorted_indices [tokens * k] and probs [tokens, k]")
    count, width = permuted_tokens.shape
    if count < rows.size:
        permuted_tokens, count = _core.pad(permuted_tokens, (0, 0), (rows.size - count, 0)), rows.size
    copies = _core.gather(permuted_tokens, unwrapped(rows, count), 0)
    if probs is None:
        return copies
    return _core.cast(
        (wide_floating(op, copies).reshape(*probs.shape, width) * probs[..., None]).sum(1), copies.dtype
    )
