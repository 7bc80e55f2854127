"""Overwriting a tensor with draws from a Generator, by default `default_generator`."""

from __future__ import annotations

from numbers import Real

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._generator import Generator, key_of
from ascus._tensor import Tensor
from ascus.ops._adapt import Operand, checked_tensor
from ascus.ops._draws import exponential, integers, trials, uniform_between, working_dtype
from ascus.ops._limits import whole_range
from ascus.ops._pointwise import floating

__all__ = ["bernoulli_", "exponential_", "normal_", "random_", "uniform_"]


def _filled(x: Tensor, values: Tensor) -> Tensor:
    x._write(_core.cast(values, x.dtype))
    return x


def _bound(name: str, value: Operand) -> Operand:
    if not isinstance(value, Tensor):
        return float(_arguments.of_type("uniform_", name, value, Real, bool, Tensor))
    if value.size != 1:
        raise ValueError(f"uniform_: {name} must be one number, but has the shape {value.shape}")
    return _core.cast(_core.reshape(value, ()), dtypes.float64)


def uniform_(
    input: Tensor, from_: Operand = 0, to: Operand = 1, *, generator: Generator | None = None
) -> Tensor:
    """Fills `input` uniformly from [from_, to). For integers, the draws are rounded towards zero."""
    low, high, message = _bound("from_", from_), _bound("to", to), "uniform_: from_ must not be above to"
    is_ordered = low <= high
    if isinstance(is_ordered, Tensor):
        low = _core.checked(_core.zeros_like(is_ordered).astype(dtypes.float64) + low, is_ordered, message)
    elif not is_ordered:
        raise RuntimeError(f"{message}, but got {from_} and {to}")
    if checked_tensor("uniform_", input).is_complex():
        raise TypeError(f"uniform_: the elements must be real, but are {input.dtype}")
    dtype = input.dtype if input.is_floating_point() else dtypes.float64
    return _filled(input, uniform_between(key_of(generator), input.shape, low, high, dtype))


def normal_(input: Tensor, mean: float = 0, std: float = 1, *, generator: Generator | None = None) -> Tensor:
    """Fills `input` with normal draws."""
    op, dtype = "normal_", working_dtype(floating("normal_", input).dtype)
    mean, std = (float(_arguments.of_type(op, "mean and std", value, Real, bool)) for value in (mean, std))
    _arguments.number(op, "std", std, "[0, inf)")
    return _filled(input, _core.random_normal(key_of(generator), input.shape, dtype) * std + mean)


def random_(
    input: Tensor, from_: int = 0, to: int | None = None, *, generator: Generator | None = None
) -> Tensor:
    """Fills `input` with whole numbers from [from_, to); by default, up to the last that its dtype holds."""
    op, dtype = "random_", checked_tensor("random_", input).dtype
    high = whole_range(op, dtype)[1] + 1 if to is None else to
    return _filled(input, integers(op, key_of(generator), input.shape, from_, high, dtype))


def bernoulli_(input: Tensor, p: Operand = 0.5, *, generator: Generator | None = None) -> Tensor:
    """Fills `input` with ones with the probability `p`, and otherwise zeros."""
    shape = checked_tensor("bernoulli_", input).shape
    return _filled(input, trials("bernoulli_", key_of(generator), shape, p, input.dtype))


def exponential_(input: Tensor, lambd: float = 1, *, generator: Generator | None = None) -> Tensor:
    """Fills `input` with exponential draws, whose mean is `1 / lambd`."""
    op, dtype = "exponential_", working_dtype(floating("exponential_", input).dtype)
    rate = _arguments.number(op, "lambd", lambd, "(0, inf]")
    return _filled(input, exponential(key_of(generator), input.shape, dtype) / rate)
