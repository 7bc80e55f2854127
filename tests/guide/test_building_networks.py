"""The guide's pages on initializers, parameters, layers, losses and optimizers."""

import math

import mindspore
import numpy as np
import pytest
from mindspore import Model, Parameter, ParameterTuple, Tensor, dataset, nn, ops
from mindspore.common import set_seed
from mindspore.common.initializer import Normal, TruncatedNormal, initializer
from mindspore.nn import dynamic_lr
from mindspore.ops.operations import nn_ops

from tests.guide.helpers import LeNet, assert_close, cross_entropy, drawn, floats, momentum


def test_initializer():
    def weight(init):
        set_seed(1)
        return nn.Conv2d(3, 64, 3, weight_init=init).weight.asnumpy()

    assert np.array_equal(weight("Normal"), weight(Normal()))
    assert [weight(init).std() for init in ("Normal", Normal(0.2))] == pytest.approx([0.01, 0.2], rel=0.1)
    assert (weight(ops.ones((64, 3, 3, 3))) == 1).all()
    kernel = initializer(Normal(0.2), shape=[4, 3, 2, 3, 3], dtype=mindspore.float32)
    out = nn_ops.Conv3D(out_channel=4, kernel_size=(2, 3, 3))(ops.ones((1, 3, 2, 3, 3)), kernel)
    assert_close(out, kernel.asnumpy().sum((1, 2, 3, 4)).reshape(1, 4, 1, 1, 1))


def test_parameter():
    x = Parameter(default_input=Tensor(np.arange(6).reshape(2, 3)), name="x")
    assert (x.name, x.inited_param, x.requires_grad) == ("x", None, True)
    assert (x.sliced, x.is_init, x.layerwise_parallel) == (False, False, False)
    assert x.data is x
    y = Parameter(initializer("ones", [1, 2], mindspore.float32), name="y")
    assert y.init_data().tolist() == [[1, 1]]
    copy = y.clone()
    assert y.set_data(floats([[2, 3]])).tolist() == [[2, 3]]
    assert y.set_data(floats([4]), slice_shape=True).shape == (1,)
    assert copy.tolist() == [[1, 1]]
    assert [each.name for each in ParameterTuple((x, y)).clone("p")] == ["p.x", "p.y"]


def test_layer(mode):
    x = floats([[1, 2], [3, 4]])
    assert_close(nn.ReduceLogSumExp(1)(x), np.log(np.exp(x.asnumpy()).sum(1)))
    assert_close(nn.LGamma()(x), np.log([[1, 1], [2, 6]]))
    down, across = nn.ImageGradients()(x[None, None])
    assert (down.tolist(), across.tolist()) == ([[[[2, 2], [0, 0]]]], [[[[1, 0], [1, 0]]]])
    assert nn.Conv1dTranspose(1, 1, 2, pad_mode="pad", weight_init="ones")(x[:1, None]).tolist() == [
        [[1, 3, 2]]
    ]
    spread = nn.Conv2dTranspose(1, 1, 2, pad_mode="pad", weight_init="ones")(x[None, None])
    assert spread.tolist() == [[[[1, 3, 2], [4, 10, 6], [3, 7, 4]]]]
    lookup = nn.EmbeddingLookup(4, 2)
    assert_close(lookup(Tensor([[3, 0]])), lookup.embedding_table.asnumpy()[[[3, 0]], :])

    images = floats(np.random.random((1, 3, 64, 64)))
    assert_close(nn.PSNR()(images, images + 0.1), [20], 1e-4)
    for similarity in (nn.SSIM(), nn.MSSSIM(power_factors=(0.4, 0.6))):
        assert_close(similarity(images, images), [1], 1e-4)
        assert 0 < similarity(images, images**2).item() < 0.95
    assert_close(nn.CentralCrop(central_fraction=0.5)(images), images[..., 16:48, 16:48])

    steps, zeros = drawn(3, 5, 10), ops.zeros((1, 3, 12))
    out, (last, _) = nn.LSTM(10, 12, 1, has_bias=True, batch_first=True)(steps, (zeros, zeros))
    assert_close(out[:, -1], last[0])
    assert [state.shape for state in nn.LSTMCell(10, 12)(steps[:, 0], (zeros[0], zeros[0]))] == [(3, 12)] * 2

    block = nn.Conv2dBnAct(3, 4, 3, has_bn=True, activation="relu")
    assert_close(block(images), ops.relu(block.batchnorm(block.conv(images))))
    block = nn.DenseBnAct(2, 4, activation="relu")
    assert_close(block(x), ops.relu(block.dense(x)))
    assert nn.Conv2dBnFoldQuant(3, 4, 3, pad_mode="valid")(images).shape == (1, 4, 62, 62)
    assert_close(nn.LeakyReLUQuant(nn.LeakyReLU())(x - 3), [[-0.4, -0.2], [0, 1]], 0.05)


def test_custom_net(mode):
    class Stack(nn.Cell):
        def __init__(self):
            super().__init__()
            self.layers = nn.CellList([nn.Dense(2, 2, "ones", "zeros"), nn.ReLU()])
            self.layers.append(nn.SequentialCell([nn.Dense(2, 1, "ones", "ones")]))

        def construct(self, x):
            for layer in self.layers:
                x = layer(x)
            return x

    net = Stack()
    assert net(floats([[1, 2], [1, -2]])).tolist() == [[7], [1]]
    assert [x.shape for x in net.trainable_params()] == [(2, 2), (2,), (1, 2), (1,)]


