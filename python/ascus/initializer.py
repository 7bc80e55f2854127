"""Rules for the first values of Parameters."""

from __future__ import annotations

import math
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._locks import fork_safe_lock
from ascus._seed import initializer_seed
from ascus._streams import key_from
from ascus._tensor import Tensor

__all__ = [
    "Constant",
    "Dirac",
    "HeNormal",
    "HeUniform",
    "Identity",
    "Initializer",
    "Normal",
    "One",
    "Orthogonal",
    "Sparse",
    "TruncatedNormal",
    "Uniform",
    "VarianceScaling",
    "XavierNormal",
    "XavierUniform",
    "Zero",
    "initializer",
]

Init: TypeAlias = "Tensor | Initializer | str | float"
_Shape: TypeAlias = tuple[int, ...]
_Array: TypeAlias = "np.ndarray[Any, Any]"

_numpy_generator = fork_safe_lock()


class Initializer:
    """The base of initializers. One of your own overrides `_initialize(arr)`, to fill a NumPy array."""

    def __init__(self, **kwargs: Any) -> None:
        self._kwargs = kwargs

    def __call__(self, arr: _Array) -> None:
        """Fills a NumPy array."""
        self._initialize(arr)

    def _initialize(self, arr: _Array) -> None:
        arr[...] = self._values(arr.shape, dtypes.float64, key_from(self._draw_seed())).asnumpy()

    def _values(self, shape: _Shape, dtype: dtypes.Type, key: Tensor) -> Tensor:
        """The values, best computed in the floating `dtype`. They are broadcast and cast afterwards."""
        raise NotImplementedError(f"{type(self).__name__} must define _initialize(self, arr)")

    def _draw_seed(self) -> int:
        return initializer_seed()

    def _generate(self, shape: _Shape, dtype: dtypes.Type, seed: int) -> Tensor:
        if type(self)._initialize is Initializer._initialize:
            return _core.copy(self._from_key(shape, dtype, key_from(seed)))
        return self._fill_array(shape, dtype, seed)

    def _from_key(self, shape: _Shape, dtype: dtypes.Type, key: Tensor) -> Tensor:
        values = self._values(shape, dtypes.float64 if dtype == dtypes.float64 else dtypes.float32, key)
        return _core.broadcast_to(_core.cast(values, dtype), shape)

    def _is_traceable(self) -> bool:
        """Whether `_from_key` is a few ops, from which a slice of the values can be computed alone."""
        return type(self)._initialize is Initializer._initialize and not isinstance(self, Orthogonal | Sparse)

    def _fill_array(self, shape: _Shape, dtype: dtypes.Type, seed: int) -> Tensor:
        array = np.zeros(shape, dtypes.dtype_to_nptype(dtype))
        # What the user's code draws from NumPy must not depend on when the tensor is first read.
        with _numpy_generator:
            state = np.random.get_state()
            np.random.seed(divmod(seed, 2**32))
            try:
                self._initialize(array)
            finally:
                np.random.set_state(state)
        return Tensor(array)

    def _require_rank(self, shape: _Shape, lowest: int, highest: float = math.inf) -> None:
        if not lowest <= len(shape) <= highest:
            upper = "" if highest == lowest else " or more" if highest == math.inf else f" to {highest}"
            raise ValueError(f"{type(self).__name__}: needs {lowest}{upper} axes, but got shape {shape}")


class Constant(Initializer):
    """One value everywhere."""

    def __init__(self, value: float | Tensor) -> None:
        super().__init__(value=value)
        self.value = value

    def _values(self, shape: _Shape, dtype: dtypes.Type, key: Tensor) -> Tensor:
        # Through NumPy, a Python float keeps all its digits until the final cast.
        return self.value if isinstance(self.value, Tensor) else Tensor(np.asarray(self.value))


class Zero(Constant):
    """Zeros."""

    def __init__(self) -> None:
        super().__init__(0)


class One(Constant):
    """Ones."""

    def __init__(self) -> None:
        super().__init__(1)


