"""MindIR files: what they keep, and what is wrong with them."""

import copy
import json
import pickle
import random
import warnings
from pathlib import Path

import numpy as np
import pytest

import ascus
from ascus import Tensor, nn, ops
from ascus._export import files
from ascus._io import bytes_field, integer_field, real_field
from tests.export.exported import assert_same, exported, run, with_open_batch
from tests.export.networks import Growing

KEY = bytes(range(16))
X = np.array([[1, -2, 3], [0.5, 0, 2]], "f")
STORED = Path(__file__).with_name("sample.mindir")


def small():
    ascus.set_seed(0)
    return nn.SequentialCell(nn.Dense(3, 8), nn.BatchNorm1d(8), nn.Tanh(), nn.Dense(8, 2))


class Sample(nn.Cell):
    """What sample.mindir holds: control flow, an open size, and both ways of storing our own primitives."""

    def __init__(self):
        super().__init__()
        self.growing = Growing()

    def construct(self, x):
        grown, turns = self.growing(x)
        pooled = ops.max_pool2d(grown.reshape(-1, 1, 1, 3), (1, 2), 1, (0, 1))
        return ops.gelu(pooled / 50), ops.lgamma(x.abs() + 1), x.sort(1)[1], turns


def test_the_stored_file_still_runs():
    for x in (X, X[:1]):
        assert_same(run(STORED, x), Sample()(Tensor(x)))


def test_published_models_give_their_outputs(samples):
    expected = json.loads((samples / "expected.json").read_text())["files"]
    paths = sorted((samples / "mindir").iterdir())
    assert paths
    for path in paths:
        graph = ascus.load(path, dec_key=b"0123456789ABCDEF" if "_key_" in path.name else None)
        count = len(graph._model.inputs())
        x = ops.ones((1, 1, 32, 32)) if count == 1 else Tensor([[1.0, 2], [3, 4]])
        wanted = expected[f"mindir/{path.name}"]["run"]["output"]
        np.testing.assert_allclose(nn.GraphCell(graph)(*[x] * count).asnumpy(), wanted, 1e-5)


def test_a_loaded_model_is_fine_tuned_saved_and_exported_again(tmp_path, mode):
    net = small()
    cell = nn.GraphCell(ascus.load(exported(tmp_path, "MINDIR", net, Tensor(X))))
    assert {p.name for p in cell.trainable_params()} == {p.name for p in net.trainable_params()}
    assert_same(cell(Tensor(X)), net(Tensor(X)))
    for one in (net, cell):
        step = nn.TrainOneStepCell(nn.WithLossCell(one, nn.MSELoss()), nn.SGD(one.trainable_params(), 0.1))
        for _ in range(3):
            step(Tensor(X), Tensor(X[:, :2]))
    assert_same(cell(Tensor(X)), net(Tensor(X)))
    assert_same(run(exported(tmp_path, "MINDIR", cell, Tensor(X)), X), net(Tensor(X)))
    assert_same(run(exported(tmp_path, "ONNX", cell, Tensor(X)), X), net(Tensor(X)))
    ascus.save_checkpoint(cell, tmp_path / "tuned")
    ascus.load_checkpoint(tmp_path / "tuned.ckpt", fresh := small())
    for other in (fresh, copy.deepcopy(cell), pickle.loads(pickle.dumps(cell))):
        assert_same(other(Tensor(X)), net(Tensor(X)))


def test_a_loop_differentiates_and_needs_no_warning_in_either_mode(tmp_path, mode):
    cell = nn.GraphCell(ascus.load(exported(tmp_path, "MINDIR", Growing(), Tensor(X))))
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert_same(cell(Tensor(X)), Growing()(Tensor(X)))
        slopes = [ascus.grad(lambda x, net=net: net(x)[0].sum())(Tensor(X)) for net in (cell, Growing())]
    assert_same(*slopes)


def test_a_long_loop_takes_no_stack(tmp_path):
    def count(x):
        while x < 150_000:
            x = x + 1
        return x

    assert run(exported(tmp_path, "MINDIR", count, Tensor(0)), np.array(0))[0] == 150_000


def test_inputs_that_do_not_fit_are_named(tmp_path):
    cell = nn.GraphCell(ascus.load(exported(tmp_path, "MINDIR", nn.Dense(3, 1), Tensor(X))))
    with pytest.raises(TypeError, match=r"takes and gives tensors.*but got ndarray"):
        cell(X)
    with pytest.raises(ValueError, match=r"input 0 of the model is Float32\[2, 3\], but got Float32\[3\]"):
        cell(Tensor(X[0]))


