"""Whole networks, at two batch sizes from one export."""

import subprocess

import numpy as np
import pytest

import ascus
from ascus import Tensor, nn, ops
from tests.conftest import ROOT
from tests.export.exported import assert_same, exported, run, with_open_batch
from tests.export.networks import NETWORKS, Growing, batch, made

FORMATS = ["MINDIR", "ONNX"]


@pytest.fixture(scope="module", params=NETWORKS)
def network(request):
    return request.param, made(request.param)


@pytest.mark.parametrize("file_format", FORMATS)
def test_one_export_serves_two_batch_sizes(network, file_format, tmp_path):
    name, net = network
    path = exported(tmp_path, file_format, net, with_open_batch(batch(name, 1)))
    for x in (batch(name, 1), batch(name, 4)):
        assert_same(run(path, x), net(Tensor(x)))
    if file_format == "ONNX":
        pytest.importorskip("onnx").checker.check_model(path, full_check=True)


def test_the_cpp_api_agrees(network, predict, tmp_path):
    name, net = network
    path = exported(tmp_path, "MINDIR", net, with_open_batch(batch(name, 1)))
    for x in (batch(name, 1), batch(name, 4)):
        assert_same(predict(path, x), net(Tensor(x)))


def test_a_loaded_model_converts_to_onnx(network, tmp_path):
    name, net = network
    path = exported(tmp_path, "MINDIR", net, with_open_batch(batch(name, 1)))
    ascus.convert_model(path, tmp_path / "converted", "ONNX")
    assert_same(run(tmp_path / "converted.onnx", batch(name, 2)), net(Tensor(batch(name, 2))))


@pytest.mark.parametrize("file_format", FORMATS)
def test_a_tensor_while_with_a_branch(file_format, predict, tmp_path):
    net, inputs = Growing(), [np.full((1, 3), -3, "f"), np.full((4, 3), 0.5, "f"), np.full((2, 3), 99, "f")]
    path = exported(tmp_path, file_format, net, with_open_batch(inputs[0]))
    for x in inputs:
        assert_same(run(path, x), net(Tensor(x)))
        if file_format == "MINDIR":
            assert_same(predict(path, x)[0], net(Tensor(x))[0])


class Picking(nn.Cell):
    def __init__(self):
        super().__init__()
        self.layers = nn.CellList([nn.ReLU(), nn.Tanh(), nn.Dense(3, 3)])

    def construct(self, x, index):
        return self.layers[index](x)


@pytest.mark.parametrize("file_format", FORMATS)
def test_a_tensor_picks_a_layer(file_format, tmp_path):
    net, x = Picking(), np.array([[-1, 0.5, 2]], "f")
    path = exported(tmp_path, file_format, net, Tensor(x), Tensor(0))
    for index in (0, 1, 2, -1):
        assert_same(run(path, x, np.array(index)), net.layers[index](Tensor(x)))


def convolved(x):
    weight = Tensor(np.linspace(-1, 1, 4 * 2 * 9, dtype="f").reshape(4, 2, 3, 3))
    return ops.max_pool2d(ops.conv2d(x, weight, stride=2, pad_mode="pad", padding=1), 2, 2).mean((2, 3))


RECURRENT = {"lstm": nn.LSTM(3, 4, bidirectional=True), "gru": nn.GRU(3, 4)}
DYNAMIC = {
    "images": (convolved, (None, 2, None, None), [(1, 2, 9, 12), (3, 2, 20, 8)]),
    "sizes": (
        lambda x: (x[1:-1] / x.shape[0] + ops.arange(x.shape[1]), x.shape[1]),
        (None, None),
        [(3, 1), (9, 4)],
    ),
    "selection": (lambda x: (x[x > 0].cumsum(0), ops.nonzero(x > 1)), (None, 3), [(1, 3), (6, 3)]),
    "flips": (lambda x: ops.pad(x.flip((0,))[::2], (1, 0, 0, 2)), (None, 2), [(1, 2), (8, 2)]),
    "lstm": (lambda x: RECURRENT["lstm"](x)[1], (None, None, 3), [(1, 2, 3), (7, 1, 3)]),
    "gru": (lambda x: RECURRENT["gru"](x), (None, None, 3), [(1, 2, 3), (7, 1, 3)]),
}


@pytest.mark.parametrize("file_format", FORMATS)
@pytest.mark.parametrize(("function", "declared", "shapes"), DYNAMIC.values(), ids=DYNAMIC)
def test_other_dynamic_sizes(function, declared, shapes, file_format, tmp_path):
    path = exported(tmp_path, file_format, function, Tensor(shape=declared, dtype=ascus.float32))
    for shape in shapes:
        x = np.random.default_rng(1).standard_normal(shape, np.float32)
        assert_same(run(path, x), [Tensor(y) for y in ascus._tree.leaves(function(Tensor(x)))])


