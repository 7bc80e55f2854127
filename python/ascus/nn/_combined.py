"""Linear layers together with the BatchNorm and the activation that follow them."""

from __future__ import annotations

from collections.abc import Callable

from ascus import _arguments
from ascus._tensor import Tensor
from ascus.initializer import Init
from ascus.nn._activations import LeakyReLU, get_activation
from ascus.nn._basic import Dense
from ascus.nn._cell import Cell
from ascus.nn._conv import Conv2d
from ascus.nn._normalization import BatchNorm1d, BatchNorm2d
from ascus.ops._adapt import Ints

Activation = str | Callable[[Tensor], Tensor] | None


class _BnAct(Cell):
    def _follow_with(self, batchnorm: Cell | None, activation: Activation, alpha: float) -> None:
        self.has_bn, self.has_act = batchnorm is not None, activation is not None
        self.batchnorm = batchnorm
        if isinstance(activation, str):
            activation = LeakyReLU(alpha) if activation.lower() == "leakyrelu" else get_activation(activation)
        self.activation = activation and _arguments.function(self.cls_name, "activation", activation)

    def _finish(self, x: Tensor) -> Tensor:
        x = x if self.batchnorm is None else self.batchnorm(x)
        return x if self.activation is None else self.activation(x)


class Conv2dBnAct(_BnAct):
    """`Conv2d`, then `BatchNorm2d` if `has_bn`, then `activation`. `alpha` is the slope of "leakyrelu".

    With `after_fake`, quantisation-aware training rounds its result even if it has no activation.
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
        has_bias: bool = False,
        weight_init: Init = "normal",
        bias_init: Init = "zeros",
        has_bn: bool = False,
        momentum: float = 0.997,
        eps: float = 1e-5,
        activation: Activation = None,
        alpha: float = 0.2,
        after_fake: bool = True,
    ) -> None:
        super().__init__()
        window = kernel_size, stride, pad_mode, padding, dilation
        self.conv = Conv2d(in_channels, out_channels, *window, group, has_bias, weight_init, bias_init)
        _arguments.flag(self.cls_name, "has_bn", has_bn)
        self._follow_with(BatchNorm2d(out_channels, eps, momentum) if has_bn else None, activation, alpha)
        self.after_fake = _arguments.flag(self.cls_name, "after_fake", after_fake)

    def construct(self, x: Tensor) -> Tensor:
        return self._finish(self.conv(x))


class DenseBnAct(_BnAct):
    """`Conv2dBnAct` with `Dense` and `BatchNorm1d`."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        weight_init: Init = "normal",
        bias_init: Init = "zeros",
        has_bias: bool = True,
        has_bn: bool = False,
        momentum: float = 0.9,
        eps: float = 1e-5,
        activation: Activation = None,
        alpha: float = 0.2,
        after_fake: bool = True,
    ) -> None:
        super().__init__()
        self.dense = Dense(in_channels, out_channels, weight_init, bias_init, has_bias)
        _arguments.flag(self.cls_name, "has_bn", has_bn)
        self._follow_with(BatchNorm1d(out_channels, eps, momentum) if has_bn else None, activation, alpha)
        self.after_fake = _arguments.flag(self.cls_name, "after_fake", after_fake)

    def construct(self, x: Tensor) -> Tensor:
        return self._finish(self.dense(x))
