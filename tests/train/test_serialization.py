"""save_checkpoint, load_checkpoint and load_param_into_net."""

import threading

import numpy as np
import pytest

import ascus
from ascus import Parameter, Tensor, _io, load_checkpoint, load_param_into_net, nn, save_checkpoint
from tests.formats import sample
from tests.formats.sample import describe


class Net(nn.Cell):
    def __init__(self):
        super().__init__()
        self.body = nn.Dense(2, 3)
        self.head = nn.Dense(3, 1)

    def construct(self, x):
        return self.head(self.body(x))


NAMES = ["body.weight", "body.bias", "head.weight", "head.bias"]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "net.ckpt"


def contents(net):
    return describe(net.parameters_dict())


def test_every_kind_of_value_survives_a_second_round_trip(path):
    save_checkpoint(load_checkpoint(sample.PATH), path, crc_check=True)
    loaded = load_checkpoint(path, crc_check=True)
    assert describe(loaded) == describe(sample.ENTRIES)
    assert all(isinstance(value, str) or value.name == name for name, value in loaded.items())


@pytest.mark.parametrize(
    "form",
    [
        lambda net: net,
        Net.trainable_params,
        Net.parameters_dict,
        lambda net: [{"name": p.name, "data": Tensor(p)} for p in net.get_parameters()],
    ],
    ids=["cell", "parameters", "dict", "records"],
)
def test_a_loaded_network_computes_as_the_saved_one(form, path, mode):
    saved, loaded, x = Net(), Net(), Tensor([[1.0, 2.0]])
    assert loaded(x).item() != saved(x).item()
    save_checkpoint(form(saved), path)
    assert list(load_checkpoint(path, loaded, strict_load=True)) == NAMES
    assert loaded(x).item() == saved(x).item()


def test_the_suffix_is_added_and_a_link_is_followed(tmp_path):
    (tmp_path / "latest.ckpt").symlink_to("v1.0.ckpt")
    save_checkpoint({"a": "first"}, str(tmp_path / "v1.0"))
    save_checkpoint({"a": "second"}, tmp_path / "latest")
    assert load_checkpoint(tmp_path / "v1.0.ckpt") == {"a": "second"}
    with pytest.raises(ValueError, match=r"does not exist; did you mean .*v1\.0\.ckpt"):
        load_checkpoint(tmp_path / "v1.0")
    save_checkpoint({"a": "third"}, tmp_path / "model_ckpt")
    assert load_checkpoint(tmp_path / "model_ckpt") == {"a": "third"}


def test_append_dict_follows_the_chosen_parameters_and_replaces_them(path):
    extra = {"epoch": 3, "rate": 0.5, "done": True, "note": "fine", "head.bias": Tensor([7.0])}
    save_checkpoint(Net(), path, append_dict=extra, choice_func=lambda name: name == "head.bias")
    assert describe(load_checkpoint(path)) == describe(
        {
            "head.bias": np.float32([7]),
            "epoch": np.int64(3),
            "rate": np.float32(0.5),
            "done": np.True_,
            "note": "fine",
        }
    )


def test_parameters_that_share_a_name_are_never_dropped(path):
    net = Net()
    net.body.bias.name = net.head.bias.name = "bias"
    with pytest.raises(ValueError, match="two are named 'bias'"):
        save_checkpoint([net.body.bias, net.head.bias], path)
    save_checkpoint(net, path)
    assert list(load_checkpoint(path)) == NAMES


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"choice_func": lambda name: name.endswith("bias")}, ["body.bias", "head.bias"]),
        ({"filter_prefix": "head"}, ["body.weight", "body.bias"]),
        ({"specify_prefix": ["head", "body.b"], "filter_prefix": ("head.w",)}, ["body.bias", "head.bias"]),
    ],
)
def test_names_can_be_chosen_when_loading(options, expected, path):
    save_checkpoint(Net(), path)
    assert list(load_checkpoint(path, **options)) == expected


def test_a_missing_checksum_is_a_warning(path, capsys):
    save_checkpoint({"a": "b"}, path)
    assert load_checkpoint(path, crc_check=True) == {"a": "b"}
    assert "has no checksum" in capsys.readouterr().err


