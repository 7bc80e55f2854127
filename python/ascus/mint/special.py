"""Special functions, under the names that PyTorch gives them."""

from ascus import _core
from ascus.mint.nn.functional._activations import log_softmax
from ascus.ops import erfc, exp2, expm1, log1p, sinc
from ascus.ops._pointwise import unary as _unary

__all__ = ["erfc", "exp2", "expm1", "log1p", "log_softmax", "round", "sinc"]

round = _unary("round", _core.round, "Each element rounded to a whole number; halves go to the even one.")
