"""`ops.Custom` with a function of NumPy arrays."""

import numpy as np
import pytest

import ascus
from ascus import Tensor, ops
from tests.transforms.helpers import NESTINGS, X, Y, check_nesting, close, compiled, either_way, of_sine

x, y = Tensor(X), Tensor(Y)


def first(*given):
    return given[0]


sine = ops.Custom(np.sin, first, first, bprop=lambda x, out, dout: (dout * cosine(x),))
cosine = ops.Custom(np.cos, first, first, bprop=lambda x, out, dout: (-dout * sine(x),))


@pytest.mark.parametrize("nesting", NESTINGS)
def test_transforms(nesting):
    check_nesting(nesting, sine, of_sine)


@either_way
def test_several_outputs_and_a_number(staged):
    op = ops.Custom(lambda a, b, k: (a * k + b, a.argmax()), ((3,), ()), (ascus.float64, ascus.int64))
    close(staged(op)(x, y, 2), (2 * X + Y, np.array(2)))


def test_it_runs_at_every_call_in_order_even_if_unused():
    seen = []
    note = ops.Custom(lambda a: seen.append(a.item()), (), ())
    unused = ops.Custom(lambda a: seen.append(a.item()) or a, first, first)
    function = compiled(lambda x: [note(x[0]), unused(x[1]), note(x[2])][0])
    assert (function(x), function(y)) == (None, None)
    assert seen == [*X, *Y]


@either_way
def test_arrays_are_not_shared_with_the_function(staged):
    reused = np.zeros(3)

    def scribble(a):
        reused[:] = a
        a[:] = 0
        return reused

    op = staged(ops.Custom(scribble, first, first))
    close((op(x), op(y), x), (X, Y, X))


def test_one_graph_serves_every_size():
    function = ascus.jit(lambda x: sine(x) + 1, dynamic=1, fullgraph=True)
    for size in range(2, 7):
        close(function(Tensor(np.arange(size) / 2)), np.sin(np.arange(size) / 2) + 1)
    assert len(ascus.explain(function, x).graphs[0].compiles) == 2


@either_way
def test_without_bprop_only_a_gradient_that_is_needed_fails(staged):
    plain, index = ops.Custom(np.sin, first, first), ops.Custom(np.argmax, (), ascus.int64)
    with pytest.raises(RuntimeError, match="sin has no bprop"):
        staged(ascus.grad(plain))(x)
    close(staged(ascus.grad(lambda x, y: x * plain(y)))(x, y), np.sin(Y))
    close(ascus.grad(staged(lambda x, y: x * plain(y)))(x, y), np.sin(Y))
    close(staged(ascus.grad(lambda x: x * ops.stop_gradient(plain(x))))(x), np.sin(X))
    close(staged(ascus.grad(lambda x: x * index(x)))(x), np.full(3, 2))


@either_way
def test_the_registered_dtypes_are_enforced(staged):
    pair = ops.DataType.F32_Default
    record = ops.CustomRegOp().input(0, "x").output(0, "y").dtype_format(pair, pair).get_op_info()

    @ops.custom_info_register(record)
    def double(a):
        return a * 2

    op = staged(ops.Custom(double, first, first))
    close(op(x.float()), 2 * X)
    with pytest.raises(TypeError, match="float64"):
        op(x)


MISTAKES = [
    (ValueError, "declared", lambda: ops.Custom(np.sin, (2,), first)(x)),
    (ValueError, "declared", lambda: ops.Custom(np.sin, first, ascus.int32)(x)),
    (ValueError, "1 output", lambda: ops.Custom(np.modf, first, first)(x)),
    (ValueError, "known", lambda: ops.Custom(np.sin, (-1,), first)(x)),
    (TypeError, "shape", lambda: ops.Custom(np.sin, None, first)(x)),
    (TypeError, "dtype", lambda: ops.Custom(np.sin, first)(x)),
    (TypeError, "callable", lambda: ops.Custom("sin", first, first)),
    (ValueError, "func_type", lambda: ops.Custom(np.sin, func_type="other")),
    (NotImplementedError, "julia", lambda: ops.Custom("f.jl:M:f", func_type="julia")),
    (ZeroDivisionError, "zero", lambda: ops.Custom(lambda a: 1 // 0, first, first)(x)),
]


@either_way
@pytest.mark.parametrize(("error", "words", "mistake"), MISTAKES)
def test_mistakes(staged, error, words, mistake):
    with pytest.raises(error, match=words):
        staged(mistake)()
