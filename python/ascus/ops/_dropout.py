"""Noise for training: zeroing elements or channels at random, and random slopes."""

from __future__ import annotations

from typing import ClassVar

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._seed import next_key
from ascus._tensor import Tensor
from ascus.ops._adapt import Ints, Operand, as_ints, checked_tensor
from ascus.ops._draws import SeededPrimitive, trials, working_dtype
from ascus.ops._pointwise import floating
from ascus.ops._primitive import Primitive, class_of

__all__ = [
    "Dropout", "Dropout2D", "Dropout3D", "DropoutDoMask", "DropoutGenMask", "dropout", "dropout1d",
    "dropout2d", "dropout3d", "rrelu",
]  # fmt: skip

_BIT_VALUES = [1 << bit for bit in range(8)]


def dropped(key: Tensor, x: Tensor, p: float, shared_axes: int = 0) -> tuple[Tensor, Tensor]:
    """`x` after dropout, and the Bool mask, which is the same along the last `shared_axes` axes."""
    shape = (*x.shape[: x.ndim - shared_axes], *[1] * shared_axes) if shared_axes else x.shape
    kept = _core.random_uniform(key, shape, dtypes.float32) >= p
    scale = 1 / (1 - p) if p < 1 else 0
    scaled = (
        x * scale if x.is_floating_point() else _core.cast(_core.cast(x, dtypes.float64) * scale, x.dtype)
    )
    return _core.where(kept, scaled, False), kept


def _probability(op: str, name: str, p: float, interval: str = "[0, 1]") -> float:
    return _arguments.number(op, name, _arguments.of_type(op, name, p, float), interval)


def dropout(input: Tensor, p: float = 0.5, training: bool = True, seed: int | None = None) -> Tensor:
    """In training, zeroes each element with probability `p` and scales the rest to keep the mean."""
    if not _arguments.flag("dropout", "training", training) or p == 0:
        return checked_tensor("dropout", input)
    return dropped(next_key("dropout", seed), floating("dropout", input), _probability("dropout", "p", p))[0]


def _without_channels(op: str, x: Tensor, p: float, axes: int) -> tuple[Tensor, Tensor]:
    ranks = (2, 3) if axes == 1 else (axes + 2,)
    if checked_tensor(op, x).ndim not in ranks:
        raise ValueError(f"{op}: needs {' or '.join(map(str, ranks))} axes, but the shape is {x.shape}")
    if x.is_complex():
        raise TypeError(f"{op}: the elements must be real, but are {x.dtype}")
    return dropped(next_key("channel dropout"), x, p, axes)


def _channel_dropout(op: str, x: Tensor, p: float, training: bool, axes: int) -> Tensor:
    if not _arguments.flag(op, "training", training) or p == 0:
        return checked_tensor(op, x)
    return _without_channels(op, x, _probability(op, "p", p), axes)[0]


def dropout1d(input: Tensor, p: float = 0.5, training: bool = True) -> Tensor:
    """`dropout` of whole channels of [batch, channels, length] or [channels, length]."""
    return _channel_dropout("dropout1d", input, p, training, 1)


def dropout2d(input: Tensor, p: float = 0.5, training: bool = True) -> Tensor:
    """`dropout` of whole channels of [batch, channels, height, width]."""
    return _channel_dropout("dropout2d", input, p, training, 2)


def dropout3d(input: Tensor, p: float = 0.5, training: bool = True) -> Tensor:
    """`dropout` of whole channels of [batch, channels, depth, height, width]."""
    return _channel_dropout("dropout3d", input, p, training, 3)


class Dropout(SeededPrimitive):
    """`dropout` that keeps elements with probability `keep_prob`. Also gives the mask, as ones and zeros."""

    def __init__(self, keep_prob: float = 0.5, Seed0: int = 0, Seed1: int = 0) -> None:
        keep_prob = _arguments.number("Dropout", "keep_prob", keep_prob, "(0, 1]")
        self._start({"Seed0": Seed0, "Seed1": Seed1}, keep_prob=keep_prob)

    def __call__(self, x: Tensor) -> tuple[Tensor, Tensor]:
        result, kept = dropped(self._key(), floating(self.name, x), 1 - self.keep_prob)
        return result, _core.cast(kept, x.dtype)


class _ChannelDropout(Primitive):
    _axes: ClassVar[int]

    def __init__(self, keep_prob: float = 0.5) -> None:
        name = type(self).__name__
        super().__init__(name, keep_prob=_probability(name, "keep_prob", keep_prob))

    def __call__(self, x: Tensor) -> tuple[Tensor, Tensor]:
        result, kept = _without_channels(self.name, x, 1 - self.keep_prob, self._axes)
        return result, _core.copy(_core.broadcast_to(kept, x.shape))


class Dropout2D(_ChannelDropout):
    """`dropout2d` that keeps channels with probability `keep_prob`. Also gives the Bool mask."""

    _axes = 2


class Dropout3D(_ChannelDropout):
    """`dropout3d` that keeps channels with probability `keep_prob`. Also gives the Bool mask."""

    _axes = 3


class DropoutGenMask(SeededPrimitive):
    """The mask for `DropoutDoMask`: a bit for each element, lowest first, in a multiple of 16 bytes."""

    def __init__(self, Seed0: int = 0, Seed1: int = 0) -> None:
        self._start({"Seed0": Seed0, "Seed1": Seed1})

    def __call__(self, shape: Ints, keep_prob: Operand) -> Tensor:
        size = (_core.constant(as_ints(shape), dtypes.bool_, False).size + 127) // 128 * 16
        bits = trials(self.name, self._key(), (size, 8), keep_prob, dtypes.uint8)
        return _core.sum(bits * Tensor(_BIT_VALUES, dtypes.uint8), (1,))


def _apply_mask(input_x: Tensor, mask: Tensor, keep_prob: Operand) -> Tensor:
    """Keeps the elements that a mask from `DropoutGenMask` marks, divided by `keep_prob`."""
    op = "DropoutDoMask"
    if checked_tensor(op, mask).dtype is not dtypes.uint8:
        raise TypeError(f"{op}: the mask must be UInt8, but is {mask.dtype}")
    if mask.size * 8 < floating(op, input_x).size:
        raise ValueError(f"{op}: a mask of {mask.size} bytes is too short for the shape {input_x.shape}")
    bits = _core.reshape(mask, (mask.size, 1)) & Tensor(_BIT_VALUES, dtypes.uint8)
    kept = _core.reshape(_core.reshape(bits, (bits.size,))[: input_x.size], input_x.shape) > 0
    return _core.where(kept, _core.cast(input_x / keep_prob, input_x.dtype), 0)


DropoutDoMask = class_of("DropoutDoMask", _apply_mask)


def rrelu(input: Tensor, lower: float = 1 / 8, upper: float = 1 / 3) -> Tensor:
    """A leaky ReLU whose slope, for each negative element, is drawn uniformly from [lower, upper)."""
    if _arguments.number("rrelu", "lower", lower) > _arguments.number("rrelu", "upper", upper):
        raise ValueError(f"rrelu: lower must not be above upper, but got {lower} and {upper}")
    dtype = floating("rrelu", input).dtype
    slopes = (
        _core.random_uniform(next_key("rrelu"), input.shape, working_dtype(dtype)) * (upper - lower) + lower
    )
    return _core.where(input >= 0, input, _core.cast(input * slopes, dtype))
