"""Checkpoints that pass between Ascus and the real MindSpore."""

import json
import subprocess
import zlib

import numpy as np
import pytest

import ascus
from ascus import nn
from tests.conftest import ROOT
from tests.formats import sample
from tests.formats.sample import describe

# One process does both directions, since MindSpore takes seconds to start.
KEY = b"0123456789abcdef"
MODES = ("AES-GCM", "AES-CBC", "SM4-CBC")
ONE = {"w": sample.ENTRIES["sliced"]}
PEER = """
import json, sys
import mindspore as ms
import numpy as np
from mindspore import nn
from tests.formats import sample

assert "ascus" not in sys.modules
folder = sys.argv[1]
report = {"sample": sample.describe(ms.load_checkpoint(str(sample.PATH), crc_check=True))}

net = nn.SequentialCell(nn.Conv2d(1, 2, 3), nn.BatchNorm2d(2), nn.Flatten(), nn.Dense(32, 3))
step = nn.TrainOneStepCell(net, nn.Adam(net.trainable_params()))
ours = ms.load_checkpoint(f"{folder}/ours.ckpt")
report["unmatched"] = ms.load_param_into_net(step, ours, strict_load=True)
report["output"] = net(ms.Tensor(np.load(f"{folder}/input.npy"))).asnumpy().tolist()
ms.save_checkpoint(step, f"{folder}/returned.ckpt")

texts = {name: value for name, value in sample.ENTRIES.items() if isinstance(value, str)}
arrays = {name: value for name, value in sample.ENTRIES.items() if name not in texts}
tensors = {name: ms.Parameter(ms.Tensor(value), name) for name, value in arrays.items()}
ms.save_checkpoint(tensors, f"{folder}/theirs.ckpt", append_dict=texts | {"epoch": 3}, crc_check=True)
key, one = b"0123456789abcdef", {"w": tensors["sliced"]}
report["read"] = []
for mode in ("AES-GCM", "AES-CBC", "SM4-CBC"):
    ms.save_checkpoint(one, f"{folder}/theirs-{mode}.ckpt", enc_key=key, enc_mode=mode)
    secret = ms.load_checkpoint(f"{folder}/{mode}.ckpt", dec_key=key, dec_mode=mode)
    report["read"].append(sample.describe(secret))
ms.save_checkpoint(one, f"{folder}/theirs", format="safetensors", crc_check=True)
safe = ms.load_checkpoint(f"{folder}/ours.safetensors", format="safetensors", crc_check=True)
report["read"].append(sample.describe(safe))
with open(f"{folder}/report.json", "w") as file:
    json.dump(report, file)
"""


@pytest.fixture(scope="module")
def exchange(mindspore_python, tmp_path_factory):
    """The folder in which MindSpore has read a trained network of ours, and written files of its own."""
    folder = tmp_path_factory.mktemp("exchange")
    ascus.set_seed(0)
    images = ascus.Tensor(np.random.randn(5, 1, 4, 4).astype(np.float32))
    net = nn.SequentialCell(nn.Conv2d(1, 2, 3), nn.BatchNorm2d(2), nn.Flatten(), nn.Dense(32, 3))
    step = nn.TrainOneStepCell(net, nn.Adam(net.trainable_params()))
    step.set_train()(images)
    ascus.save_checkpoint(step, folder / "ours.ckpt")
    for mode in MODES:
        ascus.save_checkpoint(ONE, folder / f"{mode}.ckpt", enc_key=KEY, enc_mode=mode)
    ascus.save_checkpoint(ONE, folder / "ours", format="safetensors", crc_check=True)
    np.save(folder / "input.npy", images.asnumpy())
    np.save(folder / "output.npy", net.set_train(False)(images).asnumpy())
    peer = subprocess.run(
        [mindspore_python, "-c", PEER, folder], cwd=ROOT, capture_output=True, text=True, check=False
    )
    assert peer.returncode == 0, peer.stderr
    return folder


@pytest.fixture(scope="module")
def report(exchange):
    return json.loads((exchange / "report.json").read_text())


def test_mindspore_reads_every_kind_of_entry(report):
    assert report["sample"] == describe(sample.ENTRIES)


def test_mindspore_resumes_our_network_and_optimizer(report, exchange):
    assert report["unmatched"] == [[], []]
    np.testing.assert_allclose(report["output"], np.load(exchange / "output.npy"), atol=1e-5)
    ours, returned = (ascus.load_checkpoint(exchange / name) for name in ("ours.ckpt", "returned.ckpt"))
    assert sorted(describe(returned)) == sorted(describe(ours))


def test_we_read_every_kind_of_entry(exchange):
    expected = sample.ENTRIES | {"epoch": np.array(3, np.int64)}
    del expected["empty"]  # MindSpore leaves it out.
    loaded = ascus.load_checkpoint(exchange / "theirs.ckpt", crc_check=True)
    assert sorted(describe(loaded)) == sorted(describe(expected))


def test_encrypted_and_safetensors_files_cross_both_ways(exchange, report):
    read = [
        ascus.load_checkpoint(exchange / f"theirs-{mode}.ckpt", dec_key=KEY, dec_mode=mode) for mode in MODES
    ]
    read.append(ascus.load_checkpoint(exchange / "theirs.safetensors", format="safetensors", crc_check=True))
    assert list(map(describe, read)) == report["read"] == [describe(ONE)] * 4


def test_published_checkpoints_load_exactly(samples):
    files = json.loads((samples / "expected.json").read_text())["files"]
    paths = sorted((samples / "ckpt").glob("*.ckpt"))
    assert paths
    for path in paths:
        loaded = [
            (name, str(value.dtype), list(value.shape), zlib.crc32(value.asnumpy().tobytes()))
            for name, value in ascus.load_checkpoint(path).items()
        ]
        expected = files[f"ckpt/{path.name}"]["tensors"]
        assert loaded == [(t["name"], t["dtype"], t["shape"], t["crc32"]) for t in expected], path.name
