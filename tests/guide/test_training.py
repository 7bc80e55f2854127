"""The guide's pages on running, callbacks, saving and loading."""

import re

import mindspore
import numpy as np
import pytest
from mindspore import (
    DatasetHelper,
    ParameterTuple,
    connect_network_with_dataset,
    export,
    load_checkpoint,
    load_param_into_net,
    nn,
    ops,
    save_checkpoint,
)
from mindspore.train.callback import (
    CheckpointConfig,
    LossMonitor,
    ModelCheckpoint,
    SummaryCollector,
    TimeMonitor,
)

from tests.guide.helpers import LeNet, assert_close, cross_entropy, drawn, floats, model_of, momentum


def test_run(fashion, mode):
    def triple(x):
        return ops.add(ops.add(x, x), x)

    assert nn.Conv2d(3, 4, 3, bias_init="zeros")(drawn(1, 3, 5, 5)).shape == (1, 4, 5, 5)
    assert triple(floats([1, 2])).tolist() == [3, 6]

    metrics = {
        "accuracy": nn.Accuracy(),
        "precision": nn.Precision(),
        "recall": nn.Recall(),
        "f1": nn.Fbeta(1),
        "top 3": nn.TopKCategoricalAccuracy(3),
    }
    model = model_of(LeNet(), metrics)
    model.train(1, fashion("train", 300))
    found = model.eval(fashion("test", 30))
    assert 0.7 < found["accuracy"] < found["top 3"]
    assert found["precision"].shape == (10,)
    assert_close(found["f1"], 2 / (1 / found["precision"] + 1 / found["recall"]))


def test_callback(fashion, tmp_path, capsys, mode):
    model, data = model_of(LeNet()), fashion("train", 4)
    model.train(1, data, callbacks=LossMonitor(), dataset_sink_mode=False)
    assert re.findall(r"epoch: 1 step: (\d), loss is", capsys.readouterr().out) == list("1234")
    callbacks = [
        ModelCheckpoint("lenet", str(tmp_path), CheckpointConfig(save_checkpoint_steps=2)),
        SummaryCollector(summary_dir=str(tmp_path / "summary")),
        TimeMonitor(),
    ]
    model.train(1, data, callbacks=callbacks, dataset_sink_mode=False)
    assert "per step time" in capsys.readouterr().out
    assert sorted(path.name for path in tmp_path.glob("*.ckpt")) == ["lenet-1_2.ckpt", "lenet-1_4.ckpt"]
    assert any(b"loss" in path.read_bytes() for path in (tmp_path / "summary").glob("*events*"))


def test_save_model(tmp_path):
    net, x = LeNet(), drawn(2, 1, 32, 32)
    for file_format in ("MINDIR", "ONNX"):
        export(net, x, file_name=str(tmp_path / "lenet"), file_format=file_format)
    with pytest.raises((ValueError, NotImplementedError), match="AIR"):
        export(net, x, file_name=str(tmp_path / "lenet"), file_format="AIR")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["lenet.mindir", "lenet.onnx"]
    assert_close(nn.GraphCell(mindspore.load(str(tmp_path / "lenet.mindir")))(x), net(x))


def test_load_model_for_inference_and_transfer(fashion, tmp_path):
    def step_of(net):
        return nn.TrainOneStepCell(nn.WithLossCell(net, cross_entropy()), momentum(net))

    images, labels = next(iter(fashion("train", 1)))
    step = step_of(net := LeNet())
    step(images, labels)
    save_checkpoint(step, path := str(tmp_path / "lenet.ckpt"))

    parameters = load_checkpoint(path, net=(loaded := LeNet()))
    assert_close(loaded(images), net(images))
    resumed = step_of(loaded)
    load_param_into_net(resumed.optimizer, parameters)
    for _ in range(3):
        assert_close(resumed(images, labels), step(images, labels))


class Step(nn.Cell):
    def __init__(self, network, optimizer):
        super().__init__(auto_prefix=False)
        self.network, self.optimizer = network, optimizer
        self.weights = ParameterTuple(network.trainable_params())
        self.grad = ops.GradOperation(get_by_list=True)

    def construct(self, data, label):
        loss = self.network(data, label)
        grads = self.grad(self.network, self.weights)(data, label)
        return ops.depend(loss, self.optimizer(grads))


def test_train(fashion, mode):
    def fresh(kind):
        mindspore.set_seed(0)
        return kind(nn.WithLossCell(net := LeNet(), cross_entropy()), momentum(net)).set_train()

    data, by_hand, built_in = fashion("train", 5), fresh(Step), fresh(nn.TrainOneStepCell)
    expected = [built_in(*inputs).item() for inputs in data]
    assert_close([by_hand(*inputs).item() for inputs in data], expected)
    helper = DatasetHelper(data, dataset_sink_mode=True, sink_size=5, epoch_num=1)
    connected = connect_network_with_dataset(fresh(Step), helper)
    assert_close([connected(*inputs).item() for inputs in helper][-1], expected[-1])


def test_train_by_sink_size(capsys, set_context):
    class Counting(nn.Cell):
        """Its loss is the number of the batch."""

        def __init__(self):
            super().__init__()
            self.count = mindspore.Parameter(floats(0))

        def construct(self, number):
            ops.assign_add(self.count, floats(1))
            return number

    set_context(mode=mindspore.GRAPH_MODE)
    data = mindspore.dataset.NumpySlicesDataset(np.arange(1, 1876, dtype=np.float32), shuffle=False)
    mindspore.Model(net := Counting()).train(10, data, LossMonitor(), dataset_sink_mode=True, sink_size=1000)
    assert net.count.item() == 10000
    assert capsys.readouterr().out.splitlines() == [
        f"epoch: {epoch} step: 1000, loss is {epoch * 1000 % 1875}.0" for epoch in range(1, 11)
    ]
