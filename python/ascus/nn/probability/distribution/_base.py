"""What every distribution offers, and how one quantity follows from another."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.nn._cell import Cell
from ascus.nn.probability._parameters import common_shape

Args = tuple[Any, ...]


def _complement(p: Tensor) -> Tensor:
    return 1 - p


def _complement_from_log(log_p: Tensor) -> Tensor:
    # Unlike negation, this gives no negative zero.
    return 0 - _core.expm1(log_p)


def _log_complement(p: Tensor) -> Tensor:
    return _core.log1p(-p)


def _log_complement_from_log(log_p: Tensor) -> Tensor:
    return _core.log(_complement_from_log(log_p))


#: Each quantity, with those that it can be computed from, the most exact first.
_SOURCES: dict[str, dict[str, Callable[[Tensor], Tensor]]] = {
    "prob": {"log_prob": _core.exp},
    "log_prob": {"prob": _core.log},
    "cdf": {"log_cdf": _core.exp, "log_survival": _complement_from_log, "survival_function": _complement},
    "survival_function": {"log_survival": _core.exp, "log_cdf": _complement_from_log, "cdf": _complement},
    "log_cdf": {
        "cdf": _core.log,
        "log_survival": _log_complement_from_log,
        "survival_function": _log_complement,
    },
    "log_survival": {
        "survival_function": _core.log,
        "log_cdf": _log_complement_from_log,
        "cdf": _log_complement,
    },
    "sd": {"var": _core.sqrt},
    "var": {"sd": lambda sd: sd * sd},
}
_METHODS = (
    *_SOURCES, "mean", "mode", "entropy", "kl_loss", "cross_entropy", "sample", "get_dist_args",
    "get_dist_type",
)  # fmt: skip


class Distribution(Cell):
    """The base of distributions.

    A subclass defines a method under its name with a leading underscore, such as `_log_prob`. One of
    `_prob` and `_log_prob` is enough, as is one of `_sd` and `_var`, and one of the four forms of the cdf.
    Trailing arguments of a method are parameters, which stand in for those given at construction.
    """

    def __init__(self, seed: int | None, dtype: dtypes.Type, name: str, param: Mapping[str, Any]) -> None:
        super().__init__()
        self._name = _arguments.of_type(self.cls_name, "name", name, str)
        self._seed = 0 if seed is None else _arguments.integer(self.cls_name, "seed", seed, at_least=0)
        self._dtype = dtype
        self._settings = {key: value for key, value in param.items() if key != "self" and key[0] != "_"}

    @property
    def name(self) -> str:
        """The name given at construction."""
        return self._name

    @property
    def dtype(self) -> dtypes.Type:
        """The dtype of samples."""
        return self._dtype

    @property
    def seed(self) -> int:
        """The seed of `sample`; 0 stands for none."""
        return self._seed

    @property
    def parameters(self) -> dict[str, Any]:
        """The arguments given at construction."""
        return self._settings

    @property
    def batch_shape(self) -> tuple[int, ...] | None:
        """The shape to which the parameters broadcast, or None if one was left out."""
        values = self._settings.get("param_dict", {}).values()
        if any(value is None for value in values):
            return None
        return common_shape(self.cls_name, map(Tensor, values))

    @property
    def broadcast_shape(self) -> tuple[int, ...] | None:
        """The same as `batch_shape`."""
        return self.batch_shape

    @property
    def is_scalar_batch(self) -> bool:
        """Whether `batch_shape` has no axes."""
        return not self.batch_shape

    def _formula(self, quantity: str, *args: Any, **kwargs: Any) -> Any:
        """`quantity` by the subclass's own formula for it, or for one that it follows from."""
        if (own := getattr(self, f"_{quantity}", None)) is not None:
            return own(*args, **kwargs)
        for source, convert in _SOURCES.get(quantity, {}).items():
            if (other := getattr(self, f"_{source}", None)) is not None:
                return convert(other(*args, **kwargs))
        raise NotImplementedError(f"{quantity} is not implemented for the {self.name} distribution")

    def _evaluate(self, quantity: str, leading: Args, args: Args, kwargs: dict[str, Any]) -> Tensor:
        """Every public method comes through here; `leading` are the arguments that are no parameters."""
        result: Tensor = self._formula(quantity, *leading, *args, **kwargs)
        return result

    def _at(self, quantity: str, value: Tensor, args: Args, kwargs: dict[str, Any]) -> Tensor:
        owner = f"{self.cls_name}.{quantity}"
        if _arguments.of_type(owner, "value", value, Tensor).is_complex():
            raise TypeError(f"{owner}: value must be real, but is {value.dtype}")
        return self._evaluate(quantity, (value,), args, kwargs)

    def prob(self, value: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        """The density at `value`, or the mass if the distribution is discrete."""
        return self._at("prob", value, args, kwargs)

    def log_prob(self, value: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        """The logarithm of `prob`."""
        return self._at("log_prob", value, args, kwargs)

    def cdf(self, value: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        """The probability of a draw that is at most `value`."""
        return self._at("cdf", value, args, kwargs)

    def log_cdf(self, value: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        """The logarithm of `cdf`."""
        return self._at("log_cdf", value, args, kwargs)

    def survival_function(self, value: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        """The probability of a draw above `value`."""
        return self._at("survival_function", value, args, kwargs)

    def log_survival(self, value: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        """The logarithm of `survival_function`."""
        return self._at("log_survival", value, args, kwargs)

    def mean(self, *args: Any, **kwargs: Any) -> Tensor:
        """The expected value."""
        return self._evaluate("mean", (), args, kwargs)

    def mode(self, *args: Any, **kwargs: Any) -> Tensor:
        """The value at which `prob` is greatest."""
        return self._evaluate("mode", (), args, kwargs)

    def sd(self, *args: Any, **kwargs: Any) -> Tensor:
        """The standard deviation."""
        return self._evaluate("sd", (), args, kwargs)

    def var(self, *args: Any, **kwargs: Any) -> Tensor:
        """The variance."""
        return self._evaluate("var", (), args, kwargs)

    def entropy(self, *args: Any, **kwargs: Any) -> Tensor:
        """The expectation of `-log_prob`."""
        return self._evaluate("entropy", (), args, kwargs)

    def kl_loss(self, dist: str, *args: Any, **kwargs: Any) -> Tensor:
        """KL(self || other). `dist` names the other's kind, and its parameters come before this one's."""
        return self._evaluate("kl_loss", (dist,), args, kwargs)

    def cross_entropy(self, dist: str, *args: Any, **kwargs: Any) -> Tensor:
        """The expectation of another distribution's `-log_prob`, with the arguments of `kl_loss`."""
        return self._evaluate("cross_entropy", (dist,), args, kwargs)

    def sample(self, *args: Any, **kwargs: Any) -> Tensor:
        """Draws. The first argument, `shape=()`, gives axes that come before those of the parameters."""
        return self._evaluate("sample", (), args, kwargs)

    def get_dist_args(self, *args: Any, **kwargs: Any) -> Any:
        """The parameters, in the order in which methods take them."""
        return self._formula("get_dist_args", *args, **kwargs)

    def get_dist_type(self) -> Any:
        """The name by which `kl_loss` knows this kind of distribution."""
        return self._formula("get_dist_type")

    def construct(self, name: str, *args: Any, **kwargs: Any) -> Any:
        """Calls the method called `name`."""
        if name not in _METHODS:
            raise NotImplementedError(f"{name} is not implemented for the {self.name} distribution")
        return getattr(self, name)(*args, **kwargs)
