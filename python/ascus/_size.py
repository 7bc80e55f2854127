"""The entries of `Tensor.shape` that stand for any size, while a function is traced for dynamic shapes."""

from __future__ import annotations

import operator
from collections.abc import Callable
from numbers import Integral, Number
from typing import Any

from ascus import _core
from ascus._core import SizeOp


def _symbolic(formula: Callable[[Any, Any], Any], plain: Callable[[Any, Any], Any]) -> tuple[Any, Any]:
    """An operator and its reflection: `formula` with another integer, else `plain` on the size's value."""

    def apply(a: Any, b: Any) -> Any:
        if isinstance(a, Integral) and isinstance(b, Integral):
            return formula(a, b)
        if not all(isinstance(x, Number | tuple | list | str) for x in (a, b)):
            return NotImplemented
        return plain(*(int(x) if isinstance(x, Size) else x for x in (a, b)))

    return apply, lambda a, b: apply(b, a)


def _exact(op: SizeOp) -> Callable[[Any, Any], Any]:
    return lambda a, b: _core.combine_sizes(op, a, b)


def _floored(op: SizeOp, plain: Callable[[int, int], int]) -> Callable[[Any, Any], Any]:
    # The engine truncates, which is the same only without signs.
    return lambda a, b: _core.combine_sizes(op, a, b) if a >= 0 and b > 0 else plain(int(a), int(b))


def _fixing(plain: Callable[[Any, Any], Any]) -> tuple[Any, Any]:
    return _symbolic(lambda a, b: plain(int(a), int(b)), plain)


def _less(a: Any, b: Any) -> bool:
    return bool(_core.specialize(_core.combine_sizes(SizeOp.Less, a, b)))


def _equal(a: Any, b: Any) -> bool:
    return bool(_core.specialize(_core.combine_sizes(SizeOp.Equal, a, b)))


class Size:
    """An int that stays symbolic through integer arithmetic, shapes, slices and use as an operand.

    Whatever else is asked of it is answered for the call being traced. The graph is then used only for
    calls that would get the same answer.
    """

    __slots__ = ("_expression",)

    def __init__(self, expression: _core.SizeExpression) -> None:
        self._expression = expression

    __add__, __radd__ = _symbolic(_exact(SizeOp.Add), operator.add)
    __sub__, __rsub__ = _symbolic(_exact(SizeOp.Subtract), operator.sub)
    __mul__, __rmul__ = _symbolic(_exact(SizeOp.Multiply), operator.mul)
    __floordiv__, __rfloordiv__ = _symbolic(_floored(SizeOp.Divide, operator.floordiv), operator.floordiv)
    __mod__, __rmod__ = _symbolic(_floored(SizeOp.Remainder, operator.mod), operator.mod)
    __truediv__, __rtruediv__ = _fixing(operator.truediv)
    __pow__, __rpow__ = _fixing(operator.pow)
    __lshift__, __rlshift__ = _fixing(operator.lshift)
    __rshift__, __rrshift__ = _fixing(operator.rshift)
    __and__, __rand__ = _fixing(operator.and_)
    __or__, __ror__ = _fixing(operator.or_)
    __xor__, __rxor__ = _fixing(operator.xor)
    __divmod__, __rdivmod__ = _symbolic(lambda a, b: (a // b, a % b), divmod)
    __lt__, __gt__ = _symbolic(_less, operator.lt)
    __ge__, __le__ = _symbolic(lambda a, b: not _less(a, b), operator.ge)
    __eq__ = _symbolic(_equal, operator.eq)[0]

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        # So that `isinstance` answers as it would for the number.
        return int

    def __index__(self) -> int:
        return _core.specialize(self)  # type: ignore[arg-type]

    def __neg__(self) -> Any:
        return 0 - self

    def __pos__(self) -> Any:
        return self

    def __invert__(self) -> Any:
        return -1 - self

    def __round__(self, ndigits: int = 0) -> Any:
        return self if ndigits >= 0 else round(int(self), ndigits)

    def __abs__(self) -> Any:
        return -self if self < 0 else self

    def __bool__(self) -> bool:
        return not _equal(self, 0)

    def __hash__(self) -> int:
        return hash(int(self))

    def __repr__(self) -> str:
        return repr(int(self))

    def __format__(self, spec: str) -> str:
        return format(int(self), spec)
