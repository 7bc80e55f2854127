"""Derivatives written by hand: `Cell.bprop`, `_Function`, `custom_vjp` and `Morph`."""

import numpy as np
import pytest

import ascus
from ascus import Parameter, Tensor, nn, ops
from tests.transforms.helpers import NESTINGS, X, Y, check_nesting, close, either_way, of_doubled_exp, of_sine

x, y = Tensor(X), Tensor(Y)


def doubled(x, out, dout):
    return (2 * out * dout,)


class WithBprop(nn.Cell):
    def __init__(self, function, bprop):
        super().__init__()
        self.function, self.bprop = function, bprop

    def construct(self, *args):
        return self.function(*args)


def function_of(forward, backward):
    members = {"forward": staticmethod(forward), "backward": staticmethod(backward)}
    return type("Op", (ascus._Function,), members).apply


def exp_saving_its_result(ctx, x):
    result = ops.exp(x)
    ctx.save_for_backward(result)
    return result


def exp_with_vjp():
    function = ops.custom_vjp(ops.exp)
    function.defbwd(doubled)
    return function


SPELLINGS = {
    "bprop": lambda: WithBprop(ops.exp, doubled),
    "_Function": lambda: function_of(exp_saving_its_result, lambda ctx, g: 2 * ctx.saved_tensors[0] * g),
    "custom_vjp": exp_with_vjp,
    "Morph": lambda: ops.Morph(ops.exp, lambda shape: shape, lambda dtype: dtype, doubled),
}


@pytest.mark.parametrize("nesting", NESTINGS)
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_the_rule_is_used_at_every_order(spelling, nesting):
    check_nesting(nesting, SPELLINGS[spelling](), of_doubled_exp)


@pytest.mark.parametrize("nesting", NESTINGS)
def test_a_function_may_keep_any_tensor_as_an_attribute(nesting):
    def forward(ctx, x):
        ctx.kept = {"slope": ops.cos(x), "unit": 1}
        return ops.sin(x)

    check_nesting(
        nesting, function_of(forward, lambda ctx, g: g * ctx.kept["slope"] * ctx.kept["unit"]), of_sine
    )


@pytest.mark.parametrize("nesting", NESTINGS)
@pytest.mark.parametrize("in_loop", [False, True])
def test_a_rule_may_use_what_has_a_rule(nesting, in_loop):
    inner = WithBprop(ops.exp, doubled)
    outer = WithBprop(ops.exp, lambda x, out, dout: (2 * inner(x) * dout,))

    def looped(x):
        turns = ops.zeros_like(x).sum()
        while turns < 1:
            x, turns = outer(x), turns + 1
        return x

    check_nesting(nesting, looped if in_loop else outer, of_doubled_exp)


@either_way
def test_without_a_rule_the_function_is_differentiated(staged):
    close(staged(ascus.grad(ops.Morph(ops.sin, len, len)))(x), np.cos(X))
    close(staged(ascus.grad(ops.custom_vjp()(ops.sin)))(x), np.cos(X))


@pytest.mark.usefixtures("mode")
@either_way
def test_bprop_with_several_inputs_and_outputs(staged):
    cell = WithBprop(
        lambda x, k, y: (x * k, y), lambda x, k, y, out, dout: (dout[0] * out[1], None, dout[1] * k)
    )
    close(staged(ascus.grad(cell, (0, 2)))(x, 3, y), (Y, np.full(3, 3.0)))


@pytest.mark.usefixtures("mode")
@either_way
def test_bprop_gives_weights_their_gradients(staged):
    class Scale(nn.Cell):
        def __init__(self):
            super().__init__()
            self.w = Parameter(Y)

        def construct(self, x):
            return x * self.w

        def bprop(self, x, out, dout):
            return (dout * self.w,), {self.w: 5 * dout * x}

    cell = Scale()
    close(staged(ascus.grad(cell, 0, cell.w))(x), (Y, 5 * X))


@either_way
def test_a_gradient_is_summed_to_its_inputs_shape(staged):
    cell = WithBprop(ops.add, lambda x, y, out, dout: (dout, dout))
    close(staged(ascus.grad(cell, (0, 1)))(x, y[:1]), (np.ones(3), np.array([3.0])))