def test_weights_that_change_are_seen(tmp_path):
    graph = ascus.load(exported(tmp_path, "MINDIR", nn.Dense(3, 1, "ones", "zeros"), Tensor(X)))
    cell = nn.GraphCell(graph, {"bias": Tensor([10.0]), "unknown": Tensor(1)})
    assert cell(Tensor(X)).tolist() == [[12], [12.5]]
    cell.bias.add_(1)
    assert cell(Tensor(X)).tolist() == [[13], [13.5]]
    shared = cell.bias.asnumpy()
    for value in (0, 5):
        shared[0] = value
        assert cell(Tensor(X))[0].item() == 2 + value
    assert nn.GraphCell(graph)(Tensor(X)).tolist() == [[2], [2.5]]
    with pytest.raises(ValueError, match=r"'bias' is Float32\[1\], but params_init has Float32\[2\]"):
        nn.GraphCell(graph, {"bias": Tensor([1.0, 2.0])})


def test_a_training_step_keeps_its_state_and_its_random_numbers(tmp_path):
    net = nn.SequentialCell(
        nn.Conv2d(1, 2, 3),
        nn.BatchNorm2d(2),
        nn.MaxPool2d(2, 2),
        nn.Dropout(p=0.5),
        nn.Flatten(),
        nn.Dense(8, 2),
    )
    step = nn.TrainOneStepCell(
        nn.WithLossCell(net, nn.CrossEntropyLoss()), nn.Adam(net.trainable_params(), 0.05)
    )
    inputs = ops.randn(6, 1, 4, 4), Tensor([0, 1, 1, 0, 1, 0], ascus.int32)
    cell = nn.GraphCell(ascus.load(exported(tmp_path, "MINDIR", step.set_train(), *inputs)))
    for _ in range(4):
        assert_same(cell(*inputs), step(*inputs), 1e-3)
    assert_same(cell.parameters_dict()["1.moving_variance"], net[1].moving_variance, 1e-3)


def test_results_keep_their_nesting_and_numbers_become_constants(tmp_path, capsys):
    @ascus.jit
    def function(x, scale, pair):
        ops.print_("exported")
        return {"a": x * scale, "b": (pair[0] + pair[1], None, x)}

    x = Tensor([1.0])
    path = exported(tmp_path, "MINDIR", function, x, 3, (x, x))
    a, (total, nothing, same) = nn.GraphCell(ascus.load(path))(x, (x, x * 5))
    assert (a.item(), total.item(), nothing, same.item()) == (3, 6, None, 1)
    assert "exported" not in capsys.readouterr().out


def test_set_inputs_and_a_dataset_say_what_the_inputs_are(tmp_path):
    net = small()
    data = ascus.dataset.NumpySlicesDataset({"image": X, "label": [0, 1]}, shuffle=False).batch(2)
    assert_same(run(exported(tmp_path, "MINDIR", net, data), X), net(Tensor(X)))
    with pytest.raises(ValueError, match=r"input 0 of the model is Float32\[2, 3\], but got Float32\[1, 3\]"):
        run(tmp_path / "model.mindir", X[:1])
    net.set_inputs(with_open_batch(X))
    assert_same(run(exported(tmp_path, "MINDIR", net, Tensor(X)), X[:1]), net(Tensor(X[:1])))


def test_a_function_may_amend_the_user_info_but_not_the_producer(tmp_path):
    def export(amend):
        ascus.export(nn.ReLU(), Tensor(X), file_name=tmp_path / "a", file_format="MINDIR", custom_func=amend)

    export(lambda model: model.user_info.update(release="7"))
    assert ascus.load(tmp_path / "a.mindir").user_info == {"release": "7"}
    with pytest.raises(AttributeError, match="producer_name"):
        export(lambda model: setattr(model, "producer_name", "another"))


def test_user_info_is_refused_where_it_would_be_lost(tmp_path):
    with pytest.raises(ValueError, match="user_info is only for MINDIR"):
        exported(tmp_path, "ONNX", small(), Tensor(X), user_info={"by": "me"})


