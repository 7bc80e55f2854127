"""Layers that pad. But for `Pad`, `padding` is one width, or (left, right, top, bottom, front, back)."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, ClassVar

from ascus import _arguments, ops
from ascus._tensor import Tensor
from ascus.nn._cell import Cell
from ascus.ops._adapt import Ints, checked_tensor
from ascus.ops._guards import of_rank


class Pad(Cell):
    """Pads each axis, in order, by a pair (before, after): "CONSTANT" zeros, "REFLECT" or "SYMMETRIC"."""

    def __init__(self, paddings: tuple[Sequence[int], ...], mode: str = "CONSTANT") -> None:
        super().__init__()
        self.mode = _arguments.one_of("Pad", "mode", mode, "CONSTANT", "REFLECT", "SYMMETRIC")
        self.paddings = _arguments.of_type("Pad", "paddings", paddings, tuple)
        if not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in paddings):
            raise ValueError(f"Pad: paddings must be a pair of widths for each axis, but got {paddings}")

    def construct(self, x: Tensor) -> Tensor:
        of_rank("Pad", "the input", x, len(self.paddings))
        if self.mode == "CONSTANT":
            return ops.pad(x, [width for pair in self.paddings[::-1] for width in pair])
        return ops.mirror_pad(x, Tensor(self.paddings), self.mode)


class _EdgePad(Cell):
    _RANK: ClassVar[int]
    _MODE: ClassVar[str]
    value: float | None = None

    def __init__(self, padding: Ints) -> None:
        super().__init__()
        owner, most = self.cls_name, 2 * self._RANK
        _arguments.of_type(owner, "padding", padding, int, tuple, list)
        widths = padding if isinstance(padding, Sequence) else (padding,) * most
        self.padding: tuple[Any, ...] = tuple(
            _arguments.of_type(owner, "each width", width, int) for width in widths
        )
        fewest = 2 if self._MODE == "constant" else most
        _arguments.one_of(owner, "the number of widths", len(self.padding), *range(fewest, most + 1, 2))

    def construct(self, x: Tensor) -> Tensor:
        # The mirroring modes take one or two leading axes, and these layers any number.
        kept = checked_tensor(self.cls_name, x).shape[: -self._RANK]
        if self._MODE == "constant" or len(kept) in (1, 2):
            return ops.pad(x, self.padding, self._MODE, self.value)
        padded = ops.pad(x.reshape(math.prod(kept), *x.shape[-self._RANK :]), self.padding, self._MODE)
        return padded.reshape(*kept, *padded.shape[1:])


class _ZeroPad(_EdgePad):
    _MODE = "constant"


class _ConstantPad(_ZeroPad):
    def __init__(self, padding: Ints, value: float) -> None:
        super().__init__(padding)
        self.value = _arguments.of_type(self.cls_name, "value", value, int, float)


class _ReflectionPad(_EdgePad):
    _MODE = "reflect"


class _ReplicationPad(_EdgePad):
    _MODE = "replicate"


class ZeroPad2d(_ZeroPad):
    """Pads the last two axes with zeros. A negative width crops."""

    _RANK = 2


class ConstantPad1d(_ConstantPad):
    """Pads the last axis with `value`. A negative width crops."""

    _RANK = 1


class ConstantPad2d(_ConstantPad):
    """Pads the last two axes with `value`. A negative width crops."""

    _RANK = 2


class ConstantPad3d(_ConstantPad):
    """Pads the last three axes with `value`. A negative width crops."""

    _RANK = 3


class ReflectionPad1d(_ReflectionPad):
    """Pads the last axis with a mirror image that leaves out the edge."""

    _RANK = 1


class ReflectionPad2d(_ReflectionPad):
    """Pads the last two axes with a mirror image that leaves out the edge."""

    _RANK = 2


class ReflectionPad3d(_ReflectionPad):
    """Pads the last three axes with a mirror image that leaves out the edge."""

    _RANK = 3


class ReplicationPad1d(_ReplicationPad):
    """Pads the last axis with copies of the edge."""

    _RANK = 1


class ReplicationPad2d(_ReplicationPad):
    """Pads the last two axes with copies of the edge."""

    _RANK = 2


class ReplicationPad3d(_ReplicationPad):
    """Pads the last three axes with copies of the edge."""

    _RANK = 3
