"""Training on the GPU follows training on the CPU, with no op on the host."""

import numpy as np
import pytest

import ascus
from ascus import Tensor, _devices, nn, ops
from tests.gpu.devices import draw, on_cpu

STEPS = 8


def lenet():
    layers = [nn.Conv2d(1, 6, 5, pad_mode="valid"), nn.ReLU(), nn.MaxPool2d(2, 2)]
    layers += [nn.Conv2d(6, 16, 5, pad_mode="valid"), nn.ReLU(), nn.MaxPool2d(2, 2), nn.Flatten()]
    return nn.SequentialCell(*layers, nn.Dense(400, 120), nn.ReLU(), nn.Dropout(p=0.2), nn.Dense(120, 10))


class Residual(nn.Cell):
    def __init__(self, channels, width, stride):
        super().__init__()
        first = [nn.Conv2d(channels, width, 3, stride), nn.BatchNorm2d(width), nn.ReLU()]
        self.body = nn.SequentialCell(*first, nn.Conv2d(width, width, 3), nn.BatchNorm2d(width))
        self.shortcut = nn.Conv2d(channels, width, 1, stride)

    def construct(self, x):
        return ops.relu(self.body(x) + self.shortcut(x))


def resnet():
    blocks = [nn.Conv2d(3, 8, 3), nn.MaxPool2d(3, 2, "same"), Residual(8, 8, 1), Residual(8, 16, 2)]
    return nn.SequentialCell(*blocks, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Dense(16, 10))


class Transformer(nn.Cell):
    def __init__(self):
        super().__init__()
        self.embedding = nn.Embedding(50, 32)
        layer = nn.TransformerEncoderLayer(32, 4, 64, dropout=0.1, activation="gelu", batch_first=True)
        self.encoder = nn.TransformerEncoder(layer, 2)
        self.head = nn.Dense(32, 10)

    def construct(self, tokens):
        causal = ops.triu(ops.ones((12, 12), ascus.bool_), 1)
        return self.head(self.encoder(self.embedding(tokens), causal)[:, -1])


def momentum(weights):
    return nn.Momentum(weights, 0.01, 0.9)


def adam(weights):
    # The gradient of the keys' bias is all rounding, which a smaller epsilon would blow up to whole steps.
    return nn.Adam(weights, 1e-3, eps=1e-4)


MODELS = {
    "lenet": (lenet, momentum, lambda seed: draw(8, 1, 32, 32, seed=seed)),
    "resnet": (resnet, momentum, lambda seed: draw(8, 3, 16, 16, seed=seed)),
    "transformer": (Transformer, adam, lambda seed: np.random.default_rng(seed).integers(0, 50, (8, 12))),
}


def train(name, steps=STEPS):
    make_net, make_optimizer, make_batch = MODELS[name]
    ascus.set_seed(1)
    net = make_net().set_train()
    loss = nn.WithLossCell(net, nn.SoftmaxCrossEntropyWithLogits(sparse=True, reduction="mean"))
    step = nn.TrainOneStepCell(loss, make_optimizer(net.trainable_params()))
    # The losses are kept, so that each has an address of its own.
    losses = [step(Tensor(make_batch(seed)), Tensor(np.arange(8) + seed) % 10) for seed in range(steps)]
    return net, [float(value) for value in losses]


@pytest.mark.parametrize("name", MODELS)
def test_training_follows_the_cpu(name, mode):
    with on_cpu():
        reference, expected = train(name)
    recordings = _devices.gpu.recording_count()
    net, losses = train(name)
    np.testing.assert_allclose(losses, expected, rtol=1e-4)
    for got, wanted in zip(net.get_parameters(), reference.get_parameters(), strict=True):
        assert got.device == "GPU"
        np.testing.assert_allclose(got.asnumpy(), wanted.asnumpy(), atol=1e-4, err_msg=got.name)
    # In eager mode, the optimizer is still a compiled function.
    assert _devices.gpu.recording_count() > recordings


def test_a_checkpoint_is_the_same_file_from_either_device(tmp_path):
    net, _ = train("lenet", 1)
    ascus.save_checkpoint(net, str(tmp_path / "gpu.ckpt"))
    with on_cpu():
        other = lenet()
        ascus.load_checkpoint(str(tmp_path / "gpu.ckpt"), other)
        ascus.save_checkpoint(other, str(tmp_path / "cpu.ckpt"))
    assert (tmp_path / "gpu.ckpt").read_bytes() == (tmp_path / "cpu.ckpt").read_bytes()


def test_a_sinking_model_finds_its_batches_on_the_gpu():
    class Watcher(ascus.train.Callback):
        def on_train_step_begin(self, run_context):
            seen.append([column.device for column in run_context.original_args().train_dataset_element])

    def weight_after(sinks):
        ascus.set_seed(1)
        net = nn.Dense(5000, 1)
        rows = ascus.dataset.NumpySlicesDataset((draw(12, 5000), draw(12, 1)), shuffle=False).batch(4)
        model = ascus.Model(net, nn.MSELoss(), nn.SGD(net.trainable_params(), 1e-4))
        model.train(2, rows, Watcher(), dataset_sink_mode=sinks)
        return net.weight.asnumpy()

    seen = []
    np.testing.assert_array_equal(weight_after(True), weight_after(False))
    assert seen == 6 * [["GPU", "GPU"]] + 6 * [["CPU", "CPU"]]
