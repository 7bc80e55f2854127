"""Layers that bring activations to mean zero and variance one, then scale and shift them."""

from __future__ import annotations

from typing import ClassVar

from ascus import _arguments, _core, ops
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.communication._world import ranks_of
from ascus.mint.nn import functional as F
from ascus.nn._cell import Cell
from ascus.nn._normalization import _checked_groups, _require_rank
from ascus.nn._weights import make_parameter
from ascus.ops._adapt import Ints, as_ints
from ascus.ops._joint_normalization import batch_norm_across


class _BatchNorm(Cell):
    _RANKS: ClassVar[tuple[int, ...]]

    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float | None = 0.1,
        affine: bool = True,
        track_running_stats: bool = True,
        dtype: dtypes.Type | None = None,
    ) -> None:
        super().__init__()
        owner = self.cls_name
        self.num_features = _arguments.integer(owner, "num_features", num_features, at_least=1)
        self.eps = _arguments.number(owner, "eps", eps, "[0, inf)")
        self.momentum = None if momentum is None else _arguments.number(owner, "momentum", momentum, "[0, 1]")
        self.affine = _arguments.flag(owner, "affine", affine)
        self.track_running_stats = tracks = _arguments.flag(owner, "track_running_stats", track_running_stats)
        like = (self.num_features,), dtype or dtypes.float32
        self.weight = make_parameter("weight", "ones", *like) if affine else None
        self.bias = make_parameter("bias", "zeros", *like) if affine else None
        self.running_mean = make_parameter("running_mean", "zeros", *like, False) if tracks else None
        self.running_var = make_parameter("running_var", "ones", *like, False) if tracks else None
        self.num_batches_tracked = (
            make_parameter("num_batches_tracked", 0, (), dtypes.int64, False) if tracks else None
        )

    def construct(self, input: Tensor) -> Tensor:
        _require_rank(self, input, *self._RANKS)
        mean, variance, count = self.running_mean, self.running_var, self.num_batches_tracked
        affine = self.weight, self.bias
        if (
            mean is None
            or variance is None
            or count is None
            or (self.training and not self.track_running_stats)
        ):
            return F.batch_norm(input, None, None, *affine, True, 0.0, self.eps)
        if self.training:
            ops.assign(count, count + 1)
        if self.momentum is not None or not self.training:
            return F.batch_norm(input, mean, variance, *affine, self.training, self.momentum or 0.0, self.eps)
        # The weight of this batch is a tensor, so the operator is asked for the batch's own values.
        old = _core.copy(mean), _core.copy(variance)
        output = F.batch_norm(input, mean, variance, *affine, True, 1.0, self.eps)
        for statistic, before in zip((mean, variance), old, strict=True):
            ops.assign(statistic, before + (statistic - before) / count)
        return output

    def extend_repr(self) -> str:
        return self._show_settings("num_features", "eps", "momentum", "affine", "track_running_stats")


class SyncBatchNorm(_BatchNorm):
    """Batch normalisation over the batches of all the ranks of `process_group`."""

    _RANKS = (2, 3, 4, 5)

    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float | None = 0.1,
        affine: bool = True,
        track_running_stats: bool = True,
        process_group: str | None = None,
        dtype: dtypes.Type | None = None,
    ) -> None:
        super().__init__(num_features, eps, momentum, affine, track_running_stats, dtype)
        self.process_group = process_group

    def construct(self, input: Tensor) -> Tensor:
        if not self.training or len(ranks := ranks_of(self.cls_name, self.process_group)) == 1:
            return super().construct(input)
        _require_rank(self, input, *self._RANKS)
        mean, variance, count = self.running_mean, self.running_var, self.num_batches_tracked
        if mean is None or variance is None or count is None:
            return batch_norm_across(ranks, input, None, self.weight, self.bias, 0.0, self.eps)
        ops.assign(count, count + 1)
        momentum = 1 / count if self.momentum is None else self.momentum
        return batch_norm_across(ranks, input, (mean, variance), self.weight, self.bias, momentum, self.eps)


class BatchNorm1d(_BatchNorm):
    """`BatchNorm2d` for inputs [batch, channels] or [batch, channels, length]."""

    _RANKS = (2, 3)


class BatchNorm2d(_BatchNorm):
    """Normalises each channel. `momentum` weights the new statistics; None averages all batches alike."""

    _RANKS = (4,)


class BatchNorm3d(_BatchNorm):
    """`BatchNorm2d` for inputs [batch, channels, depth, height, width]."""

    _RANKS = (5,)


class GroupNorm(Cell):
    """Normalises each group of channels of each sample. `affine=False` freezes weight and bias."""

    def __init__(
        self,
        num_groups: int,
        num_channels: int,
        eps: float = 1e-5,
        affine: bool = True,
        dtype: dtypes.Type | None = None,
    ) -> None:
        super().__init__()
        self.num_groups, self.num_channels = _checked_groups(num_groups, num_channels)
        self.eps = _arguments.number("GroupNorm", "eps", eps, "[0, inf)")
        self.affine = _arguments.flag("GroupNorm", "affine", affine)
        self.weight = make_parameter("weight", "ones", (num_channels,), dtype or dtypes.float32, affine)
        self.bias = make_parameter("bias", "zeros", (num_channels,), dtype or dtypes.float32, affine)

    def construct(self, input: Tensor) -> Tensor:
        return F.group_norm(input, self.num_groups, *self._cast((self.weight, self.bias)), self.eps)

    def extend_repr(self) -> str:
        return self._show_settings("num_groups", "num_channels", "eps", "affine")


class LayerNorm(Cell):
    """Normalises over the last axes, which have `normalized_shape`."""

    def __init__(
        self,
        normalized_shape: Ints,
        eps: float = 1e-5,
        elementwise_affine: bool = True,
        bias: bool = True,
        dtype: dtypes.Type | None = None,
    ) -> None:
        super().__init__()
        self.normalized_shape = as_ints(normalized_shape)
        self.eps = _arguments.number("LayerNorm", "eps", eps, "[0, inf)")
        self.elementwise_affine = _arguments.flag("LayerNorm", "elementwise_affine", elementwise_affine)
        like = self.normalized_shape, dtype or dtypes.float32
        self.weight = make_parameter("weight", "ones", *like) if elementwise_affine else None
        self.bias = make_parameter("bias", "zeros", *like) if elementwise_affine and bias else None

    def construct(self, input: Tensor) -> Tensor:
        return F.layer_norm(input, self.normalized_shape, *self._cast((self.weight, self.bias)), self.eps)

    def extend_repr(self) -> str:
        return self._show_settings("normalized_shape", "eps", "elementwise_affine")
