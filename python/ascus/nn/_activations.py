"""Nonlinearities as Cells."""

from __future__ import annotations

from ascus import _arguments, _core, ops
from ascus import dtype as dtypes
from ascus._parameter import Parameter
from ascus._tensor import Tensor
from ascus.nn._cell import Cell
from ascus.nn._weights import make_parameter


class ReLU(Cell):
    """`max(x, 0)`."""

    def construct(self, input: Tensor) -> Tensor:
        return _core.relu(input)


class ReLU6(Cell):
    """`min(max(x, 0), 6)`."""

    def construct(self, x: Tensor) -> Tensor:
        return ops.relu6(x)


class LeakyReLU(Cell):
    """`x` where it is positive, else `alpha * x`."""

    def __init__(self, alpha: float = 0.2) -> None:
        super().__init__()
        self.alpha = _arguments.number("LeakyReLU", "alpha", alpha)

    def construct(self, x: Tensor) -> Tensor:
        return ops.leaky_relu(x, self.alpha)


class PReLU(Cell):
    """LeakyReLU with learnt slopes that start at `w`: one in all, or one for each channel (axis 1)."""

    def __init__(self, channel: int = 1, w: float | list[float] | Tensor = 0.25) -> None:
        super().__init__()
        shape = (_arguments.integer("PReLU", "channel", channel, at_least=1),)
        init = Tensor(w, dtypes.float32) if isinstance(w, list) else w
        self.w: Parameter = make_parameter("a", init, shape, dtypes.float32)

    def construct(self, x: Tensor) -> Tensor:
        return ops.prelu(x, self.w)


class ELU(Cell):
    """`x` where it is positive, else `alpha * (exp(x) - 1)`."""

    def __init__(self, alpha: float = 1.0) -> None:
        super().__init__()
        self.alpha = _arguments.number("ELU", "alpha", alpha)

    def construct(self, x: Tensor) -> Tensor:
        return _core.elu(x, self.alpha)


class GELU(Cell):
    """`x` times the standard normal distribution function of `x`; by default its approximation by tanh."""

    def __init__(self, approximate: bool = True) -> None:
        super().__init__()
        self.approximate = _arguments.flag("GELU", "approximate", approximate)

    def construct(self, x: Tensor) -> Tensor:
        return _core.gelu(x, self.approximate)


class Sigmoid(Cell):
    """`1 / (1 + exp(-x))`."""

    def construct(self, x: Tensor) -> Tensor:
        return _core.sigmoid(x)


class LogSigmoid(Cell):
    """`log(sigmoid(x))`, without overflow."""

    def construct(self, input_x: Tensor) -> Tensor:
        return ops.logsigmoid(input_x)


class SiLU(Cell):
    """`x * sigmoid(x)`."""

    def construct(self, x: Tensor) -> Tensor:
        return ops.silu(x)


class Tanh(Cell):
    """The hyperbolic tangent."""

    def construct(self, x: Tensor) -> Tensor:
        return _core.tanh(x)


class HSigmoid(Cell):
    """`relu6(x + 3) / 6`."""

    def construct(self, input: Tensor) -> Tensor:
        return ops.hardsigmoid(input)


class HSwish(Cell):
    """`x * relu6(x + 3) / 6`."""

    def construct(self, input: Tensor) -> Tensor:
        return ops.hardswish(input)


class Softmax(Cell):
    """`exp(x)`, scaled to sum to one along `axis`."""

    def __init__(self, axis: int | tuple[int] = -1) -> None:
        super().__init__()
        only = axis[0] if isinstance(axis, tuple) and len(axis) == 1 else axis
        self.axis = _arguments.integer("Softmax", "axis", only)

    def construct(self, input: Tensor) -> Tensor:
        return _core.softmax(input, self.axis)


class LogSoftmax(Cell):
    """`log(softmax(x))` along `axis`, without overflow."""

    def __init__(self, axis: int = -1) -> None:
        super().__init__()
        self.axis = _arguments.integer("LogSoftmax", "axis", axis)

    def construct(self, x: Tensor) -> Tensor:
        return _core.log_softmax(x, self.axis)


_BY_NAME: dict[str, type[Cell]] = {
    cls.__name__.lower(): cls
    for cls in (
        *(ReLU, ReLU6, LeakyReLU, PReLU, ELU, GELU, Sigmoid, LogSigmoid, SiLU, Tanh),
        *(HSigmoid, HSwish, Softmax, LogSoftmax),
    )
}


def get_activation(name: str | None, prim_name: str | None = None) -> Cell | None:
    """A new activation, given its class's name in lower case. Errors name `prim_name` as the caller."""
    if name is None:
        return None
    if name not in _BY_NAME:
        owner = prim_name or "get_activation"
        raise KeyError(f"{owner}: unknown activation {name!r}. The names are: {', '.join(_BY_NAME)}")
    return _BY_NAME[name]()
