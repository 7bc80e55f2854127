"""The options of `onnx.export`."""

import numpy as np
import pytest

import ascus
from ascus import Tensor, nn, ops
from ascus._export import files
from tests.export.exported import assert_same, run_onnx, session_of

X = np.linspace(-1, 1, 2 * 300, dtype="f").reshape(2, 300)


@pytest.fixture
def net():
    return nn.SequentialCell(nn.Dense(300, 4), nn.Dropout(p=0.5))


def test_names_and_dynamic_axes_in_a_new_folder(net, tmp_path):
    names = {"input_names": ["rows"], "output_names": ["scores"], "dynamic_axes": {"rows": {0: "batch"}}}
    ascus.onnx.export(net.set_train(), Tensor(X[:1]), file_name=tmp_path / "new/net", **names)
    assert net[1].training
    session = session_of(tmp_path / "new/net.onnx")
    edges = [(edge.name, edge.shape) for edge in session.get_inputs() + session.get_outputs()]
    assert edges == [("rows", ["batch", 300]), ("scores", ["batch", 4])]
    assert_same(session.run(None, {"rows": X}), net.set_train(False)(Tensor(X)))


@pytest.mark.parametrize("options", [{"export_params": False}, {"keep_initializers_as_inputs": True}])
def test_weights_may_be_inputs(net, tmp_path, options):
    ascus.onnx.export(net, Tensor(X), file_name=tmp_path / "net", input_names=["x"], **options)
    assert ((tmp_path / "net.onnx").stat().st_size > 4800) == ("export_params" not in options)
    feed = {"x": X, "0.weight": np.zeros((4, 300), "f"), "0.bias": np.ones(4, "f")}
    assert session_of(tmp_path / "net.onnx").run(None, feed)[0].tolist() == [[1] * 4] * 2


def test_large_weights_go_beside_the_model(net, tmp_path, monkeypatch):
    monkeypatch.setitem(files.MOST_INLINE_BYTES, "ONNX", 1000)
    ascus.onnx.export(net, Tensor(X), file_name=tmp_path / "net.onnx")
    assert (tmp_path / "net.onnx").stat().st_size < 1000 < (tmp_path / "net.onnx.data").stat().st_size
    assert_same(run_onnx(tmp_path / "net.onnx", X), net(Tensor(X)))


def test_random_numbers_are_the_runtimes_own(tmp_path):
    ascus.onnx.export(lambda x: (ops.rand_like(x), ops.randn_like(x)), Tensor(X), file_name=tmp_path / "net")
    uniform, normal = run_onnx(tmp_path / "net.onnx", X)
    assert (uniform.mean(), normal.std()) == pytest.approx((0.5, 1), abs=0.15)


def test_the_upper_half_of_uint64_keeps_its_order(tmp_path):
    def ranked(x):
        return x.amax(), x.amin(), x.argmax(), x.argmin(), ops.sort(x)[0]

    x = np.array([7, 2**64 - 1, 3, 2**63], np.uint64)
    ascus.onnx.export(ranked, Tensor(x), file_name=tmp_path / "net")
    results = [result.tolist() for result in run_onnx(tmp_path / "net.onnx", x)]
    assert results == [2**64 - 1, 3, 1, 2, sorted(x.tolist())]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"input_names": "x"}, "input_names must be a list"),
        ({"input_names": ["a", "b"]}, "2 input names"),
        ({"input_names": ["a"], "output_names": ["a"]}, "'a' is empty or used twice"),
        ({"dynamic_axes": [0]}, "dynamic_axes must be a dict"),
        ({"dynamic_axes": {"other": {0: "n"}}}, "names 'other'"),
        ({"input_names": ["x"], "dynamic_axes": {"x": {2: "n"}}}, "has 2 axes"),
        ({"input_names": ["x"], "dynamic_axes": {"x": {1: "n"}}}, "axis 1 of input 0 cannot be dynamic"),
    ],
)
def test_a_bad_argument_is_named(net, tmp_path, options, cause):
    with pytest.raises(ValueError, match=cause):
        ascus.onnx.export(net, Tensor(X), file_name=tmp_path / "net", **options)
    assert not list(tmp_path.iterdir())


def test_a_write_to_a_parameter_is_refused(tmp_path):
    total = ascus.Parameter(Tensor(X), "total")
    with pytest.raises(NotImplementedError, match="write to the Parameter 'total'"):
        ascus.onnx.export(lambda x: total.add_(x), Tensor(X), file_name=tmp_path / "net")
