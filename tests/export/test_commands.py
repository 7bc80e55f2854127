"""The commands of `ascus` that work on files."""

import sys

import numpy as np
import pytest

import ascus
from ascus import Tensor, nn
from ascus._command import main
from tests.export.exported import assert_same, run, with_open_batch

X = np.random.default_rng(0).standard_normal((40, 16), np.float32)


@pytest.fixture
def net(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    net = nn.Dense(16, 8)
    ascus.export(net, with_open_batch(X), file_name="net", file_format="MINDIR")
    ascus.save_checkpoint(net, "net", append_dict={"note": "hello"})
    return net


@pytest.fixture
def command(monkeypatch, capsys):
    def output_of(line):
        monkeypatch.setattr(sys, "argv", ["ascus", *line.split()])
        main()
        return capsys.readouterr().out

    return output_of


def test_info(command):
    lines = command("info").splitlines()
    assert lines[0].startswith(f"Ascus {ascus.__version__}")
    assert [line[:3] for line in lines[2:4]] == ["CPU", "GPU"]


def test_inspect(net, command):
    model, checkpoint = command("inspect net.mindir"), command("inspect net.ckpt")
    assert "x  Float32[?, 16]" in model
    assert "Operators: Dense x1" in model
    assert "note: 'hello'" in checkpoint
    assert sorted(model.splitlines()[-3:]) == sorted(checkpoint.splitlines()[-3:])
    assert model.endswith("2 tensor(s), 136 elements, 544 bytes\n")


@pytest.mark.parametrize("typed", [b"0123456789abcdef", b"\xef\xbb\xbf0123456789abcdef \r\n"])
def test_convert(net, command, tmp_path, typed):
    ascus.export(net, Tensor(X), file_name="secret", file_format="MINDIR", enc_key=b"0123456789abcdef")
    (tmp_path / "key").write_bytes(typed)
    for line in [
        "secret.mindir out/a.onnx --key-file key",
        "net.mindir a.safetensors",
        "a.safetensors a.ckpt",
    ]:
        assert command(f"convert {line}") == f"Wrote {line.split()[1]}\n"
    assert_same(run(tmp_path / "out/a.onnx", X), net(Tensor(X)))
    assert ascus.load_checkpoint("a.ckpt")["weight"].tolist() == net.weight.tolist()


@pytest.mark.parametrize("suffix", ["mindir", "onnx"])
@pytest.mark.parametrize("options", ["", "--calibration samples.npy"])
def test_quantize(net, command, tmp_path, suffix, options):
    np.save("samples", X.astype(np.float64))
    command(f"quantize net.mindir small.{suffix} {options}")
    assert_same(run(tmp_path / f"small.{suffix}", X[:32]), net(Tensor(X[:32])), 0.03)
    if suffix == "mindir":
        assert ("quantized_product" in command("inspect small.mindir")) == bool(options)


@pytest.mark.parametrize("batch", [None, 32])
def test_the_last_sample_is_calibrated_with_too(net, command, tmp_path, batch):
    example = with_open_batch(X) if batch is None else Tensor(X[:batch])
    ascus.export(net, example, file_name="net", file_format="MINDIR")
    np.save("samples", samples := np.concatenate([X[:-1], 10 * X[-1:]]))
    command("quantize net.mindir small.mindir --calibration samples.npy")
    assert_same(run(tmp_path / "small.mindir", samples[-32:]), net(Tensor(samples[-32:])), 0.03)


def test_bench(net, command):
    output = command("bench net.mindir --shape 7x16 --seconds 0")
    assert "Inputs: Float32[7, 16]" in output
    assert "5 calls: median" in output


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("inspect missing.mindir", "does not exist"),
        ("inspect net.onnx", "writes but does not read"),
        ("convert net.ckpt net.onnx", "holds only weights"),
        ("convert net.mindir net.tflite", "names no format"),
        ("quantize net.mindir a.onnx --calibration net.ckpt", "not a whole .npy"),
        ("bench net.mindir --shape big", "written like"),
        ("bench net.mindir --shape 1x3", "input 0"),
    ],
)
def test_a_mistake_is_one_line(net, command, line, cause):
    with pytest.raises(SystemExit, match=f"^ascus {line.split()[0]}: .*{cause}"):
        command(line)
