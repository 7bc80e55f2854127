"""Runs this folder again on each instruction set below the CPU's best."""

import os
import platform
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__)


def lesser_targets():
    if platform.machine() != "x86_64":
        return ["portable"]
    has_avx512 = "avx512vl" in Path("/proc/cpuinfo").read_text()
    return ["avx2"] * has_avx512 + ["sse4", "portable"]


def run(target, *arguments):
    environment = os.environ | {"ASCUS_SIMD": target}
    return subprocess.run(
        [sys.executable, *arguments], env=environment, capture_output=True, text=True, check=False
    )


@pytest.mark.parametrize("target", lesser_targets())
def test_kernels(target):
    result = run(target, "-m", "pytest", "-q", "-p", "no:cacheprovider", HERE.parent, "--ignore", HERE)
    assert result.returncode == 0, result.stdout


def test_an_unknown_target_is_refused():
    assert "ASCUS_SIMD must be" in run("avx3", "-c", "import ascus; ascus.Tensor(1.0) + 1").stderr
