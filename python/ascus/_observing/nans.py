"""Stopping at the first op whose result holds a NaN."""

import linecache

from ascus import _core
from ascus import dtype as dtypes
from ascus._observing import inspectors
from ascus._tensor import Tensor


def _nan_count(x: Tensor) -> int:
    return int((x != x).sum()) if x.is_floating_point() or x.is_complex() else 0


def _described(x: Tensor) -> str:
    head = f"{x.dtype}{list(x.shape)}"
    if x.size == 0 or x.is_complex() or x.dtype is dtypes.string:
        return head
    if count := _nan_count(x):
        return f"{head}, with {count} NaN"
    return f"{head}, from {x.min().item():g} to {x.max().item():g}"


def check(op: _core.Application) -> None:
    """An `Inspector`."""
    if not (count := sum(map(_nan_count, op.results))):
        return
    deed = "passed on" if any(map(_nan_count, op.operands)) else "made"
    code = linecache.getline(op.source.file, op.source.line).strip()
    lines = [f"{inspectors.where(op)} {deed} {count} NaN", *[f"    {code}"] * bool(code)]
    lines += [f"  operand {position}: {_described(x)}" for position, x in enumerate(op.operands)]
    raise FloatingPointError("\n".join(lines))
