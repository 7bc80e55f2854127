"""Dense, Embedding, Dropout, Flatten, activations and normalisations, against formulas in NumPy."""

import math

import numpy as np
import pytest

import ascus
from ascus import Tensor, nn
from tests.nn.helpers import assert_close, log_softmax, names, normal, sigmoid, value


@pytest.mark.parametrize("shape", [(3,), (2, 3), (2, 5, 3)])
def test_dense(mode, shape):
    layer, x = nn.Dense(3, 4, activation="tanh"), normal(*shape)
    assert_close(layer(Tensor(x)), np.tanh(x @ value(layer.weight).T + value(layer.bias)))


@pytest.mark.parametrize(
    "make", [lambda: nn.Dense(36, 500), lambda: nn.Conv2d(8, 500, 3, group=2, has_bias=True)]
)
def test_default_weights_are_uniform_by_fan_in(make):
    ascus.set_seed(0)
    for p in make().get_parameters():
        assert 0.95 / 6 < abs(value(p)).max() <= 1 / 6


@pytest.mark.parametrize("use_one_hot", [False, True])
def test_embedding(mode, use_one_hot):
    table, ids = normal(4, 3), np.array([[1, 3], [1, 0]])
    layer = nn.Embedding(4, 3, use_one_hot, Tensor(table), padding_idx=1)
    table[1] = 0
    assert_close(layer(Tensor(ids)), table[ids])
    gradient = ascus.grad(layer, None, layer.embedding_table)(Tensor(ids))
    assert_close(gradient, np.outer([1, 2, 0, 1], np.ones(3)))


@pytest.mark.parametrize("make", [lambda: nn.Dropout(0.8), lambda: nn.Dropout(p=0.2)])
def test_dropout_draws_a_new_mask_at_each_call(mode, make):
    ascus.set_seed(0)
    layer, x = make().set_train(), Tensor(np.ones(10_000, np.float32))
    first, second = value(layer(x)), value(layer(x))
    np.testing.assert_allclose(np.unique(first), [0, 1.25], rtol=1e-6)
    assert (first == 0).mean() == pytest.approx(0.2, abs=0.02)
    assert (first != second).any()


def test_flatten(mode):
    x = normal(2, 3, 4, 5)
    assert_close(nn.Flatten()(Tensor(x)), x.reshape(2, 60))
    assert_close(nn.Flatten(0, -2)(Tensor(x)), x.reshape(24, 5))


ACTIVATIONS = [
    ("relu", lambda x: np.maximum(x, 0)),
    ("relu6", lambda x: np.clip(x, 0, 6)),
    ("leakyrelu", lambda x: np.where(x > 0, x, 0.2 * x)),
    ("prelu", lambda x: np.where(x > 0, x, 0.25 * x)),
    ("elu", lambda x: np.where(x > 0, x, np.expm1(x))),
    ("gelu", lambda x: x / 2 * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)))),
    ("sigmoid", sigmoid),
    ("logsigmoid", lambda x: -np.logaddexp(0, -x)),
    ("silu", lambda x: x * sigmoid(x)),
    ("tanh", np.tanh),
    ("hsigmoid", lambda x: np.clip(x / 6 + 0.5, 0, 1)),
    ("hswish", lambda x: x * np.clip(x / 6 + 0.5, 0, 1)),
    ("softmax", lambda x: np.exp(log_softmax(x, -1))),
    ("logsoftmax", lambda x: log_softmax(x, -1)),
    (nn.GELU(approximate=False), lambda x: x / 2 * (1 + np.vectorize(math.erf)(x / math.sqrt(2)))),
    (nn.LeakyReLU(3), lambda x: np.where(x > 0, x, 3 * x)),
    (nn.ELU(0.5), lambda x: np.where(x > 0, x, 0.5 * np.expm1(x))),
    (nn.Softmax(0), lambda x: np.exp(log_softmax(x, 0))),
    (nn.PReLU(4, [0.1, 0.2, 0.3, 0.4]), lambda x: np.where(x > 0, x, x * [0.1, 0.2, 0.3, 0.4])),
]


