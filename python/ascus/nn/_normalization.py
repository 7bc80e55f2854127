"""Layers that bring activations to mean zero and variance one, then scale and shift them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import ClassVar

from ascus import _arguments, _core, ops
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.initializer import Init
from ascus.nn._cell import Cell
from ascus.nn._weights import make_parameter
from ascus.ops._adapt import checked_tensor
from ascus.ops._joint_normalization import batch_norm_across


def _require_rank(layer: Cell, x: Tensor, *ranks: int) -> None:
    if checked_tensor(layer.cls_name, x).ndim not in ranks:
        wanted = " or ".join(map(str, ranks))
        raise ValueError(f"{layer.cls_name}: the input needs {wanted} axes, but has shape {x.shape}")


class _BatchNorm(Cell):
    _RANKS: ClassVar[tuple[int, ...]]
    _OPERANDS: ClassVar = dict.fromkeys(("bn_train", "bn_infer"), ("input",))
    _is_bypassed = False
    #: The ranks whose batches count as one.
    _peers: tuple[int, ...] = ()

    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float = 0.9,
        affine: bool = True,
        gamma_init: Init = "ones",
        beta_init: Init = "zeros",
        moving_mean_init: Init = "zeros",
        moving_var_init: Init = "ones",
        use_batch_statistics: bool | None = None,
        data_format: str = "NCHW",
        dtype: dtypes.Type = dtypes.float32,
    ) -> None:
        super().__init__()
        owner = self.cls_name
        self.num_features = _arguments.integer(owner, "num_features", num_features, at_least=1)
        self.eps = _arguments.number(owner, "eps", eps, "[0, inf)")
        # As in MindSpore, the attribute is the weight of the new value; the argument is that of the old.
        self.momentum = 1 - _arguments.number(owner, "momentum", momentum, "[0, 1]")
        self.use_batch_statistics = _arguments.of_type(
            owner, "use_batch_statistics", use_batch_statistics, bool, type(None)
        )
        self.format = _arguments.one_of(owner, "data_format", data_format, "NCHW")
        _arguments.flag(owner, "affine", affine)
        shape = (self.num_features,)
        self.moving_mean = make_parameter("mean", moving_mean_init, shape, dtype, trainable=False)
        self.moving_variance = make_parameter("variance", moving_var_init, shape, dtype, trainable=False)
        self.gamma = make_parameter("gamma", gamma_init, shape, dtype, trainable=affine)
        self.beta = make_parameter("beta", beta_init, shape, dtype, trainable=affine)

    def construct(self, x: Tensor) -> Tensor:
        _require_rank(self, x, *self._RANKS)
        if self._is_bypassed:
            return x
        training = self.training if self.use_batch_statistics is None else self.use_batch_statistics
        statistics = self.moving_mean, self.moving_variance
        if training and len(self._peers) > 1:
            return batch_norm_across(
                self._peers, x, statistics, self.gamma, self.beta, self.momentum, self.eps
            )
        return ops.batch_norm(x, *statistics, self.gamma, self.beta, training, self.momentum, self.eps)

    @cached_property
    def bn_train(self) -> ops.BatchNorm:
        """The layer in training, as an operator. Subclasses written for MindSpore call it."""
        return ops.BatchNorm(True, self.eps, self.momentum)

    @cached_property
    def bn_infer(self) -> ops.BatchNorm:
        """The layer out of training, as an operator."""
        return ops.BatchNorm(False, self.eps)

    def _bypass(self) -> None:
        """Makes this layer pass its input on, for `boost.LessBN`."""
        self._is_bypassed = True
        self._note_change()

    def extend_repr(self) -> str:
        parameters = self._show_settings("gamma", "beta", "moving_mean", "moving_variance")
        return (
            f"{self._show_settings('num_features', 'eps')}, momentum={1 - self.momentum:.12g}, {parameters}"
        )


class BatchNorm1d(_BatchNorm):
    """`BatchNorm2d` for inputs [batch, channels] or [batch, channels, length]."""

    _RANKS = (2, 3)


class BatchNorm2d(_BatchNorm):
    """Normalises each channel of [batch, channels, height, width].

    Training uses the batch's statistics and updates their moving averages, in which `momentum` weights the
    old value; inference uses the averages. A bool `use_batch_statistics` forces one or the other.
    """

    _RANKS = (4,)


class BatchNorm3d(Cell):
    """`BatchNorm2d` for inputs [batch, channels, depth, height, width]."""

    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float = 0.9,
        affine: bool = True,
        gamma_init: Init = "ones",
        beta_init: Init = "zeros",
        moving_mean_init: Init = "zeros",
        moving_var_init: Init = "ones",
        use_batch_statistics: bool | None = None,
        dtype: dtypes.Type = dtypes.float32,
    ) -> None:
        super().__init__()
        inits = gamma_init, beta_init, moving_mean_init, moving_var_init
        # Checkpoints have this child in the names of the Parameters.
        self.bn2d = BatchNorm2d(
            num_features, eps, momentum, affine, *inits, use_batch_statistics, dtype=dtype
        )

    def construct(self, x: Tensor) -> Tensor:
        _require_rank(self, x, 5)
        batch, channels, depth, height, width = x.shape
        return _core.reshape(self.bn2d(_core.reshape(x, (batch, channels, depth * height, width))), x.shape)


class LayerNorm(Cell):
    """Normalises each sample over the axes from `begin_norm_axis` on.

    `gamma` and `beta` have `normalized_shape`, which is that of the axes from `begin_params_axis` on.
    """

    _OPERANDS: ClassVar = {"layer_norm": ("input", "gamma", "beta")}

    def __init__(
        self,
        normalized_shape: Sequence[int],
        begin_norm_axis: int = -1,
        begin_params_axis: int = -1,
        gamma_init: Init = "ones",
        beta_init: Init = "zeros",
        epsilon: float = 1e-7,
        dtype: dtypes.Type = dtypes.float32,
    ) -> None:
        super().__init__()
        self.normalized_shape = _arguments.of_type(
            "LayerNorm", "normalized_shape", normalized_shape, tuple, list
        )
        self.begin_norm_axis = _arguments.integer("LayerNorm", "begin_norm_axis", begin_norm_axis)
        self.begin_params_axis = _arguments.integer("LayerNorm", "begin_params_axis", begin_params_axis)
        self.epsilon = _arguments.number("LayerNorm", "epsilon", epsilon, "[0, inf)")
        self.gamma = make_parameter("gamma", gamma_init, tuple(normalized_shape), dtype)
        self.beta = make_parameter("beta", beta_init, tuple(normalized_shape), dtype)

    def construct(self, input_x: Tensor) -> Tensor:
        if checked_tensor("LayerNorm", input_x).shape[self.begin_params_axis :] != self.gamma.shape:
            raise ValueError(
                f"LayerNorm: an input of shape {input_x.shape} must have normalized_shape {self.gamma.shape} "
                f"from axis {self.begin_params_axis} (begin_params_axis) on"
            )
        return _core.layer_norm(input_x, self.gamma, self.beta, self.begin_norm_axis, self.epsilon)

    @cached_property
    def layer_norm(self) -> ops.LayerNorm:
        """The layer as an operator. Subclasses written for MindSpore call it."""
        return ops.LayerNorm(self.begin_norm_axis, self.begin_params_axis, self.epsilon)

    def extend_repr(self) -> str:
        return self._show_settings(
            "normalized_shape", "begin_norm_axis", "begin_params_axis", "gamma", "beta"
        )


class GroupNorm(Cell):
    """Normalises each group of channels of each sample. `affine=False` freezes gamma and beta."""

    def __init__(
        self,
        num_groups: int,
        num_channels: int,
        eps: float = 1e-5,
        affine: bool = True,
        gamma_init: Init = "ones",
        beta_init: Init = "zeros",
        dtype: dtypes.Type = dtypes.float32,
    ) -> None:
        super().__init__()
        self.num_groups, self.num_channels = _checked_groups(num_groups, num_channels)
        self.eps = _arguments.number("GroupNorm", "eps", eps, "[0, inf)")
        self.affine = _arguments.flag("GroupNorm", "affine", affine)
        self.gamma = make_parameter("gamma", gamma_init, (num_channels,), dtype, affine)
        self.beta = make_parameter("beta", beta_init, (num_channels,), dtype, affine)

    def construct(self, x: Tensor) -> Tensor:
        return ops.group_norm(x, self.num_groups, *self._cast((self.gamma, self.beta)), self.eps)

    def extend_repr(self) -> str:
        return self._show_settings("num_groups", "num_channels")


def _checked_groups(num_groups: int, num_channels: int) -> tuple[int, int]:
    groups = _arguments.integer("GroupNorm", "num_groups", num_groups, at_least=1)
    if _arguments.integer("GroupNorm", "num_channels", num_channels, at_least=1) % groups:
        raise ValueError(f"GroupNorm: num_groups={groups} must divide num_channels={num_channels}")
    return groups, int(num_channels)


class _InstanceNorm(Cell):
    _AXES: ClassVar[int]

    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float = 0.1,
        affine: bool = True,
        gamma_init: Init = "ones",
        beta_init: Init = "zeros",
        dtype: dtypes.Type = dtypes.float32,
    ) -> None:
        super().__init__()
        owner = self.cls_name
        self.num_features = _arguments.integer(owner, "num_features", num_features, at_least=1)
        self.eps = _arguments.number(owner, "eps", eps, "[0, inf)")
        self.momentum = _arguments.number(owner, "momentum", momentum, "[0, 1]")
        _arguments.flag(owner, "affine", affine)
        shape = (self.num_features,)
        self.moving_mean = make_parameter("mean", "zeros", shape, dtype, trainable=False)
        self.moving_variance = make_parameter("variance", "ones", shape, dtype, trainable=False)
        self.gamma = make_parameter("gamma", gamma_init, shape, dtype, affine)
        self.beta = make_parameter("beta", beta_init, shape, dtype, affine)
        self.instance_bn = ops.InstanceNorm(self.eps, self.momentum)

    def construct(self, x: Tensor) -> Tensor:
        _require_rank(self, x, self._AXES)
        if self.training:
            return self.instance_bn(x, self.gamma, self.beta, self.moving_mean, self.moving_variance)[0]
        return ops.group_norm(x, self.num_features, *self._cast((self.gamma, self.beta)), self.eps)

    def extend_repr(self) -> str:
        return self._show_settings(
            "num_features", "eps", "momentum", "gamma", "beta", "moving_mean", "moving_variance"
        )


class InstanceNorm1d(_InstanceNorm):
    """`InstanceNorm2d` for inputs [batch, channels, length]."""

    _AXES = 3


class InstanceNorm2d(_InstanceNorm):
    """Normalises each channel of each image by its own statistics. Training also tracks their averages."""

    _AXES = 4


class InstanceNorm3d(_InstanceNorm):
    """`InstanceNorm2d` for inputs [batch, channels, depth, height, width]."""

    _AXES = 5


class LRN(Cell):
    """Divides by `(bias + alpha * s)**beta`, where `s` sums the squares within `depth_radius` channels."""

    def __init__(
        self,
        depth_radius: int = 5,
        bias: float = 1.0,
        alpha: float = 1.0,
        beta: float = 0.5,
        norm_region: str = "ACROSS_CHANNELS",
    ) -> None:
        super().__init__()
        self.depth_radius = _arguments.integer(self.cls_name, "depth_radius", depth_radius, at_least=0)
        self.bias = _arguments.number(self.cls_name, "bias", bias)
        self.alpha = _arguments.number(self.cls_name, "alpha", alpha)
        self.beta = _arguments.number(self.cls_name, "beta", beta)
        self.norm_region = norm_region

    def construct(self, input_x: Tensor) -> Tensor:
        return ops.lrn(input_x, self.depth_radius, self.bias, self.alpha, self.beta, self.norm_region)
