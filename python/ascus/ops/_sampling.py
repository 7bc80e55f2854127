"""Random choices among given things: orders, categories and positions."""

from __future__ import annotations

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._seed import next_key
from ascus._streams import key_for
from ascus._tensor import Tensor
from ascus.ops._adapt import as_int, as_tensor, checked_tensor, widened
from ascus.ops._draws import SeededPrimitive, categories, exponential, permutation, permuted_range
from ascus.ops._guards import index_dtype, verified
from ascus.ops._limits import whole_range
from ascus.ops._pointwise import floating
from ascus.ops._primitive import Primitive
from ascus.ops._selection import coordinates, flattened

__all__ = [
    "Multinomial", "MultinomialWithReplacement", "RandomCategorical", "RandomChoiceWithMask", "RandomShuffle",
    "Randperm", "RandpermV2", "choice_with_mask", "gumbel_softmax", "multinomial",
    "multinomial_with_replacement", "random_categorical", "randperm", "shuffle",
]  # fmt: skip


def _key_at(op: str, seed: int | Tensor, offset: int | Tensor, unseeded: int) -> Tensor:
    """The key of a seed at an offset; a fresh one if the seed is `unseeded` and the offset 0."""
    for name, value in {"seed": seed, "offset": offset}.items():
        if not isinstance(value, Tensor):
            _arguments.integer(op, name, value)
        elif value.dtype not in dtypes.int_type:
            raise TypeError(f"{op}: {name} must be an integer, but is {value.dtype}")
    given = _core.stack([_core.reshape(as_tensor(value, dtypes.int64), ()) for value in (seed, offset)], 0)
    given = verified(given, given[1] >= 0, f"{op}: offset must not be negative")
    return _core.where((given[0] == unseeded) & (given[1] == 0), next_key(op), given + key_for(op))


def randperm(
    n: int | Tensor, seed: int | Tensor = 0, offset: int | Tensor = 0, dtype: dtypes.Type = dtypes.int64
) -> Tensor:
    """The numbers below `n`, in an order that `seed` and `offset` fix. With `seed=-1`, it is drawn anew."""
    return permuted_range("randperm", _key_at("randperm", seed, offset, -1), n, dtype)


class RandpermV2(Primitive):
    """`randperm` with fixed settings."""

    def __init__(self, seed: int = 0, offset: int = 0, dtype: dtypes.Type = dtypes.int64) -> None:
        super().__init__("RandpermV2", seed=seed, offset=offset, dtype=dtype)

    def __call__(self, n: int | Tensor) -> Tensor:
        return randperm(n, self.seed, self.offset, self.dtype)


class Randperm(Primitive):
    """The numbers below `n` in a random order, then `pad` up to `max_length`."""

    def __init__(self, max_length: int = 1, pad: int = -1, dtype: dtypes.Type = dtypes.int32) -> None:
        whole_range("Randperm", dtype)
        super().__init__(
            "Randperm",
            max_length=_arguments.integer("Randperm", "max_length", max_length, at_least=1),
            pad=_arguments.integer("Randperm", "pad", pad),
            dtype=dtype,
        )

    def __call__(self, n: Tensor) -> Tensor:
        op, most = self.name, min(self.max_length, whole_range(self.name, self.dtype)[1] + 1)
        if checked_tensor(op, n).dtype not in dtypes.int_type:
            raise TypeError(f"{op}: n must be an integer, but is {n.dtype}")
        count = _core.reshape(_core.cast(n, dtypes.int64), ())
        count = verified(count, (count >= 0) & (count <= most), f"{op}: n must be in [0, {most}]")
        is_used = _core.iota(self.max_length) < count
        order = _random_firsts(next_key(op), is_used, self.max_length)
        return _core.cast(_core.where(is_used, order, self.pad), self.dtype)


def _shuffled(op: str, key: Tensor, x: Tensor) -> Tensor:
    if checked_tensor(op, x).ndim == 0:
        return _core.copy(x)
    return _core.gather(x, permutation(key, x.shape[0]), 0)


def shuffle(x: Tensor, seed: int | None = None) -> Tensor:
    """The items of the first axis, in a random order."""
    return _shuffled("shuffle", next_key("shuffle", seed), x)


class RandomShuffle(SeededPrimitive):
    """`shuffle` with fixed seeds."""

    def __call__(self, x: Tensor) -> Tensor:
        return _shuffled(self.name, self._key(), x)


def multinomial(input: Tensor, num_samples: int, replacement: bool = True, seed: int | None = None) -> Tensor:
    """Int32 positions in a vector of weights, or in each row of a matrix, drawn in proportion to them."""
    op = "multinomial"
    return _core.cast(
        categories(op, next_key(op, seed), input, as_int(num_samples), replacement), dtypes.int32
    )


def multinomial_with_replacement(
    x: Tensor, seed: int | Tensor, offset: int | Tensor, numsamples: int, replacement: bool = False
) -> Tensor:
    """`multinomial` as Int64, fixed by `seed` and `offset`. With `seed=-1`, each call draws anew."""
    op = "multinomial_with_replacement"
    count = _arguments.integer(op, "numsamples", numsamples)
    return categories(op, _key_at(op, seed, offset, -1), x, count, replacement)


