"""The guide's quick start, in its own spellings: LeNet-5 for one epoch, here on Fashion-MNIST."""

import os
import re

import mindspore
import numpy as np
import pytest
from mindspore import Model, Tensor, dataset, load_checkpoint, load_param_into_net, nn
from mindspore import dtype as mstype
from mindspore.common.initializer import Normal
from mindspore.dataset.transforms import c_transforms as transforms
from mindspore.dataset.vision import Inter
from mindspore.dataset.vision import c_transforms as vision
from mindspore.nn import Accuracy
from mindspore.train.callback import Callback, CheckpointConfig, LossMonitor, ModelCheckpoint


@pytest.fixture
def folders(fashion_mnist, tmp_path):
    """The guide's layout, which has one folder for each split."""
    for split, stem in [("train", "train"), ("test", "t10k")]:
        (tmp_path / split).mkdir()
        for source in fashion_mnist.glob(f"{stem}-*"):
            (tmp_path / split / source.name).symlink_to(source)
    return tmp_path


def pipeline(folder):
    steps = [
        vision.Resize((32, 32), interpolation=Inter.LINEAR),
        vision.Rescale(1 / 255, 0),
        vision.Rescale(1 / 0.3081, -0.1307 / 0.3081),
        vision.HWC2CHW(),
    ]
    data = dataset.MnistDataset(str(folder)).map(transforms.TypeCast(mstype.int32), input_columns="label")
    for step in steps:
        data = data.map(operations=step, input_columns="image", num_parallel_workers=1)
    return data.shuffle(buffer_size=10000).batch(32, drop_remainder=True).repeat(1)


class LeNet5(nn.Cell):
    def __init__(self):
        super().__init__()
        self.conv1 = nn.Conv2d(1, 6, 5, pad_mode="valid")
        self.conv2 = nn.Conv2d(6, 16, 5, pad_mode="valid")
        self.fc1, self.fc2, self.fc3 = (
            nn.Dense(*sizes, weight_init=Normal(0.02)) for sizes in [(400, 120), (120, 84), (84, 10)]
        )
        self.relu, self.pool, self.flatten = nn.ReLU(), nn.MaxPool2d(kernel_size=2, stride=2), nn.Flatten()

    def construct(self, x):
        for conv in (self.conv1, self.conv2):
            x = self.pool(self.relu(conv(x)))
        return self.fc3(self.relu(self.fc2(self.relu(self.fc1(self.flatten(x))))))


class LearningCurve(Callback):
    def __init__(self, model, test):
        self.model, self.test, self.accuracies = model, test, []

    def step_end(self, run_context):
        if run_context.original_args().cur_step_num % 625 == 0:
            self.accuracies.append(self.model.eval(self.test, dataset_sink_mode=False)["Accuracy"])


def test_train_save_reload_and_predict(folders, capsys, mode):
    mindspore.set_seed(1)
    training, test = pipeline(folders / "train"), pipeline(folders / "test")
    assert training.get_dataset_size() == 1875
    batch = next(training.create_dict_iterator())
    assert (batch["image"].shape, batch["label"].dtype) == ((32, 1, 32, 32), mstype.int32)

    network, loss = LeNet5(), nn.SoftmaxCrossEntropyWithLogits(sparse=True, reduction="mean")
    model = Model(
        network, loss, nn.Momentum(network.trainable_params(), 0.01, 0.9), metrics={"Accuracy": Accuracy()}
    )
    config = CheckpointConfig(save_checkpoint_steps=375, keep_checkpoint_max=16)
    saver = ModelCheckpoint(prefix="checkpoint_lenet", directory=str(folders / "models"), config=config)
    curve = LearningCurve(model, test)
    model.train(1, training, callbacks=[saver, LossMonitor(125), curve], dataset_sink_mode=False)

    printed = re.findall(r"(?m)^epoch: 1 step: (\d+), loss is (\d\.\d+)$", capsys.readouterr().out)
    assert [int(step) for step, _ in printed] == list(range(125, 1876, 125))
    assert float(printed[-1][1]) < 1 < float(printed[0][1])
    assert len(curve.accuracies) == 3
    assert curve.accuracies[0] < curve.accuracies[-1]
    assert curve.accuracies[-1] == pytest.approx(0.85, abs=0.03)
    expected = {f"checkpoint_lenet-1_{step}.ckpt" for step in range(375, 1876, 375)}
    if mode == mindspore.GRAPH_MODE:
        expected.add("checkpoint_lenet-graph.meta")
    assert set(os.listdir(folders / "models")) == expected

    fresh = LeNet5()
    unloaded, _ = load_param_into_net(
        fresh, load_checkpoint(str(folders / "models/checkpoint_lenet-1_1875.ckpt"))
    )
    assert unloaded == []
    reloaded = Model(fresh, loss, metrics={"Accuracy": Accuracy()})
    # Each pass drops a different 16 of the 10000 images.
    assert reloaded.eval(test)["Accuracy"] == pytest.approx(curve.accuracies[-1], abs=16 / 9984)
    batch = next(test.create_dict_iterator(output_numpy=True))
    logits = reloaded.predict(Tensor(batch["image"])).asnumpy()
    np.testing.assert_allclose(logits, model.predict(Tensor(batch["image"])).asnumpy(), atol=1e-5)
    assert logits.shape == (32, 10)
    assert np.mean(logits.argmax(axis=1) == batch["label"]) > 0.6
