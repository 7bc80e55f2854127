"""Looking up the rows of a table."""

from __future__ import annotations

from ascus import _arguments, _core
from ascus._core import ScatterMode
from ascus._tensor import Tensor
from ascus.ops._adapt import checked_tensor, widened
from ascus.ops._guards import integers, unwrapped
from ascus.ops._norms import vector_norm
from ascus.ops._primitive import class_of

__all__ = ["Embedding", "EmbeddingLookup", "embedding"]

# Leaves a renormalised row just inside its bound.
_NORM_MARGIN = 1e-7


def embedding(
    input: Tensor,
    weight: Tensor,
    padding_idx: int | None = None,
    max_norm: float | None = None,
    norm_type: float = 2.0,
    scale_grad_by_freq: bool = False,
) -> Tensor:
    """The rows of the matrix `weight` that `input` names. Row `padding_idx` gets no gradient.

    Those whose `norm_type`-norm is above `max_norm` are first scaled down to it, in place.
    `scale_grad_by_freq` divides the gradient of each row by the number of times that it is named.
    """
    op = "embedding"
    if checked_tensor(op, weight).ndim != 2:
        raise ValueError(f"{op}: the weight must be a matrix, but has shape {weight.shape}")
    count = weight.shape[0]
    if padding_idx is not None and not -count <= _arguments.integer(op, "padding_idx", padding_idx) < count:
        raise ValueError(f"{op}: padding_idx must be one of the {count} rows, but is {padding_idx}")
    indices = unwrapped(integers(op, "the input", input), count)
    rows = _core.gather(weight, indices, 0)
    fixed = _core.stop_gradient(rows)
    if max_norm is not None:
        limit = _arguments.number(op, "max_norm", max_norm, "[0, inf]")
        norms = vector_norm(widened(fixed), norm_type, (fixed.ndim - 1,), True)
        bounded = _core.cast(
            _core.where(norms > limit, fixed * (limit / (norms + _NORM_MARGIN)), fixed), weight.dtype
        )
        # The table changes by a constant, so the gradient is that of a plain look-up.
        rows, fixed = bounded + (rows - fixed), bounded
        table = _core.scatter(_core.stop_gradient(weight), indices, bounded, ScatterMode.Replace, 0)
        weight._write(table + (weight - _core.stop_gradient(weight)) if _core.is_followed(weight) else table)
    if _arguments.flag(op, "scale_grad_by_freq", scale_grad_by_freq):
        ones = _core.ones_like(indices)
        uses = _core.scatter(_core.constant((count,), ones.dtype, 0), indices, ones, ScatterMode.Add, 0)
        rows = _core.where(
            fixed.isfinite(), fixed + (rows - fixed) / _core.gather(uses, indices, 0)[..., None], rows
        )
    if padding_idx is not None:
        rows = _core.where((indices == padding_idx % count)[..., None], fixed, rows)
    return rows


def _look_up(input_params: Tensor, input_indices: Tensor, offset: int | Tensor) -> Tensor:
    """The rows `input_indices - offset` of one shard of a table; zeros for those that it lacks."""
    op = "EmbeddingLookup"
    if checked_tensor(op, input_params).ndim not in (1, 2):
        raise ValueError(f"{op}: the table must have one or two axes, but has shape {input_params.shape}")
    rows = integers(op, "the indices", input_indices) - _arguments.of_type(op, "offset", offset, int, Tensor)
    exists = (rows >= 0) & (rows < input_params.shape[0])
    found = _core.gather(input_params, _core.where(exists, rows, 0), 0)
    return _core.where(
        exists[..., None] if input_params.ndim == 2 else exists, found, _core.zeros_like(found)
    )


Embedding = class_of("Embedding", embedding)
EmbeddingLookup = class_of("EmbeddingLookup", _look_up)
