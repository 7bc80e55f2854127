"""Kernels that users write as loops over NumPy arrays, in MindSpore's hybrid language."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from functools import cache, partial, update_wrapper
from types import FunctionType
from typing import Any

import numpy as np

from ascus import _arguments
from ascus._tensor import Tensor
from ascus.dtype import dtype_to_nptype
from ascus.ops._custom._records import custom_info_register

_FROM_NUMPY = """
    abs ceil cos exp expm1 float16 float32 float64 floor int8 int16 int32 int64 isfinite isinf isnan log power
    round sign sin sqrt tanh uint8 uint16 uint32 uint64
"""


def _allocate(shape: Sequence[int], dtype: Any = "float32", scope: str = "global") -> Any:
    return np.zeros(shape, dtype)


@cache
def _built_in_names() -> dict[str, Any]:
    return {
        **{name: getattr(np, name) for name in _FROM_NUMPY.split()},
        **{name: getattr(np, f"arc{name[1:]}") for name in ("acos", "asin", "atan", "atan2")},
        # These tell a compiler how it may run a loop, and mean the same as `range`.
        **dict.fromkeys(("serial", "vectorize", "parallel", "reduce"), range),
        "allocate": _allocate,
        "output_tensor": _allocate,
        "block_realize": nullcontext,
        "grid": lambda sizes: itertools.product(*map(range, sizes)),
        "ceil_div": lambda a, b: -(-a // b),
        "erf": math.erf,
        "rsqrt": lambda x: 1 / np.sqrt(x),
        "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    }


class HybridKernel:
    """What `kernel` makes of a function."""

    def __init__(self, function: FunctionType) -> None:
        update_wrapper(self, function)
        self._function = function
        self._known_results: dict[object, tuple[Any, Any]] = {}

    def __call__(self, *arrays: Any) -> Any:
        own = self._function
        names = own.__globals__ | _built_in_names()
        function = FunctionType(own.__code__, names, own.__name__, own.__defaults__, own.__closure__)
        function.__kwdefaults__ = own.__kwdefaults__
        return function(*arrays)

    def results_for(self, args: Sequence[Any]) -> tuple[Any, Any]:
        """The shape and dtype of its result, or tuples of them, as found by running it once on zeros."""
        key = tuple((x.shape, x.dtype) if isinstance(x, Tensor) else repr(x) for x in args)
        if key not in self._known_results:
            with np.errstate(all="ignore"):
                found = self(
                    *(
                        np.zeros(x.shape, dtype_to_nptype(x.dtype)) if isinstance(x, Tensor) else x
                        for x in args
                    )
                )
            results = [Tensor(y) for y in (found if isinstance(found, tuple) else [found])]
            shapes, dtypes = tuple(y.shape for y in results), tuple(y.dtype for y in results)
            self._known_results[key] = (
                (shapes, dtypes) if isinstance(found, tuple) else (shapes[0], dtypes[0])
            )
        return self._known_results[key]


def kernel(
    fn: Callable[..., Any] | None = None, reg_info: Any = None, compile_attrs: Mapping[str, Any] | None = None
) -> Any:
    """Decorates a function of NumPy arrays, so that it can use `output_tensor`, `grid` and their kin.

    `Custom` needs no output shapes for it. It is interpreted, so `compile_attrs` changes nothing.
    """
    _arguments.of_type("kernel", "compile_attrs", compile_attrs, dict, type(None))
    if fn is None:
        return partial(kernel, reg_info=reg_info, compile_attrs=compile_attrs)
    if not isinstance(fn, FunctionType):
        raise TypeError(f"kernel: fn must be a Python function, but got {type(fn).__name__}")
    records = () if reg_info is None else reg_info if isinstance(reg_info, tuple | list) else (reg_info,)
    return custom_info_register(*records)(HybridKernel(fn))
