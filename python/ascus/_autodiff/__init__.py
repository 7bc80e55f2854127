"""Function transforms: derivatives in both directions, and vectorising."""

from ascus._autodiff._custom import _no_grad, recompute
from ascus._autodiff._forward import jvp, linearize
from ascus._autodiff._gradients import GradOperation, get_grad, grad, value_and_grad, vjp
from ascus._autodiff._vmap import vmap

__all__ = [
    "GradOperation",
    "_no_grad",
    "get_grad",
    "grad",
    "jvp",
    "linearize",
    "recompute",
    "value_and_grad",
    "vjp",
    "vmap",
]
