"""The tapers of signal processing. A periodic one is the symmetric one of one more point, less its last."""

from __future__ import annotations

import math
from collections.abc import Callable

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.ops._adapt import as_int
from ascus.ops._guards import floating_dtype, integers
from ascus.ops._primitive import Primitive

__all__ = [
    "BartlettWindow", "BlackmanWindow", "HammingWindow", "bartlett_window", "blackman_window",
    "hamming_window", "hann_window", "kaiser_window",
]  # fmt: skip

#: From Float64 places in [-1, 1], to the heights there.
Taper = Callable[[Tensor], Tensor]


def _window(op: str, taper: Taper, length: int | Tensor, periodic: bool, dtype: dtypes.Type) -> Tensor:
    if isinstance(length, Tensor):
        if length.size != 1:
            raise ValueError(f"{op}: the length must be one integer, but has shape {length.shape}")
        length = as_int(integers(op, "the length", length))
    length = _arguments.integer(op, "the length", length, at_least=0)
    intervals = length - 1 + _arguments.flag(op, "periodic", periodic)
    if length < 2:
        return _core.full((length,), floating_dtype(op, "dtype", dtype), 1)
    places = (2 * _core.iota(length, dtypes.float64) - intervals) / intervals
    return _core.cast(taper(places), floating_dtype(op, "dtype", dtype))


def _raised_cosine(alpha: float, beta: float) -> Taper:
    return lambda x: alpha + beta * _core.cos(math.pi * x)


def bartlett_window(
    window_length: int | Tensor, periodic: bool = True, *, dtype: dtypes.Type | None = None
) -> Tensor:
    """A triangle from 0 up to 1 and back; by default Float32."""
    return _window("bartlett_window", lambda x: 1 - abs(x), window_length, periodic, dtype or dtypes.float32)


def blackman_window(
    window_length: int | Tensor, periodic: bool = True, *, dtype: dtypes.Type | None = None
) -> Tensor:
    """0.42 - 0.5 cos(t) + 0.08 cos(2t) over one turn of t; by default Float32."""

    def taper(x: Tensor) -> Tensor:
        return _raised_cosine(0.42, 0.5)(x) + 0.08 * _core.cos(2 * math.pi * x)

    return _window("blackman_window", taper, window_length, periodic, dtype or dtypes.float32)


def hamming_window(
    window_length: int | Tensor,
    periodic: bool = True,
    alpha: float = 0.54,
    beta: float = 0.46,
    *,
    dtype: dtypes.Type | None = None,
) -> Tensor:
    """alpha - beta cos(t) over one turn of t; by default Float32."""
    op = "hamming_window"
    taper = _raised_cosine(_arguments.number(op, "alpha", alpha), _arguments.number(op, "beta", beta))
    return _window(op, taper, window_length, periodic, dtype or dtypes.float32)


def hann_window(window_length: int, periodic: bool = True, *, dtype: dtypes.Type | None = None) -> Tensor:
    """(1 - cos(t)) / 2 over one turn of t; by default Float64."""
    return _window("hann_window", _raised_cosine(0.5, 0.5), window_length, periodic, dtype or dtypes.float64)


def kaiser_window(
    window_length: int, periodic: bool = True, beta: float = 12.0, *, dtype: dtypes.Type | None = None
) -> Tensor:
    """I0(beta sqrt(1 - x^2)) / I0(beta) for x from -1 to 1; by default Float64."""
    peak = Tensor(abs(_arguments.number("kaiser_window", "beta", beta)), dtypes.float64)

    def taper(x: Tensor) -> Tensor:
        # I0 itself overflows from about 713 on.
        argument = peak * _core.sqrt(1 - x * x)
        return _core.bessel_i0e(argument) / _core.bessel_i0e(peak) * _core.exp(argument - peak)

    return _window("kaiser_window", taper, window_length, periodic, dtype or dtypes.float64)


class _Window(Primitive):
    def __init__(self, periodic: bool = True, dtype: dtypes.Type = dtypes.float32) -> None:
        name = type(self).__name__
        super().__init__(
            name,
            periodic=_arguments.flag(name, "periodic", periodic),
            dtype=floating_dtype(name, "dtype", dtype),
        )


class BartlettWindow(_Window):
    """`bartlett_window` of the length in a tensor."""

    def __call__(self, window_length: Tensor) -> Tensor:
        length = integers(self.name, "window_length", window_length)
        return bartlett_window(length, self.periodic, dtype=self.dtype)


class BlackmanWindow(_Window):
    """`blackman_window` of the length in a tensor."""

    def __call__(self, window_length: Tensor) -> Tensor:
        length = integers(self.name, "window_length", window_length)
        return blackman_window(length, self.periodic, dtype=self.dtype)


class HammingWindow(_Window):
    """`hamming_window` of the length in a vector of one element."""

    def __init__(
        self,
        periodic: bool = True,
        alpha: float = 0.54,
        beta: float = 0.46,
        dtype: dtypes.Type = dtypes.float32,
    ) -> None:
        super().__init__(periodic, dtype)
        for name, value in {"alpha": alpha, "beta": beta}.items():
            self.add_prim_attr(name, _arguments.of_type("HammingWindow", name, value, float))

    def __call__(self, length: Tensor) -> Tensor:
        length = integers(self.name, "length", length, 1)
        return hamming_window(length, self.periodic, self.alpha, self.beta, dtype=self.dtype)
