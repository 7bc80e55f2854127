"""Function transforms: derivatives in both directions, and vectorising."""

from ascus._autodiff._custom import _no_grad, custom_vjp, recompute
from ascus._autodiff._forward import jvp, linearize
from ascus._autodiff._function import _Function
from ascus._autodiff._gradients import GradOperation, get_grad, grad, value_and_grad, vjp
from ascus._autodiff._jacobians import jacfwd, jacrev
from ascus._autodiff._taylor import derivative, jet
from ascus._autodiff._vmap import vmap

__all__ = [
    "GradOperation", "_Function", "_no_grad", "custom_vjp", "derivative", "get_grad", "grad", "jacfwd",
    "jacrev", "jet", "jvp", "linearize", "recompute", "value_and_grad", "vjp", "vmap",
]  # fmt: skip
