"""These models were written by a release, and must open in every later one. Never write them anew."""

from pathlib import Path

import numpy as np
import pytest

import ascus
from ascus import Tensor, nn

KEY = bytes(range(16))
#: Each model is one Dense layer with these values.
WEIGHT, BIAS = np.array([[1, -2, 0.5], [3, 0, -0.25]], np.float32), np.array([10, -20], np.float32)


@pytest.mark.parametrize(
    ("name", "key", "mode"),
    [
        ("sample-aes-gcm.mindir", KEY, "AES-GCM"),
        ("sample-aes-cbc.mindir", KEY, "AES-CBC"),
        ("sample-sm4-cbc.mindir", KEY, "SM4-CBC"),
        ("sample-apart_graph.mindir", None, "AES-GCM"),
        ("sample-apart-aes-gcm_graph.mindir", KEY, "AES-GCM"),
    ],
)
def test_the_stored_file_still_runs(name, key, mode):
    path, x = Path(__file__).with_name(name), np.arange(6, dtype=np.float32).reshape(2, 3)
    assert WEIGHT.tobytes() not in path.read_bytes()
    model = nn.GraphCell(ascus.load(path, dec_key=key, dec_mode=mode))
    assert model(Tensor(x)).tolist() == (x @ WEIGHT.T + BIAS).tolist()