@pytest.mark.parametrize("file_format", FORMATS)
def test_a_size_that_the_code_takes_for_granted_is_refused_or_checked(file_format, tmp_path):
    any_length = Tensor(shape=(None,), dtype=ascus.float32)
    with pytest.raises(ValueError, match="axis 0 of input 0 cannot be dynamic"):
        exported(tmp_path, file_format, lambda x: sum(x[i] for i in range(len(x))), any_length)
    assert not list(tmp_path.iterdir())
    path = exported(tmp_path, file_format, lambda x: x * 2 if x.shape[0] < 10 else x, any_length)
    assert run(path, np.ones(9, "f"))[0].tolist() == [2] * 9
    with pytest.raises(Exception, match=r"not exported for inputs of these sizes|out of data bounds"):
        run(path, np.ones(10, "f"))


PEER = """
import os, sys
import mindspore as ms
import numpy as np
from tests.export.networks import NETWORKS, Growing, batch

assert "ascus" not in sys.modules
folder = sys.argv[1]
ms.set_context(mode=ms.GRAPH_MODE)
for name in [*NETWORKS, "while"]:
    net = Growing() if name == "while" else NETWORKS[name][0]().set_train(False)
    x = ms.Tensor(np.load(f"{folder}/{name}.npy"))
    assert ms.load_param_into_net(net, ms.load_checkpoint(f"{folder}/{name}.ckpt")) == ([], [])
    ms.save_checkpoint(net, f"{folder}/{name}-theirs.ckpt")
    ms.export(net, x, file_name=f"{folder}/{name}-theirs", file_format="MINDIR")
    for source, cell in [("ckpt", net), ("mindir", ms.nn.GraphCell(ms.load(f"{folder}/{name}.mindir")))]:
        y = cell(x)
        np.save(f"{folder}/{name}-{source}.npy", (y[0] if name == "while" else y).asnumpy())
key = bytes(range(16))
ms.export(net, x, file_name=f"{folder}/secret-theirs", file_format="MINDIR", enc_key=key, enc_mode="AES-CBC")
for name, options in [("secret", {"dec_key": key}), ("apart_graph", {}), ("open", {})]:
    cell = ms.nn.GraphCell(ms.load(f"{folder}/{name}.mindir", **options))
    np.save(f"{folder}/{name}.npy", cell(ms.Tensor(batch("lenet", 2))).asnumpy())
os._exit(0)
"""


def network_and_input(name):
    return (Growing(), np.full((2, 3), 0.5, "f")) if name == "while" else (made(name), batch(name, 2))


@pytest.fixture(scope="module")
def exchange(mindspore_python, tmp_path_factory):
    """The folder in which MindSpore has run our files, and written its own."""
    folder = tmp_path_factory.mktemp("exchange")
    for name in [*NETWORKS, "while"]:
        net, x = network_and_input(name)
        np.save(folder / name, x)
        ascus.save_checkpoint(net, folder / name)
        ascus.export(net, Tensor(x), file_name=folder / name, file_format="MINDIR")
    net, x = network_and_input("lenet")
    ascus.export(net, Tensor(x), file_name=folder / "secret", file_format="MINDIR", enc_key=bytes(range(16)))
    ascus.export(net, with_open_batch(x), file_name=folder / "open", file_format="MINDIR")
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(ascus._export.files.MOST_INLINE_BYTES, "MINDIR", 0)
        ascus.export(net, Tensor(x), file_name=folder / "apart", file_format="MINDIR")
    (folder / "peer.py").write_text(PEER)
    paths = {"PYTHONPATH": f"{ROOT}:{ROOT}/benchmarks"}
    peer = subprocess.run(
        [mindspore_python, "peer.py", folder],
        cwd=folder,
        env=paths,
        capture_output=True,
        text=True,
        check=False,
    )
    assert peer.returncode == 0, peer.stderr[-3000:]
    return folder


@pytest.mark.parametrize("name", [*NETWORKS, "while"])
def test_models_and_checkpoints_cross_both_ways_with_mindspore(exchange, name, predict):
    net, x = network_and_input(name)
    expected = ascus._tree.tensors(net(Tensor(x)))[0]
    for source in ("ckpt", "mindir"):
        assert_same(np.load(exchange / f"{name}-{source}.npy"), expected)
    assert_same(run(exchange / f"{name}-theirs.mindir", x)[0], expected)
    assert_same(predict(exchange / f"{name}-theirs.mindir", x)[0], expected)
    fresh = Growing() if name == "while" else NETWORKS[name][0]()
    ascus.load_checkpoint(exchange / f"{name}-theirs.ckpt", fresh)
    assert_same(ascus._tree.tensors(fresh(Tensor(x)))[0], expected)


def test_encrypted_split_and_dynamic_models_cross_too(exchange):
    for name in ("secret", "apart_graph", "open"):
        assert_same(np.load(exchange / f"{name}.npy"), made("lenet")(Tensor(batch("lenet", 2))))
    net, x = network_and_input("while")
    graph = ascus.load(exchange / "secret-theirs.mindir", dec_key=bytes(range(16)), dec_mode="AES-CBC")
    assert_same(nn.GraphCell(graph)(Tensor(x)), net(Tensor(x)))
