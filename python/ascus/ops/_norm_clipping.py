"""Scaling tensors alike, so that the norm of all their elements together stays within a bound."""

from __future__ import annotations

from collections.abc import Sequence

from ascus import _arguments, _core
from ascus._tensor import Tensor
from ascus.ops._adapt import Operand, as_inexact, checked_tensor, widened

__all__ = ["clip_by_global_norm", "clip_by_norm"]

Tensors = Tensor | Sequence[Tensor]


def _parts(op: str, x: Tensors) -> Sequence[Tensor]:
    parts = (x,) if isinstance(x, Tensor) else _arguments.of_type(op, "x", x, Tensor, tuple, list)
    if not parts:
        raise ValueError(f"{op}: there are no tensors to clip")
    return [checked_tensor(op, part) for part in parts]


def _joint_norm(parts: Sequence[Tensor], order: float) -> Tensor:
    norms = [
        _core.vector_norm(widened(as_inexact("norm", part)), order, tuple(range(part.ndim)), False)
        for part in parts
        if part.size
    ]
    return _core.vector_norm(_core.stack(norms, 0), order, (0,), False) if norms else Tensor(0.0)


def _scaled(x: Tensors, parts: Sequence[Tensor], scale: Tensor) -> Tensor | tuple[Tensor, ...]:
    results = tuple(_core.cast(widened(part) * scale, part.dtype) for part in parts)
    return results[0] if isinstance(x, Tensor) else results


def clip_by_global_norm(
    x: Tensors, clip_norm: Operand = 1.0, use_norm: None = None
) -> Tensor | tuple[Tensor, ...]:
    """The tensors, scaled down if their joint Euclidean norm is above `clip_norm`. They keep their dtypes."""
    op = "clip_by_global_norm"
    if use_norm is not None:
        raise ValueError(f"{op}: use_norm must be None, but got {use_norm}")
    if not isinstance(clip_norm, Tensor):
        clip_norm = _arguments.number(op, "clip_norm", clip_norm, "(0, inf]")
    parts = _parts(op, x)
    norm = _joint_norm(parts, 2)
    is_within = norm <= clip_norm
    return _scaled(x, parts, _core.where(is_within, 1, clip_norm / _core.where(is_within, 1, norm)))


def clip_by_norm(
    x: Tensors, max_norm: float, norm_type: float = 2.0, error_if_nonfinite: bool = False
) -> Tensor | tuple[Tensor, ...]:
    """The tensors, scaled down if their joint norm of order `norm_type` is above `max_norm`.

    A norm that is NaN leaves them as they are. With `error_if_nonfinite`, that or infinity is a RuntimeError.
    """
    op = "clip_by_norm"
    max_norm = _arguments.number(op, "max_norm", max_norm, "[0, inf]")
    if _arguments.number(op, "norm_type", norm_type, "[-inf, inf]") == 0:
        raise ValueError(f"{op}: norm_type must not be 0, since scaling does not change that norm")
    parts = [as_inexact(op, part) for part in _parts(op, x)]
    norm = _joint_norm(parts, norm_type)
    if _arguments.flag(op, "error_if_nonfinite", error_if_nonfinite):
        norm = _core.checked(norm, _core.isfinite(norm), f"{op}: the norm of the tensors is not finite")
    scale = max_norm / (norm + 1e-6)
    return _scaled(x, parts, _core.where(scale < 1, scale, 1))
