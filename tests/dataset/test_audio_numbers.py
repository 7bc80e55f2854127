"""The audio transforms give MindSpore's numbers."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest

from ascus.dataset import audio
from tests.dataset import audio_cases

SUMMARIES = json.loads(Path(__file__).with_name("audio_summaries.json").read_text())


def tolerance(name):
    """As a part of the largest value. MindSpore's float32 errors add up along a filter, and along phases."""
    return 2e-4 if name.startswith("PitchShift") else 1e-4 if "Biquad" in name else 2e-5


@pytest.fixture(scope="module")
def ours():
    return audio_cases.results(audio)


def test_each_case_has_a_summary(ours):
    assert list(ours) == list(SUMMARIES)


@pytest.mark.parametrize("name", SUMMARIES)
def test_recorded_values(ours, name):
    found, expected = audio_cases.summary(ours[name]), SUMMARIES[name]
    assert found[:2] == expected[:2]
    np.testing.assert_allclose(found[2:], expected[2:], rtol=0, atol=tolerance(name) * expected[2])


def test_every_value(ours, mindspore_python, tmp_path):
    subprocess.run([mindspore_python, audio_cases.__file__], cwd=tmp_path, check=True, timeout=600)
    with np.load(tmp_path / "audio.npz") as theirs:
        for name, array in ours.items():
            slack = tolerance(name) * np.abs(theirs[name]).max()
            np.testing.assert_allclose(array, theirs[name], rtol=0, atol=slack, err_msg=name)
