"""What each transform returns and raises. The structures and the error types are MindSpore's."""

import numpy as np
import pytest

import ascus
from ascus import Parameter, ParameterTuple, Tensor, nn, ops
from tests.transforms.helpers import Calls, X, Y, close, either_way

x, y = Tensor(X), Tensor(Y)
W, B = np.array([2.0, 3.0, 4.0]), np.zeros(3)
w, b = Parameter(W, "w"), Parameter(B, "b")
ONES = np.ones(3)


def one(x, y):
    return x * y * w + b


def two(x, y):
    return x * y * w + b, x + y * y


OUT, AUX = X * Y * W, X + Y * Y
DX, DY, DW = Y * W, X * W, X * Y

GRADIENTS = [
    ({}, DX),
    ({"grad_position": (1,)}, DY),
    ({"grad_position": (1, 0)}, (DY, DX)),
    ({"grad_position": None, "weights": w}, DW),
    ({"grad_position": None, "weights": [w]}, (DW,)),
    ({"weights": ParameterTuple([w, b])}, (DX, (DW, ONES))),
    ({"grad_position": (0, 1), "weights": w}, ((DX, DY), DW)),
    ({"return_ids": True}, (0, DX)),
    ({"grad_position": (0, 1), "weights": [w], "return_ids": True}, (((0, DX), (1, DY)), (("w", DW),))),
]


@either_way
@pytest.mark.parametrize(("options", "want"), GRADIENTS)
def test_grad_and_value_and_grad(staged, options, want):
    close(staged(ascus.grad(one, **options))(x, y), want)
    close(ascus.grad(staged(one), **options)(x, y), want)
    close(staged(ascus.value_and_grad(one, **options))(x, y), (OUT, want))
    close(staged(ascus.grad(two, has_aux=True, **options))(x, y), (want, (AUX,)))
    close(staged(ascus.value_and_grad(two, has_aux=True, **options))(x, y), ((OUT, AUX), want))


@either_way
def test_get_grad(staged):
    def look_up(x, y):
        gradients = ascus.grad(one, (0, 1), [w, b], return_ids=True)(x, y)
        return ascus.get_grad(gradients, 1), ascus.get_grad(gradients, w)

    close(staged(look_up)(x, y), (DY, DW))


@pytest.mark.usefixtures("mode")
@pytest.mark.parametrize("sens", [False, True])
@pytest.mark.parametrize(("get_all", "get_by_list"), [(0, 0), (1, 0), (0, 1), (1, 1)])
def test_grad_operation(get_all, get_by_list, sens):
    scale = Y if sens else 1
    inputs, weights = (DX * scale, DY * scale), (DW * scale,)
    want = [[inputs[0], weights], [inputs, (inputs, weights)]][get_all][get_by_list]
    gradient = ops.GradOperation(bool(get_all), bool(get_by_list), sens)(Calls(one), ParameterTuple([w]))
    args = (x, y, y) if sens else (x, y)
    close(gradient(*args), want)
    close(Calls(gradient)(*args), want)


@either_way
def test_jvp_and_linearize(staged):
    tangents = (DX * Y + DY * X, Y + 2 * Y * X)
    close(staged(lambda x, y: ascus.jvp(two, (x, y), (y, x)))(x, y), ((OUT, AUX), tangents))
    close(staged(lambda x, y: ascus.jvp(two, (x, y), (y, x), True))(x, y), (OUT, tangents[0], AUX))
    close(staged(lambda x, y: ops.linearize(two, (x, y))[1]((y, x)))(x, y), tangents)
    close(staged(nn.Jvp(two))(x, y, (y, x)), ((OUT, AUX), tangents))
    close(staged(nn.Jvp(ops.square))(x, y), (X * X, 2 * X * Y))


@either_way
def test_vjp(staged):
    def pulled(x, y):
        result, pull_back, aux = ascus.vjp(two, x, y, weights=[w], has_aux=True)
        return result, pull_back(x), pull_back(y)[1], aux

    close(staged(pulled)(x, y), (OUT, ((DX * X, DY * X), (DW * X,)), (DW * Y,), AUX))
    close(staged(nn.Vjp(two))(x, y, (x, y)), ((OUT, AUX), (DX * X + Y, DY * X + 2 * Y * Y)))
    close(staged(nn.Vjp(ops.square))(x, y), (X * X, 2 * X * Y))


@either_way
@pytest.mark.parametrize("jacobian", [ascus.jacfwd, ascus.jacrev])
def test_jacobians(staged, jacobian):
    of_first, of_second = (np.diag(DX), np.diag(DY)), (np.eye(3), np.diag(2 * Y))
    close(staged(jacobian(one))(x, y), of_first[0])
    close(staged(jacobian(two, (1,)))(x, y), (of_first[1], of_second[1]))
    close(staged(jacobian(two, (0, 1)))(x, y), (of_first, of_second))
    close(staged(jacobian(two, (0, 1), has_aux=True))(x, y), (of_first, AUX))


