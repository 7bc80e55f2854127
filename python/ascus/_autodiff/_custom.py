"""Ways to change how a computation is differentiated: not at all, by hand, or by computing it again."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ContextDecorator, contextmanager
from functools import update_wrapper
from typing import Any

from ascus import _arguments, _callbacks, _core, _tree
from ascus._parameter import Parameter
from ascus._tensor import Tensor


class _Paused(threading.local):
    def __init__(self) -> None:
        self.before: list[int] = []


_paused = _Paused()


class _no_grad(ContextDecorator):
    """A context, or a decorator, in which nothing is recorded for the gradients being taken around it."""

    def __enter__(self) -> None:
        _paused.before.append(_core.pause_gradients())

    def __exit__(self, *exception: object) -> None:
        _core.resume_gradients(_paused.before.pop())


def recompute(block: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """`block(*args, **kwargs)`, of which a gradient keeps only the inputs, and computes the rest again.

    Random numbers are drawn, and Parameters written, once. Gradients pass only through what it returns.
    """
    if not callable(block):
        raise TypeError(f"recompute: block must be a Cell or a function, but got {type(block).__name__}")
    skeletons = []

    def body() -> list[Tensor]:
        result = block(*args, **kwargs)
        skeletons.append(_tree.skeleton(result))
        return _tree.tensors(result)

    tensors = _core.recompute(body)
    return _tree.with_tensors(skeletons[0], tensors)


@contextmanager
def lent(places: Sequence[Tensor], values: Sequence[Tensor]) -> Iterator[None]:
    """Meanwhile, each of `places` holds the corresponding value."""
    own = [_core.exchange(place, value) for place, value in zip(places, values, strict=True)]
    try:
        yield
    finally:
        for place, value in zip(places[::-1], own[::-1], strict=True):
            _core.exchange(place, value)


def _fitted(name: str, gradient: Any, x: Tensor) -> Tensor | None:
    """A gradient in the shape of `x`. It is summed over the axes along which `x` was broadcast."""
    if isinstance(gradient, int | float):
        return _core.constant(x.shape, x.dtype, gradient)
    if not isinstance(gradient, Tensor | None):
        raise TypeError(f"{name} must return Tensors, but returned {type(gradient).__name__}")
    if gradient is None or gradient.shape == x.shape:
        return gradient
    aligned = zip(x.shape[::-1], gradient.shape[::-1], strict=False)
    if gradient.ndim < x.ndim or any(size not in (1, given) for size, given in aligned):
        raise RuntimeError(
            f"{name} returned a gradient of shape {gradient.shape} for an input of shape {x.shape}"
        )
    return _core.sum_to(gradient, x.shape)


def gradients_of(name: str, args: Sequence[Any], returned: Any) -> list[Tensor | None]:
    """One entry for each tensor in `args`, from one for each argument."""
    listed = list(returned) if isinstance(returned, tuple | list) else [returned]
    # Some return more, for Parameters or for inputs that were left to their defaults.
    del listed[len(args) :]
    with_tensors = [arg for arg in args if _tree.tensors(arg)]
    if len(listed) not in (len(args), len(with_tensors)):
        raise RuntimeError(
            f"{name} must return a gradient for each of {len(args)} input(s), but returned {len(listed)}"
        )
    gradients: list[Tensor | None] = []
    for arg, gradient in zip(args if len(listed) == len(args) else with_tensors, listed, strict=True):
        leaves = list(_tree.leaves(arg))
        shares = (
            [None] * len(leaves)
            if gradient is None or not _tree.tensors(arg)
            else list(_tree.leaves(gradient))
        )
        if len(shares) != len(leaves):
            raise TypeError(f"{name} must return a gradient nested like its input")
        pairs = zip(leaves, shares, strict=True)
        gradients += [_fitted(name, share, leaf) for leaf, share in pairs if isinstance(leaf, Tensor)]
    return gradients


def replaced_gradients(gradients: tuple[Tensor, ...], replacement: Any) -> tuple[Tensor, ...]:
    """The gradients that go on after a hook has returned `replacement`."""
    if replacement is None:
        return gradients
    listed = tuple(replacement) if isinstance(replacement, tuple | list) else (replacement,)
    if len(listed) != len(gradients):
        raise TypeError(f"a backward hook was given {len(gradients)} gradient(s), but returned {len(listed)}")
    return listed


def with_bprop(
    name: str, function: Callable[..., Any], bprop: Callable[..., Any], weights: Sequence[Parameter] = ()
) -> Callable[..., Any]:
    """`function`, differentiated by `bprop(*inputs, out, dout)`, which returns a gradient for each input.

    It may instead return a pair: those gradients, and a dict from some of `weights` to theirs.
    """

    def differentiable(*args: Any, **kwargs: Any) -> Any:
        if not _callbacks.is_recording():
            return function(*args, **kwargs)
        if kwargs:
            import inspect

            bound = inspect.signature(function).bind(*args, **kwargs)
            bound.apply_defaults()
            args, kwargs = bound.args, bound.kwargs
        inputs = _tree.tensors(args)
        operands = [_core.value_of(x) for x in (*inputs, *weights)]
        with _no_grad():
            result = function(*args, **kwargs)
        count, like_args, like_result = len(inputs), _tree.skeleton(args), _tree.skeleton(result)

        def rule(
            operands: Sequence[Tensor], outputs: Sequence[Tensor], cotangents: Sequence[Tensor]
        ) -> list[Tensor | None]:
            given = _tree.with_tensors(like_args, operands[:count])
            with lent(weights, operands[count:]):
                returned = bprop(
                    *given,
                    _tree.with_tensors(like_result, outputs),
                    _tree.with_tensors(like_result, cotangents),
                )
            by_weight = {}
            if (
                isinstance(returned, tuple)
                and len(returned) == 2
                and isinstance(returned[1], dict)
                and weights
            ):
                returned, by_weight = (
                    returned[0],
                    {id(weight): gradient for weight, gradient in returned[1].items()},
                )
            return [*gradients_of(name, given, returned), *(by_weight.get(id(weight)) for weight in weights)]

        return _tree.with_tensors(
            like_result, _callbacks.with_gradient(operands, _tree.tensors(result), rule)
        )

    return differentiable


class _CustomVjp:
    def __init__(self, fn: Callable[..., Any]) -> None:
        self.fwd = _arguments.function("custom_vjp", "fn", fn)
        self.bwd: Callable[..., Any] | None = None
        update_wrapper(self, fn, updated=())

    def defbwd(self, bwd: Callable[..., Any]) -> Callable[..., Any]:
        """Sets the derivative. It can be used as a decorator."""
        self.bwd = _arguments.function("defbwd", "bwd", bwd)
        return bwd

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        function = self.fwd if self.bwd is None else with_bprop("defbwd's function", self.fwd, self.bwd)
        return function(*args, **kwargs)


def custom_vjp(fn: Callable[..., Any] | None = None) -> Any:
    """Decorates a function with a method `defbwd`, which takes its derivative: `bwd(*inputs, out, dout)`."""
    return _CustomVjp if fn is None else _CustomVjp(fn)
