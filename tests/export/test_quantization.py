"""Integer layers, made after training or trained for."""

import numpy as np
import pytest

import ascus
from ascus import QuantDtype, Tensor, nn, ops
from ascus.compression import quant
from tests.export.exported import as_optimized, assert_same, exported, run, with_open_batch
from tests.export.networks import NETWORKS, batch, made


def draw(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


def distance(got, wanted):
    got, wanted = np.asarray(got), np.asarray(wanted)
    return np.linalg.norm(got - wanted) / np.linalg.norm(wanted)


LAYERS = {
    "dense": (lambda: nn.Dense(37, 19), (5, 37)),
    "conv": (lambda: nn.Conv2d(5, 19, 3, 2, "pad", (1, 0, 2, 1), has_bias=True), (3, 5, 9, 8)),
    "pointwise": (lambda: nn.Conv2d(70, 33, 1), (1, 70, 5, 7)),
    "dilated": (lambda: nn.Conv1d(8, 16, 3, dilation=2), (2, 8, 11)),
    "volume": (lambda: nn.Conv3d(3, 4, 2), (1, 3, 4, 4, 5)),
}


@pytest.mark.parametrize("bits", [7, 8])
@pytest.mark.parametrize("is_signed", [False, True])
@pytest.mark.parametrize(("make", "shape"), LAYERS.values(), ids=LAYERS)
def test_an_integer_layer_gives_the_product_of_the_rounded_numbers(make, shape, is_signed, bits):
    layer, x = make(), draw(*shape) if is_signed else np.abs(draw(*shape))
    cell = quant.PostTrainingQuantization(bits).quantize(layer, Tensor(x), calibration=[x])
    assert "quantized_product" in cell.graph._model.operators()

    scale = np.float32((x.max() - min(x.min(), 0)) / 255)
    zero = np.round(-min(x.min(), 0) / scale)
    rounded = (np.clip(np.round(x * (1 / np.float64(scale)).astype("f")) + zero, 0, 255) - zero) * scale
    weight = layer.weight.asnumpy()
    steps = np.abs(weight).max(tuple(range(1, weight.ndim)), keepdims=True) / (2 ** (bits - 1) - 1)
    layer.weight.set_data(Tensor(np.round(weight / steps) * steps))
    assert_same(cell(Tensor(x)), layer(Tensor(rounded)), 1e-5)
    assert_same(*(ascus.grad(lambda x, net=net: net(x).sum())(Tensor(x)) for net in (cell, layer)), 1e-5)


@pytest.mark.parametrize("file_format", ["ONNX", "MINDIR"])
@pytest.mark.parametrize("bits", [7, 8])
@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("kind", ["dense", "conv"])
def test_the_largest_integers_do_not_saturate(kind, sign, bits, file_format, tmp_path):
    def layer():
        return nn.Dense(64, 64, sign, 0) if kind == "dense" else nn.Conv2d(64, 64, 1, weight_init=sign)

    # Only a product whose result is quantized again becomes an integer convolution in ONNX Runtime.
    net, x = nn.SequentialCell(layer(), layer()), np.ones((2, 64) if kind == "dense" else (2, 64, 3, 3), "f")
    cell = quant.PostTrainingQuantization(bits).quantize(net, Tensor(x), calibration=[x])
    path = exported(tmp_path, file_format, cell, Tensor(x))
    assert_same(run(path, x)[0], 64 * 64 * x, 1e-5)
    if file_format == "ONNX":
        # Processors with VNNI get the result right whatever the weight's dtype.
        graph, onnx = as_optimized(path), pytest.importorskip("onnx")
        product = next(node for node in graph.node if node.op_type in ("QLinearConv", "QGemm"))
        weight = next(tensor for tensor in graph.initializer if tensor.name == product.input[3])
        assert onnx.numpy_helper.to_array(weight).dtype == (np.uint8 if bits == 8 else np.int8)


@pytest.mark.parametrize(
    ("is_calibrated", "bits"), [(False, None), (True, None), (True, 8)], ids=["weights", "full", "full8"]
)
@pytest.mark.parametrize("name", NETWORKS)
def test_a_quantized_network_is_small_and_close_in_both_formats(name, is_calibrated, bits, tmp_path, predict):
    net, x = made(name), batch(name, 3)
    cell = quant.PostTrainingQuantization(bits).quantize(
        net, with_open_batch(x), calibration=[x, batch(name, 8)] if is_calibrated else None
    )
    own = cell(Tensor(x))
    assert distance(own, net(Tensor(x))) < 0.1
    float_bytes = sum(parameter.nbytes for parameter in net.get_parameters())
    for file_format in ("ONNX", "MINDIR"):
        path = exported(tmp_path, file_format, cell, with_open_batch(x))
        assert distance(run(path, x)[0], own) < (0.05 if is_calibrated and file_format == "ONNX" else 1e-4)
        if name == "resnet50":
            assert path.stat().st_size < 0.26 * float_bytes
    assert_same(predict(path, x), own)


def test_calibration_needs_data_that_fits():
    quantize = quant.PostTrainingQuantization().quantize
    for batches, cause in [
        ([], "is empty"),
        ([draw(2, 9)], "input 0"),
        ([draw(2, 8) * np.inf], "inputs from"),
    ]:
        with pytest.raises(ValueError, match=cause):
            quantize(nn.Dense(8, 8), Tensor(draw(2, 8)), calibration=batches)


def test_an_observer_rounds_within_its_range_and_passes_gradients_there():
    observer = nn.FakeQuantWithMinMaxObserver(-1, 2, quant_dtype=QuantDtype.INT2)
    x = Tensor([-3, -0.6, 0.4, 1.6, 9])
    assert observer(x).tolist() == [-1, -1, 0, 2, 2]
    assert ascus.grad(lambda x: observer(x).sum())(x).tolist() == [0, 1, 1, 1, 0]
    symmetric = nn.FakeQuantWithMinMaxObserver(
        -1, 3, quant_dtype=QuantDtype.INT3, symmetric=True, narrow_range=True
    )
    assert symmetric(Tensor([-9, -1.4, 9])).tolist() == [-3, -1, 3]


def test_an_observer_follows_batches_and_waits_for_its_delay(mode):
    observer = nn.FakeQuantWithMinMaxObserver(ema=True, ema_decay=0.6, quant_delay=2).set_train()
    x = Tensor([0.001, 1.0])
    assert [observer(x * scale)[0].item() == 0 for scale in (2, 4, 8)] == [False, False, True]
    assert observer.maxq.item() == pytest.approx(0.6 * 3 + 0.4 * 8)
    by_row = nn.FakeQuantWithMinMaxObserver(per_channel=True, channel_axis=0, num_channels=2).set_train()
    by_row(Tensor([[1.0, -2], [3, 4]]))
    assert (by_row.minq.tolist(), by_row.maxq.tolist()) == ([-2, 3], [1, 4])


@pytest.mark.parametrize("frozen_after", [0, 100])
def test_folding_alone_changes_nothing(frozen_after):
    plain = nn.Conv2dBnAct(3, 4, 3, has_bias=True, bias_init="normal", has_bn=True, momentum=0.5)
    folded = nn.Conv2dBnFoldQuant(3, 4, 3, momentum=0.5, has_bias=True, fake=False, freeze_bn=frozen_after)
    quant.load_nonquant_param_into_quant_net(folded, plain.parameters_dict())
    x = Tensor(draw(5, 3, 6, 6))
    assert_same(folded.set_train()(x), plain.set_train(frozen_after > 0)(x))
    assert_same(folded.set_train(False)(x), plain.set_train(False)(x))


class Blocks(nn.Cell):
    def __init__(self):
        super().__init__()
        self.first = nn.Conv2dBnAct(
            1, 16, 3, 2, has_bn=True, momentum=0.9, activation="relu", weight_init="HeNormal"
        )
        self.second = nn.Conv2dBnAct(16, 16, 3, has_bn=True, momentum=0.9, weight_init="HeNormal")
        self.add = ops.Add()
        self.head = nn.SequentialCell(
            nn.ReLU(),
            nn.MaxPool2d(2, 2),
            nn.Flatten(),
            nn.DenseBnAct(784, 64, activation="relu"),
            nn.Dense(64, 10),
        )

    def construct(self, x):
        x = self.first(x)
        return self.head(self.add(self.second(x), x))


@pytest.fixture(scope="module")
def fashion(fashion_mnist):
    """Images and labels for training, and for testing."""

    def read(usage):
        rows = ascus.dataset.FashionMnistDataset(str(fashion_mnist), usage, shuffle=False).batch(10000)
        images, labels = next(rows.create_tuple_iterator(num_epochs=1, output_numpy=True))
        return (images.reshape(-1, 1, 28, 28).astype("f") - 73) / 90, labels.astype(np.int32)

    return read("train"), read("test")


def train(net, data, rate, epochs):
    step = nn.TrainOneStepCell(
        nn.WithLossCell(net, nn.CrossEntropyLoss()), nn.Adam(net.trainable_params(), rate)
    )
    compiled = ascus.jit(step.set_train())
    for start in [*range(0, len(data[0]), 50)] * epochs:
        compiled(*(Tensor(part[start : start + 50]) for part in data))
    return net.set_train(False)


@pytest.fixture
def trained(fashion):
    """A network, and its accuracy."""
    ascus.set_seed(0)
    net = train(train(Blocks(), fashion[0], 2e-3, 2), fashion[0], 2e-4, 1)
    return net, accuracy(net(Tensor(fashion[1][0])).asnumpy(), fashion)


def accuracy(scores, fashion):
    return (scores.argmax(1) == fashion[1][1]).mean()


@pytest.mark.parametrize("method", ["after", "folded", "unfolded"])
def test_either_method_costs_under_a_point_on_fashion_mnist(method, trained, fashion, tmp_path):
    (net, before), (images, _), options = trained, fashion[1], {}
    assert before > 0.85
    if method == "after":
        net = quant.PostTrainingQuantization().quantize(
            net, with_open_batch(images), calibration=[fashion[0][0][:500]]
        )
    else:
        aware = quant.QuantizationAwareTraining(
            method == "folded", per_channel=[True, False], symmetric=[True, False]
        )
        net = train(aware.quantize(net), fashion[0], 1e-4, 1)
        assert isinstance(net.add.fake_quant_act, nn.FakeQuantWithMinMaxObserver)
        options = {"quant_mode": "QUANT", "mean": 127.5, "std_dev": 127.5}
    for file_format in ("ONNX", "MINDIR"):
        path = exported(tmp_path, file_format, net, with_open_batch(images), **options)
        after = accuracy(run(path, images)[0], fashion)
        print(f"{method}, {file_format}: {before:.2%} to {after:.2%}")
        assert after > before - 0.01
    operators = ascus.load(path)._model.operators()
    assert (operators.count("quantized_product"), operators.count("fake_quantize")) == (4, 0)


def test_layers_that_are_written_by_hand_export_as_integers(tmp_path):
    config = quant.create_quant_config(per_channel=(True, False), symmetric=(True, False))
    settings = {"quant_config": config, "quant_dtype": QuantDtype.INT8}
    net = nn.SequentialCell(
        nn.Conv2dQuant(3, 8, 3, **settings),
        nn.ActQuant(nn.ReLU(), **settings),
        nn.Flatten(),
        nn.DenseQuant(128, 5, **settings),
        nn.LeakyReLUQuant(nn.LeakyReLU(), quant_config=config),
    )
    x = draw(4, 3, 4, 4).clip(-1, 1)
    net.set_train()(Tensor(x))
    for options, count in [({}, 1), ({"mean": 127.5, "std_dev": 127.5}, 2)]:
        path = exported(tmp_path, "MINDIR", net, Tensor(x), quant_mode="QUANT", **options)
        assert ascus.load(path)._model.operators().count("quantized_product") == count
        assert distance(run(path, x)[0], net.set_train(False)(Tensor(x))) < 0.03
