"""What the losses share. `reduction` is "mean", "sum" or "none"; halves are worked in float32."""

from __future__ import annotations

from ascus import _arguments, _core
from ascus._tensor import Tensor
from ascus.ops._adapt import checked_tensor


def checked_reduction(op: str, reduction: str, *others: str) -> str:
    """`reduction`, if it is one of the usual three or of `others`."""
    if reduction in ("mean", "sum", "none"):
        return reduction
    _arguments.of_type(op, "reduction", reduction, str)
    return _arguments.one_of(op, "reduction", reduction, "mean", "sum", "none", *others)


def reduced(
    op: str, losses: Tensor, reduction: str, *like: Tensor, total_weight: Tensor | None = None
) -> Tensor:
    """The losses combined, as halves if all of `like` are. A mean divides by `total_weight`, if given."""
    if checked_reduction(op, reduction) == "sum":
        losses = losses.sum()
    elif reduction == "mean":
        losses = losses.mean() if total_weight is None else losses.sum() / total_weight
    if like[0].dtype is losses.dtype:
        return losses
    kinds = {x.dtype for x in like if x.is_floating_point()}
    return _core.cast(losses, *kinds) if len(kinds) == 1 else losses


def require_same_shape(op: str, input: Tensor, target: Tensor) -> None:
    """Raises unless both are tensors, of one shape."""
    if checked_tensor(op, input).shape != checked_tensor(op, target).shape:
        raise ValueError(f"{op}: the input has shape {input.shape}, but the target has {target.shape}")


def fitted(op: str, weight: Tensor, losses: Tensor) -> Tensor:
    """A weight, which may broadcast to the shape of `losses` but not enlarge it."""
    return _core.broadcast_to(checked_tensor(op, weight), losses.shape)
