import numpy as np
import pytest

import ascus
from ascus import Parameter, Tensor, nn
from tests.nn.helpers import assert_close, names, normal, parameter, value

RATE = 0.1


# Each rule takes the weight, its gradient, the step (from 1) and a dict of state, and returns the new weight.


def momentum(w, g, t, state, *, momentum, weight_decay=0, loss_scale=1, use_nesterov=False):
    g = g / loss_scale + weight_decay * w
    v = state["v"] = momentum * state.get("v", 0) + g
    return w - RATE * (g + momentum * v if use_nesterov else v)


def sgd(w, g, t, state, *, momentum=0, dampening=0, weight_decay=0, nesterov=False, loss_scale=1):
    g = g / loss_scale + weight_decay * w
    v = state["v"] = momentum * state["v"] + (1 - dampening) * g if momentum and t > 1 else g
    return w - RATE * (g + momentum * v if nesterov else v)


def moments(g, state, beta1, beta2):
    state["m"] = beta1 * state.get("m", 0) + (1 - beta1) * g
    state["v"] = beta2 * state.get("v", 0) + (1 - beta2) * g * g
    return state["m"], state["v"]


def adam(w, g, t, state, *, beta1=0.9, beta2=0.999, eps=1e-8, weight_decay=0, loss_scale=1, **variant):
    g = g / loss_scale + weight_decay * w
    m, v = moments(g, state, beta1, beta2)
    if variant.get("use_amsgrad"):
        v = state["peak"] = np.maximum(state.get("peak", 0), v)
    if variant.get("use_nesterov"):
        m = beta1 * m + (1 - beta1) * g
    return w - RATE * np.sqrt(1 - beta2**t) / (1 - beta1**t) * m / (np.sqrt(v) + eps)


def adam_weight_decay(w, g, t, state, *, beta1=0.9, beta2=0.999, eps=1e-6, weight_decay=0):
    m, v = moments(g, state, beta1, beta2)
    return w - RATE * (m / (np.sqrt(v) + eps) + weight_decay * w)


@pytest.mark.parametrize(
    ("kind", "rule", "settings"),
    [
        (nn.Momentum, momentum, {"momentum": 0.9}),
        (
            nn.Momentum,
            momentum,
            {"momentum": 0.5, "weight_decay": 0.3, "loss_scale": 8.0, "use_nesterov": True},
        ),
        (nn.SGD, sgd, {"dampening": 0.5}),
        (nn.SGD, sgd, {"momentum": 0.9, "dampening": 0.5, "weight_decay": 0.3, "loss_scale": 8.0}),
        (nn.SGD, sgd, {"momentum": 0.9, "nesterov": True}),
        (nn.Adam, adam, {}),
        (nn.Adam, adam, {"beta1": 0.5, "eps": 0.1, "weight_decay": 0.3, "loss_scale": 8.0}),
        (nn.Adam, adam, {"beta2": 0.3, "use_amsgrad": True}),
        (nn.Adam, adam, {"use_nesterov": True}),
        (nn.AdamWeightDecay, adam_weight_decay, {}),
        (nn.AdamWeightDecay, adam_weight_decay, {"beta2": 0.9, "eps": 0.1, "weight_decay": 0.3}),
    ],
)
def test_trajectory(mode, kind, rule, settings):
    weights = [parameter(2, 3), parameter(4)]
    optimizer = kind(weights, RATE, **settings)
    expected, states = [value(w) for w in weights], [{}, {}]
    for t in range(1, 6):
        gradients = [normal(*w.shape, seed=t) for w in weights]
        optimizer(tuple(map(Tensor, gradients)))
        for i, weight in enumerate(weights):
            expected[i] = rule(expected[i], gradients[i], t, states[i], **settings)
            assert_close(weight, expected[i])
    assert_close(optimizer.global_step, [5])


