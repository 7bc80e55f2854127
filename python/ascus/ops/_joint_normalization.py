"""Batch normalisation of a batch that several ranks have parts of."""

from ascus import _core
from ascus._compile._state import sharding_session
from ascus._tensor import Tensor
from ascus.communication._collectives import Meeting
from ascus.ops._adapt import along_channels, widened
from ascus.ops._normalization import moments, move_running


def batch_norm_across(
    ranks: tuple[int, ...],
    x: Tensor,
    running: tuple[Tensor, Tensor] | None,
    gamma: Tensor | None,
    beta: Tensor | None,
    momentum: float | Tensor,
    epsilon: float,
) -> Tensor:
    """As in training, with the statistics of all the ranks' `x` together.

    Their batches may differ in size.
    """
    mean, variance = (_core.reshape(moment, (x.shape[1],)) for moment in moments(x, (0, *range(2, x.ndim))))
    own = _core.stack((_core.full(mean.shape, mean.dtype, x.size // x.shape[1]), mean, variance), 0)
    # A function that is being sharded sees the whole batch already.
    everyones = own[None] if sharding_session() else Meeting("SyncBatchNorm", ranks).stacked(own)
    counts, means, variances = _core.unstack(everyones, 1)
    count = counts.sum(0)
    mean = (counts * means).sum(0) / count
    variance = (counts * (variances + (means - mean) ** 2)).sum(0) / count
    for statistic, current in zip(
        running or (), (mean, variance * count / _core.maximum(count - 1, 1.0)), strict=False
    ):
        move_running(statistic, current, momentum)
    scale = _core.rsqrt(variance + epsilon) * (1.0 if gamma is None else gamma)
    result = (widened(x) - along_channels("SyncBatchNorm", mean, x)) * along_channels(
        "SyncBatchNorm", scale, x
    )
    return _core.cast(result if beta is None else result + along_channels("SyncBatchNorm", beta, x), x.dtype)
