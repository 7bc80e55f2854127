"""Applying a kernel that the engine cannot see into, from what was declared of its results."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ascus import _callbacks, _core, _tree
from ascus._tensor import Tensor
from ascus.dtype import Type


def declared_results(op: str, shape: Any, dtype: Any) -> Any:
    """A stand-in for the result, or a tuple of them where `dtype` is a sequence. They take no memory."""
    if isinstance(dtype, tuple | list):
        if not isinstance(shape, tuple | list) or len(shape) != len(dtype):
            raise ValueError(f"{op}: {len(dtype)} output dtypes need as many shapes, but got {shape!r}")
        return tuple(declared_results(op, *pair) for pair in zip(shape, dtype, strict=True))
    if not isinstance(dtype, Type):
        raise TypeError(f"{op}: the dtype of an output must be a dtype, but got {dtype!r}")
    if not isinstance(shape, tuple | list) or not all(hasattr(size, "__index__") for size in shape):
        raise TypeError(f"{op}: the shape of an output must be a sequence of ints, but got {shape!r}")
    if any(size < 0 for size in shape):
        raise ValueError(f"{op}: the shape of an output must be known before it runs, but got {shape}")
    return _core.constant(tuple(shape), dtype, 0)


def call_python(
    op: str, function: Callable[..., Any], args: Sequence[Any], like: Any, is_ordered: bool
) -> Any:
    """`function(*args)` once the tensors have elements. It returns tensors or arrays, as `like` declares."""
    like_args, is_single = _tree.skeleton(tuple(args)), isinstance(like, Tensor)

    def kernel(*operands: Tensor) -> list[Tensor]:
        import numpy as np

        returned = function(*_tree.with_tensors(like_args, operands))
        if returned is None:
            return []
        is_several = isinstance(returned, tuple) or (isinstance(returned, list) and not is_single)
        # Arrays are copied, since the function may fill the same ones again at its next call.
        return [
            y if isinstance(y, Tensor) else Tensor(np.asarray(y))
            for y in (returned if is_several else [returned])
        ]

    results = _callbacks.host_call(op, kernel, _tree.tensors(tuple(args)), _tree.tensors(like), is_ordered)
    return _tree.with_tensors(like, results)


def without_derivative(op: str, args: Sequence[Any], result: Any) -> Any:
    """`result`, through which a gradient is an error rather than a silent zero."""

    def refuse(*_: Any) -> Any:
        raise RuntimeError(
            f"{op} has no bprop, so it cannot be differentiated: give it one, or use stop_gradient"
        )

    if not _callbacks.is_recording():
        return result
    # Indices and masks have no derivative to miss.
    inexact = [y for y in _tree.tensors(result) if y.is_floating_point() or y.is_complex()]
    guarded = dict(
        zip(
            map(id, inexact),
            _callbacks.with_gradient(_tree.tensors(tuple(args)), inexact, refuse),
            strict=True,
        )
    )
    return _tree.map_tensors(lambda y: guarded.get(id(y), y), result)
