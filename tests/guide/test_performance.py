"""The guide's pages on parallel loading, mixed precision, fusion, accumulation and quantisation."""

import io
import os

import mindspore
import mindspore.dataset as ds
import numpy as np
import pytest
from mindspore import Parameter, ParameterTuple, amp, context, export, nn, ops
from mindspore.compression.quant import QuantizationAwareTraining, load_nonquant_param_into_quant_net
from mindspore.dataset.vision import c_transforms as c_vision
from PIL import Image

from tests.guide.helpers import LeNet, assert_close, cross_entropy, drawn, floats, model_of, momentum


def test_optimize_data_processing():
    data = ds.GeneratorDataset(
        [(np.array(i),) for i in range(64)], ["x"], shuffle=False, num_parallel_workers=2
    )
    data = data.map(
        lambda x: np.array([x * x, os.getpid()]), "x", num_parallel_workers=2, python_multiprocessing=True
    )
    squares, workers = np.concatenate([x.asnumpy() for (x,) in data.batch(8, num_parallel_workers=2)]).T
    assert squares.tolist() == [i * i for i in range(64)]
    assert os.getpid() not in workers

    Image.new("RGB", (60, 40), (200, 100, 50)).save(jpeg := io.BytesIO(), "JPEG")
    files = ds.NumpySlicesDataset(np.frombuffer(jpeg.getvalue(), np.uint8)[None], ["image"])
    for steps in ([c_vision.Decode(), c_vision.RandomResizedCrop(16)], c_vision.RandomCropDecodeResize(16)):
        ((image,),) = files.map(steps, "image", num_parallel_workers=2)
        np.testing.assert_allclose(image.asnumpy(), np.tile([200, 100, 50], (16, 16, 1)), atol=3)


def test_enable_mixed_precision(mode):
    class Net(nn.Cell):
        def __init__(self):
            super().__init__()
            self.hidden, self.dense = nn.Dense(8, 8, activation="relu"), nn.Dense(8, 2)
            self.dtypes = set()

        def construct(self, x):
            hidden = self.hidden(x)
            out = self.dense(hidden)
            self.dtypes.add((hidden.dtype, out.dtype))
            return out

    x = drawn(16, 8)
    y = x[:, :2] + 1

    def by_function(net):
        step = amp.build_train_network(net, momentum(net), nn.MSELoss(), level="O3", loss_scale_manager=None)
        return lambda: step(x, y)

    def by_model(net):
        model = mindspore.Model(net, nn.MSELoss(), momentum(net), amp_level="O3")
        return lambda: model.train(1, ds.NumpySlicesDataset((x.asnumpy(), y.asnumpy())).batch(16))

    def by_hand(net):
        net.to_float(mindspore.float16)
        net.dense.to_float(mindspore.float32)
        step = nn.TrainOneStepCell(nn.WithLossCell(net, nn.MSELoss()), momentum(net))
        return lambda: step(x, y)

    half, single = mindspore.float16, mindspore.float32
    for build, last in [(by_function, half), (by_model, half), (by_hand, single)]:
        before = nn.MSELoss()((net := Net())(x), y).item()
        net.dtypes.clear()
        step = build(net)
        for _ in range(20):
            step()
        assert net.dtypes == {(half, last)}
        assert net.dense.weight.dtype == single
        assert nn.MSELoss()(net(x).float(), y).item() < 0.7 * before


def test_enable_graph_kernel_fusion(set_context, tmp_path):
    class Inner(nn.Cell):
        def construct(self, x):
            return ops.Exp()(x)

    class Outer(nn.Cell):
        def __init__(self):
            super().__init__()
            self.inner = Inner()

        def construct(self, x):
            return ops.Add()(self.inner(ops.Mul()(x, 2.0)), 1.0)

    expected = Outer()(x := drawn(4, 4))
    set_context(
        mode=context.GRAPH_MODE, enable_graph_kernel=True, save_graphs=True, save_graphs_path=str(tmp_path)
    )
    assert_close(Outer()(x), expected)
    (saved,) = tmp_path.glob("*_fuse.ir")
    (kernel,) = [line for line in saved.read_text().splitlines() if "fused{" in line]
    assert all(step in kernel for step in ("multiply", "exp", "add"))


add_to = ops.MultitypeFuncGraph("add_to")
clear = ops.MultitypeFuncGraph("clear")


@add_to.register("Tensor", "Tensor")
def add_one(total, grad):
    return ops.AssignAdd()(total, grad)


@clear.register("Tensor", "Tensor")
def clear_one(total, zero):
    return ops.depend(True, ops.assign(total, zero))


def after_whole_batches(data):
    """Summing four quarters' mean gradients is one step on the whole at four times the rate."""
    mindspore.set_seed(0)
    optimizer = nn.Momentum((net := LeNet()).trainable_params(), 0.01, 0.9)
    step = nn.TrainOneStepCell(nn.WithLossCell(net, cross_entropy()), optimizer, sens=4.0)
    for images, labels in data:
        step(images, labels)
    mindspore.set_seed(0)
    return net