@either_way
@pytest.mark.parametrize("jacobian", [ascus.jacfwd, ascus.jacrev])
def test_a_jacobian_has_the_outputs_axes_first(staged, jacobian):
    matrix = np.arange(6.0).reshape(2, 3)
    want = np.einsum("ik,j->ikj", np.eye(2), X)
    close(staged(jacobian(lambda m, scale: m @ x * scale))(Tensor(matrix), 2), 2 * want)
    close(staged(jacobian(ops.sum))(Tensor(np.zeros((0, 2)))), np.zeros((0, 2)))
    close(staged(jacobian(ops.square))(Tensor(3.0)), 6.0)
    close(staged(jacobian(lambda z: z * z))(Tensor(np.array([1 + 2j]))), np.array([[2 + 4j]]))
    close(staged(ascus.jacfwd(jacobian(ops.prod)))(x), np.prod(X) / np.outer(X, X) * (1 - np.eye(3)))


@either_way
def test_jet(staged):
    # Faa di Bruno's formula.
    first, second, third = Y, X, ONES
    rows = [first, first**2 + second, first**3 + 3 * first * second + third]
    got = staged(lambda x, series: ops.jet(ops.exp, x, series))(x, Tensor(np.stack([first, second, third])))
    close(got, (np.exp(X), np.exp(X) * np.stack(rows)))
    line = Tensor(np.stack([ONES, B]))
    want = [np.stack([DX + DY, 2 * W]), np.stack([1 + 2 * Y, 2 * ONES])]
    close(staged(lambda x, y: ops.jet(two, (x, y), (line, line)))(x, y), ([OUT, AUX], want))


@either_way
def test_derivative(staged):
    close(staged(lambda x: ops.derivative(ops.sin, x, 5))(x), (np.sin(X), np.cos(X)))
    close(staged(lambda x, y: ops.derivative(one, (x, y), 2))(x, y), (OUT, 2 * W))
    close(staged(lambda n: ops.derivative(ops.square, n, 3))(Tensor([1, 2])), (np.array([1, 4]), np.zeros(2)))


@either_way
def test_stop_gradient(staged):
    close(staged(ascus.grad(lambda x: x * ops.StopGradient()((x, x))[1]))(x), X)


ERRORS = [
    (ValueError, "both be None", lambda: ascus.grad(one, None)),
    (ValueError, "at least 0", lambda: ascus.grad(one, -1)),
    (ValueError, "twice", lambda: ascus.grad(one, (0, 0))),
    (RuntimeError, "empty", lambda: ascus.grad(one, ())),
    (TypeError, "grad_position", lambda: ascus.grad(one, [0])),
    (RuntimeError, "out of range", lambda: ascus.grad(one, 3)(x, y)),
    (ValueError, "two outputs", lambda: ascus.grad(one, has_aux=True)(x, y)),
    (RuntimeError, "no gradient", lambda: ascus.get_grad(ascus.grad(one, return_ids=True)(x, y), 1)),
    (TypeError, "identifier", lambda: ascus.get_grad((), "w")),
    (TypeError, "get_all", lambda: ops.GradOperation(1)),
    (RuntimeError, "2 outputs", lambda: ops.GradOperation(sens_param=True)(two)(x, y, x)),
    (RuntimeError, "2 outputs", lambda: ascus.vjp(two, x, y)[1](x)),
    (ValueError, "2 tangents", lambda: ascus.jvp(ops.exp, x, (x, y))),
    (ValueError, "shape", lambda: ascus.jvp(ops.exp, x, y[:2])),
    (TypeError, "inputs", lambda: ascus.jvp(ops.exp, 1.0, 1.0)),
    (ValueError, "out of range", lambda: ascus.jacrev(ops.exp, 1)(x)),
    (ValueError, "two outputs", lambda: ascus.jacfwd(ops.exp, has_aux=True)(x)),
    (ValueError, "at least 1", lambda: ops.derivative(ops.exp, x, 0)),
    (ValueError, "series", lambda: ops.jet(ops.exp, x, y)),
    (RuntimeError, "2 entries", lambda: ascus.vmap(ops.exp, (0, 0))(x)),
    (RuntimeError, "at least one", lambda: ascus.vmap(ops.exp, None)(x)),
    (RuntimeError, "one size", lambda: ascus.vmap(ops.add)(x, y[:2])),
    (RuntimeError, "ints and None", lambda: ascus.vmap(ops.exp, "a")(x)),
    (RuntimeError, "out of range", lambda: ascus.vmap(ops.exp, 3)(x)),
    (RuntimeError, "out_axes", lambda: ascus.vmap(ops.exp, 0, None)(x)),
    (ValueError, "2 Cells", lambda: ascus.vmap(nn.CellList([nn.ReLU(), nn.ReLU()]))(x)),
    (RuntimeError, "differ", lambda: ascus.vmap(nn.CellList([nn.ReLU(), nn.Tanh()]), None)(x)),
    (RuntimeError, "differ", lambda: ascus.vmap(nn.CellList([nn.ELU(1.0), nn.ELU(2.0)]), None)(x)),
]


@either_way
@pytest.mark.parametrize(("error", "words", "mistake"), ERRORS)
def test_mistakes(staged, error, words, mistake):
    with pytest.raises(error, match=words):
        staged(mistake)()


def test_functions_keep_their_place_beside_modules_of_their_name():
    from mindspore.common.mutable import mutable
    from mindspore.ops.function.grad.grad_func import custom_vjp, jacrev
    from mindspore.ops.op_info_register import TBERegOp, op_info_register

    assert (custom_vjp, jacrev, TBERegOp) == (ops.custom_vjp, ascus.jacrev, ops.TBERegOp)
    assert (ops.op_info_register, ops.function.grad) == (op_info_register, ascus.grad)
    assert ascus.common.mutable is mutable is ascus.mutable
    assert type(ops) is type(np)
