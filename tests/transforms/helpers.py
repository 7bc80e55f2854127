import numpy as np
import pytest

import ascus
from ascus import Tensor, nn

X = np.array([0.5, -1.25, 2.0])
Y = np.array([1.5, 0.25, -0.75])


def close(got, want):
    """Tuples and lists exactly where `want` has them, and tensors with its shapes and elements."""
    if isinstance(want, tuple | list):
        assert type(got) is type(want)
        for pair in zip(got, want, strict=True):
            close(*pair)
    elif isinstance(want, str | int):
        assert got == want
    else:
        assert isinstance(got, Tensor)
        assert got.shape == np.shape(want)
        np.testing.assert_allclose(got.asnumpy(), want, rtol=1e-5, atol=1e-6)


class Calls(nn.Cell):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def construct(self, *args):
        return self.function(*args)


def as_is(function):
    return function


def compiled(function):
    return ascus.jit(lambda *args: function(*args), fullgraph=True)


#: Runs a test with `staged` leaving a function alone, and then compiling it.
either_way = pytest.mark.parametrize("staged", [as_is, compiled])


def forward(function):
    return lambda x: ascus.jvp(function, x, ascus.ops.ones_like(x))[1]


def reverse(function):
    def derivative(x):
        result, pull_back = ascus.vjp(function, x)
        return pull_back(ascus.ops.ones_like(result))[0]

    return derivative


def mapped(function):
    return lambda x: ascus.vmap(function)(ascus.ops.stack([x * 0.5, x]))[1]


def recomputed(function):
    return lambda x: ascus.recompute(function, x)


def summed(jacobian):
    return lambda function: lambda x: jacobian(function)(x).sum(0)


#: Each takes an elementwise function to another: its derivative of this order.
TRANSFORMS = {
    "jit": (compiled, 0),
    "vmap": (mapped, 0),
    "recompute": (recomputed, 0),
    "grad": (ascus.grad, 1),
    "value_and_grad": (lambda f: lambda x: ascus.value_and_grad(f)(x)[1], 1),
    "GradOperation": (ascus.ops.GradOperation(), 1),
    "vjp": (reverse, 1),
    "jvp": (forward, 1),
    "linearize": (lambda f: lambda x: ascus.ops.linearize(f, x)[1](ascus.ops.ones_like(x)), 1),
    "jacfwd": (summed(ascus.jacfwd), 1),
    "jacrev": (summed(ascus.jacrev), 1),
    "derivative": (lambda f: lambda x: ascus.ops.derivative(f, x, 1)[1], 1),
}

#: Innermost first. What a hand-written derivative has to survive.
NESTINGS = [
    "", "jit", "vmap", "grad", "jvp", "jacrev", "jacfwd", "grad jit", "jit grad", "vmap grad", "grad vmap",
    "vmap vmap", "recompute grad", "grad grad", "jit grad grad", "grad jit grad", "grad grad jit", "jvp grad",
    "grad jvp", "vmap grad jit", "jit vmap grad", "grad grad grad", "vmap grad grad", "jit jvp",
    "jit grad grad grad", "recompute grad grad",
]  # fmt: skip


def check_nesting(nesting, function, derivative_of_order):
    """`function` is elementwise, and `derivative_of_order(n, x)` is its n-th derivative in NumPy."""
    order = 0
    for name in nesting.split():
        transform, step = TRANSFORMS[name]
        function, order = transform(function), order + step
    # The second call finds any graph compiled, and must not see the first one's tensors.
    for x in (X, Y):
        close(function(Tensor(x)), derivative_of_order(order, x))


def of_sine(order, x):
    return np.sin(x + order * np.pi / 2)


def of_doubled_exp(order, x):
    """Of exp, where a hand-written rule claims that the derivative is twice the result."""
    return 2.0**order * np.exp(x)
