from functools import partial

import numpy as np
import pytest

import ascus
from ascus import Tensor, nn, ops
from ascus.nn.probability import bnn_layers as bnn

each_dense = pytest.mark.parametrize("kind", [bnn.DenseReparam, bnn.DenseLocalReparam])


def moments(posterior):
    return posterior.mean.asnumpy(), np.log1p(np.exp(posterior.untransformed_std.asnumpy())) + 1e-6


@each_dense
def test_outputs_have_the_moments_of_the_posterior(kind, mode):
    ascus.set_seed(0)
    wide = partial(bnn.NormalPosterior, loc_std=1, untransformed_scale_mean=-1)
    layer, x = kind(3, 2, weight_posterior_fn=wide, bias_posterior_fn=wide), Tensor([[1.0, -2.0, 0.5]])
    draws = np.concatenate([layer(x).asnumpy() for _ in range(600)])
    (w, w_sd), (b, b_sd), row = moments(layer.weight_posterior), moments(layer.bias_posterior), x.asnumpy()[0]
    np.testing.assert_allclose(draws.mean(0), w @ row + b, atol=0.12)
    np.testing.assert_allclose(draws.std(0), np.sqrt(w_sd**2 @ row**2 + b_sd**2), rtol=0.1)


def test_a_certain_convolution_is_a_plain_one(mode):
    narrow = partial(bnn.NormalPosterior, untransformed_scale_mean=-30)
    layer = bnn.ConvReparam(2, 4, 3, 2, "pad", 1, group=2, weight_posterior_fn=narrow)
    x = ops.randn(1, 2, 5, 5)
    want = ops.conv2d(x, layer.weight_posterior.mean, None, 2, "pad", 1, groups=2)
    np.testing.assert_allclose(layer(x).asnumpy(), want.asnumpy(), atol=1e-4)
    names = ["weight", "weight_posterior.mean", "weight_posterior.untransformed_std"]
    assert list(layer.parameters_dict()) == names


def test_the_loss_adds_each_layer_s_divergence(mode):
    layer = bnn.DenseReparam(3, 2)
    loss = bnn.WithBNNLossCell(nn.SequentialCell(layer), lambda y, label: label.sum(), 2, 0.5)
    parts = map(moments, (layer.weight_posterior, layer.bias_posterior))
    divergence = sum((np.log(sd / 0.1) + (0.01 + mean**2) / (2 * sd**2) - 0.5).sum() for mean, sd in parts)
    np.testing.assert_allclose(float(loss(ops.ones((1, 3)), Tensor([7.0]))), 14 + divergence / 2, rtol=1e-5)


@each_dense
def test_a_line_is_learned(kind, mode):
    ascus.set_seed(0)
    layer, x = kind(1, 1), ops.arange(-8.0, 8.0).reshape(16, 1) / 4
    loss = bnn.WithBNNLossCell(layer, nn.MSELoss(), bnn_factor=1e-7)
    step = nn.TrainOneStepCell(loss, nn.Adam(layer.trainable_params(), 0.05))
    for _ in range(120):
        step(x, 2 * x - 1)
    learned = [float(layer.weight_posterior.mean), float(layer.bias_posterior.mean)]
    np.testing.assert_allclose(learned, [2, -1], atol=0.1)


def test_a_prior_must_be_normal():
    with pytest.raises(TypeError, match="weight_prior_fn"):
        bnn.DenseReparam(1, 1, weight_prior_fn=nn.ReLU)
