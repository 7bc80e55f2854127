"""What every bijector offers."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from ascus import _arguments, _core, ops
from ascus import dtype as dtypes
from ascus._autodiff import jvp
from ascus._tensor import Tensor
from ascus.nn._cell import Cell
from ascus.nn.probability._parameters import common_shape

_METHODS = ("forward", "inverse", "forward_log_jacobian", "inverse_log_jacobian")


class Bijector(Cell):
    """The base of bijectors. A subclass defines `_forward`, `_inverse` and the two `_*_log_jacobian`.

    Called on a distribution, a bijector gives the `TransformedDistribution`. With a `dtype`, it takes only
    values of that dtype.
    """

    def __init__(
        self,
        is_constant_jacobian: bool = False,
        is_injective: bool = True,
        name: str | None = None,
        dtype: dtypes.Type | None = None,
        param: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__()
        owner = self.cls_name
        self._name = owner if name is None else _arguments.of_type(owner, "name", name, str)
        self._is_constant_jacobian = _arguments.flag(owner, "is_constant_jacobian", is_constant_jacobian)
        self._is_injective = _arguments.flag(owner, "is_injective", is_injective)
        if dtype not in (None, *dtypes.float_type):
            raise TypeError(f"{owner}: dtype must be a floating type or None, but got {dtype}")
        self._dtype = dtype
        self._settings = {key: v for key, v in (param or {}).items() if key != "self" and key[0] != "_"}

    @property
    def name(self) -> str:
        """The name given at construction."""
        return self._name

    @property
    def dtype(self) -> dtypes.Type | None:
        """The dtype that values must have; None allows every floating one."""
        return self._dtype

    @property
    def parameters(self) -> dict[str, Any]:
        """The arguments given at construction."""
        return self._settings

    @property
    def is_constant_jacobian(self) -> bool:
        """Whether the map is affine."""
        return self._is_constant_jacobian

    @property
    def is_injective(self) -> bool:
        """Whether different values have different images."""
        return self._is_injective

    @property
    def batch_shape(self) -> tuple[int, ...]:
        """The shape to which the parameters broadcast."""
        return common_shape(self.cls_name, map(Tensor, self._settings.get("param_dict", {}).values()))

    @property
    def is_scalar_batch(self) -> bool:
        """Whether `batch_shape` has no axes."""
        return not self.batch_shape

    def shape_mapping(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        """The shape of the image of a value of `shape`."""
        return np.broadcast_shapes(shape, self.batch_shape)

    def cast_param_by_value(self, value: Tensor, para: Tensor) -> Tensor:
        """`para` in the dtype of `value`."""
        return _core.cast(para, value.dtype)

    def _apply(self, method: str, value: Tensor, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Tensor:
        owner = f"{self.cls_name}.{method}"
        dtype = _arguments.of_type(owner, "value", value, Tensor).dtype
        if dtype not in ((self.dtype,) if self.dtype else dtypes.float_type):
            raise TypeError(f"{owner}: value must be {self.dtype or 'floating'}, but is {dtype}")
        if (formula := getattr(self, f"_{method}", None)) is None:
            raise NotImplementedError(f"{method} is not implemented for the {self.name} bijector")
        result: Tensor = formula(value, *args, **kwargs)
        return result

    def forward(self, value: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        """The image of `value`."""
        return self._apply("forward", value, args, kwargs)

    def inverse(self, value: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        """The point whose image is `value`."""
        return self._apply("inverse", value, args, kwargs)

    def forward_log_jacobian(self, value: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        """The logarithm of the magnitude of the derivative of `forward`, at `value`."""
        return self._apply("forward_log_jacobian", value, args, kwargs)

    def inverse_log_jacobian(self, value: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        """The logarithm of the magnitude of the derivative of `inverse`, at `value`."""
        return self._apply("inverse_log_jacobian", value, args, kwargs)

    def _decreases(self, x: Tensor) -> Tensor:
        """Where `forward` slopes down."""
        slope: Tensor = jvp(self.forward, ops.stop_gradient(x), ops.ones_like(x))[1]
        return slope < 0

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        # Distributions import this module.
        from ascus.nn.probability.distribution import Distribution, TransformedDistribution

        if args and isinstance(args[0], Distribution):
            return TransformedDistribution(self, *args, **kwargs)
        return super().__call__(*args, **kwargs)

    def construct(self, name: str, *args: Any, **kwargs: Any) -> Any:
        """Calls the method called `name`."""
        return getattr(self, _arguments.one_of(self.cls_name, "name", name, *_METHODS))(*args, **kwargs)
