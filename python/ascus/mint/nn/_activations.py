"""Nonlinearities as Cells. With `inplace`, the result is written into the input."""

from __future__ import annotations

from ascus import _arguments, nn
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.mint.nn import functional as F
from ascus.nn._cell import Cell
from ascus.nn._weights import make_parameter


class ReLU(Cell):
    """`max(x, 0)`."""

    def __init__(self, inplace: bool = False) -> None:
        super().__init__()
        self.inplace = _arguments.flag(self.cls_name, "inplace", inplace)

    def construct(self, input: Tensor) -> Tensor:
        return F.relu(input, self.inplace)


class ReLU6(Cell):
    """`min(max(x, 0), 6)`."""

    def __init__(self, inplace: bool = False) -> None:
        super().__init__()
        self.inplace = _arguments.flag(self.cls_name, "inplace", inplace)

    def construct(self, input: Tensor) -> Tensor:
        return F.relu6(input, self.inplace)


class ELU(Cell):
    """`x` where it is positive, else `alpha * (exp(x) - 1)`."""

    def __init__(self, alpha: float = 1.0, inplace: bool = False) -> None:
        super().__init__()
        self.alpha = _arguments.number(self.cls_name, "alpha", alpha)
        self.inplace = _arguments.flag(self.cls_name, "inplace", inplace)

    def construct(self, input: Tensor) -> Tensor:
        return F.elu(input, self.alpha, self.inplace)


class SELU(Cell):
    """ELU with the constants that keep mean zero and variance one."""

    def construct(self, input: Tensor) -> Tensor:
        return F.selu(input)


class GELU(Cell):
    """`x` times the standard normal distribution function of `x`: exact, or "tanh"."""

    def __init__(self, approximate: str = "none") -> None:
        super().__init__()
        self.approximate = approximate
        _arguments.one_of("GELU", "approximate", approximate, "none", "tanh")

    def construct(self, input: Tensor) -> Tensor:
        return F.gelu(input, approximate=self.approximate)


class GLU(Cell):
    """The first half along `dim`, times the sigmoid of the second."""

    def __init__(self, dim: int = -1) -> None:
        super().__init__()
        self.dim = _arguments.integer(self.cls_name, "dim", dim)

    def construct(self, input: Tensor) -> Tensor:
        return F.glu(input, self.dim)


class SiLU(Cell):
    """`x * sigmoid(x)`."""

    def __init__(self, inplace: bool = False) -> None:
        super().__init__()
        self.inplace = _arguments.flag(self.cls_name, "inplace", inplace)

    def construct(self, x: Tensor) -> Tensor:
        return F.silu(x, self.inplace)


class Mish(Cell):
    """`x * tanh(softplus(x))`."""

    def construct(self, input: Tensor) -> Tensor:
        return F.mish(input)


class Sigmoid(Cell):
    """`1 / (1 + exp(-x))`."""

    def construct(self, input: Tensor) -> Tensor:
        return F.sigmoid(input)


class LogSigmoid(Cell):
    """`log(sigmoid(x))`, without overflow."""

    def construct(self, input: Tensor) -> Tensor:
        return F.logsigmoid(input)


class Tanh(Cell):
    """The hyperbolic tangent."""

    def construct(self, input: Tensor) -> Tensor:
        return F.tanh(input)


class Hardtanh(Cell):
    """`x`, clamped between `min_val` and `max_val`."""

    def __init__(self, min_val: float = -1.0, max_val: float = 1.0, inplace: bool = False) -> None:
        super().__init__()
        self.min_val = _arguments.number(self.cls_name, "min_val", min_val)
        self.max_val = _arguments.number(self.cls_name, "max_val", max_val)
        self.inplace = _arguments.flag(self.cls_name, "inplace", inplace)

    def construct(self, input: Tensor) -> Tensor:
        return F.hardtanh(input, self.min_val, self.max_val, self.inplace)


class Threshold(Cell):
    """`x` where it exceeds `threshold`, else `value`."""

    def __init__(self, threshold: float, value: float, inplace: bool = False) -> None:
        super().__init__()
        self.threshold = _arguments.number(self.cls_name, "threshold", threshold)
        self.value = _arguments.number(self.cls_name, "value", value, "[-inf, inf]")
        self.inplace = _arguments.flag(self.cls_name, "inplace", inplace)

    def construct(self, input: Tensor) -> Tensor:
        return F.threshold(input, self.threshold, self.value, self.inplace)


class Softmax(Cell):
    """`exp(x)`, scaled to sum to one along `dim`."""

    def __init__(self, dim: int | None = None) -> None:
        super().__init__()
        self.dim = dim

    def construct(self, input: Tensor) -> Tensor:
        return F.softmax(input, self.dim)


class LogSoftmax(Cell):
    """`log(softmax(x))` along `dim`, without overflow."""

    def __init__(self, dim: int | None = None) -> None:
        super().__init__()
        self.dim = dim

    def construct(self, x: Tensor) -> Tensor:
        return F.log_softmax(x, self.dim)


class Hardshrink(nn.HShrink):
    """Zero where `|x| <= lambd`, else `x`."""


class Softshrink(nn.SoftShrink):
    """`x` moved `lambd` towards zero, and no further."""


class Hardsigmoid(nn.HSigmoid):
    """`relu6(x + 3) / 6`."""


class Hardswish(nn.HSwish):
    """`x * relu6(x + 3) / 6`."""


class PReLU(Cell):
    """LeakyReLU with learnt slopes that start at `init`: one in all, or one for each channel (axis 1)."""

    def __init__(self, num_parameters: int = 1, init: float = 0.25, dtype: dtypes.Type | None = None) -> None:
        super().__init__()
        self.num_parameters = _arguments.integer("PReLU", "num_parameters", num_parameters, at_least=1)
        self.weight = make_parameter("weight", init, (num_parameters,), dtype or dtypes.float32)

    def construct(self, input: Tensor) -> Tensor:
        return F.prelu(input, self._cast(self.weight))