@pytest.mark.usefixtures("mode")
@pytest.mark.parametrize(
    ("error", "words", "returned"),
    [(RuntimeError, "each of 2", (x,)), (RuntimeError, "shape", (x, x[:2])), (TypeError, "str", (x, "y"))],
)
def test_a_faulty_bprop(error, words, returned):
    with pytest.raises(error, match=words):
        ascus.grad(WithBprop(ops.add, lambda *_: returned), (0, 1))(x, y)


@pytest.mark.parametrize("fails", [False, True])
def test_a_mapped_bprop_cannot_assign_to_what_is_not_mapped(fails):
    seen = Parameter(Y[0])

    def bprop(x, out, dout):
        ops.assign(seen, dout * x)
        if fails:
            raise ValueError("the rule failed")
        return (dout,)

    with pytest.raises(ValueError, match="the rule failed" if fails else "is not mapped"):
        ascus.grad(ascus.vmap(WithBprop(ops.exp, bprop)))(x)
    close(seen, Y[0])


@either_way
def test_a_function_takes_and_returns_other_values(staged):
    def forward(ctx, a, k, b):
        assert ctx.needs_input_grad == (True, False, True)
        ctx.save_for_backward(a, None)
        ctx.k = k
        return a * b * k, "note"

    def backward(ctx, g, of_note):
        assert of_note is None
        assert ctx.saved_tensors[1] is None
        return None, None, g * ctx.saved_tensors[0] * ctx.k

    apply = function_of(forward, backward)
    close(
        staged(ascus.value_and_grad(lambda a, b: apply(a, 2, b), (0, 1)))(x, y),
        ((2 * X * Y, "note"), (0 * X, 2 * X)),
    )


@either_way
@pytest.mark.parametrize("materializes", [True, False])
def test_an_unused_outputs_gradient(staged, materializes):
    def forward(ctx, x):
        ctx.set_materialize_grads(materializes)
        return x * 2, x * 3

    apply = function_of(forward, lambda ctx, g, unused: g * 7 if unused is None else g + unused)
    want = np.full(3, 1.0 if materializes else 7.0)
    close(staged(ascus.grad(lambda x: apply(x)[0]))(x), want)
    close(ascus.grad(staged(lambda x: apply(x)[0]))(x), want)


@either_way
def test_an_output_marked_non_differentiable(staged):
    def forward(ctx, x):
        first, second = x * 2, x * 3
        ctx.mark_non_differentiable(second)
        return first, second

    close(staged(ascus.grad(function_of(forward, lambda ctx, g, h: g + 10 * h)))(x), np.ones(3))


@either_way
def test_an_argument_marked_dirty_has_the_rules_derivative(staged):
    def forward(ctx, x):
        x.copy_(ops.exp(x))
        ctx.mark_dirty(x)
        ctx.save_for_backward(x)
        return x

    apply = function_of(forward, lambda ctx, g: 2 * g * ctx.saved_tensors[0])

    def function(x):
        written = x + 0
        before = written * written
        assert apply(written) is written
        return written + before

    close(staged(ascus.value_and_grad(function))(x), (np.exp(X) + X * X, 2 * np.exp(X) + 2 * X))
    close(staged(ascus.grad(ascus.grad(function)))(x), 4 * np.exp(X) + 2)


def test_a_function_may_compute_in_numpy():
    def forward(ctx, x):
        ctx.save_for_backward(x)
        return Tensor(np.sin(x.asnumpy()))

    apply = function_of(forward, lambda ctx, g: Tensor(g.asnumpy() * np.cos(ctx.saved_tensors[0].asnumpy())))
    close(ascus.grad(apply)(x), np.cos(X))


def test_a_faulty_function():
    with pytest.raises(RuntimeError, match="each of 2"):
        ascus.grad(lambda x: function_of(lambda ctx, x, k: x * k, lambda ctx, g: g)(x, 2))(x)
    with pytest.raises(RuntimeError, match="dirty"):
        ascus.grad(function_of(lambda ctx, x: ctx.mark_dirty(x) or x * 2, None))(x)
    with pytest.raises(TypeError, match="save_for_backward"):
        function_of(lambda ctx, x: ctx.save_for_backward(1), None)(x)
    with pytest.raises(NotImplementedError, match="forward"):
        ascus._Function.apply(x)
