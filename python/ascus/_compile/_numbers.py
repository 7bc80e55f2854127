"""Python numbers that a graph takes as inputs, or computes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ascus import _arguments, _core, _tree
from ascus import dtype as dtypes
from ascus._compile._signals import leave_to_eager_mode
from ascus._size import Size
from ascus._tensor import Tensor


class MutableInt(int):
    """An int that a compiled function takes as a variable."""


class MutableFloat(float):
    """A float that a compiled function takes as a variable."""


MUTABLE = (MutableInt, MutableFloat)


def as_mutable(value: Any) -> Any:
    """An int or a float as a variable; anything else as it is."""
    return {int: MutableInt, float: MutableFloat}.get(type(value), lambda same: same)(value)


def mutable(input_data: Any, dynamic_len: bool = False) -> Any:
    """Marks a number or a container as a variable: it has a gradient, and its numbers need no new graph.

    With `dynamic_len` the items of a sequence must be alike.
    """
    _arguments.flag("mutable", "dynamic_len", dynamic_len)
    for leaf in _tree.leaves(input_data):
        if not isinstance(leaf, Tensor | int | float | Size):
            raise TypeError(
                f"mutable: takes Tensors, numbers and containers of them, but got {type(leaf).__name__}"
            )
    if dynamic_len:
        _arguments.of_type("mutable", "with dynamic_len=True, input_data", input_data, tuple, list)
        kinds = {(x.dtype, x.shape) if isinstance(x, Tensor) else type(as_mutable(x)) for x in input_data}
        if len(kinds) > 1:
            raise ValueError("mutable: with dynamic_len=True all items must have one type and shape")
    marked = _tree.map_leaves(as_mutable, input_data)
    return _tree.MUTABLE_KINDS[type(marked)](marked) if type(marked) in _tree.MUTABLE_KINDS else marked


def is_number(value: Any) -> bool:
    """Whether `value` is a Python number, or stands for one."""
    return isinstance(value, int | float | Size | TracedNumber)


def dtype_for(number: Any) -> dtypes.Type:
    """The dtype that holds a Python number exactly."""
    if isinstance(number, TracedNumber):
        return number.dtype
    return (
        dtypes.bool_
        if isinstance(number, bool)
        else dtypes.float64
        if isinstance(number, float)
        else dtypes.int64
    )


def widest(kinds: list[dtypes.Type]) -> dtypes.Type:
    """The dtype in which Python's numbers of these kinds meet."""
    return next(dtype for dtype in (dtypes.float64, dtypes.int64, dtypes.bool_) if dtype in kinds)


def as_scalar(number: Any, dtype: dtypes.Type | None = None) -> Tensor:
    """A number, or what stands for one, as an ordinary tensor."""
    dtype = dtype or dtype_for(number)
    if isinstance(number, TracedNumber):
        return _core.cast(number, dtype)
    return Tensor(number, dtype) if isinstance(number, Size) else _core.constant((), dtype, number)


def traced_number(scalar: Tensor) -> Any:
    """The Python number that `scalar` holds or, if it has no value yet, a stand-in for it."""
    return scalar.item() if scalar._is_concrete() else TracedNumber(scalar)


def _operator(name: str, at_least: dtypes.Type = dtypes.int64, divides: bool = False) -> tuple[Any, Any]:
    """An operator and its reflection. Between numbers they follow Python's rules, and give a number."""
    function: Callable[[Any, Any], Tensor] = getattr(_core, name)

    def apply(a: Any, b: Any) -> Any:
        if not (is_number(a) and is_number(b)):
            return function(a, b) if isinstance(a, Tensor) and isinstance(b, Tensor) else NotImplemented
        dtype = widest([dtype_for(a), dtype_for(b), at_least])
        divisor = as_scalar(b, dtype)
        if divides and (isinstance(b, TracedNumber) or b == 0):
            leave_to_eager_mode(unless=divisor != 0)
        return traced_number(function(as_scalar(a, dtype), divisor))

    return apply, lambda a, b: apply(b, a)


class TracedNumber(Tensor):
    """A Python bool, int or float known only when the graph runs. Beside a tensor it is weakly typed."""

    __slots__ = ()
    _stands_for_number = True

    __add__, __radd__ = _operator("add")
    __sub__, __rsub__ = _operator("subtract")
    __mul__, __rmul__ = _operator("multiply")
    __truediv__, __rtruediv__ = _operator("divide", dtypes.float64, divides=True)
    __floordiv__, __rfloordiv__ = _operator("floor_divide", divides=True)
    __mod__, __rmod__ = _operator("remainder", divides=True)
    __and__, __rand__ = _operator("bitwise_and", dtypes.bool_)
    __or__, __ror__ = _operator("bitwise_or", dtypes.bool_)
    __xor__, __rxor__ = _operator("bitwise_xor", dtypes.bool_)
    __lt__, __gt__ = _operator("less")
    __le__, __ge__ = _operator("less_equal")
    __eq__ = _operator("equal")[0]
    __ne__ = _operator("not_equal")[0]
    _power, _reflected_power = _operator("power")

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        # So that `isinstance` answers as it would for the number.
        return bool if self.dtype is dtypes.bool_ else int if self.dtype is dtypes.int64 else float

    def __pow__(self, exponent: Any, modulus: None = None) -> Any:
        if type(exponent) is int and exponent < 0:
            return self._power(float(exponent))
        return self._power(_checked_exponent(self, exponent))

    def __rpow__(self, base: Any, modulus: None = None) -> Any:
        return _checked_exponent(base, self)._reflected_power(base)

    def __neg__(self) -> Any:
        return self * -1

    def __abs__(self) -> Any:
        return traced_number(_core.abs(self + 0))

    def __invert__(self) -> Any:
        return -1 - self

    def __round__(self, ndigits: int | None = None) -> Any:
        if ndigits is not None:
            # Python rounds the decimal digits themselves, which no arithmetic on floats does.
            return round(self.item(), ndigits)
        if self.dtype is not dtypes.float64:
            return self + 0
        leave_to_eager_mode(unless=abs(self) < 2.0**63)
        return traced_number(_core.stop_gradient(_core.cast(as_scalar(self).round(), dtypes.int64)))

    def __hash__(self) -> int:
        return hash(self.item())


def _checked_exponent(base: Any, exponent: Any) -> Any:
    """In Python an int to a negative power is a float, which a graph leaves to the eager call."""
    is_unknown = isinstance(exponent, TracedNumber) and is_number(base)
    if is_unknown and dtypes.float64 not in (dtype_for(base), exponent.dtype):
        leave_to_eager_mode(unless=exponent >= 0)
    return exponent
