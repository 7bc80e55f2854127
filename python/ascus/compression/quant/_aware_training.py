"""Putting fake quantisation into a network, so that it learns to bear the rounding."""

import enum
from collections.abc import Sequence
from typing import Any, TypeAlias, TypeVar

from ascus import _arguments, nn, ops
from ascus.dtype import QuantDtype
from ascus.nn._fake_quant import FakeQuantWithMinMaxObserver, QuantConfig
from ascus.nn._quant_layers import _OperatorQuant

T = TypeVar("T")
#: One setting for both, or one for weights and one for activations.
Pair: TypeAlias = T | Sequence[T]

_OPERATORS = (ops.Add, ops.Sub, ops.Mul, ops.RealDiv)
_STATISTICS = ("gamma", "beta", "moving_mean", "moving_variance")


class OptimizeOption(enum.Enum):
    """The way of training."""

    QAT = "QAT"


def _pair(name: str, value: Any) -> tuple[Any, Any]:
    values = value if isinstance(value, list | tuple) else [value]
    if len(values) not in (1, 2):
        raise ValueError(
            f"{name} takes one value, or one for weights and one for activations, but got {value!r}"
        )
    return values[0], values[-1]


def create_quant_config(
    quant_observer: Pair[Any] = (FakeQuantWithMinMaxObserver, FakeQuantWithMinMaxObserver),
    quant_delay: Pair[int] = (0, 0),
    quant_dtype: Pair[QuantDtype] = (QuantDtype.INT8, QuantDtype.INT8),
    per_channel: Pair[bool] = (False, False),
    symmetric: Pair[bool] = (False, False),
    narrow_range: Pair[bool] = (False, False),
    mode: str = "DEFAULT",
) -> QuantConfig:
    """The `quant_config` of the `nn.*Quant` layers. Each pair is for weights, then for activations."""
    if _pair("per_channel", per_channel)[1]:
        raise ValueError("per_channel is for weights alone; pass [True, False]")
    settings = {
        "quant_delay": quant_delay,
        "quant_dtype": quant_dtype,
        "per_channel": per_channel,
        "symmetric": symmetric,
        "narrow_range": narrow_range,
    }
    makers = [
        observer.partial_init(
            mode=mode, **{name: _pair(name, value)[side] for name, value in settings.items()}
        )
        for side, observer in enumerate(_pair("quant_observer", quant_observer))
    ]
    for maker in makers:
        maker()  # An unfit setting should fail now.
    return QuantConfig(*makers)


class QuantizationAwareTraining:
    """Settings as in `create_quant_config`. With `bn_fold`, a BatchNorm is folded into the rounded weight.

    Its statistics then freeze after `freeze_bn` steps. Either `one_conv_fold` takes one convolution.
    """

    def __init__(
        self,
        bn_fold: bool = True,
        freeze_bn: int = 10000000,
        quant_delay: Pair[int] = (0, 0),
        quant_dtype: Pair[QuantDtype] = (QuantDtype.INT8, QuantDtype.INT8),
        per_channel: Pair[bool] = (False, False),
        symmetric: Pair[bool] = (False, False),
        narrow_range: Pair[bool] = (False, False),
        optimize_option: OptimizeOption = OptimizeOption.QAT,
        one_conv_fold: bool = True,
    ) -> None:
        owner = "QuantizationAwareTraining"
        self.bn_fold = _arguments.flag(owner, "bn_fold", bn_fold)
        self.one_conv_fold = _arguments.flag(owner, "one_conv_fold", one_conv_fold)
        self.freeze_bn = _arguments.integer(owner, "freeze_bn", freeze_bn, at_least=0)
        _arguments.one_of(
            owner, "optimize_option", _pair("optimize_option", optimize_option)[0], *OptimizeOption
        )
        settings = quant_delay, quant_dtype, per_channel, symmetric, narrow_range
        self.quant_config = create_quant_config(FakeQuantWithMinMaxObserver, *settings)

    def quantize(self, network: nn.Cell) -> nn.Cell:
        """Changes `network`, keeping its Parameters, and returns it.

        Convolutions and dense layers, alone or in `Conv2dBnAct` and `DenseBnAct`, round their input and their
        weight. Those two, and attributes that are `ops.Add`, `Sub`, `Mul` or `RealDiv`, round their result.
        """
        _arguments.of_type("quantize", "network", network, nn.Cell)
        was_training = network.training
        network = self._converted(network, {})
        network.update_parameters_name()
        return network.set_train(was_training)

    def _converted(self, cell: nn.Cell, done: dict[int, tuple[nn.Cell, nn.Cell]]) -> nn.Cell:
        if id(cell) in done:
            return done[id(cell)][1]
        new = cell
        if type(cell) is nn.Conv2d:
            new = self._conv(cell, None)
        elif type(cell) is nn.Dense:
            new = self._dense(cell)
        elif isinstance(cell, nn.Conv2dBnAct | nn.DenseBnAct):
            self._convert_block(cell)
        else:
            self._convert_members(cell, done)
        done[id(cell)] = cell, new
        return new

    def _convert_members(self, cell: nn.Cell, done: dict[int, tuple[nn.Cell, nn.Cell]]) -> None:
        if isinstance(cell, nn.SequentialCell | nn.CellList):
            for index in range(len(cell)):
                cell[index] = self._converted(cell[index], done)
            return
        for name, member in list(vars(cell).items()):
            if isinstance(member, nn.Cell) and (new := self._converted(member, done)) is not member:
                setattr(cell, name, new)
            elif type(member) in _OPERATORS and not isinstance(cell, _OperatorQuant):
                rounded = _OperatorQuant(quant_config=self.quant_config)
                rounded.operator = member
                setattr(cell, name, rounded)

    def _convert_block(self, block: Any) -> None:
        if isinstance(block.activation, nn.ActQuant):
            return
        if isinstance(block, nn.DenseBnAct):
            block.dense = self._dense(block.dense)
        elif self.bn_fold and block.batchnorm is not None:
            block.conv, block.batchnorm, block.has_bn = self._conv(block.conv, block.batchnorm), None, False
        else:
            block.conv = self._conv(block.conv, None)
        if block.activation is not None or block.after_fake:
            block.activation = nn.ActQuant(
                block.activation or nn.Identity(), ema=True, quant_config=self.quant_config
            )

    def _conv(self, old: Any, norm: Any) -> nn.Cell:
        sizes = old.in_channels, old.out_channels, old.kernel_size, old.stride
        window = old.pad_mode, old.padding, old.dilation, old.group
        settings: dict[str, Any] = {"has_bias": old.has_bias, "quant_config": self.quant_config}
        if norm is None:
            return self._taking_over(nn.Conv2dQuant(*sizes, *window, **settings), old)
        new = nn.Conv2dBnFoldQuant(
            *sizes, *window, norm.eps, 1 - norm.momentum, freeze_bn=self.freeze_bn, **settings
        )
        for name in _STATISTICS:
            setattr(new, name, getattr(norm, name))
        return self._taking_over(new, old)

    def _dense(self, old: Any) -> Any:
        settings = {"has_bias": old.has_bias, "activation": old.activation, "quant_config": self.quant_config}
        return self._taking_over(nn.DenseQuant(old.in_channels, old.out_channels, **settings), old)

    def _taking_over(self, new: Any, old: Any) -> nn.Cell:
        new.weight, new.bias, new._compute_dtype = old.weight, old.bias, old._compute_dtype
        new.fake_quant_input = self.quant_config.for_activation(QuantDtype.INT8)
        return new  # type: ignore[no-any-return]
