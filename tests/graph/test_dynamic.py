"""One graph for inputs of many sizes, and sizes that depend on values."""

import numpy as np
import pytest

import ascus
from ascus import Tensor, _core, nn, ops
from tests.graph.helpers import assert_same, compile_count, tensor


def placeholder(*shape):
    return Tensor(shape=shape, dtype=ascus.float32)


def random(*shape):
    return Tensor(np.random.default_rng(shape).normal(size=shape).astype(np.float32))


class Reader(nn.Cell):
    def __init__(self):
        super().__init__()
        self.qkv, self.norm, self.lstm = nn.Dense(4, 12), nn.LayerNorm((4,)), nn.LSTM(4, 4, batch_first=True)

    def construct(self, x):
        batch, length, width = x.shape
        assert isinstance(length, int)
        qkv = self.qkv(self.norm(x)).reshape(batch, length, 3, 2, -1).transpose(2, 0, 3, 1, 4)
        mask = ops.where(ops.arange(length)[:, None] < ops.arange(length), -1e9, 0.0)
        mixed = ops.softmax(qkv[0] @ qkv[1].swapaxes(-1, -2) * 0.5 + mask, -1) @ qkv[2]
        y = self.lstm(mixed.swapaxes(1, 2).reshape(batch, length, width))[0]
        return ops.concat([y[:, 1:], y[:, -1:] + ops.ones((batch, 1, width))], 1).mean(1) / length


class Classifier(nn.Cell):
    def __init__(self):
        super().__init__()
        self.body = nn.SequentialCell(
            nn.Conv2d(2, 4, 3, pad_mode="pad", padding=1), nn.BatchNorm2d(4), nn.ReLU(), nn.MaxPool2d(2, 2)
        )
        self.head = nn.SequentialCell(nn.Flatten(), nn.Dense(4, 3))

    def construct(self, x):
        return self.head(self.body(x).mean((2, 3), True))


@pytest.mark.parametrize(
    ("make", "declared", "shapes"),
    [
        (Reader, (None, None, 4), [(6, 5, 4), (3, 9, 4), (7, 11, 4)]),
        (Classifier, (None, 2, None, None), [(7, 2, 12, 10), (3, 2, 16, 13), (5, 2, 18, 20)]),
    ],
)
def test_a_training_step_is_traced_once_for_all_sizes(make, declared, shapes):
    net = make().set_train()

    def step(x):
        return ascus.value_and_grad(lambda x: (net(x) ** 2).sum(), 0, net.trainable_params())(x)

    compiled = ascus.jit(ascus.enable_dynamic(x=placeholder(*declared))(step), fullgraph=True)
    for shape in shapes:
        for got, want in zip(
            *(ascus._tree.tensors(f(random(*shape))) for f in (compiled, step)), strict=True
        ):
            np.testing.assert_allclose(got.asnumpy(), want.asnumpy(), rtol=1e-4, atol=1e-5)
    assert compile_count(compiled, random(*shapes[0])) == 1


class Applies(nn.Cell):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def construct(self, x, scale=1):
        return self.function(x) * scale


def compiled_for(function, *placeholders, **named):
    net = ascus.jit(Applies(function), fullgraph=True)
    net.set_inputs(*placeholders, **named)
    return net


def test_what_is_asked_of_a_size_becomes_a_guard():
    def function(x):
        return x * 2 if x.shape[0] > 4 else x + sum(range(len(x)))

    net = compiled_for(function, x=placeholder(None))
    for size in (5, 6, 3, 70, 2, 3):
        assert_same(net(random(size)), function(random(size)))
    assert compile_count(net, random(9)) == 3