@pytest.mark.parametrize(("layer", "formula"), ACTIVATIONS, ids=[str(layer) for layer, _ in ACTIVATIONS])
def test_activation_and_its_gradient(mode, layer, formula):
    layer = nn.get_activation(layer) if isinstance(layer, str) else layer
    x = np.array([[-200, -4, -1, -0.25], [0.5, 2, 7, 200]])
    assert_close(layer(Tensor(x, ascus.float32)), formula(x))
    steps = 1e-5 * np.eye(x.size).reshape(-1, *x.shape)
    slopes = [(formula(x + step) - formula(x - step)).sum() / 2e-5 for step in steps]
    assert_close(ascus.grad(layer)(Tensor(x, ascus.float32)), np.reshape(slopes, x.shape), 1e-4)


@pytest.mark.parametrize(("name", "slope"), [("logsigmoid", 0.5), ("elu", 1), ("silu", 0.5), ("hswish", 0.5)])
def test_smooth_activations_have_the_right_slope_at_zero(name, slope):
    assert_close(ascus.grad(nn.get_activation(name))(Tensor([0.0])), [slope])


@pytest.mark.parametrize(
    ("kind", "shape"),
    [
        (nn.BatchNorm1d, (5, 3)),
        (nn.BatchNorm1d, (2, 3, 4)),
        (nn.BatchNorm2d, (2, 3, 4, 5)),
        (nn.BatchNorm3d, (2, 3, 2, 4, 5)),
    ],
)
def test_batch_norm(mode, kind, shape):
    layer, x = kind(3, 1e-3, 0.8, gamma_init=2, beta_init=1).set_train(), normal(*shape) * 3 + 1
    axes = (0, *range(2, x.ndim))
    mean, variance = x.mean(axes, keepdims=True), x.var(axes, keepdims=True)
    assert_close(layer(Tensor(x)), (x - mean) / np.sqrt(variance + 1e-3) * 2 + 1)
    mean, variance = 0.2 * mean, 0.8 + 0.2 * x.var(axes, ddof=1, keepdims=True)
    assert_close(layer.set_train(False)(Tensor(x)), (x - mean) / np.sqrt(variance + 1e-3) * 2 + 1)
    for statistic, expected in zip(layer.untrainable_params(), (mean, variance), strict=True):
        assert_close(statistic, expected.ravel())


def test_batch_norm_updates_once_under_a_gradient(mode):
    layer, x = nn.BatchNorm1d(3).set_train(), normal(5, 3)
    ascus.grad(layer, 0, layer.trainable_params())(Tensor(x))
    assert_close(layer.moving_mean, 0.1 * x.mean(0))


@pytest.mark.parametrize("forced", [False, True])
def test_batch_norm_can_ignore_the_training_flag(mode, forced):
    layer, x = nn.BatchNorm1d(3, use_batch_statistics=forced).set_train(not forced), normal(5, 3)
    layer(Tensor(x))
    assert_close(layer.moving_mean, 0.1 * x.mean(0) * forced)


def test_one_sample_keeps_the_moving_variance_finite():
    layer = nn.BatchNorm1d(2).set_train()
    layer(Tensor([[1.0, 2.0]]))
    assert_close(layer.moving_variance, [0.9, 0.9])


def test_names():
    assert names(nn.BatchNorm3d(1)) == ["bn2d.moving_mean", "bn2d.moving_variance", "bn2d.gamma", "bn2d.beta"]
    assert nn.BatchNorm2d(1, affine=False).trainable_params() == []
    assert names(nn.PReLU()) == ["a"]
    assert names(nn.SequentialCell(nn.PReLU(), nn.LayerNorm([1]))) == ["0.w", "1.gamma", "1.beta"]