def test_user_info_survives(tmp_path):
    model = ascus.load_mindir(exported(tmp_path, "MINDIR", small(), Tensor(X), user_info={"by": "é"}))
    model.user_info["version"] = "2"
    ascus.save_mindir(model, tmp_path / "noted")
    assert ascus.load(tmp_path / "noted.mindir").user_info == {"by": "é", "version": "2"}
    assert_same(run(tmp_path / "noted.mindir", X), small()(Tensor(X)))


@pytest.mark.parametrize("is_apart", [False, True])
@pytest.mark.parametrize("cipher", ["AES-GCM", "AES-CBC", "SM4-CBC"])
def test_encryption_and_external_weights(tmp_path, monkeypatch, cipher, is_apart):
    monkeypatch.setitem(files.MOST_INLINE_BYTES, "MINDIR", 0 if is_apart else 1000)
    path = exported(tmp_path, "MINDIR", small(), Tensor(X), enc_key=KEY, enc_mode=cipher)
    if is_apart:
        with pytest.raises(ValueError, match=r"did you mean .*model_graph\.mindir"):
            ascus.load(path)
        path = tmp_path / "model_graph.mindir"
        assert small()[0].weight.asnumpy().tobytes() not in (tmp_path / "model_variables/data_0").read_bytes()
    assert_same(nn.GraphCell(ascus.load(path, dec_key=KEY, dec_mode=cipher))(Tensor(X)), small()(Tensor(X)))
    with pytest.raises(RuntimeError, match="key is wrong"):
        ascus.load(path, dec_key=bytes(16), dec_mode=cipher)
    with pytest.raises(RuntimeError, match=f"encrypted with {cipher}"):
        ascus.load(path)


def test_functions_may_encrypt_and_decrypt(tmp_path):
    path = exported(
        tmp_path, "MINDIR", small(), Tensor(X), enc_key=KEY, enc_mode=lambda data, key: data[::-1]
    )
    assert list(tmp_path.iterdir()) == [path]
    graph = ascus.load(path, dec_key=KEY, dec_mode=lambda name, key: Path(name).read_bytes()[::-1])
    assert_same(nn.GraphCell(graph)(Tensor(X)), small()(Tensor(X)))


@pytest.fixture
def apart(tmp_path, monkeypatch):
    monkeypatch.setitem(files.MOST_INLINE_BYTES, "MINDIR", 0)
    exported(tmp_path / "own", "MINDIR", small(), Tensor(X))
    return tmp_path / "own/model_graph.mindir"


@pytest.mark.parametrize(
    "location", ["../other_variables/data", "/other_variables/data_0", "a/../../variables/data_0"]
)
def test_weights_outside_the_models_folder_are_refused(apart, location):
    own = b"model_variables/data_0"
    data = apart.read_bytes().replace(own, location.encode()[: len(own)].ljust(len(own), b"0"))
    apart.with_name("moved.mindir").write_bytes(data)
    with pytest.raises(ValueError, match="outside its own folder"):
        ascus.load(apart.with_name("moved.mindir"))


