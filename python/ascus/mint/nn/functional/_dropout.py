"""Dropout that draws from `default_generator`."""

from __future__ import annotations

from ascus import _arguments
from ascus._generator import key_of
from ascus._tensor import Tensor
from ascus.ops._adapt import checked_tensor
from ascus.ops._dropout import dropped
from ascus.ops._pointwise import floating

__all__ = ["dropout", "dropout2d"]


def _dropout(op: str, x: Tensor, p: float, training: bool, inplace: bool, shared_axes: int) -> Tensor:
    _arguments.flag(op, "inplace", inplace)
    if not _arguments.flag(op, "training", training) or _arguments.number(op, "p", p, "[0, 1]") == 0:
        return checked_tensor(op, x)
    result = dropped(key_of(None), floating(op, x), p, shared_axes)[0]
    if inplace:
        x._write(result)
    return x if inplace else result


def dropout(input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    """In training, zeroes each element with probability `p` and scales the rest to keep the mean."""
    return _dropout("dropout", input, p, training, inplace, 0)


def dropout2d(input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    """`dropout` of whole channels: the first two axes are the batch and the channels."""
    if checked_tensor("dropout2d", input).ndim < 2:
        raise ValueError(f"dropout2d: needs a batch and channels, but the shape is {input.shape}")
    _arguments.number("dropout2d", "p", p, "[0, 1]")
    return _dropout("dropout2d", input, p, training, inplace, input.ndim - 2)
