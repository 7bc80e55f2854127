import numpy as np
import pytest

import ascus
from ascus import Tensor, nn, ops
from tests.nn.helpers import assert_close, names, normal, scale, value


def step_of(net, kind=nn.TrainOneStepCell, **settings):
    return kind(nn.WithLossCell(net, nn.MSELoss()), nn.SGD(net.trainable_params(), 0.1), **settings)


@pytest.mark.parametrize(("sens", "gradient"), [(None, 4), (2.0, 8)])
def test_a_step_returns_the_loss_from_before_the_update(mode, sens, gradient):
    net = scale(3)
    loss, grads = step_of(net, sens=sens, return_grad=True)(Tensor([1.0]), Tensor([1.0]))
    assert_close(loss, 4)
    assert_close(grads["weight"], [[gradient]])
    assert_close(net.weight, [[3 - 0.1 * gradient]])


def test_every_output_is_differentiated(mode):
    class Two(nn.Dense):
        def construct(self, x):
            return super().construct(x), self.weight * 10

    net = Two(1, 1, 1.0, has_bias=False)
    first, _ = nn.TrainOneStepCell(net, nn.SGD(net.trainable_params(), 0.1))(Tensor([[1.0], [2.0]]))
    assert_close(first, [[1], [2]])
    assert_close(net.weight, [[1 - 0.1 * 13]])


class ByHand(nn.TrainOneStepCell):
    def construct(self, *inputs):
        loss = self.network(*inputs)
        grads = self.grad(self.network, self.weights)(*inputs, ops.ones_like(loss) * self.sens)
        return ops.depend(loss, self.optimizer(self.grad_reducer(grads)))


@pytest.mark.parametrize("kind", [nn.TrainOneStepCell, ByHand])
def test_a_step_makes_one_forward_pass(mode, kind):
    net, x = nn.BatchNorm1d(3), normal(5, 3)
    step_of(net, kind).set_train()(Tensor(x), Tensor(x + 1))
    assert_close(net.moving_mean, 0.1 * x.mean(0))
    assert_close(net.beta, 0.1 * 2 / 3 * (x + 1).mean(0))


def test_wrapping_leaves_the_names():
    state = ["global_step", "learning_rate", "momentum", "accum.0.weight", "stat.0.weight"]
    assert names(step_of(nn.SequentialCell(scale()))) == ["0.weight", *state]


def test_evaluation(mode):
    cell = nn.WithEvalCell(scale(2).to_float(ascus.float16), nn.L1Loss(), add_cast_fp32=True)
    results = cell(Tensor([1.0]), Tensor([5.0], ascus.float16))
    assert [(float(t), t.dtype) for t in results] == [
        (3, ascus.float32),
        (2, ascus.float32),
        (5, ascus.float32),
    ]


def test_both_modes_learn_alike():
    def train(mode):
        ascus.set_seed(1)
        net = nn.SequentialCell(
            *(nn.Conv2d(1, 4, 3), nn.BatchNorm2d(4), nn.ReLU(), nn.MaxPool2d(2, 2)),
            *(nn.Flatten(), nn.Dropout(p=0.1), nn.Dense(36, 2)),
        )
        step = nn.TrainOneStepCell(
            nn.WithLossCell(net, nn.CrossEntropyLoss()), nn.Momentum(net.trainable_params(), 0.05, 0.9)
        ).set_train()
        batch = Tensor(normal(16, 1, 6, 6)), Tensor(np.arange(16) % 2)
        ascus.set_context(mode=mode)
        try:
            return np.array([value(step(*batch)) for _ in range(30)])
        finally:
            ascus.set_context(mode=ascus.PYNATIVE_MODE)

    eager, compiled = train(ascus.PYNATIVE_MODE), train(ascus.GRAPH_MODE)
    np.testing.assert_allclose(compiled, eager, atol=1e-3)
    assert eager[-1] < eager[0] / 4


@pytest.mark.parametrize("is_function", [False, True])
def test_value_and_gradients_come_from_one_pass(mode, is_function):
    net = nn.SequentialCell(scale(3), nn.Dropout(p=0.5)).set_train()
    weights = ascus.ParameterTuple(net.trainable_params())
    both = nn.ForwardValueAndGrad((lambda x: net(x) + 0) if is_function else net, weights, True, True, True)
    output, ((of_input,), (of_weight,)) = both(ops.ones((64, 1)), 2 * ops.ones((64, 1)))
    assert_close(of_input, 2 * output.asnumpy())
    assert_close(of_weight, [[2 * output.asnumpy().sum() / 3]])


@pytest.mark.parametrize(("sens", "gradient"), [(None, 4), (2.0, 8)])
def test_gradients_and_updates_as_cells(mode, sens, gradient):
    net = scale(3)
    (found,) = nn.WithGradCell(net, nn.MSELoss(), sens)(Tensor([1.0]), Tensor([1.0]))
    nn.ParameterUpdate(net.weight)(found)
    assert_close(net.weight, [[gradient]])


@pytest.mark.parametrize(("time", "other"), [(1, None), (1, 0), (0, 1), (-2, 0), (0, 2)])
def test_a_layer_is_applied_at_each_time(mode, time, other):
    x = np.random.default_rng(0).normal(size=(2, 3, 4, 5)).astype(np.float32)
    dense = nn.Dense(5, 2, bias_init="zeros")
    assert_close(nn.TimeDistributed(dense, time, other)(Tensor(x)), x @ dense.weight.asnumpy().T)
