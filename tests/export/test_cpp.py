"""The C++ library, as a user gets it: installed, and found by CMake."""

import sys

import numpy as np
import pytest
from PIL import Image

import ascus
from ascus import Tensor, nn
from ascus.dataset import vision
from tests.conftest import ROOT, compiler
from tests.export.conftest import call
from tests.export.exported import exported, run, with_open_batch
from tests.export.networks import batch, made


class Line(nn.Cell):
    def __init__(self):
        super().__init__()
        self.gain = ascus.Parameter(Tensor([2.0, 3.0]))

    def construct(self, x):
        return x * self.gain + 1


class Counter(Line):
    def construct(self, x):
        self.gain += x
        return self.gain


def test_the_api(compiled, tmp_path, monkeypatch):
    def write(name, net, x, **options):
        ascus.export(net, x, file_name=tmp_path / name, file_format="MINDIR", **options)

    rows = with_open_batch(np.ones((1, 2), "f"))
    write("line", Line(), rows)
    write("secret", Line(), rows, enc_key=b"0123456789abcdef")
    write("counter", Counter(), Tensor([1.0, 1.0]))
    write("lenet", made("lenet"), with_open_batch(batch("lenet", 1)))
    monkeypatch.setitem(ascus._export.files.MOST_INLINE_BYTES, "MINDIR", 0)
    write("apart", Line(), rows)
    assert "PASSED" in call(compiled("api_test", "-lgtest_main", "-lgtest"), cwd=tmp_path)
    for name in ("updated.mindir", "updated.onnx"):
        assert run(tmp_path / name, np.ones((1, 2), "f"))[0].tolist() == [[6, 7]]


def test_the_library_has_no_python_in_it(installed):
    libraries = call("ldd", installed / "lib/libascus.so").replace(str(installed), "")
    assert "libascus_core" in libraries
    assert "python" not in libraries
    assert "not found" not in libraries


@pytest.fixture(scope="module")
def examples(installed):
    folder = installed / "examples"
    settings = [f"-DCMAKE_PREFIX_PATH={installed}", f"-DCMAKE_CXX_COMPILER={';'.join(compiler())}"]
    call("cmake", "-S", ROOT / "examples/cpp", "-B", folder, "-G", "Ninja", *settings)
    call("cmake", "--build", folder)
    return folder


def test_the_example_classifies_an_image_as_python_does(examples, tmp_path):
    pixels = np.random.default_rng(0).integers(0, 256, (30, 40, 3), np.uint8)
    Image.fromarray(pixels).resize((400, 300)).save(tmp_path / "image.jpg")
    net, image = made("mobilenet"), np.fromfile(tmp_path / "image.jpg", np.uint8)
    normalize = vision.Normalize([123.675, 116.28, 103.53], [58.395, 57.12, 57.375])
    for step in (vision.Decode(), vision.Resize(256), vision.CenterCrop(224), normalize, vision.HWC2CHW()):
        image = step(image)
    scores = net(Tensor(image[None]))[0].asnumpy()
    lines = call(
        examples / "classify", exported(tmp_path, "MINDIR", net, Tensor(image[None])), tmp_path / "image.jpg"
    )
    found = [line.removeprefix("class ").split(": ") for line in lines.splitlines()]
    assert [int(label) for label, _ in found] == np.argsort(-scores)[:5].tolist()
    np.testing.assert_allclose([float(score) for _, score in found], np.sort(scores)[::-1][:5], 1e-4)


def test_the_example_trains_and_saves_a_network(examples, tmp_path):
    call(sys.executable, ROOT / "examples/cpp/export_step.py", cwd=tmp_path)
    call(examples / "train", "step.mindir", "trained.mindir", cwd=tmp_path)
    net = nn.SequentialCell(nn.Dense(2, 32), nn.ReLU(), nn.Dense(32, 2))
    trained = nn.GraphCell(ascus.load(tmp_path / "trained.mindir")).parameters_dict()
    assert ascus.load_param_into_net(net, trained)[0] == []
    points = np.random.default_rng(0).uniform(-1, 1, (1000, 2)).astype("f")
    assert (net(Tensor(points)).argmax(1).asnumpy() == ((points**2).sum(1) < 0.6)).mean() > 0.93
