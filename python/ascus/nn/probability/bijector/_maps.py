"""The named bijectors."""

from __future__ import annotations

from ascus import _arguments, _core, ops
from ascus import dtype as dtypes
from ascus._core import exp, expm1, log, log1p, where
from ascus._tensor import Tensor
from ascus.nn.probability._parameters import Value, checked_value, common_shape, required, stored, summary
from ascus.nn.probability.bijector._base import Bijector


class _Parametric(Bijector):
    """Keeps its parameters as Tensors, and gives them to formulas in the dtype of the value."""

    def __init__(self, name: str, is_affine: bool = False, **values: Value) -> None:
        _arguments.of_type(type(self).__name__, "name", name, str)
        super().__init__(is_affine, name=name, param={**values, "name": name, "param_dict": values})
        self._names = tuple(values)
        for key, value in values.items():
            checked_value(self.cls_name, key, value)
            tensor = value if isinstance(value, Tensor) else Tensor(value)
            if tensor.dtype not in dtypes.float_type:
                raise TypeError(f"{self.cls_name}: {key} must be floating, but is {tensor.dtype}")
            setattr(self, f"_{key}", self._validated(key, tensor))
        common_shape(self.cls_name, map(self._stored, self._names))

    def _validated(self, name: str, value: Tensor) -> Tensor:
        return value

    def _stored(self, name: str) -> Tensor:
        value: Tensor = getattr(self, f"_{name}")
        return value

    def _like(self, value: Tensor) -> list[Tensor]:
        return [self.cast_param_by_value(value, self._stored(name)) for name in self._names]

    def _inverse_log_jacobian(self, y: Tensor) -> Tensor:
        return -self.forward_log_jacobian(self.inverse(y))

    def extend_repr(self) -> str:
        return summary(self.cls_name, {name: self._stored(name) for name in self._names})


class PowerTransform(_Parametric):
    """`(1 + power * x) ** (1 / power)`, which is `exp(x)` where `power` is 0."""

    power = stored("power")

    def __init__(self, power: Value = 0.0, name: str = "PowerTransform") -> None:
        super().__init__(name, power=power)

    def _validated(self, name: str, value: Tensor) -> Tensor:
        return required(self.cls_name, value, value >= 0, "power cannot be negative")

    def _log_forward(self, x: Tensor) -> Tensor:
        (power,) = self._like(x)
        is_exp = power == 0
        return where(is_exp, x, log1p(power * where(is_exp, 0.0, x)) / where(is_exp, 1.0, power))

    def _forward(self, x: Tensor) -> Tensor:
        return exp(self._log_forward(x))

    def _inverse(self, y: Tensor) -> Tensor:
        (power,) = self._like(y)
        is_exp = power == 0
        return where(is_exp, log(y), expm1(power * log(y)) / where(is_exp, 1.0, power))

    def _forward_log_jacobian(self, x: Tensor) -> Tensor:
        return (1 - self._like(x)[0]) * self._log_forward(x)

    def _inverse_log_jacobian(self, y: Tensor) -> Tensor:
        return ops.xlogy(self._like(y)[0] - 1, y)


class Exp(PowerTransform):
    """`exp(x)`."""

    def __init__(self, name: str = "Exp") -> None:
        super().__init__(name=name)

    def extend_repr(self) -> str:
        return "exp"


class ScalarAffine(_Parametric):
    """`scale * x + shift`. Its log Jacobians have the shape of `scale`."""

    scale, shift = stored("scale"), stored("shift")

    def __init__(self, scale: Value = 1.0, shift: Value = 0.0, name: str = "ScalarAffine") -> None:
        super().__init__(name, is_affine=True, scale=scale, shift=shift)

    def _forward(self, x: Tensor) -> Tensor:
        scale, shift = self._like(x)
        return scale * x + shift

    def _inverse(self, y: Tensor) -> Tensor:
        scale, shift = self._like(y)
        return (y - shift) / scale

    def _forward_log_jacobian(self, x: Tensor) -> Tensor:
        return log(_core.abs(self._like(x)[0]))


class Softplus(_Parametric):
    """`log(1 + exp(sharpness * x)) / sharpness`."""

    sharpness = stored("sharpness")

    def __init__(self, sharpness: Value = 1.0, name: str = "Softplus") -> None:
        super().__init__(name, sharpness=sharpness)

    def _forward(self, x: Tensor) -> Tensor:
        (k,) = self._like(x)
        return _core.softplus(k * x) / k

    def _inverse(self, y: Tensor) -> Tensor:
        (k,) = self._like(y)
        return y + log(-expm1(-k * y)) / k

    def _forward_log_jacobian(self, x: Tensor) -> Tensor:
        return _core.logsigmoid(self._like(x)[0] * x)


class GumbelCDF(_Parametric):
    """`exp(-exp(-(x - loc) / scale))`."""

    loc, scale = stored("loc"), stored("scale")

    def __init__(self, loc: Value = 0.0, scale: Value = 1.0, name: str = "GumbelCDF") -> None:
        super().__init__(name, loc=loc, scale=scale)

    def _validated(self, name: str, value: Tensor) -> Tensor:
        return (
            required(self.cls_name, value, value > 0, "scale must be positive") if name == "scale" else value
        )

    def _forward(self, x: Tensor) -> Tensor:
        loc, scale = self._like(x)
        return exp(-exp((loc - x) / scale))

    def _inverse(self, y: Tensor) -> Tensor:
        loc, scale = self._like(y)
        return loc - scale * log(-log(y))

    def _forward_log_jacobian(self, x: Tensor) -> Tensor:
        loc, scale = self._like(x)
        z = (x - loc) / scale
        return -z - exp(-z) - log(scale)


class Invert(Bijector):
    """`bijector`, run backwards."""

    def __init__(self, bijector: Bijector, name: str = "") -> None:
        _arguments.of_type("Invert", "bijector", bijector, Bijector)
        name = _arguments.of_type("Invert", "name", name, str) or f"Invert{bijector.name}"
        settings = {"bijector": bijector, "name": name}
        super().__init__(bijector.is_constant_jacobian, bijector.is_injective, name, bijector.dtype, settings)
        self._bijector = bijector

    @property
    def bijector(self) -> Bijector:
        """The bijector that this one undoes."""
        return self._bijector

    @property
    def batch_shape(self) -> tuple[int, ...]:
        """The shape to which the parameters broadcast."""
        return self.bijector.batch_shape

    def forward(self, x: Tensor) -> Tensor:
        """`bijector.inverse(x)`."""
        return self.bijector.inverse(x)

    def inverse(self, y: Tensor) -> Tensor:
        """`bijector.forward(y)`."""
        return self.bijector.forward(y)

    def forward_log_jacobian(self, x: Tensor) -> Tensor:
        """`bijector.inverse_log_jacobian(x)`."""
        return self.bijector.inverse_log_jacobian(x)

    def inverse_log_jacobian(self, y: Tensor) -> Tensor:
        """`bijector.forward_log_jacobian(y)`."""
        return self.bijector.forward_log_jacobian(y)
