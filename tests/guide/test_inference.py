"""The guide's pages on inference from checkpoints and from exported files."""

import mindspore
import numpy as np
import pytest
from mindspore import Model, export, load_checkpoint, load_param_into_net, nn, save_checkpoint

from tests.guide.helpers import LeNet, assert_close, cross_entropy, drawn, model_of


def test_multi_platform_inference(fashion, tmp_path, mode):
    model_of(net := LeNet()).train(1, fashion("train", 50))
    save_checkpoint(net, path := str(tmp_path / "lenet.ckpt"))
    load_param_into_net(loaded := LeNet(), load_checkpoint(path))
    model, test = Model(loaded, cross_entropy(), metrics={"acc"}), fashion("test", 5)
    hits = [(model.predict(images).argmax(1) == labels).asnumpy() for images, labels in test]
    assert model.eval(test, dataset_sink_mode=False) == {"acc": pytest.approx(np.mean(hits))}
    assert np.mean(hits) > 0.5


def test_multi_platform_inference_cpu(tmp_path):
    onnxruntime = pytest.importorskip("onnxruntime")
    net, x = LeNet(), drawn(2, 1, 32, 32)
    for file_format in ("MINDIR", "ONNX"):
        export(net, x, file_name=str(tmp_path / "lenet"), file_format=file_format)
    session = onnxruntime.InferenceSession(tmp_path / "lenet.onnx", providers=["CPUExecutionProvider"])
    assert_close(session.run(None, {session.get_inputs()[0].name: x.asnumpy()})[0], net(x), 1e-4)
    assert_close(nn.GraphCell(mindspore.load(str(tmp_path / "lenet.mindir")))(x), net(x), 1e-4)
