"""Casts the operands of products and convolutions, which unlike other ops do not promote mixed dtypes."""

import functools
from collections.abc import Callable
from typing import Any

from ascus import _core, _tree
from ascus import dtype as dtypes
from ascus._interposing import Handlers, Site, interposed
from ascus._tensor import Tensor

#: The purpose for which calls are interposed. The innermost choice of precision is the one that holds.
PRECISION = "precision"


def cast_floats(dtype: dtypes.Type, value: Any) -> Any:
    """`value` with its tensors of 16 and 32-bit floats cast to `dtype`."""

    def one(x: Tensor) -> Tensor:
        return _core.cast(x, dtype) if x.is_floating_point() and x.dtype is not dtypes.float64 else x

    return _tree.map_tensors(one, value)


def around_products(handler: Callable[..., Any]) -> Handlers:
    """Gives `handler` every product and convolution, however it is spelled."""

    names = ("attention", "conv", "conv_transpose", "dense", "matmul")
    sites: list[Site] = [*((_core, name) for name in names), (Tensor, "__matmul__")]
    return dict.fromkeys(sites, handler)


@functools.cache
def _matching(dtype: dtypes.Type) -> Handlers:
    def call(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        if len({x.dtype for x in args if isinstance(x, Tensor) and x.is_floating_point()}) > 1:
            args = cast_floats(dtype, args)
        return function(*args, **kwargs)

    return around_products(call)


def computing_in(dtype: dtypes.Type, construct: Callable[..., Any]) -> Callable[..., Any]:
    """`construct`, in which a product of mixed floats, as of an input and a stored weight, is in `dtype`."""

    def scoped(*args: Any, **kwargs: Any) -> Any:
        with interposed(PRECISION, _matching(dtype)):
            return construct(*args, **kwargs)

    return scoped