def test_apply_gradient_accumulation(fashion, tmp_path, mode):
    class Accumulate(nn.Cell):
        def __init__(self, network, weights, sums):
            super().__init__(auto_prefix=False)
            self.network, self.weights, self.sums = network, ParameterTuple(weights), sums
            network.set_grad().add_flags(defer_inline=True)
            self.grad = ops.GradOperation(get_by_list=True, sens_param=True)

        def construct(self, *inputs):
            loss = self.network(*inputs)
            sens = ops.Fill()(ops.DType()(loss), ops.Shape()(loss), 1.0)
            grads = self.grad(self.network, self.weights)(*inputs, sens)
            return ops.depend(loss, ops.HyperMap()(ops.partial(add_to), self.sums, grads))

    class Update(nn.Cell):
        def __init__(self, optimizer, sums):
            super().__init__(auto_prefix=False)
            self.optimizer, self.sums = optimizer, sums

        def construct(self):
            return self.optimizer(self.sums)

    class Clear(nn.Cell):
        def __init__(self, sums, zeros):
            super().__init__(auto_prefix=False)
            self.sums, self.zeros = sums, zeros

        def construct(self):
            return ops.HyperMap()(ops.partial(clear), self.sums, self.zeros)

    data = fashion("train", 2)
    expected = after_whole_batches([*data, *data])
    optimizer = momentum(net := LeNet())
    sums, zeros = (optimizer.parameters.clone(prefix=name, init="zeros") for name in ("grad_sum", "zeros"))
    accumulate = Accumulate(nn.WithLossCell(net, cross_entropy()), optimizer.parameters, sums).set_train()
    update, reset = Update(optimizer, sums), Clear(sums, zeros)
    for _ in range(2):
        for images, labels in mindspore.DatasetHelper(data, dataset_sink_mode=False, epoch_num=2):
            for quarter in zip(images.split(8), labels.split(8), strict=True):
                accumulate(*quarter)
            update()
            reset()
        data.reset()
    mindspore.save_checkpoint(accumulate, path := str(tmp_path / "accumulated.ckpt"))
    mindspore.load_checkpoint(path, net=(plain := LeNet()))
    assert_close(plain(images), expected(images), 1e-3)


def test_apply_gradient_accumulation_by_alternating_graphs(fashion, mode):
    class Step(nn.TrainOneStepCell):
        def __init__(self, network, optimizer):
            super().__init__(network, optimizer)
            self.accumulation = False
            self.sums = self.weights.clone(prefix="accu_grads", init="zeros")
            self.zeros = self.weights.clone(prefix="zeros", init="zeros")
            self.updates = Parameter(floats(0), requires_grad=False)

        def construct(self, *inputs):
            loss = self.network(*inputs)
            sens = ops.Fill()(ops.DType()(loss), ops.Shape()(loss), self.sens)
            grads = self.grad(self.network, self.weights)(*inputs, sens)
            ops.HyperMap()(add_to, self.sums, grads)
            if not self.accumulation:
                self.optimizer(self.grad_reducer(self.sums))
                ops.HyperMap()(clear, self.sums, self.zeros)
                ops.assign_add(self.updates, floats(1))
            return loss

    expected = after_whole_batches(data := fashion("train", 3))
    step = Step(nn.WithLossCell(net := LeNet(), cross_entropy()), momentum(net)).set_train()
    for images, labels in data:
        for number, quarter in enumerate(zip(images.split(8), labels.split(8), strict=True)):
            step.add_flags_recursive(accumulation=number < 3)
            step.phase = f"train{int(number < 3)}"
            step(*quarter)
    assert step.updates.item() == 3
    assert_close(net(images), expected(images), 1e-3)


@pytest.mark.parametrize("bits", [4, 7, 8])
def test_apply_quantization_aware_training(fashion, tmp_path, bits):
    def fused():
        return nn.SequentialCell(
            nn.Conv2dBnAct(1, 6, 5, 2, pad_mode="valid", activation="relu", weight_init="he_uniform"),
            nn.Flatten(),
            nn.DenseBnAct(6 * 14 * 14, 10),
        )

    train, test = fashion("train", 60), fashion("test", 10)
    (model := model_of(plain := fused())).train(1, train)
    before = model.eval(test)["Accuracy"]
    quantizer = QuantizationAwareTraining(
        quant_delay=30,
        bn_fold=False,
        per_channel=[True, False],
        symmetric=[True, False],
        quant_dtype=getattr(mindspore.compression.common.QuantDtype, f"INT{bits}"),
    )
    net = quantizer.quantize(fused())
    load_nonquant_param_into_quant_net(net, plain.parameters_dict())
    assert (type(net[0].conv), type(net[2].dense)) == (nn.Conv2dQuant, nn.DenseQuant)
    (model := model_of(net)).train(1, train)
    assert model.eval(test)["Accuracy"] > before - 0.03 > 0.55
    rounded = net[2].dense.fake_quant_weight(net[2].dense.weight).asnumpy()
    assert 2 ** (bits - 2) < len(np.unique(rounded[0])) <= 2**bits

    images, _ = next(iter(test))
    options = {"quant_mode": "QUANT", "mean": 72.0, "std_dev": 90.0}
    export(net, images, file_name=str(tmp_path / "quantized"), file_format="MINDIR", **options)
    found = nn.GraphCell(mindspore.load(str(tmp_path / "quantized.mindir")))(images)
    assert (found.argmax(1) == net(images).argmax(1)).float().mean().item() > 0.85
