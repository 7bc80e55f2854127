"""Random tensors. They draw from a Generator, by default `default_generator`, which `manual_seed` seeds."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._generator import Generator, key_of
from ascus._tensor import Tensor
from ascus.ops._adapt import Ints, Operand, as_int, as_ints, checked_tensor
from ascus.ops._draws import (
    categories,
    integers,
    joint_shape,
    permuted_range,
    sizes,
    trials,
    working_dtype,
)
from ascus.ops._guards import verified
from ascus.ops._pointwise import floating

__all__ = [
    "bernoulli", "multinomial", "normal", "rand", "rand_like", "randint", "randint_like", "randn",
    "randn_like", "randperm",
]  # fmt: skip


def rand(*size: Ints, generator: Generator | None = None, dtype: dtypes.Type | None = None) -> Tensor:
    """Uniform in [0, 1); by default Float32."""
    return _core.random_uniform(key_of(generator), sizes(size), dtype or dtypes.float32)


def randn(*size: Ints, generator: Generator | None = None, dtype: dtypes.Type | None = None) -> Tensor:
    """Normal, with mean 0 and variance 1; by default Float32."""
    return _core.random_normal(key_of(generator), sizes(size), dtype or dtypes.float32)


def rand_like(input: Tensor, *, dtype: dtypes.Type | None = None) -> Tensor:
    """`rand` in the shape of `input`, and by default in its dtype."""
    return rand(checked_tensor("rand_like", input).shape, dtype=dtype or input.dtype)


def randn_like(input: Tensor, *, dtype: dtypes.Type | None = None) -> Tensor:
    """`randn` in the shape of `input`, and by default in its dtype."""
    return randn(checked_tensor("randn_like", input).shape, dtype=dtype or input.dtype)


def _range_arguments(op: str, names: Sequence[str], args: Sequence[Any], named: dict[str, Any]) -> list[Any]:
    """The values of `names`, among which "low" may be left out though others follow it."""
    unnamed = [name for name in names if name not in named]
    if "low" in unnamed and len(args) < len(unnamed):
        unnamed.remove("low")
    if len(args) != len(unnamed) or not named.keys() <= set(names):
        raise TypeError(f"{op}: takes ({', '.join(names)}), of which only low may be left out")
    given = {"low": 0, **named, **dict(zip(unnamed, args, strict=True))}
    return [given[name] for name in names]


def randint(
    *args: Any, generator: Generator | None = None, dtype: dtypes.Type | None = None, **named: Any
) -> Tensor:
    """`randint(low=0, high, size)`: whole numbers in [low, high); by default Int64."""
    low, high, size = _range_arguments("randint", ("low", "high", "size"), args, named)
    shape = as_ints(_arguments.of_type("randint", "size", size, tuple, list))
    return integers("randint", key_of(generator), shape, low, high, dtype or dtypes.int64)


def randint_like(*args: Any, dtype: dtypes.Type | None = None, **named: Any) -> Tensor:
    """`randint_like(input, low=0, high)`: `randint` in the shape of `input`, and by default in its dtype."""
    x, low, high = _range_arguments("randint_like", ("input", "low", "high"), args, named)
    return randint(low, high, checked_tensor("randint_like", x).shape, dtype=dtype or x.dtype)


def randperm(
    n: int | Tensor, *, generator: Generator | None = None, dtype: dtypes.Type = dtypes.int64
) -> Tensor:
    """The numbers below `n`, in a random order."""
    return permuted_range("randperm", key_of(generator), n, dtype)


def normal(
    mean: Operand = 0.0, std: Operand = 1.0, size: Ints | None = None, generator: Generator | None = None
) -> Tensor:
    """Normal draws, in the shape to which `mean` and `std` broadcast; if both are numbers, of `size`."""
    tensors = [floating("normal", x) for x in (mean, std) if isinstance(x, Tensor)]
    if bool(tensors) == (size is not None):
        raise TypeError("normal: needs size if mean and std are both numbers, and otherwise takes none")
    if isinstance(std, Tensor):
        std = verified(std, std >= 0, "normal: std must not be negative")
    else:
        std = _arguments.number("normal", "std", std, "[0, inf]")
    mean = mean if isinstance(mean, Tensor) else _arguments.number("normal", "mean", mean, "[-inf, inf]")
    dtype = _core.promoted(tensors[0], tensors[-1], "normal")[0].dtype if tensors else dtypes.float32
    shape = joint_shape(() if size is None else size, mean, std)
    return _core.cast(_core.random_normal(key_of(generator), shape, working_dtype(dtype)) * std + mean, dtype)


def bernoulli(input: Tensor, *, generator: Generator | None = None) -> Tensor:
    """For each element, one with that probability, and otherwise zero."""
    return trials("bernoulli", key_of(generator), floating("bernoulli", input).shape, input, input.dtype)


def multinomial(
    input: Tensor, num_samples: int, replacement: bool = False, *, generator: Generator | None = None
) -> Tensor:
    """Int64 positions in a vector of weights, or in each row of a matrix, drawn in proportion to them."""
    op, count = "multinomial", as_int(num_samples)
    if floating(op, input).ndim and (count <= 0 or (not replacement and count > input.shape[-1])):
        raise RuntimeError(f"{op}: cannot draw {count} samples from {input.shape[-1]} categories")
    return categories(op, key_of(generator), input, count, replacement)
