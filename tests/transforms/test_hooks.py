"""Hooks, `_no_grad` and recomputation, in both modes."""

import copy
import pickle

import numpy as np
import pytest

import ascus
from ascus import Parameter, Tensor, nn, ops
from tests.transforms.helpers import Calls, X, Y, as_is, check_nesting, close, compiled

pytestmark = pytest.mark.usefixtures("mode")
x, y = Tensor(X), Tensor(Y)


def grad_of(function, *options):
    return ascus.grad(function, *options)


def compiled_grad_of(function, *options):
    return compiled(ascus.grad(function, *options))


def grad_of_compiled(function, *options):
    return ascus.grad(compiled(function), *options)


any_grad = pytest.mark.parametrize("grad", [grad_of, compiled_grad_of, grad_of_compiled])


@any_grad
def test_forward_hooks_replace_values_until_removed(grad):
    cell = Calls(ops.square)
    gradient = grad(cell)
    before = cell.register_forward_pre_hook(lambda cell, args: args[0] * 3)
    close(gradient(x), 18 * X)
    after = cell.register_forward_hook(lambda cell, args, output: output + args[0])
    close(gradient(x), 18 * X + 3)
    before.remove()
    after.remove()
    close(gradient(x), 2 * X)


@any_grad
def test_backward_hooks_replace_gradients_until_removed(grad):
    cell = Calls(ops.mul)
    gradient = grad(cell, 0)
    before = cell.register_backward_pre_hook(lambda cell, outputs: (outputs[0] * 3,))
    close(gradient(x, y), 3 * Y)
    # The second input is not being differentiated, yet the hook sees its gradient.
    after = cell.register_backward_hook(lambda cell, inputs, outputs: (inputs[1] + outputs[0], inputs[0]))
    close(gradient(x, y), 3 * X + 3)
    close(gradient(y, x), 3 * Y + 3)
    before.remove()
    after.remove()
    close(gradient(x, y), Y)


@any_grad
def test_a_backward_hook_must_keep_the_count(grad):
    cell = Calls(ops.mul)
    cell.register_backward_hook(lambda cell, inputs, outputs: inputs[:1])
    with pytest.raises(TypeError, match="2 gradient"):
        grad(cell)(x, y)


@any_grad
def test_a_hook_that_prints_does_so_at_every_call(grad, capsys):
    hook = ops.InsertGradientOf(lambda gradient: print("seen"))
    gradient = grad(Calls(lambda x: hook(x) * x))
    for _ in range(3):
        close(gradient(x), 2 * X)
    assert capsys.readouterr().out == "seen\n" * 3


@any_grad
def test_a_parameters_hooks_run_in_order(grad):
    w = Parameter(Y, "w")
    gradient = grad(Calls(lambda x: x * w + w), None, w)
    first = w.register_hook(lambda g: g * 2)
    w.register_hook(lambda g: g + 1)
    close(gradient(x), 2 * (X + 1) + 1)
    first.remove()
    close(gradient(x), X + 2)


def by_tensor_hook(x):
    x = x + 0
    x.register_hook(lambda g: 2 * g)
    return x


by_cell_hook = Calls(as_is)
by_cell_hook.register_backward_hook(lambda cell, inputs, outputs: (2 * inputs[0],))
DOUBLERS = [
    by_tensor_hook,
    by_cell_hook,
    ops.InsertGradientOf(lambda g: 2 * g),
    ops.HookBackward(lambda g: (2 * g[0],)),
]


@pytest.mark.parametrize(
    "nesting", ["", "grad", "jvp", "grad jit", "jit grad", "grad vmap", "vmap grad", "grad grad"]
)
@pytest.mark.parametrize("doubler", DOUBLERS, ids=["Tensor", "Cell", "InsertGradientOf", "HookBackward"])
def test_gradient_hooks_under_transforms(doubler, nesting):
    check_nesting(nesting, Calls(lambda x: ops.exp(doubler(x))), lambda order, x: 2**order * np.exp(x))


@any_grad
def test_hook_backward_sees_all_its_gradients_at_once(grad):
    swap = ops.HookBackward(lambda gradients: gradients[::-1])
    close(grad(lambda x, y: ops.mul(*swap(x, y)), (0, 1))(x, y), (X, Y))
    with pytest.raises(TypeError, match="hook_fn"):
        ops.HookBackward(3)


@any_grad
def test_no_grad(grad):
    def function(x):
        with ascus._no_grad():
            square = Calls(ops.square)(x)
            slope = ascus.grad(ops.square)(x)
        return x * (square + slope + ascus._no_grad()(ops.exp)(x))

    close(grad(function)(x), X * X + 2 * X + np.exp(X))


@any_grad
def test_a_recomputed_cell_draws_and_writes_once(grad):
    batch = Tensor(np.random.default_rng(0).normal(size=(8, 3)).astype(np.float32))
    results = []
    for recomputes in (False, True):
        ascus.set_seed(1)
        net = nn.SequentialCell(nn.Dense(3, 4), nn.BatchNorm1d(4), nn.Dropout(p=0.5), nn.Tanh()).set_train()
        if recomputes:
            net.recompute()
        results.append((grad(net, 0, net[0].weight)(batch), net[1].moving_mean))
    (gradients, mean), got = results
    close(got, (tuple(gradient.asnumpy() for gradient in gradients), mean.asnumpy()))


@any_grad
def test_a_recomputed_primitive_is_otherwise_the_same(grad):
    plain = ops.Softmax(0)
    marked = ops.Softmax(0).recompute()
    want = grad(lambda x: plain(x) * y)(x).asnumpy()
    for op in (marked, copy.deepcopy(marked), pickle.loads(pickle.dumps(marked))):
        assert isinstance(op, ops.Softmax)
        assert op.attrs["recompute"] is True
        close(grad(lambda x, op=op: op(x) * y)(x), want)
    assert type(marked.recompute(False)) is ops.Softmax


def test_a_recomputed_primitive_keeps_no_activations():
    class Chain(ops.Primitive):
        def __call__(self, x):
            for _ in range(10):
                x = ops.sin(x)
            return x

    def bytes_kept(op):
        before = ascus._core.memory_stats().live_bytes
        kept = ascus.vjp(op, big)
        return kept and ascus._core.memory_stats().live_bytes - before

    big = ops.rand(100_000)
    assert bytes_kept(Chain("Chain").recompute()) < bytes_kept(Chain("Chain")) / 3
