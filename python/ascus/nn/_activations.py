"""Nonlinearities as Cells."""

from __future__ import annotations

from ascus import _arguments, _core, ops
from ascus import dtype as dtypes
from ascus._parameter import Parameter
from ascus._tensor import Tensor
from ascus.nn._cell import Cell
from ascus.nn._weights import make_parameter
from ascus.ops._guards import of_rank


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


class CELU(Cell):
    """`x` where it is positive, else `alpha * (exp(x / alpha) - 1)`."""

    def __init__(self, alpha: float = 1.0) -> None:
        super().__init__()
        self.alpha = _arguments.number(self.cls_name, "alpha", alpha)
        if not alpha:
            raise ValueError("CELU: alpha cannot be 0")

    def construct(self, x: Tensor) -> Tensor:
        return ops.celu(x, self.alpha)


class SeLU(Cell):
    """ELU with the constants that keep mean zero and variance one."""

    def construct(self, input_x: Tensor) -> Tensor:
        return ops.selu(input_x)


class RReLU(Cell):
    """LeakyReLU with a slope drawn between `lower` and `upper` for each element."""

    def __init__(self, lower: float = 1 / 8, upper: float = 1 / 3) -> None:
        super().__init__()
        self.lower = _arguments.number(self.cls_name, "lower", lower)
        self.upper = _arguments.number(self.cls_name, "upper", upper)
        _arguments.number("RReLU", "upper", upper, f"[{lower}, inf)")

    def construct(self, x: Tensor) -> Tensor:
        return ops.rrelu(x, self.lower, self.upper)


class FastGelu(Cell):
    """A cheaper approximation of GELU, by a sigmoid."""

    def construct(self, x: Tensor) -> Tensor:
        return ops.fast_gelu(x)


class GLU(Cell):
    """The first half of `x` along `axis`, times the sigmoid of the second."""

    def __init__(self, axis: int = -1) -> None:
        super().__init__()
        self.axis = _arguments.integer(self.cls_name, "axis", axis)

    def construct(self, x: Tensor) -> Tensor:
        return ops.glu(x, self.axis)


class Mish(Cell):
    """`x * tanh(softplus(x))`."""

    def construct(self, input_x: Tensor) -> Tensor:
        return ops.mish(input_x)


class Softsign(Cell):
    """`x / (1 + |x|)`."""

    def construct(self, x: Tensor) -> Tensor:
        return ops.softsign(x)


class Tanhshrink(Cell):
    """`x - tanh(x)`."""

    def construct(self, x: Tensor) -> Tensor:
        return ops.tanhshrink(x)


class Hardtanh(Cell):
    """`x`, clamped between `min_val` and `max_val`."""

    def __init__(self, min_val: float = -1.0, max_val: float = 1.0) -> None:
        super().__init__()
        self.min_val = _arguments.number(self.cls_name, "min_val", min_val)
        self.max_val = _arguments.number(self.cls_name, "max_val", max_val)
        _arguments.number("Hardtanh", "max_val", max_val, f"[{min_val}, inf)")

    def construct(self, x: Tensor) -> Tensor:
        return ops.hardtanh(x, self.min_val, self.max_val)


class HShrink(Cell):
    """Zero where `|x| <= lambd`, else `x`."""

    def __init__(self, lambd: float = 0.5) -> None:
        super().__init__()
        self.lambd = _arguments.number(self.cls_name, "lambd", lambd)

    def construct(self, input: Tensor) -> Tensor:
        return ops.hardshrink(input, self.lambd)


class SoftShrink(Cell):
    """`x` moved `lambd` towards zero, and no further."""

    def __init__(self, lambd: float = 0.5) -> None:
        super().__init__()
        self.lambd = _arguments.number(self.cls_name, "lambd", lambd, "[0, inf)")

    def construct(self, input: Tensor) -> Tensor:
        return ops.softshrink(input, self.lambd)


class Threshold(Cell):
    """`x` where it exceeds `threshold`, else `value`."""

    def __init__(self, threshold: float, value: float) -> None:
        super().__init__()
        self.threshold = _arguments.number(self.cls_name, "threshold", threshold)
        self.value = _arguments.number(self.cls_name, "value", value, "[-inf, inf]")

    def construct(self, input_x: Tensor) -> Tensor:
        return ops.threshold(input_x, self.threshold, self.value)


class Softmin(Cell):
    """The softmax of `-x` along `axis`."""

    def __init__(self, axis: int = -1) -> None:
        super().__init__()
        self.axis = _arguments.integer(self.cls_name, "axis", axis)

    def construct(self, x: Tensor) -> Tensor:
        return ops.softmin(x, self.axis)


class Softmax2d(Cell):
    """The softmax over the channels of [batch, channels, height, width], where batch is optional."""

    def construct(self, x: Tensor) -> Tensor:
        return _core.softmax(of_rank("Softmax2d", "the input", x, 3, 4), -3)


_BY_NAME: dict[str, type[Cell]] = {
    "fast_gelu" if cls is FastGelu else cls.__name__.lower(): cls
    for cls in (
        *(ReLU, ReLU6, LeakyReLU, PReLU, ELU, GELU, Sigmoid, LogSigmoid, SiLU, Tanh),
        *(HSigmoid, HSwish, Softmax, LogSoftmax, Softmin, Softmax2d, RReLU, FastGelu, Mish),
        *(Softsign, Tanhshrink, Hardtanh, HShrink, SoftShrink, CELU, SeLU, GLU),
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
