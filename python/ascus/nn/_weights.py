"""How layers make their Parameters."""

import math

from ascus import dtype as dtypes
from ascus._parameter import Parameter
from ascus.initializer import Init, Uniform, initializer


def make_parameter(
    name: str, init: Init, shape: tuple[int, ...], dtype: dtypes.Type, trainable: bool = True
) -> Parameter:
    """A Parameter that `init` fills when it is first read."""
    try:
        return Parameter(initializer(init, shape, dtype), name, trainable)
    except (TypeError, ValueError) as error:
        raise type(error)(f"cannot make the Parameter {name!r}: {error}") from None


def or_uniform(init: "Init | None", fan_in: int) -> Init:
    """`init`, or else the default for weights and biases: uniform within ±1/sqrt(fan_in)."""
    return Uniform(1 / math.sqrt(fan_in)) if init is None else init
