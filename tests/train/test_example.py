"""examples/lenet.py, as `make train` runs it."""

import re
import subprocess
import sys

import pytest
from PIL import Image

import ascus
from tests.conftest import ROOT


def run(folder, *arguments):
    command = [sys.executable, ROOT / "examples/lenet.py", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


def accuracy(result):
    assert result.returncode == 0, result.stderr
    return float(re.search(r"Test accuracy: ([\d.]+)%", result.stdout)[1])


@pytest.mark.usefixtures("fashion_mnist")
def test_it_learns_as_well_in_mixed_precision_and_saves_its_results(tmp_path):
    result = run(tmp_path)
    assert accuracy(result) >= 88
    assert accuracy(run(tmp_path, "--amp-level", "O2")) >= accuracy(result) - 0.5
    assert "Training: 100%" in result.stderr
    assert (
        sum(value.size for value in ascus.load_checkpoint(tmp_path / "output/lenet.ckpt").values()) == 61706
    )
    with Image.open(tmp_path / "output/loss.png") as plot:
        assert (0, 0, 128) in {colour for _, colour in plot.getcolors(1 << 20)}


def only_line(result):
    assert (result.returncode, result.stdout) == (1, "")
    (line,) = result.stderr.splitlines()
    return line


def test_a_missing_dataset_is_one_line(tmp_path):
    assert "nowhere" in only_line(run(tmp_path, "--data", "nowhere"))


@pytest.mark.parametrize("damaged", ["train-images-idx3-ubyte.gz", "t10k-images-idx3-ubyte.gz"])
def test_a_damaged_dataset_is_one_line_before_any_training(damaged, tmp_path, fashion_mnist):
    for source in fashion_mnist.glob("*.gz"):
        if source.name == damaged:
            (tmp_path / damaged).write_bytes(source.read_bytes()[:100000])
        else:
            (tmp_path / source.name).symlink_to(source)
    assert damaged in only_line(run(tmp_path, "--data", "."))
