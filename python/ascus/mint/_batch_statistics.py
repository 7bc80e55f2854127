"""Batch normalisation in three steps, for a batch that is held in several parts."""

from __future__ import annotations

import math

from ascus import _arguments, _core
from ascus._tensor import Tensor
from ascus.ops._adapt import along_channels, widened
from ascus.ops._guards import of_rank_at_least
from ascus.ops._images import floating, of_shape
from ascus.ops._normalization import moments, move_running, or_filled

__all__ = ["batch_norm_elemt", "batch_norm_gather_stats_with_counts", "batch_norm_stats"]


def _channels(op: str, x: Tensor) -> int:
    return of_rank_at_least(op, "input", floating(op, "input", x), 2).shape[1]


def batch_norm_stats(input: Tensor, eps: float) -> tuple[Tensor, Tensor]:
    """For each channel (axis 1), the mean and `1 / sqrt(variance + eps)`. Halves give Float32."""
    op = "batch_norm_stats"
    shape = (_channels(op, input),)
    mean, variance = (_core.reshape(moment, shape) for moment in moments(input, (0, *range(2, input.ndim))))
    return mean, _core.rsqrt(variance + _arguments.number(op, "eps", eps, "[0, inf)"))


def batch_norm_gather_stats_with_counts(
    input: Tensor,
    mean: Tensor,
    invstd: Tensor,
    running_mean: Tensor | None = None,
    running_var: Tensor | None = None,
    momentum: float = 0.1,
    eps: float = 1e-5,
    counts: Tensor | None = None,
) -> tuple[Tensor, Tensor]:
    """`batch_norm_stats` of a whole batch, from those [parts, channels] of its parts.

    `counts` are the parts' elements in a channel; by default each has as many as `input`.
    The running statistics move `momentum` of the way to the batch's mean and unbiased variance.
    """
    op = "batch_norm_gather_stats_with_counts"
    channels = _channels(op, input)
    momentum = _arguments.number(op, "momentum", momentum, "[0, 1]")
    eps = _arguments.number(op, "eps", eps, "[0, inf)")
    means = widened(of_shape(op, "mean", floating(op, "mean", mean), None, channels))
    scales = widened(of_shape(op, "invstd", floating(op, "invstd", invstd), *means.shape))
    for name, running in {"running_mean": running_mean, "running_var": running_var}.items():
        if running is not None:
            of_shape(op, name, floating(op, name, running), channels)
    each = input.shape[0] * math.prod(input.shape[2:])
    sizes = _core.cast(or_filled(op, "counts", counts, means.shape[:1], means, each), means.dtype)[:, None]
    # The statistics of an empty part mean nothing, and may be NaN.
    means, scales = _core.where(sizes == 0, 0, means), _core.where(sizes == 0, 1, scales)
    total = _core.sum(sizes, (0,))
    centre = _core.sum(sizes * means, (0,)) / total
    squares = _core.sum(sizes * (1 / _core.square(scales) - eps + _core.square(means - centre)), (0,))
    if running_mean is not None:
        move_running(running_mean, centre, momentum)
    if running_var is not None:
        move_running(running_var, squares / _core.maximum(total - 1, 1), momentum)
    return centre, _core.rsqrt(squares / total + eps)


def batch_norm_elemt(
    input: Tensor,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    mean: Tensor | None = None,
    invstd: Tensor | None = None,
    eps: float = 1e-5,
) -> Tensor:
    """`(input - mean) * invstd * weight + bias` by channel. `eps` is the one that `invstd` already holds."""
    op = "batch_norm_elemt"
    _channels(op, input)
    _arguments.number(op, "eps", eps, "[0, inf)")
    if mean is None or invstd is None:
        raise ValueError(f"{op}: needs both mean and invstd, as batch_norm_stats gives them")
    y = (widened(input) - along_channels(op, mean, input)) * along_channels(op, invstd, input)
    y = y if weight is None else y * along_channels(op, weight, input)
    return _core.cast(y if bias is None else y + along_channels(op, bias, input), input.dtype)