@pytest.mark.parametrize(("norm_axis", "params_axis"), [(-1, -1), (1, 2), (2, 1)])
def test_layer_norm(mode, norm_axis, params_axis):
    x = normal(2, 3, 4)
    gamma, axes = normal(*x.shape[params_axis:]), tuple(range(norm_axis % 3, 3))
    layer = nn.LayerNorm(gamma.shape, norm_axis, params_axis, Tensor(gamma), 0.5, 1e-2)
    standard = (x - x.mean(axes, keepdims=True)) / np.sqrt(x.var(axes, keepdims=True) + 1e-2)
    assert_close(layer(Tensor(x)), standard * gamma + 0.5)


@pytest.mark.parametrize(
    ("act", "error", "message"),
    [
        (lambda: nn.Dense(0, 1), ValueError, "in_channels"),
        (lambda: nn.Dense(1.0, 1), TypeError, "in_channels"),
        (lambda: nn.Dense(2, 3, Tensor(normal(2, 3))), ValueError, r"'weight'.*\(2, 3\).*\(3, 2\)"),
        (lambda: nn.Dense(2, 3)(Tensor(normal(4, 5))), ValueError, "5"),
        (lambda: nn.Dense(2, 3)(Tensor(np.ones((4, 2)))), TypeError, "Float64"),
        (lambda: nn.Dense(2, 3, activation="swoosh"), KeyError, "swoosh"),
        (lambda: nn.Embedding(3, 2, padding_idx=3), ValueError, "padding_idx"),
        (lambda: nn.Embedding(3, 2)(Tensor([3])), IndexError, "3"),
        (lambda: nn.Dropout(1), TypeError, "keep_prob"),
        (lambda: nn.Dropout(p=1.0), ValueError, r"\[0, 1\)"),
        (lambda: nn.PReLU(2)(Tensor(normal(2, 3))), ValueError, "each channel"),
        (lambda: nn.BatchNorm2d(2)(Tensor(normal(2, 2))), ValueError, "4 axes"),
        (lambda: nn.BatchNorm1d(2)(Tensor(normal(2, 3))), ValueError, "3"),
        (lambda: nn.BatchNorm2d(2, data_format="NHWC"), ValueError, "data_format"),
        (lambda: nn.LayerNorm(3), TypeError, "tuple or list"),
        (lambda: nn.LayerNorm((1,))(Tensor(normal(2, 3))), ValueError, "normalized_shape"),
    ],
)
def test_errors(mode, act, error, message):
    with pytest.raises(error, match=message):
        act()


@pytest.mark.parametrize(
    ("layer", "shape", "by_operators"),
    [
        (nn.Conv1d(2, 3, 3, 2, "pad", 1), (1, 2, 5), lambda c, x: c.conv2d(x[:, :, None], c.weight)[:, :, 0]),
        (
            nn.Conv2d(2, 4, 3, 2, group=2, has_bias=True),
            (1, 2, 5, 4),
            lambda c, x: c.bias_add(c.conv2d(x, c.weight), c.bias),
        ),
        (nn.Conv3d(2, 3, 2, 1, "pad", 1), (1, 2, 3, 3, 3), lambda c, x: c.conv3d(x, c.weight)),
        (nn.Dense(2, 3), (4, 2), lambda c, x: c.bias_add(c.matmul(x, c.weight), c.bias)),
        (nn.LayerNorm((3,), epsilon=0.5), (2, 3), lambda c, x: c.layer_norm(x, c.gamma, c.beta)[0]),
        (
            nn.BatchNorm1d(3, 0.5),
            (4, 3),
            lambda c, x: c.bn_infer(x, c.gamma, c.beta, c.moving_mean, c.moving_variance)[0],
        ),
        (
            nn.BatchNorm1d(3, 0.5).set_train(),
            (4, 3),
            lambda c, x: c.bn_train(x, c.gamma, c.beta, c.moving_mean, c.moving_variance)[0],
        ),
    ],
)
def test_subclasses_find_the_operators_that_a_layer_is_made_of(layer, shape, by_operators):
    x = Tensor(normal(*shape))
    np.testing.assert_allclose(by_operators(layer, x).asnumpy(), layer(x).asnumpy(), atol=1e-6)