class Identity(Initializer):
    """A matrix with ones on the diagonal."""

    def _values(self, shape: _Shape, dtype: dtypes.Type, key: Tensor) -> Tensor:
        self._require_rank(shape, 2, 2)
        return _core.one_hot(_core.iota(shape[0], dtypes.int64), shape[1])


class Dirac(Initializer):
    """A convolution weight that passes each input channel through unchanged, in each of `groups`."""

    def __init__(self, groups: int = 1) -> None:
        super().__init__(groups=groups)
        self.groups = _arguments.integer("Dirac", "groups", groups, at_least=1)

    def _values(self, shape: _Shape, dtype: dtypes.Type, key: Tensor) -> Tensor:
        self._require_rank(shape, 3, 5)
        outputs, inputs, *window = shape
        if outputs % self.groups:
            raise ValueError(f"Dirac: {self.groups} groups do not divide {outputs} output channels")
        hit = _core.one_hot(_core.iota(outputs, dtypes.int64) % (outputs // self.groups), inputs)
        for size in window:
            hit = _core.logical_and(_core.expand_dims(hit, -1), _core.one_hot(Tensor(size // 2), size))
        return hit


def _uniform(key: Tensor, shape: _Shape, dtype: dtypes.Type, bound: float) -> Tensor:
    return (_core.random_uniform(key, shape, dtype) * 2 - 1) * bound


class Uniform(Initializer):
    """Uniform between `-scale` and `scale`."""

    def __init__(self, scale: float = 0.07) -> None:
        super().__init__(scale=scale)
        self.scale = _arguments.number("Uniform", "scale", scale)

    def _values(self, shape: _Shape, dtype: dtypes.Type, key: Tensor) -> Tensor:
        return _uniform(key, shape, dtype, self.scale)


class Normal(Initializer):
    """Normal. The standard deviation comes first."""

    def __init__(self, sigma: float = 0.01, mean: float = 0.0) -> None:
        super().__init__(sigma=sigma, mean=mean)
        self.sigma = _arguments.number("Normal", "sigma", sigma, "[0, inf)")
        self.mean = _arguments.number("Normal", "mean", mean)

    def _values(self, shape: _Shape, dtype: dtypes.Type, key: Tensor) -> Tensor:
        return _core.random_normal(key, shape, dtype) * self.sigma + self.mean


class TruncatedNormal(Initializer):
    """Normal, restricted to [a, b]. The bounds are values, not multiples of `sigma`."""

    def __init__(self, sigma: float = 0.01, mean: float = 0.0, a: float = -2.0, b: float = 2.0) -> None:
        super().__init__(sigma=sigma, mean=mean, a=a, b=b)
        self.sigma = _arguments.number("TruncatedNormal", "sigma", sigma, "(0, inf)")
        self.mean = _arguments.number("TruncatedNormal", "mean", mean)
        self.a = _arguments.number("TruncatedNormal", "a", a, "[-inf, inf)")
        self.b = _arguments.number("TruncatedNormal", "b", b, f"({self.a}, inf]")

    def _values(self, shape: _Shape, dtype: dtypes.Type, key: Tensor) -> Tensor:
        low, high = ((bound - self.mean) / self.sigma for bound in (self.a, self.b))
        return _core.random_truncated_normal(key, shape, dtype, low, high) * self.sigma + self.mean


def _calculate_fan_in_and_fan_out(shape: Sequence[int]) -> tuple[int, int]:
    """How many inputs feed one output of a weight [out, in, window...], and how many outputs one input."""
    if len(shape) < 2:
        raise ValueError(f"an initializer that scales by fan needs 2 or more axes, but got shape {shape}")
    window = math.prod(shape[2:])
    return shape[1] * window, shape[0] * window


def _calculate_correct_fan(shape: Sequence[int], mode: str) -> float:
    fan_in, fan_out = _calculate_fan_in_and_fan_out(shape)
    return {"fan_in": fan_in, "fan_out": fan_out, "fan_avg": (fan_in + fan_out) / 2}[mode]


def _calculate_gain(nonlinearity: str, param: float | None = None) -> float:
    """The factor that keeps a signal's variance through `nonlinearity`; `param` is a leaky slope."""
    slope = 0.01 if param is None else param
    linear = ("linear", "conv1d", "conv2d", "conv3d", *(f"conv_transpose{n}d" for n in (1, 2, 3)), "sigmoid")
    gains = dict.fromkeys(linear, 1.0)
    gains.update(tanh=5 / 3, relu=math.sqrt(2), leaky_relu=math.sqrt(2 / (1 + slope**2)))
    return gains[_arguments.one_of("initializer", "nonlinearity", nonlinearity, *gains)]


class VarianceScaling(Initializer):
    """Mean zero and variance `scale / fan`, where `mode` chooses the fan."""

    # The standard deviation of a standard normal restricted to [-2, 2].
    _TRUNCATED_DEVIATION = math.sqrt(1 - 4 * math.exp(-2) / math.sqrt(2 * math.pi) / math.erf(math.sqrt(2)))

    def __init__(
        self, scale: float = 1.0, mode: str = "fan_in", distribution: str = "truncated_normal"
    ) -> None:
        super().__init__(scale=scale, mode=mode, distribution=distribution)
        owner = type(self).__name__
        self.scale = _arguments.number(owner, "scale", scale, "(0, inf)")
        self.mode = _arguments.one_of(owner, "mode", mode, "fan_in", "fan_out", "fan_avg")
        self.distribution = _arguments.one_of(
            owner, "distribution", distribution, "uniform", "truncated_normal", "untruncated_normal"
        )

    def _values(self, shape: _Shape, dtype: dtypes.Type, key: Tensor) -> Tensor:
        deviation = math.sqrt(self.scale / _calculate_correct_fan(shape, self.mode))
        if self.distribution == "uniform":
            return _uniform(key, shape, dtype, math.sqrt(3) * deviation)
        if self.distribution == "untruncated_normal":
            return _core.random_normal(key, shape, dtype) * deviation
        return _core.random_truncated_normal(key, shape, dtype, -2, 2) * (
            deviation / self._TRUNCATED_DEVIATION
        )


class _Xavier(VarianceScaling):
    def __init__(self, gain: float, distribution: str) -> None:
        super().__init__(1.0, "fan_avg", distribution)
        # A gain of 0 gives zeros, though VarianceScaling itself refuses that scale.
        self.gain, self.scale = gain, _arguments.number(type(self).__name__, "gain", gain) ** 2


class XavierUniform(_Xavier):
    """Uniform, with variance `2 * gain**2 / (fan_in + fan_out)`."""

    def __init__(self, gain: float = 1) -> None:
        super().__init__(gain, "uniform")


class XavierNormal(_Xavier):
    """Normal, with variance `2 * gain**2 / (fan_in + fan_out)`."""

    def __init__(self, gain: float = 1) -> None:
        super().__init__(gain, "untruncated_normal")


class HeUniform(VarianceScaling):
    """Uniform, with the variance that keeps a signal's scale through `nonlinearity`."""

    def __init__(
        self, negative_slope: float = 0, mode: str = "fan_in", nonlinearity: str = "leaky_relu"
    ) -> None:
        super().__init__(_calculate_gain(nonlinearity, negative_slope) ** 2, mode.lower(), "uniform")
        self.negative_slope, self.nonlinearity = negative_slope, nonlinearity


class HeNormal(VarianceScaling):
    """Normal, with the variance that keeps a signal's scale through `nonlinearity`."""

    def __init__(
        self, negative_slope: float = 0, mode: str = "fan_in", nonlinearity: str = "leaky_relu"
    ) -> None:
        super().__init__(
            _calculate_gain(nonlinearity, negative_slope) ** 2, mode.lower(), "untruncated_normal"
        )
        self.negative_slope, self.nonlinearity = negative_slope, nonlinearity


class Orthogonal(Initializer):
    """A random matrix [first axis, the other axes] with orthonormal rows or columns, times `gain`."""

    def __init__(self, gain: float = 1.0) -> None:
        super().__init__(gain=gain)
        self.gain = _arguments.number("Orthogonal", "gain", gain)

    def _values(self, shape: _Shape, dtype: dtypes.Type, key: Tensor) -> Tensor:
        self._require_rank(shape, 2)
        rows, columns = shape[0], math.prod(shape[1:])
        basis = _core.random_normal(key, (min(rows, columns), max(rows, columns)), dtype)
        for i in range(len(basis)):
            done, vector = basis[:i], basis[i]
            # Gram-Schmidt. The second pass removes what rounding left of the earlier directions.
            for _ in range(2):
                vector = vector - (done @ vector) @ done
            basis[i] = vector * _core.rsqrt(vector @ vector)
        return _core.reshape(basis if rows <= columns else basis.T, shape) * self.gain


class Sparse(Initializer):
    """A normal matrix in which the fraction `sparsity` of each column, rounded up, is zero."""

    def __init__(self, sparsity: float, sigma: float = 0.01) -> None:
        super().__init__(sparsity=sparsity, sigma=sigma)
        self.sparsity = _arguments.number("Sparse", "sparsity", sparsity, "[0, 1]")
        self.sigma = _arguments.number("Sparse", "sigma", sigma, "[0, inf)")

    def _values(self, shape: _Shape, dtype: dtypes.Type, key: Tensor) -> Tensor:
        self._require_rank(shape, 2, 2)
        rows, columns = shape
        draws = _core.random_uniform(_core.advance_key(key), shape, dtypes.float64)
        missing = _core.full((columns,), dtypes.float64, math.ceil(rows * self.sparsity))
        kept = []
        for row in range(rows):
            # Selection sampling: zeroing with probability missing / remaining makes all subsets as likely.
            zeroed = draws[row] * (rows - row) < missing
            missing = missing - zeroed
            kept.append(_core.logical_not(zeroed))
        return _core.random_normal(key, shape, dtype) * self.sigma * _core.stack(tuple(kept), 0)


def _assignment(arr: _Array, num: _Array | float) -> _Array:
    """Fills `arr`. Initializers written for MindSpore import this."""
    arr[...] = num
    return arr


# Keys are lower case without underscores, so that "he_normal" and "HeNormal" both match.
_BY_NAME: dict[str, type[Initializer]] = {"zeros": Zero, "ones": One} | {
    cls.__name__.lower(): cls
    for cls in (
        *(Zero, One, Identity, Dirac, Uniform, Normal, TruncatedNormal, Orthogonal),
        *(VarianceScaling, XavierUniform, XavierNormal, HeUniform, HeNormal),
    )
}


def initializer(
    init: Init, shape: Sequence[int] | int | None = None, dtype: dtypes.Type = dtypes.float32
) -> Tensor:
    """A Tensor that is filled by `init` when it is first read.

    `init` is an Initializer, the name of one (`"zeros"`, `"he_normal"`), a number, or a Tensor of that
    shape, which is returned as it is.
    """
    _arguments.of_type("initializer", "init", init, Tensor, Initializer, str, Real, bool)
    if shape is not None:
        _arguments.of_type("initializer", "shape", shape, tuple, list, Integral)
        sizes = shape if isinstance(shape, Sequence) else (shape,)
        shape = tuple(_arguments.integer("initializer", "each size", size, at_least=1) for size in sizes)
    if isinstance(init, Tensor):
        if shape is not None and init.shape != shape:
            raise ValueError(f"initializer: the Tensor has shape {init.shape}, but {shape} is needed")
        return init
    if shape is None:
        raise ValueError("initializer: shape is needed unless init is a Tensor")
    if isinstance(init, str):
        named = _BY_NAME.get(init.lower().replace("_", ""))
        if named is None:
            raise ValueError(f"initializer: unknown name {init!r}. The names are: {', '.join(_BY_NAME)}")
        init = named()
    return Tensor(shape=shape, dtype=dtype, init=init if isinstance(init, Initializer) else Constant(init))
