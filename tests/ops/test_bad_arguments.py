"""No index, axis or size crashes or hangs an op, and each refusal is an error meant for users."""

import os
import subprocess
import sys

import pytest

from tests.conftest import ROOT
from tests.ops.table import FAMILIES


def output_of(*arguments):
    # A child forked after OpenMP's threads have run would hang.
    environment = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    result = subprocess.run(
        [sys.executable, *arguments], cwd=ROOT, env=environment, capture_output=True, text=True, check=False
    )
    assert result.returncode == 0, result.stderr
    return result.stdout.splitlines()


@pytest.mark.parametrize("family", FAMILIES)
def test_spoiled_arguments_are_refused_or_answered(family):
    assert output_of("-m", "tests.ops.bad_arguments", family) == []


def test_the_sweep_reports_a_crash_a_hang_and_a_stray_error():
    program = """
import os
from tests.ops import bad_arguments

def crashes(n): n or os.abort()
def hangs(n): sum(1 for _ in range(n))
def divides(n): 1 / n
def refuses(n): raise ValueError("too many")

bad_arguments.CPU_SECONDS = 0.2
bad_arguments.sweep([(op, [1], {}) for op in (crashes, hangs, refuses, divides)])
"""
    assert output_of("-c", program) == [
        "crashes: argument [0]= 0: ends with status 6",
        f"hangs: argument [0]= {2**45 + 1}: hangs",
        "divides: argument [0]= 0: ZeroDivisionError('division by zero')",
    ]