@pytest.mark.parametrize(
    ("make", "expected"),
    [
        (lambda w: nn.Momentum(w, 0.1, 0.9), "learning_rate w momentum moments.w"),
        (nn.SGD, "learning_rate w momentum accum.w stat.w"),
        (nn.AdamWeightDecay, "learning_rate w adam_m.w adam_v.w"),
        (
            lambda w: nn.Adam(w, [0.1], use_amsgrad=True),
            "w beta1_power beta2_power moment1.w moment2.w vhat.w learning_rate",
        ),
        (lambda w: nn.SGD([{"params": w, "lr": 0.5}]), "learning_rate_group_0 w momentum accum.w stat.w"),
    ],
)
def test_state_names(make, expected):
    assert names(make([parameter(1, name="w")])) == ["global_step", *expected.split()]


def ones(*labels):
    return [Parameter(Tensor([1.0]), label) for label in labels]


def moves(optimizer, gradient=1.0):
    """How far one step takes each weight downwards."""
    before = [float(w) for w in optimizer.parameters]
    optimizer([Tensor([gradient]) for _ in before])
    return pytest.approx(
        [old - float(w) for old, w in zip(before, optimizer.parameters, strict=True)], abs=1e-6
    )


class Halving(nn.LearningRateSchedule):
    def construct(self, global_step):
        return 0.5 ** (global_step + 1.0)


@pytest.mark.parametrize("rate", [[0.5, 0.25], Tensor([0.5, 0.25]), np.array([0.5, 0.25]), Halving()])
def test_the_rate_follows_the_step(mode, rate):
    optimizer = nn.SGD(ones("w"), rate)
    assert_close(optimizer.get_lr(), 0.5)
    assert moves(optimizer) == [0.5]
    assert moves(optimizer) == [0.25]


def test_a_list_of_rates_that_runs_out_is_an_error_and_changes_nothing(mode):
    optimizer = nn.Adam(ones("w"), [0.5])
    moves(optimizer)
    before = [value(p) for p in optimizer.get_parameters()]
    with pytest.raises(RuntimeError, match="learning_rate"):
        moves(optimizer)
    for p, expected in zip(optimizer.get_parameters(), before, strict=True):
        assert_close(p, expected, 0)


def test_the_rate_can_be_set_between_steps(mode):
    optimizer = nn.SGD(ones("w"), 0.5)
    assert moves(optimizer) == [0.5]
    optimizer.get_lr_parameter(optimizer.parameters[0]).set_data(0.125)
    assert moves(optimizer) == [0.125]


def test_only_a_flat_list_spares_gamma_and_beta_from_decay(mode):
    labels = "bias", "bn.gamma", "bn.beta"
    assert moves(nn.SGD(ones(*labels), 1.0, weight_decay=0.5), 0.0) == [0.5, 0, 0]
    assert moves(nn.SGD([{"params": ones(*labels)}], 1.0, weight_decay=0.5), 0.0) == [0.5, 0.5, 0.5]


def test_decay_can_follow_a_schedule(mode):
    optimizer = nn.Momentum(ones("w"), 1.0, 0.0, weight_decay=Halving())
    assert moves(optimizer, 0.0) == [0.5]
    assert moves(optimizer, 0.0) == [0.125]


@pytest.mark.parametrize("own_rate", [0.5, [0.5]])
def test_groups(mode, own_rate):
    a, b, c = ones("a", "b", "c")
    groups = [{"params": [a], "lr": own_rate}, {"params": [b], "weight_decay": 2.0}, {"params": [c]}]
    optimizer = nn.Momentum([*groups, {"order_params": [c, a, b]}], 0.1, 0.0)
    assert [p.name for p in optimizer.parameters] == ["c", "a", "b"]
    assert moves(optimizer) == [0.1, 0.5, 0.3]


def test_gradient_centralization(mode):
    kernel, bias = parameter(2, 3, 2), parameter(2)
    gradient = normal(2, 3, 2, seed=1)
    nn.SGD([{"params": [kernel, bias], "grad_centralization": True}], 1.0)(
        (Tensor(gradient), Tensor([1.0, 1.0]))
    )
    assert_close(kernel, normal(2, 3, 2) - gradient + gradient.mean((1, 2), keepdims=True))
    assert_close(bias, normal(2) - 1)


