import warnings

import numpy as np
import pytest

import ascus
from ascus import Tensor, amp, nn
from ascus.dataset import GeneratorDataset
from ascus.train import ConvertModelUtils, Model
from tests.nn.helpers import assert_close, normal, value

BATCH, RATE, DAMPING, DECAY = 5, 0.01, 0.5, 0.1


def patches(x):
    windows = np.lib.stride_tricks.sliding_window_view(
        np.pad(x, [(0, 0), (0, 0), (0, 1), (0, 1)]), (2, 2), (2, 3)
    )
    return windows.transpose(0, 2, 3, 1, 4, 5).reshape(-1, 8)


# Each is a layer, its input at a step, and that input as the rows by which the weight is multiplied.
LAYERS = {
    "dense": (lambda: nn.Dense(4, 3, has_bias=False), lambda t: normal(BATCH, 4, seed=t), lambda x: x),
    "conv": (lambda: nn.Conv2d(2, 3, 2), lambda t: normal(BATCH, 2, 3, 3, seed=t), patches),
    "embedding": (
        lambda: nn.Embedding(4, 3, embedding_table="ones"),
        lambda t: (np.arange(BATCH) * t) % 4,
        lambda x: np.eye(4)[x],
    ),
}
LAYERS["lookup"] = (lambda: nn.EmbeddingLookupThor(4, 3, "ones"), *LAYERS["embedding"][1:])


@pytest.mark.parametrize("kind", LAYERS)
def test_steps_follow_the_formula(mode, kind):
    make, draw, as_rows = LAYERS[kind]
    net = nn.SequentialCell(make())
    (weight,) = net.trainable_params()
    optimizer = nn.thor(net, Tensor(RATE), Tensor([DAMPING] * 20), 0.9, DECAY, 4.0, BATCH, frequency=3)
    loss = nn.WithLossCell(net, lambda y, _: (y - 0.5).square().sum() / (2 * BATCH))
    step = nn.TrainOneStepCell(loss, optimizer, sens=4.0)

    def matrix():
        return value(weight).T if kind in ("embedding", "lookup") else value(weight).reshape(3, -1)

    w, velocity = matrix(), 0
    for t in range(20):
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            step(Tensor(draw(t)), None)
        rows = as_rows(draw(t)).astype(np.float64)
        errors = rows @ w.T - 0.5
        if t % 3 == 0:
            a = np.linalg.inv(rows.T @ rows / len(rows) + DAMPING * np.eye(rows.shape[1]))
            g = np.linalg.inv(errors.T @ errors / BATCH + DAMPING * np.eye(3))
        velocity = 0.9 * velocity + g @ (errors.T @ rows / BATCH) @ a + DECAY * w
        w = w - RATE * velocity
        np.testing.assert_allclose(matrix(), w, atol=1e-5)


def test_conversion_keeps_outputs_and_weights():
    net = nn.SequentialCell(nn.Conv2d(2, 2, 1, group=2), nn.Flatten(), nn.Dense(2, 3, activation="tanh"))
    x = Tensor(normal(4, 2, 1, 1))
    before, weights = value(net(x)), [p.name for p in net.trainable_params()]
    nn.thor(net, Tensor(0.1), Tensor(0.1), 0.9)
    assert [type(layer) for layer in net] == [nn.Conv2d, nn.Flatten, nn.DenseThor]
    assert [p.name for p in net.trainable_params()] == weights
    assert_close(net(x), before, 0)


def test_clipping_limits_the_step():
    net = nn.Dense(2, 1, "zeros", "zeros")
    nn.thor(net, Tensor(1.0), Tensor(1.0), 0.0, enable_clip_grad=True)((Tensor([[9.0, 9.0]]), Tensor([9.0])))
    assert sum(np.sum(value(p) ** 2) for p in net.trainable_params()) == pytest.approx(1)


def test_a_model_beats_tuned_momentum_on_an_ill_conditioned_problem(mode):
    x = normal(64, 4) * np.float32([10, 3, 1, 0.3])
    y = x @ np.float32([[0.1], [0.3], [1], [3]])

    def loss_after_training(make):
        net, loss = nn.Dense(4, 1, "zeros", has_bias=False), nn.MSELoss()
        optimizer = make(net)
        model = ConvertModelUtils().convert_to_thor_model(Model(net, loss, optimizer), net, loss, optimizer)
        model.train(1, GeneratorDataset([(x, y)] * 20, ["x", "y"]))
        return float(loss(net(Tensor(x)), Tensor(y)))

    rates = 0.001, 0.003, 0.01
    tuned = min(loss_after_training(lambda n, r=r: nn.Momentum(n.trainable_params(), r, 0.9)) for r in rates)
    second_order = loss_after_training(lambda n: nn.thor(n, Tensor(2.0), Tensor(0.01), 0.2, batch_size=64))
    assert second_order < tuned / 100


def test_errors():
    net = nn.Dense(1, 1)
    with pytest.raises(ValueError, match="frequency"):
        nn.thor(net, Tensor(0.1), Tensor(0.1), 0.9, frequency=1)
    with pytest.raises(ValueError, match="damping"):
        nn.thor(net, Tensor(0.1), Tensor(0.0), 0.9)
    optimizer, manager = nn.thor(net, Tensor(0.1), Tensor(0.1), 0.9), amp.DynamicLossScaleManager()
    with pytest.raises(ValueError, match="FixedLossScaleManager"):
        ConvertModelUtils.convert_to_thor_model(None, net, None, optimizer, loss_scale_manager=manager)


def test_mixed_precision_with_a_fixed_scale_follows_float32(mode):
    rows = [(normal(BATCH, 2, 3, 3, seed=t), normal(BATCH, 2, seed=t)) for t in range(4)]

    def trained(level, scale):
        ascus.set_seed(1)
        net, loss = nn.SequentialCell(nn.Conv2d(2, 3, 2), nn.Flatten(), nn.Dense(27, 2)), nn.MSELoss()
        optimizer = nn.thor(net, Tensor(0.05), Tensor(DAMPING), 0.5, 0.0, scale, BATCH, frequency=2)
        manager = amp.FixedLossScaleManager(scale, drop_overflow_update=False)
        model = ConvertModelUtils.convert_to_thor_model(None, net, loss, optimizer, None, level, manager)
        model.train(1, GeneratorDataset(rows, ["x", "y"], shuffle=False))
        return net[0].weight

    assert_close(trained("O2", 128.0), value(trained("O0", 1.0)), 2e-3)
