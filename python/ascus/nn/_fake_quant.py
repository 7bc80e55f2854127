"""Rounding to few bits while training, and the settings for it."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._parameter import Parameter
from ascus._tensor import Tensor
from ascus.dtype import QuantDtype
from ascus.nn._cell import Cell

_SMALLEST_SCALE = 1e-12


class FakeQuantWithMinMaxObserver(Cell):
    """Rounds its input to the levels of `quant_dtype` between `minq` and `maxq`; gradients pass within them.

    In training, those follow each batch's extremes: with `ema`, as a moving average that starts as a plain
    one. Nothing is rounded in the first `quant_delay` steps. `symmetric` centres the levels on zero,
    `narrow_range` leaves out the lowest, and `neg_trunc` keeps the range from going below zero.
    """

    def __init__(
        self,
        min_init: float = -6,
        max_init: float = 6,
        ema: bool = False,
        ema_decay: float = 0.999,
        per_channel: bool = False,
        channel_axis: int = 1,
        num_channels: int = 1,
        quant_dtype: QuantDtype = QuantDtype.INT8,
        symmetric: bool = False,
        narrow_range: bool = False,
        quant_delay: int = 0,
        neg_trunc: bool = False,
        mode: str = "DEFAULT",
    ) -> None:
        super().__init__()
        owner = self.cls_name
        self.min_init = _arguments.number(owner, "min_init", min_init)
        self.max_init = _arguments.number(owner, "max_init", max_init, f"({min_init}, inf)")
        self.ema_decay = _arguments.number(owner, "ema_decay", ema_decay, "[0, 1]")
        flags = {"ema": ema, "per_channel": per_channel, "symmetric": symmetric, "narrow_range": narrow_range}
        self.ema, self.per_channel, self.symmetric, self.narrow_range = _arguments.flags(
            owner, **flags
        ).values()
        self.neg_trunc = _arguments.flag(owner, "neg_trunc", neg_trunc)
        self.channel_axis = _arguments.integer(owner, "channel_axis", channel_axis)
        self.num_channels = _arguments.integer(owner, "num_channels", num_channels, at_least=1)
        self.quant_delay = _arguments.integer(owner, "quant_delay", quant_delay, at_least=0)
        self.quant_dtype = _arguments.of_type(owner, "quant_dtype", quant_dtype, QuantDtype)
        self.num_bits = int(quant_dtype.name.rpartition("INT")[2])
        _arguments.integer(owner, "the bits of quant_dtype", self.num_bits, at_least=2)
        self.mode = _arguments.one_of(owner, "mode", mode, "DEFAULT")
        shape = (num_channels if per_channel else 1,)
        self.minq = Parameter(_core.full(shape, dtypes.float32, self.min_init), "minq", requires_grad=False)
        self.maxq = Parameter(_core.full(shape, dtypes.float32, self.max_init), "maxq", requires_grad=False)
        self.step = Parameter(Tensor(0, dtypes.int32), "step", requires_grad=False)
        #: A weight's range is known at any time, so it need not be remembered.
        self._is_for_weight = False

    @classmethod
    def partial_init(cls, **settings: Any) -> Callable[..., FakeQuantWithMinMaxObserver]:
        """A maker of observers that has these settings already."""
        return partial(cls, **settings)

    def construct(self, x: Tensor) -> Tensor:
        low, high = self._extremes(x) if self.training or self._is_for_weight else (self.minq, self.maxq)
        if not self.training:
            return self._rounded(x, low, high)
        if self.ema:
            kept = (self.step / (self.step + 1.0)).clamp(max=self.ema_decay)
            low, high = low + kept * (self.minq - low), high + kept * (self.maxq - high)
        self.minq._write(low)
        self.maxq._write(high)
        rounded = self._rounded(x, low, high)
        result = _core.where(self.step < self.quant_delay, x, rounded) if self.quant_delay else rounded
        self.step._write(self.step + 1)
        return result

    def _extremes(self, x: Tensor) -> tuple[Tensor, Tensor]:
        values = _core.stop_gradient(x).float()
        if self.per_channel and x.shape[self.channel_axis] != self.num_channels:
            raise ValueError(f"{self.cls_name}: has {self.num_channels} channels, but the input is {x.shape}")
        rows = (values.swapaxes(0, self.channel_axis) if self.per_channel else values).reshape(
            self.minq.size, -1
        )
        return rows.amin(1), rows.amax(1)

    def _rounded(self, x: Tensor, low: Tensor, high: Tensor) -> Tensor:
        first, last = int(self.narrow_range), 2**self.num_bits - 1
        low, high = low.clamp(0 if self.neg_trunc else None, 0), high.clamp(min=0)
        if self.symmetric and not self.neg_trunc:
            scale = (high.maximum(-low) / (last // 2)).clamp(min=_SMALLEST_SCALE)
            zero = _core.full(scale.shape, scale.dtype, last // 2 + 1)
        else:
            scale = ((high - low) / (last - first)).clamp(min=_SMALLEST_SCALE)
            zero = (first - low / scale).round()
        shape = (-1, *[1] * (x.ndim - 1 - self.channel_axis % x.ndim)) if self.per_channel else ()
        return _core.fake_quantize(x, scale.reshape(shape), zero.reshape(shape), first, last)

    def extend_repr(self) -> str:
        return self._show_settings(
            "quant_dtype", "symmetric", "narrow_range", "ema", "per_channel", "quant_delay"
        )


class QuantConfig(NamedTuple):
    """The makers of a layer's observers."""

    weight: Callable[..., Cell] = FakeQuantWithMinMaxObserver
    activation: Callable[..., Cell] = FakeQuantWithMinMaxObserver

    def for_weight(self, channels: int, quant_dtype: QuantDtype) -> Cell:
        """An observer of a weight with so many rows."""
        observer = _made(self.weight, quant_dtype, ema=False, channel_axis=0, num_channels=channels)
        vars(observer)["_is_for_weight"] = True
        return observer

    def for_activation(self, quant_dtype: QuantDtype, ema: bool = True, ema_decay: float = 0.999) -> Cell:
        """An observer of a layer's input or result."""
        return _made(self.activation, quant_dtype, ema=ema, ema_decay=ema_decay)


def _made(maker: Callable[..., Cell], quant_dtype: QuantDtype, **settings: Any) -> Cell:
    # A layer's default does not override what the maker has been told.
    if quant_dtype is not QuantDtype.INT8 or "quant_dtype" not in getattr(maker, "keywords", {}):
        settings["quant_dtype"] = quant_dtype
    return maker(**settings)


DEFAULT_CONFIG = QuantConfig()