def test_weights_that_are_linked_away_cut_or_missing_are_refused(apart, tmp_path):
    data = apart.parent / "model_variables/data_0"
    whole = data.rename(tmp_path / "elsewhere")
    with pytest.raises(ValueError, match="data_0' is missing"):
        ascus.load(apart)
    data.write_bytes(whole.read_bytes()[:200])
    with pytest.raises(ValueError, match="data_0' is truncated"):
        ascus.load(apart)
    data.unlink()
    data.symlink_to(whole)
    with pytest.raises(ValueError, match="outside its own folder"):
        ascus.load(apart)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "has no graph"),
        (STORED.read_bytes()[:500], "truncated"),
        (b"\x3a\xff\xff\xff\xff\xff\xff\x01", "truncated"),
        (b"<!DOCTYPE html>", "web page"),
        (STORED.read_bytes() + b"\x68\x09", "version 9"),
        (STORED.read_bytes().replace(b"main:x", b"main:y", 1), "'main:y' is not defined"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_faulty_file_is_named_with_its_fault(tmp_path, data, cause):
    (tmp_path / "bad.mindir").write_bytes(data)
    with pytest.raises(RuntimeError, match=rf"bad\.mindir.*{cause}"):
        ascus.load(tmp_path / "bad.mindir")


def test_random_damage_gives_a_result_or_an_error(tmp_path):
    net = nn.SequentialCell(
        nn.Conv2d(1, 2, 3),
        nn.BatchNorm2d(2),
        nn.MaxPool2d(2, 2),
        nn.GELU(False),
        nn.Flatten(),
        nn.Dense(8, 2),
    )
    x = np.ones((1, 1, 4, 4), "f")
    original, generator, failures = (
        exported(tmp_path, "MINDIR", net, Tensor(x)).read_bytes(),
        random.Random(0),
        0,
    )
    for _ in range(3000):
        data = bytearray(original)
        data[generator.randrange(len(data))] = generator.choice([0, 1, 2, 3, 127, generator.randrange(256)])
        try:
            nn.GraphCell(files._decoded(bytes(data), "damaged"))(Tensor(x))
        except (ValueError, TypeError, IndexError, RuntimeError):
            failures += 1
    assert 1000 < failures < 3000


def applied(operator, *numbers):
    """The result of a model that applies one operator to constants."""

    def node(name, kind, fields):
        return bytes_field(1, bytes_field(2, name) + bytes_field(4, kind) + fields)

    def constant(name, number):
        value = real_field(4, number, True) if isinstance(number, float) else integer_field(3, number)
        return node(name, b"Constant", bytes_field(5, bytes_field(1, b"value") + value))

    names = [b"number%d" % i for i in range(len(numbers))]
    graph = b"".join(map(constant, names, numbers))
    graph += node(b"result", operator.encode(), b"".join(bytes_field(1, name) for name in names))
    graph += bytes_field(2, b"main") + bytes_field(6, bytes_field(1, b"result"))
    return nn.GraphCell(files._decoded(bytes_field(7, graph), operator))().tolist()


@pytest.mark.parametrize("number", [2.5, -2.5, 0.5, 3, 0])
@pytest.mark.parametrize(("kind", "type_id"), [(bool, 30), (int, 35), (float, 43)])
def test_a_number_is_cast_as_in_python(number, kind, type_id):
    result = applied("ScalarCast", number, type_id)
    assert (result, type(result)) == (kind(number), kind)


@pytest.mark.parametrize(
    ("node", "cause"),
    [
        (("ScalarCast", float("nan"), 35), "cannot make an integer of nan"),
        (("Range", 0, 4, 0), "a step is zero"),
        (("Range", 4.0, 0.0, 0.0), "a step is zero"),
    ],
)
def test_numbers_that_have_no_result_are_refused(node, cause):
    with pytest.raises(ValueError, match=cause):
        applied(*node)


def test_python_stands_in_for_an_operator_that_the_engine_lacks(tmp_path):
    original = exported(tmp_path, "MINDIR", ops.sigmoid, Tensor(X)).read_bytes()
    cell = nn.GraphCell(files._decoded(original.replace(b"Sigmoid", b"Digamma"), "renamed"))
    assert_same(cell(Tensor(X + 3)), ops.digamma(Tensor(X + 3)))
    with pytest.raises(NotImplementedError, match="operator Unknown"):
        nn.GraphCell(files._decoded(original.replace(b"Sigmoid", b"Unknown"), "renamed"))(Tensor(X))


@pytest.mark.parametrize(
    ("net", "options", "error", "cause"),
    [
        (ops.abs, {"file_format": "AIR"}, NotImplementedError, "file_format='ONNX'"),
        (ops.abs, {"file_format": "TFLITE"}, ValueError, "file_format"),
        (ops.abs, {"enc_key": b"short"}, ValueError, "16, 24 or 32"),
        (ops.abs, {"file_format": "ONNX", "enc_key": KEY}, ValueError, "only by a function"),
        (ops.abs, {"compress": True}, ValueError, "compress"),
        ("net", {}, ValueError, "Cell or a function"),
        (lambda x: None, {}, ValueError, "returns no tensor"),
        (lambda x: Tensor(x.asnumpy()), {}, RuntimeError, r"test_mindir\.py:\d+: .*one graph"),
        (lambda x: x @ x, {}, ValueError, "cannot multiply"),
        (ops.Custom(np.sort, lambda s: s, lambda t: t, "pyfunc"), {}, NotImplementedError, "host_call"),
        (ops.lgamma, {"file_format": "ONNX"}, NotImplementedError, "ONNX cannot express 'lgamma'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_exported_is_named_and_writes_nothing(tmp_path, net, options, error, cause):
    with pytest.raises(error, match=cause):
        ascus.export(net, Tensor(X), file_name=tmp_path / "model", **{"file_format": "MINDIR"} | options)
    assert not list(tmp_path.iterdir())