def test_loss(mode):
    x, y = floats([[0.5, 0.25]]), floats([[1, 0]])
    assert_close(nn.L1Loss()(x, y), 0.375)
    assert_close(nn.MSELoss()(x, y), 0.15625)
    assert_close(nn.SmoothL1Loss()(x, y), [[0.125, 0.03125]])
    assert_close(nn.SoftmaxCrossEntropyWithLogits()(x, y), [math.log(1 + math.exp(-0.25))])
    assert_close(nn.BCELoss(reduction="sum")(x, y), -math.log(0.5 * 0.75))
    assert_close(nn.CosineEmbeddingLoss()(x, y, Tensor([1])), 1 - 2 / math.sqrt(5))
    assert_close(ops.ReduceMean()(x), 0.375)
    candidates = Tensor([1, 2]), floats([[1]]), floats([1, 1])
    sampled = nn.SampledSoftmaxLoss(2, 4, sampled_values=candidates)
    assert_close(sampled(ops.ones((4, 2)), ops.zeros(4), Tensor([[0]]), x), [math.log(3)])

    class TwoLabelLoss(nn.LossBase):
        def __init__(self, reduction="mean"):
            super().__init__(reduction)

        def construct(self, found, low, high):
            return self.get_loss((found - low) ** 2 + (found - high) ** 2)

    class WithTwoLabels(nn.Cell):
        def __init__(self, backbone):
            super().__init__(auto_prefix=False)
            self.backbone, self.loss = backbone, TwoLabelLoss()

        def construct(self, data, low, high):
            return self.loss(self.backbone(data), low, high)

    assert_close(TwoLabelLoss("sum")(x, y, y), 0.625)
    xs = np.random.uniform(-1, 1, (1600, 1)).astype(np.float32)
    line = nn.Dense(1, 1)
    data = dataset.NumpySlicesDataset((xs, 2 * xs + 2, 2 * xs + 4)).batch(16)
    Model(WithTwoLabels(line), optimizer=momentum(line)).train(2, data)
    assert (line.weight.item(), line.bias.item()) == pytest.approx((2, 3), abs=0.01)


def test_optim():
    assert (
        dynamic_lr.piecewise_constant_lr([2, 5, 10], [0.1, 0.05, 0.01]) == [0.1] * 2 + [0.05] * 3 + [0.01] * 5
    )
    epochs = np.array([0, 0, 1, 1, 2, 2])
    for listed, cell, formula in [
        (
            dynamic_lr.exponential_decay_lr(0.1, 0.9, 6, 2, 4),
            nn.ExponentialDecayLR(0.1, 0.9, 4),
            lambda t: 0.9**t,
        ),
        (
            dynamic_lr.natural_exp_decay_lr(0.1, 0.9, 6, 2, 1),
            nn.NaturalExpDecayLR(0.1, 0.9, 1),
            lambda t: np.exp(-3.6 * t),
        ),
        (
            dynamic_lr.inverse_decay_lr(0.1, 2.0, 6, 2, 4),
            nn.InverseDecayLR(0.1, 2.0, 4),
            lambda t: 1 / (1 + 2 * t),
        ),
        (
            dynamic_lr.cosine_decay_lr(0.0, 0.1, 6, 2, 4),
            nn.CosineDecayLR(0.0, 0.1, 4),
            lambda t: (1 + np.cos(np.pi * t)) / 2,
        ),
        (
            dynamic_lr.polynomial_decay_lr(0.1, 0.0, 6, 2, 4, 0.5),
            nn.PolynomialDecayLR(0.1, 0.0, 4, 0.5),
            lambda t: (1 - t) ** 0.5,
        ),
        (dynamic_lr.warmup_lr(0.1, 6, 2, 4), nn.WarmUpLR(0.1, 4), lambda t: t),
    ]:
        assert_close(listed, 0.1 * formula(epochs / 4))
        assert_close(cell(Tensor(2, mindspore.int32)), 0.1 * formula(2 / 4))
    assert nn.ExponentialDecayLR(0.1, 0.9, 4)(Tensor(2, mindspore.int32)).item() == pytest.approx(0.094868325)

    x = drawn(16, 3)
    for build in [
        nn.SGD,
        nn.Adam,
        nn.FTRL,
        nn.LazyAdam,
        nn.RMSProp,
        nn.ProximalAdagrad,
        nn.Lamb,
        lambda weights, **rate: nn.Momentum(weights, momentum=0.9, **rate),
        lambda weights, **rate: nn.LARS(nn.Momentum(weights, momentum=0.9, **rate), coefficient=0.5),
    ]:
        net = nn.Dense(3, 1, "ones", "zeros")
        optimizer = build(filter(lambda x: "bias" not in x.name, net.get_parameters()), learning_rate=0.02)
        step = nn.TrainOneStepCell(nn.WithLossCell(net, nn.MSELoss()), optimizer)
        losses = [step(x, -x.sum(1, keepdims=True)).item() for _ in range(3)]
        assert losses[0] > losses[1] > losses[2], optimizer
        assert net.bias.item() == 0
    assert len(nn.SGD(net.get_parameters()).parameters) == 2


@pytest.fixture
def constant_batch():
    return ops.ones((32, 1, 32, 32)) * 0.01, ops.ones(32, mindspore.int32)


def test_withlosscell(mode, constant_batch):
    assert_close(nn.WithLossCell(LeNet(TruncatedNormal(0.02)), cross_entropy())(*constant_batch), 2.302585)


def test_trainonestepcell(mode, constant_batch):
    net = LeNet(TruncatedNormal(0.02))
    step = nn.TrainOneStepCell(nn.WithLossCell(net, cross_entropy()), momentum(net)).set_train()
    losses = [step(*constant_batch).item() for _ in range(5)]
    assert_close(losses[0], 2.302585)
    assert (np.diff(losses) < 0).all()