@pytest.mark.parametrize("kind", [nn.SGD, nn.Adam, nn.AdamWeightDecay])
@pytest.mark.parametrize("dtype", [ascus.float16, ascus.float64])
def test_other_dtypes(kind, dtype):
    weight, reference = Parameter(Tensor([1.0], dtype)), Parameter(Tensor([1.0]))
    for w in (weight, reference):
        kind([w], 0.1, weight_decay=0.5)((Tensor([2.0], w.dtype),))
    assert weight.dtype == dtype
    assert_close(weight, value(reference), 2e-3)


def test_a_custom_optimizer(mode):
    class Plain(nn.Optimizer):
        def construct(self, gradients):
            for weight, gradient in zip(
                self.parameters, self.scale_grad(self.decay_weight(gradients)), strict=True
            ):
                ascus.ops.assign(weight, weight - self.get_lr() * gradient)
            self.assignadd(self.global_step, self.global_step_increase_tensor)

    optimizer = Plain([0.5, 0.1], ones("w"), weight_decay=0.5, loss_scale=4.0)
    assert moves(optimizer, 2.0) == [0.5]
    assert moves(optimizer, 3.0) == [0.1]


@pytest.mark.parametrize(
    ("act", "error", "message"),
    [
        (lambda w: nn.Adam([]), ValueError, "empty"),
        (lambda w: nn.Adam([Tensor(1.0)]), TypeError, "Parameter"),
        (lambda w: nn.Adam(w + w), ValueError, "twice"),
        (lambda w: nn.Adam(w, -0.1), ValueError, "learning_rate"),
        (lambda w: nn.Adam(w, []), ValueError, "learning_rate"),
        (lambda w: nn.Adam(w, "0.1"), TypeError, "learning_rate"),
        (lambda w: nn.Adam(w, beta1=1.0), ValueError, "beta1"),
        (lambda w: nn.SGD(w, nesterov=True), ValueError, "nesterov"),
        (lambda w: nn.Adam([{"params": w, "rate": 1}]), KeyError, "'rate'"),
        (lambda w: nn.Adam([{"params": w}, {"params": w}]), RuntimeError, "'w' appears twice"),
        (lambda w: nn.Adam([{"params": w}, {"order_params": []}]), ValueError, "order_params"),
        (lambda w: nn.Adam(w)(()), ValueError, "0 gradients for 1 parameters"),
        (lambda w: nn.Adam(w)((Tensor([1.0, 2.0]),)), ValueError, r"'w' has shape \(1,\)"),
    ],
)
def test_errors(act, error, message):
    with pytest.raises(error, match=message):
        act(ones("w"))


def test_an_optimizer_keeps_its_arguments():
    weights = ones("a", "b")
    optimizer = nn.RMSProp([{"params": iter(weights)}], 0.5, centered=True)
    twin = type(optimizer)(
        optimizer.init_params["params"], optimizer.init_learning_rate, **optimizer.init_args
    )
    assert names(twin) == names(optimizer)
    assert twin.centered


def test_ftrl_decays_every_name():
    optimizer = nn.FTRL(ones("w", "gamma"), weight_decay=0.5)
    optimizer([Tensor([1.0])] * 2)
    assert float(optimizer.parameters[0]) == float(optimizer.parameters[1])


@pytest.mark.parametrize(("sparse", "first_row"), [(True, 1), (False, 0.9)])
def test_a_lazy_optimizer_leaves_the_unused_rows_of_a_sparse_table_alone(mode, sparse, first_row):
    table = nn.EmbeddingLookup(4, 2, "ones", "DEVICE", sparse=sparse)
    optimizer = nn.LazyAdam(table.trainable_params(), RATE, weight_decay=0.5)
    step = nn.TrainOneStepCell(nn.WithLossCell(table, lambda rows, _: rows.sum()), optimizer)
    step(Tensor([2, 2]), None)
    assert_close(table.embedding_table[:, 0], [first_row, first_row, 0.9, first_row])
    step(Tensor([1, 3]), None)
    assert (abs(value(table.embedding_table)[2, 0] - 0.9) < 1e-6) == sparse
