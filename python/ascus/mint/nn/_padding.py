"""Layers that pad. `padding` is one width, or (left, right, top, bottom, front, back)."""

from __future__ import annotations

from ascus._tensor import Tensor
from ascus.nn._padding import _ConstantPad, _EdgePad, _ReflectionPad, _ReplicationPad, _ZeroPad


class _Named(_EdgePad):
    """Gives the argument the name that it has throughout `mint`."""

    def construct(self, input: Tensor) -> Tensor:
        return super().construct(input)


class ZeroPad1d(_Named, _ZeroPad):
    """Pads the last axis with zeros."""

    _RANK = 1


class ZeroPad2d(_Named, _ZeroPad):
    """Pads the last two axes with zeros."""

    _RANK = 2


class ZeroPad3d(_Named, _ZeroPad):
    """Pads the last three axes with zeros."""

    _RANK = 3


class ConstantPad1d(_Named, _ConstantPad):
    """Pads the last axis with `value`."""

    _RANK = 1


class ConstantPad2d(_Named, _ConstantPad):
    """Pads the last two axes with `value`."""

    _RANK = 2


class ConstantPad3d(_Named, _ConstantPad):
    """Pads the last three axes with `value`."""

    _RANK = 3


class ReflectionPad1d(_Named, _ReflectionPad):
    """Pads the last axis with a mirror image that leaves out the edge."""

    _RANK = 1


class ReflectionPad2d(_Named, _ReflectionPad):
    """Pads the last two axes with a mirror image that leaves out the edge."""

    _RANK = 2


class ReflectionPad3d(_Named, _ReflectionPad):
    """Pads the last three axes with a mirror image that leaves out the edge."""

    _RANK = 3


class ReplicationPad1d(_Named, _ReplicationPad):
    """Pads the last axis with copies of the edge."""

    _RANK = 1


class ReplicationPad2d(_Named, _ReplicationPad):
    """Pads the last two axes with copies of the edge."""

    _RANK = 2


class ReplicationPad3d(_Named, _ReplicationPad):
    """Pads the last three axes with copies of the edge."""

    _RANK = 3
