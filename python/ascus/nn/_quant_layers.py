"""Layers that round their weights or their results while they train, as integer kernels will."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ascus import _arguments, _core, ops
from ascus import dtype as dtypes
from ascus._parameter import Parameter
from ascus._tensor import Tensor
from ascus.dtype import QuantDtype
from ascus.initializer import Init
from ascus.nn._basic import Dense
from ascus.nn._cell import Cell
from ascus.nn._conv import Conv2d
from ascus.nn._fake_quant import DEFAULT_CONFIG, QuantConfig
from ascus.nn._normalization import BatchNorm2d
from ascus.nn._weights import make_parameter
from ascus.ops._adapt import Ints
from ascus.ops._convolution import _convolve

Activation = Callable[[Tensor], Tensor]


class Conv2dQuant(Conv2d):
    """`Conv2d` whose weight is rounded."""

    #: `QuantizationAwareTraining` sets it to an observer.
    fake_quant_input: Cell | None = None

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Ints,
        stride: Ints = 1,
        pad_mode: str = "same",
        padding: Ints = 0,
        dilation: Ints = 1,
        group: int = 1,
        has_bias: bool = False,
        weight_init: Init = "normal",
        bias_init: Init = "zeros",
        quant_config: QuantConfig = DEFAULT_CONFIG,
        quant_dtype: QuantDtype = QuantDtype.INT8,
    ) -> None:
        window = kernel_size, stride, pad_mode, padding, dilation
        super().__init__(in_channels, out_channels, *window, group, has_bias, weight_init, bias_init)
        self.fake_quant_weight: Cell | None = quant_config.for_weight(out_channels, quant_dtype)

    def _convolved(self, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        x = x if self.fake_quant_input is None else self.fake_quant_input(x)
        weight = weight if self.fake_quant_weight is None else self.fake_quant_weight(weight)
        window = self.stride, self.pad_mode, self.padding, self.dilation
        return _convolve(self.cls_name, 2, x, self._cast(weight), self._cast(bias), *window, self.group)

    def construct(self, x: Tensor) -> Tensor:
        return self._convolved(x, self.weight, self.bias)


class Conv2dBnWithoutFoldQuant(Conv2dQuant):
    """`Conv2dQuant`, then `BatchNorm2d`."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Ints,
        stride: Ints = 1,
        pad_mode: str = "same",
        padding: Ints = 0,
        dilation: Ints = 1,
        group: int = 1,
        has_bias: bool = False,
        eps: float = 1e-5,
        momentum: float = 0.997,
        weight_init: Init = "normal",
        bias_init: Init = "zeros",
        quant_config: QuantConfig = DEFAULT_CONFIG,
        quant_dtype: QuantDtype = QuantDtype.INT8,
    ) -> None:
        window = kernel_size, stride, pad_mode, padding, dilation
        inits = weight_init, bias_init
        super().__init__(
            in_channels, out_channels, *window, group, has_bias, *inits, quant_config, quant_dtype
        )
        self.batchnorm = BatchNorm2d(out_channels, eps, momentum)

    def construct(self, x: Tensor) -> Tensor:
        normalized: Tensor = self.batchnorm(super().construct(x))
        return normalized


class Conv2dBnFoldQuant(Conv2dQuant):
    """`Conv2d` and `BatchNorm2d`, whose weight is rounded (if `fake`) with the normalisation folded into it.

    After `freeze_bn` steps, training uses the moving statistics too, and no longer updates them.
    """

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Ints,
        stride: Ints = 1,
        pad_mode: str = "same",
        padding: Ints = 0,
        dilation: Ints = 1,
        group: int = 1,
        eps: float = 1e-5,
        momentum: float = 0.997,
        has_bias: bool = False,
        weight_init: Init = "normal",
        bias_init: Init = "zeros",
        beta_init: Init = "zeros",
        gamma_init: Init = "ones",
        mean_init: Init = "zeros",
        var_init: Init = "ones",
        fake: bool = True,
        quant_config: QuantConfig = DEFAULT_CONFIG,
        quant_dtype: QuantDtype = QuantDtype.INT8,
        freeze_bn: int = 100000,
    ) -> None:
        window = kernel_size, stride, pad_mode, padding, dilation
        inits = weight_init, bias_init
        super().__init__(
            in_channels, out_channels, *window, group, has_bias, *inits, quant_config, quant_dtype
        )
        owner, shape = self.cls_name, (out_channels,)
        self.eps = _arguments.number(owner, "eps", eps, "[0, inf)")
        self.momentum = _arguments.number(owner, "momentum", momentum, "[0, 1]")
        self.freeze_bn = _arguments.integer(owner, "freeze_bn", freeze_bn, at_least=0)
        self.fake = _arguments.flag(owner, "fake", fake)
        if not fake:
            self.fake_quant_weight = None
        self.gamma = make_parameter("gamma", gamma_init, shape, dtypes.float32)
        self.beta = make_parameter("beta", beta_init, shape, dtypes.float32)
        self.moving_mean = make_parameter("moving_mean", mean_init, shape, dtypes.float32, trainable=False)
        self.moving_variance = make_parameter(
            "moving_variance", var_init, shape, dtypes.float32, trainable=False
        )
        self.step = Parameter(Tensor(0, dtypes.int64), "step", requires_grad=False)

    def construct(self, x: Tensor) -> Tensor:
        # A factor of zero could not be undone below.
        factor = self.gamma * (self.moving_variance + self.eps).rsqrt()
        factor = _core.where(factor == 0, 1e-20, factor) if self.training else factor
        weight = self.weight * factor.reshape(-1, 1, 1, 1)
        if not self.training:
            centre = self.moving_mean if self.bias is None else self.moving_mean - self.bias
            return self._convolved(x, weight, self.beta - centre * factor)
        # The batch's own statistics are those of the unfolded result (Krishnamoorthi, 2018).
        y = self._convolved(x, weight, None).float() / factor.reshape(-1, 1, 1)
        y = y if self.bias is None else y + self.bias.reshape(-1, 1, 1)
        is_frozen, count = self.step >= self.freeze_bn, y.size // y.shape[1]
        mean = _core.where(is_frozen, self.moving_mean, y.mean((0, 2, 3)))
        centred = y - mean.reshape(-1, 1, 1)
        variance = _core.where(is_frozen, self.moving_variance, centred.square().mean((0, 2, 3)))
        share = _core.where(is_frozen, 0.0, 1 - self.momentum)
        unbiased = variance * (count / max(count - 1, 1))
        self.moving_mean._write(self.moving_mean + share * ops.stop_gradient(mean - self.moving_mean))
        self.moving_variance._write(
            self.moving_variance + share * ops.stop_gradient(unbiased - self.moving_variance)
        )
        self.step._write(self.step + 1)
        scale = self.gamma * (variance + self.eps).rsqrt()
        return (centred * scale.reshape(-1, 1, 1) + self.beta.reshape(-1, 1, 1)).astype(x.dtype)