def test_a_truncated_file_changes_no_parameter(path):
    save_checkpoint(Net(), path)
    cut, net = path.with_name("cut.ckpt"), Net()
    cut.write_bytes(path.read_bytes()[:-2])
    before = contents(net)
    with pytest.raises(ValueError, match=r"cut\.ckpt' is truncated"):
        load_checkpoint(cut, net)
    assert contents(net) == before


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (lambda path: save_checkpoint(3, path), TypeError, "Cell, list or dict"),
        (lambda path: save_checkpoint([Tensor(1.0)], path), TypeError, "each item"),
        (lambda path: save_checkpoint({"a": None}, path), TypeError, "'a' must be"),
        (lambda path: save_checkpoint({1: "a"}, path), TypeError, "name must be"),
        (lambda path: save_checkpoint(Net(), None), TypeError, "ckpt_file_name"),
        (lambda path: save_checkpoint(Net(), path.parent), IsADirectoryError, "is a directory"),
        (lambda path: save_checkpoint(Net(), path.parent / "no/net"), FileNotFoundError, "no/net.ckpt'"),
        (lambda path: save_checkpoint(Net(), path, async_save="later"), ValueError, "async_save"),
        (lambda path: save_checkpoint(Net(), path, enc_key=bytes(15)), ValueError, "16, 24 or 32"),
        (lambda path: save_checkpoint(Net(), path, enc_key=b""), ValueError, "but got 0"),
        (lambda path: save_checkpoint(Net(), path, enc_key="a" * 16), TypeError, "enc_key"),
        (lambda path: save_checkpoint(Net(), path, enc_key=bytes(24), enc_mode="SM4-CBC"), ValueError, "SM4"),
        (lambda path: save_checkpoint(Net(), path, enc_key=bytes(16), enc_mode="DES"), ValueError, "'DES'"),
        (
            lambda path: save_checkpoint(Net(), path, enc_key=bytes(16), format="safetensors"),
            ValueError,
            "encrypted",
        ),
        (
            lambda path: save_checkpoint({"a": "text"}, path, format="safetensors"),
            ValueError,
            "'a', which is a str",
        ),
        (lambda path: save_checkpoint(Net(), path, format="zip"), ValueError, "format"),
        (lambda path: save_checkpoint(Net(), path, compress=True), TypeError, "compress"),
        (load_checkpoint, ValueError, "does not exist"),
        (lambda path: load_checkpoint(sample.PATH, dec_key=bytes(16)), ValueError, "is not encrypted"),
        (lambda path: load_checkpoint(sample.PATH, specify_prefix="?"), ValueError, "leaves none"),
        (lambda path: load_checkpoint(sample.PATH, filter_prefix=3), TypeError, "filter_prefix"),
        (lambda path: load_param_into_net(Net(), {"head.bias": Tensor([1.0])}), TypeError, "to Parameters"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_argument_is_named_and_writes_nothing(call, error, cause, path):
    with pytest.raises(error, match=cause):
        call(path)
    assert list(path.parent.iterdir()) == []


def test_a_background_save_holds_the_values_of_its_call(path, monkeypatch):
    may_write, write = threading.Event(), _io.write_checkpoint
    monkeypatch.setattr(_io, "write_checkpoint", lambda *args: may_write.wait(30) and write(*args))
    weight = Parameter(Tensor([1.0, 2.0]), "w")
    save_checkpoint([weight], path, async_save=True)
    weight[0] = 9.0
    assert ascus.async_ckpt_thread_status()
    may_write.set()
    assert load_checkpoint(path)["w"].asnumpy().tolist() == [1, 2]
    assert not ascus.async_ckpt_thread_status()


def test_a_failed_background_save_is_logged_and_raised_once(path, capsys):
    save_checkpoint(Net(), path.parent / "no/net", async_save=True)
    with pytest.raises(FileNotFoundError, match=r"no/net\.ckpt"):
        save_checkpoint(Net(), path)
    assert "could not be saved" in capsys.readouterr().err
    save_checkpoint(Net(), path)
    assert list(load_checkpoint(path)) == NAMES


def test_unmatched_names_are_returned(capsys):
    values = {"head.bias": Parameter(Tensor([4.0])), "note": "text"}
    net = Net()
    assert load_param_into_net(net, values) == (NAMES[:3], ["note"])
    assert "no value for body.weight, body.bias, head.weight" in capsys.readouterr().err
    values["head.bias"][0] = 5.0
    assert net.head.bias.item() == 4


def test_a_prefix_is_dropped_unless_loading_is_strict():
    saved, net = Net(), Net()
    values = {f"model.{name}": value for name, value in saved.parameters_dict().items()}
    assert load_param_into_net(net, values, strict_load=True) == (NAMES, list(values))
    assert load_param_into_net(net, values) == ([], list(values))
    assert contents(net) == contents(saved)


@pytest.mark.parametrize("prefix", ["", "model."])
def test_optimizer_state_never_stands_in_for_a_weight_that_was_left_out(prefix):
    saved, net = Net(), Net()
    moments = nn.Momentum(saved.trainable_params(), 0.1, 0.9).parameters_dict()
    values = {prefix + name: value for name, value in saved.body.parameters_dict().items()}
    values |= {name: value for name, value in moments.items() if name.startswith("moments.")}
    head = contents(net.head)
    assert load_param_into_net(net, values)[0] == ["head.weight", "head.bias"]
    assert (contents(net.body), contents(net.head)) == (contents(saved.body), head)


def test_floats_are_converted_and_an_old_scalar_is_reshaped():
    net = nn.Cell()
    net.power = Parameter(Tensor(0.0))
    load_param_into_net(net, {"power": Parameter(Tensor([0.5], ascus.float16))})
    assert describe(net.parameters_dict()) == describe({"power": np.float32(0.5)})


@pytest.mark.parametrize(
    ("value", "strict", "cause"),
    [
        (np.float32([1, 2]), False, r"shape \(1,\) in the network, but \(2,\)"),
        (np.int32([1]), False, "dtype Float32 in the network, but Int32"),
        (np.float16([1]), True, "dtype Float32 in the network, but Float16"),
    ],
)
def test_a_mismatch_is_named_and_changes_no_parameter(value, strict, cause):
    net = Net()
    before = contents(net)
    with pytest.raises(RuntimeError, match=f"'head.bias' has the {cause}"):
        load_param_into_net(net, Net().parameters_dict() | {"head.bias": Parameter(value)}, strict)
    assert contents(net) == before