def test_sizes_come_back_as_ints():
    compiled = ascus.jit(ascus.enable_dynamic(x=placeholder(None, 2))(lambda x: (x.shape, x.size // 2 - 1)))
    assert_same([compiled(random(n, 2)) for n in (3, 8)], [((3, 2), 2), ((8, 2), 7)])


def test_code_that_wants_a_real_int_still_compiles():
    def function(x):
        assert type(x.shape[0]) is int
        return x + 1

    net = compiled_for(function, placeholder(None))
    assert [net(ops.zeros(n)).tolist() for n in (2, 3)] == [[1, 1], [1, 1, 1]]


def test_any_rank():
    net = compiled_for(ops.sum, Tensor(shape=None, dtype=ascus.float32))
    assert [net(ops.ones(shape)).item() for shape in [(2,), (5,), (2, 3), (4, 3), ()]] == [2, 5, 6, 12, 1]
    assert compile_count(net, ops.ones(7)) == 3


def test_control_flow_on_dynamic_sizes():
    def function(x):
        while x.sum() < 50:
            x = (
                ops.concat([x[1:], x[:1] + ops.ones(1)]).abs() * 1.5
                if x[0] > 0
                else ops.ones(x.shape) + x * x
            )
        return x.mean()

    compiled = ascus.jit(ascus.value_and_grad(function), dynamic=1, fullgraph=True)
    for size in (3, 4, 5, 6, 9):
        assert_same(compiled(random(size)), ascus.value_and_grad(function)(random(size)))
    assert compile_count(compiled, random(12)) == 2


@pytest.mark.parametrize(
    ("shape", "dtype", "error"),
    [
        ((4, 4, 2), np.int32, TypeError),
        ((4, 4), np.float32, ValueError),
        ((4, 4, 3), np.float32, ValueError),
        ((5, 5, 2), np.float32, ValueError),
        ((4, 6, 2), np.float32, ValueError),
        ((10, 10, 2), np.float32, ValueError),
    ],
)
def test_an_input_must_fit_its_placeholder(shape, dtype, error):
    side = ascus.Symbol(max=8, divisor=2, unique=True)
    net = compiled_for(ops.sum, placeholder(side, side, 2))
    assert net(ops.ones((6, 6, 2))).item() == 72
    with pytest.raises(error, match=r"set_inputs.*'x'"):
        net(Tensor(np.ones(shape, dtype)))


def test_declarations_are_checked():
    net = Applies(ops.sum)
    for args, kwargs in [
        ((placeholder(1),) * 3, {}),
        ((), {"y": placeholder(1)}),
        ((placeholder(1),), {"scale": 2}),
    ]:
        with pytest.raises(ValueError, match="set_inputs"):
            net.set_inputs(*args, **kwargs)
    with pytest.raises(TypeError, match="enable_dynamic"):
        ascus.enable_dynamic(x=3)
    with pytest.raises(ValueError, match="remainder"):
        ascus.Symbol(divisor=2, remainder=2)


def test_sizes_that_depend_on_values_stay_in_one_trace():
    weight = ascus.Parameter(tensor(0.5), "weight")

    def function(x):
        positive = x[x > 0] * weight
        large = positive[positive > 0.1]
        return (large**2).mean() + positive.sum() / positive.shape[0]

    def step(x):
        loss, (by_input, by_weight) = ascus.value_and_grad(function, 0, weight)(x)
        return loss, by_input, by_weight

    inside, outside = ascus.jit(step, fullgraph=True), ascus.grad(ascus.jit(function, fullgraph=True))
    for seed in range(6):
        x = Tensor(np.random.default_rng(seed).normal(size=24).astype(np.float32))
        assert_same(inside(x), step(x))
        assert_same(outside(x), step(x)[1])
    assert compile_count(inside, x) == 1


def test_an_integer_tensor_can_be_a_size():
    def function(x, n):
        return x[:n].sum() + ops.arange(n).sum(), ops.ones((n, 2)).shape

    compiled = ascus.jit(function, fullgraph=True)
    for n in (2, 5, 3):
        assert_same(compiled(random(6), Tensor(n)), function(random(6), Tensor(n)))
    assert compile_count(compiled, random(6), Tensor(4)) == 1


@pytest.mark.parametrize("dynamic", [0, 1])
def test_a_thousand_lengths_leave_memory_bounded(dynamic):
    compiled = ascus.jit(
        lambda x: (ops.tanh(x) * Tensor(np.ones((512, 1), np.float32))).sum(), dynamic=dynamic
    )
    held = []
    for length in range(2, 1002):
        assert compiled(ops.zeros(length)).item() == 0
        held.append(_core.memory_stats().live_bytes)
    assert max(held[500:]) <= max(held[:500])


def test_a_bound_method_has_its_own_arguments_declared():
    class Summing:
        def plain(self, x, y):
            return x.sum() + y

        @ascus.enable_dynamic(x=placeholder(None))
        def declared(self, x, y):
            return x.sum() + y

    for compiled in (
        ascus.jit(Summing().plain, input_signature=placeholder(None)),
        ascus.jit(Summing().declared),
    ):
        assert compiled(ops.ones(3), Tensor(1)).item() == 4
        assert compile_count(compiled, ops.ones(5), Tensor(1)) == 1


def test_a_size_takes_every_operator_of_an_int():
    def function(x):
        n = x.shape[0]
        return (*divmod(n, 4), *divmod(30, n), n >> 1, 1 << n, n & 3, 8 | n, n ^ 5, +n, ~n, round(n, -1))

    seen = []
    compiled = ascus.jit(
        lambda x: seen.append(type(x.shape[0])) or function(x),
        input_signature=placeholder(None),
        fullgraph=True,
    )
    for length in (6, 9):
        assert_same(compiled(ops.ones(length)), function(ops.ones(length)))
    assert seen
    assert int not in seen


@pytest.mark.parametrize("cell", [nn.ReLU(), type("Mine", (nn.ReLU,), {})])
def test_an_input_signature_is_refused_for_a_cell(cell):
    with pytest.raises(TypeError, match="set_inputs"):
        ascus.jit(cell, input_signature=placeholder(None))
