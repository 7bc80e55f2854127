"""The base of the named distributions, which leaves each of them only its formulas to state."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar

from ascus import _arguments, _core, ops
from ascus import dtype as dtypes
from ascus._parameter import Parameter
from ascus._seed import next_key
from ascus._tensor import Tensor
from ascus.nn.probability._parameters import Value, checked_value, common_shape, required, summary
from ascus.nn.probability.distribution._base import Args, Distribution
from ascus.ops._draws import Shape, working_dtype


def on_support(
    outside: Tensor, x: Tensor, formula: Callable[[Tensor], Tensor], elsewhere: float = -math.inf
) -> Tensor:
    """`formula(x)`, but `elsewhere` where x is `outside`. There the formula sees 1/2, to keep NaN out of
    gradients."""
    return _core.where(outside, elsewhere, formula(_core.where(outside, 0.5, x)))


class Family(Distribution):
    """Formulas get every parameter, in order, broadcast together and in a dtype of at least 32 bits.

    `_kl_loss` gets the other distribution's parameters after this one's, and `_sample` gets the whole shape.
    """

    _KIND: ClassVar[str]
    _POSITIVE: ClassVar[tuple[str, ...]] = ()
    _IS_DISCRETE: ClassVar[bool] = False
    _TAKES_NUMBERS: ClassVar[bool] = True
    #: Parameters that methods know by another keyword than the constructor, and `repr` by another label.
    _KEYWORDS: ClassVar[Mapping[str, str]] = {}
    _LABELS: ClassVar[Mapping[str, str]] = {}

    def __init__(self, seed: int | None, dtype: dtypes.Type, name: str, **values: Value | None) -> None:
        settings = {**values, "seed": seed, "dtype": dtype, "name": name, "param_dict": values}
        super().__init__(seed, dtype, name, settings)
        owner = self.cls_name
        whole = (*dtypes.int_type, *dtypes.uint_type) if self._IS_DISCRETE else ()
        if dtype not in (*dtypes.float_type, *whole):
            kind = "an integer or floating" if self._IS_DISCRETE else "a floating"
            raise TypeError(f"{owner}: dtype must be {kind} type, but got {dtype}")
        self._names = tuple(values)
        given = {key: checked_value(owner, key, value) for key, value in values.items() if value is not None}
        for key, value in given.items():
            if isinstance(value, int | float) and not self._TAKES_NUMBERS:
                raise TypeError(f"{owner}: {key} must be a list, an array or a Tensor, but got a number")
        self.parameter_type = _result_dtype(dtype, list(given.values()))
        tensors = {key: self._converted(value) for key, value in given.items()}
        common_shape(owner, tensors.values())
        for key, tensor in self._validated(tensors).items():
            setattr(self, f"_{key}_value", tensor)

    def _converted(self, value: Value) -> Tensor:
        if isinstance(value, Parameter):
            return value
        if isinstance(value, Tensor):
            return _core.cast(value, self.parameter_type)
        return Tensor(value, self.parameter_type)

    def _validated(self, values: dict[str, Tensor]) -> dict[str, Tensor]:
        for key in values.keys() & self._POSITIVE:
            values[key] = required(self.cls_name, values[key], values[key] > 0, f"{key} must be positive")
        return values

    def _stored(self, name: str) -> Tensor | None:
        return getattr(self, f"_{name}_value", None)

    @property
    def batch_shape(self) -> tuple[int, ...] | None:
        """The shape to which the parameters broadcast, or None if one was left out."""
        values = [value for value in map(self._stored, self._names) if value is not None]
        return common_shape(self.cls_name, values) if len(values) == len(self._names) else None

    def extend_repr(self) -> str:
        return summary(self.cls_name, {self._LABELS.get(key, key): self._stored(key) for key in self._names})

    def _bound(
        self, method: str, args: Args, kwargs: dict[str, Any], has_other: bool = False
    ) -> list[Tensor]:
        """The parameters of a call: another distribution's if it `has_other`, and then this one's."""
        owner = f"{self.cls_name}.{method}"
        own = {self._KEYWORDS.get(name, name): self._stored(name) for name in self._names}
        values = {**dict.fromkeys(f"{key}_b" for key in own if has_other), **own}
        keywords = {key.removesuffix("_a") if has_other else key: value for key, value in kwargs.items()}
        positional = dict(zip(values, args, strict=False))
        if len(args) > len(values) or not keywords.keys() <= values.keys() - positional.keys():
            raise TypeError(
                f"{owner} takes the parameters {', '.join(values)}, but got {len(args)} by position "
                f"and {list(kwargs)} by name"
            )
        values.update((key, value) for key, value in (positional | keywords).items() if value is not None)
        if missing := [key for key, value in values.items() if value is None]:
            raise TypeError(f"{owner}: {missing[0]} was given neither at construction nor in this call")
        return [_arguments.of_type(owner, key, value, Tensor) for key, value in values.items()]  # type: ignore[misc]

    def _get_dist_type(self) -> str:
        return self._KIND

    def _get_dist_args(self, *args: Any, **kwargs: Any) -> tuple[Tensor, ...]:
        return tuple(self._bound("get_dist_args", args, kwargs))

    def _widened(self, values: Sequence[Tensor]) -> list[Tensor]:
        shape, dtype = common_shape(self.cls_name, values), working_dtype(self.parameter_type)
        return [_core.broadcast_to(_core.cast(value, dtype), shape) for value in values]

    def _evaluate(self, quantity: str, leading: Args, args: Args, kwargs: dict[str, Any]) -> Tensor:
        if quantity == "sample":
            return _core.cast(self._draw(*args, **kwargs), self.dtype)
        if quantity in ("kl_loss", "cross_entropy"):
            _arguments.one_of(f"{self.cls_name}.{quantity}", "dist", leading[0], self._KIND)
            values, count = self._widened(self._bound(quantity, args, kwargs, True)), len(self._names)
            result = self._formula("kl_loss", *values[count:], *values[:count])
            if quantity == "cross_entropy":
                result = result + self._formula("entropy", *values[count:])
        else:
            values = self._widened(self._bound(quantity, args, kwargs))
            result = self._formula(quantity, *(_core.cast(x, values[0].dtype) for x in leading), *values)
            for x in leading:
                # A formula that only compares would put NaN on one side or the other.
                result = _core.where(ops.isnan(x), math.nan, result)
        is_outcome = quantity == "mode" and self._IS_DISCRETE
        return _core.cast(result, self.dtype if is_outcome else self.parameter_type)

    def _draw(self, shape: Shape = (), *args: Any, **kwargs: Any) -> Any:
        owner = f"{self.cls_name}.sample"
        for size in _arguments.of_type(owner, "shape", shape, tuple):
            _arguments.integer(owner, "each size in shape", size, at_least=0)
        values = self._widened(self._bound("sample", args, kwargs))
        return self._formula("sample", (*shape, *values[0].shape), *values)

    def _key(self) -> Tensor:
        return next_key(f"distribution.{self._KIND}", self.seed or None)

    def _normal(self, shape: Shape) -> Tensor:
        return _core.random_normal(self._key(), shape, working_dtype(self.parameter_type))

    def _uniform(self, shape: Shape) -> Tensor:
        """Draws that are neither 0 nor 1, so that every quantile function is finite at them."""
        dtype = working_dtype(self.parameter_type)
        half_step = 2.0 ** (-54 if dtype == dtypes.float64 else -25)
        return _core.maximum(_core.random_uniform(self._key(), shape, dtype), half_step)

    def _log_gamma(self, shape: Shape, concentration: Tensor) -> Tensor:
        """Logarithms of gamma draws, which a small concentration would make underflow."""
        # Gamma(a) is Gamma(a + 1) * U^(1/a). Only one factor has a derivative, and half of one would mislead.
        a = ops.stop_gradient(concentration)
        boosted = _core.cast(_core.random_gamma(self._key(), shape, a + 1), a.dtype)
        return _core.log(boosted) + _core.divide(_core.log(self._uniform(shape)), a)


def _result_dtype(dtype: dtypes.Type, values: Sequence[Value]) -> dtypes.Type:
    """Half precision if the arrays among `values` have it, and otherwise `dtype` if that is floating."""
    arrays = {str(value.dtype).lower() for value in values if hasattr(value, "dtype")}
    if arrays == {"float16"}:
        return dtypes.float16
    return dtype if dtype in dtypes.float_type else dtypes.float32