class Conv2dBnFoldQuantOneConv(Conv2dBnFoldQuant):
    """`Conv2dBnFoldQuant` whose statistics never freeze, unless `freeze_bn` is named."""

    def __init__(self, *args: Any, freeze_bn: int = 2**62, **kwargs: Any) -> None:
        kwargs["freeze_bn"] = freeze_bn
        super().__init__(*args, **kwargs)


class DenseQuant(Dense):
    """`Dense` whose weight is rounded."""

    #: `QuantizationAwareTraining` sets it to an observer.
    fake_quant_input: Cell | None = None

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        weight_init: Init = "normal",
        bias_init: Init = "zeros",
        has_bias: bool = True,
        activation: str | Activation | None = None,
        quant_config: QuantConfig = DEFAULT_CONFIG,
        quant_dtype: QuantDtype = QuantDtype.INT8,
    ) -> None:
        super().__init__(in_channels, out_channels, weight_init, bias_init, has_bias, activation)
        self.fake_quant_weight = quant_config.for_weight(out_channels, quant_dtype)

    def construct(self, x: Tensor) -> Tensor:
        x = x if self.fake_quant_input is None else self.fake_quant_input(x)
        y = _core.dense(x, self._cast(self.fake_quant_weight(self.weight)), self._cast(self.bias))
        return y if self.activation is None else self.activation(y)


class ActQuant(Cell):
    """`activation`, whose result is rounded; with `fake_before`, its input too."""

    def __init__(
        self,
        activation: Activation,
        ema: bool = False,
        ema_decay: float = 0.999,
        fake_before: bool = False,
        quant_config: QuantConfig = DEFAULT_CONFIG,
        quant_dtype: QuantDtype = QuantDtype.INT8,
    ) -> None:
        super().__init__()
        self.act = _arguments.function(self.cls_name, "activation", activation)
        self.fake_before = _arguments.flag(self.cls_name, "fake_before", fake_before)
        self.fake_quant_act_before = (
            quant_config.for_activation(quant_dtype, ema, ema_decay) if fake_before else None
        )
        self.fake_quant_act = quant_config.for_activation(quant_dtype, ema, ema_decay)

    def construct(self, x: Tensor) -> Tensor:
        x = x if self.fake_quant_act_before is None else self.fake_quant_act_before(x)
        rounded: Tensor = self.fake_quant_act(self.act(x))
        return rounded

    def get_origin(self) -> Activation:
        """The activation itself."""
        return self.act


class _BothSidesQuant(ActQuant):
    def __init__(
        self,
        activation: Activation,
        ema_decay: float = 0.999,
        quant_config: QuantConfig = DEFAULT_CONFIG,
        quant_dtype: QuantDtype = QuantDtype.INT8,
    ) -> None:
        super().__init__(activation, True, ema_decay, True, quant_config, quant_dtype)


class LeakyReLUQuant(_BothSidesQuant):
    """A `LeakyReLU` whose input and result are rounded."""


class HSwishQuant(_BothSidesQuant):
    """An `HSwish` whose input and result are rounded."""


class HSigmoidQuant(_BothSidesQuant):
    """An `HSigmoid` whose input and result are rounded."""


class _OperatorQuant(Cell):
    operator: Callable[[Tensor, Tensor], Tensor]

    def __init__(
        self,
        ema_decay: float = 0.999,
        quant_config: QuantConfig = DEFAULT_CONFIG,
        quant_dtype: QuantDtype = QuantDtype.INT8,
    ) -> None:
        super().__init__()
        self.fake_quant_act = quant_config.for_activation(quant_dtype, True, ema_decay)

    def construct(self, x1: Tensor, x2: Tensor) -> Tensor:
        result = self.operator(x1, x2)
        return self.fake_quant_act(result) if result.is_floating_point() else result


class TensorAddQuant(_OperatorQuant):
    """The rounded sum of two tensors."""

    operator = ops.Add()


class MulQuant(_OperatorQuant):
    """The rounded product of two tensors."""

    operator = ops.Mul()