class Multinomial(SeededPrimitive):
    """`multinomial` with replacement."""

    def __init__(self, seed: int = 0, seed2: int = 0, dtype: dtypes.Type = dtypes.int32) -> None:
        self._start({"seed": seed, "seed2": seed2}, dtype=index_dtype("Multinomial", "dtype", dtype))

    def __call__(self, x: Tensor, num_samples: int) -> Tensor:
        return _core.cast(categories(self.name, self._key(), x, as_int(num_samples), True), self.dtype)


class MultinomialWithReplacement(Primitive):
    """`multinomial_with_replacement`, except that it is a seed and an offset of 0 that draw anew."""

    def __init__(self, numsamples: int, replacement: bool = False) -> None:
        name = "MultinomialWithReplacement"
        super().__init__(
            name,
            numsamples=_arguments.integer(name, "numsamples", numsamples, at_least=0),
            replacement=_arguments.flag(name, "replacement", replacement),
        )

    def __call__(self, x: Tensor, seed: Tensor, offset: Tensor) -> Tensor:
        key = _key_at("multinomial_with_replacement", seed, offset, 0)
        return categories(self.name, key, x, self.numsamples, self.replacement)


def _class_dtype(op: str, dtype: dtypes.Type) -> dtypes.Type:
    if dtype not in (dtypes.int16, dtypes.int32, dtypes.int64):
        raise TypeError(f"{op}: dtype must be Int16, Int32 or Int64, but got {dtype!r}")
    return dtype


def random_categorical(
    logits: Tensor, num_sample: int, seed: int = 0, dtype: dtypes.Type = dtypes.int64
) -> Tensor:
    """Classes drawn with replacement from the softmax of each row. A seed other than 0 fixes them."""
    op = "random_categorical"
    if (
        floating(op, logits).ndim != 2
        or not 0 < logits.shape[1] <= whole_range(op, _class_dtype(op, dtype))[1]
    ):
        raise ValueError(f"{op}: needs logits [rows, classes] that {dtype} can count, but got {logits.shape}")
    weights = _core.softmax(_core.cast(logits, dtypes.float64), 1)
    return _core.cast(categories(op, _key_at(op, seed, 0, 0), weights, as_int(num_sample), True), dtype)


class RandomCategorical(Primitive):
    """`random_categorical` with a fixed dtype."""

    def __init__(self, dtype: dtypes.Type = dtypes.int64) -> None:
        super().__init__("RandomCategorical", dtype=_class_dtype("RandomCategorical", dtype))

    def __call__(self, logits: Tensor, num_sample: int, seed: int = 0) -> Tensor:
        return random_categorical(logits, num_sample, seed, self.dtype)


def gumbel_softmax(logits: Tensor, tau: float = 1.0, hard: bool = False, dim: int = -1) -> Tensor:
    """The softmax, at the temperature `tau`, of the logits plus Gumbel noise: a relaxed draw of a class.

    With `hard` the result is one-hot, but has the gradient of the relaxed one.
    """
    op, x = "gumbel_softmax", widened(floating("gumbel_softmax", logits))
    tau = _arguments.number(op, "tau", _arguments.of_type(op, "tau", tau, float), "(0, inf)")
    noisy = x - _core.log(exponential(next_key(op), x.shape, x.dtype))
    result = _core.softmax(noisy / tau, _arguments.integer(op, "dim", dim))
    if _arguments.flag(op, "hard", hard):
        chosen = _core.moveaxis(_core.one_hot(_core.argmax(noisy, dim), x.shape[dim]), -1, dim)
        result = result - _core.stop_gradient(result) + chosen
    return _core.cast(result, logits.dtype)


def _random_firsts(key: Tensor, mask: Tensor, count: int) -> Tensor:
    """`count` positions in a vector: those where it is true, in a random order, and then the others."""
    ranks = _core.where(mask, _core.random_uniform(key, mask.shape, dtypes.float64), 1)
    return _core.argsort(ranks, 0, False, count)


def _choose(op: str, key: Tensor, x: Tensor, count: int) -> tuple[Tensor, Tensor]:
    if checked_tensor(op, x).dtype is not dtypes.bool_:
        raise TypeError(f"{op}: the mask must be Bool, but is {x.dtype}")
    if x.ndim == 0:
        raise ValueError(f"{op}: a tensor of rank 0 has no coordinates")
    mask = _core.pad(flattened(op, x), (0,), (count,), False)
    positions = _random_firsts(key, mask, count)
    is_valid = _core.gather(mask, positions, 0)
    columns = coordinates(_core.where(is_valid, positions, 0), tuple(size or 1 for size in x.shape))
    return _core.cast(_core.stack(columns, 1), dtypes.int32), is_valid


def choice_with_mask(input_x: Tensor, count: int = 256, seed: int | None = None) -> tuple[Tensor, Tensor]:
    """The Int32 coordinates of `count` distinct true elements, padded with zeros, and which rows are real."""
    op = "choice_with_mask"
    return _choose(op, next_key(op, seed), input_x, _arguments.integer(op, "count", count, at_least=1))


class RandomChoiceWithMask(SeededPrimitive):
    """`choice_with_mask` with fixed settings."""

    def __init__(self, count: int = 256, seed: int = 0, seed2: int = 0) -> None:
        count = _arguments.integer("RandomChoiceWithMask", "count", count, at_least=1)
        self._start({"seed": seed, "seed2": seed2}, count=count)

    def __call__(self, input_x: Tensor) -> tuple[Tensor, Tensor]:
        return _choose(self.name, self._key(), input_x, self.count)
