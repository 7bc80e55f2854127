"""No argument crashes or hangs an op, and each refusal is an error meant for users."""

import os
import subprocess
import sys

from tests.conftest import ROOT


def run(*arguments):
    environment = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    result = subprocess.run(
        [sys.executable, *arguments], cwd=ROOT, env=environment, capture_output=True, text=True, check=False
    )
    assert result.returncode == 0, result.stderr
    return result


def test_a_hundred_thousand_bad_calls_are_refused_and_none_ends_badly():
    result = run("-m", "tests.robustness.bad_calls")
    assert result.stdout.splitlines() == []
    refused = result.stderr.splitlines()[-1].split()[0]
    assert int(refused.replace(",", "")) >= 100_000


def test_the_sweep_reports_a_crash_a_hang_and_a_stray_error():
    program = """
import os, signal
from tests.robustness import bad_calls
from tests.robustness.calls import Call

def crashes(n): n or os.kill(os.getpid(), signal.SIGKILL)
def hangs(n): sum(1 for _ in range(n))
def divides(n): 1 / n
def refuses(n): raise ValueError("too many")

bad_calls.CPU_SECONDS = 0.2
calls = [Call(op, {0: 1}) for op in (crashes, hangs, refuses, divides)]
print(bad_calls.sweep(calls, bad_calls.systematic_attempts))
"""
    assert run("-c", program).stdout.splitlines() == [
        "crashes(0): ends with status 9",
        f"hangs({2**45 + 1}): hangs",
        "divides(0): ZeroDivisionError('division by zero')",
        "(10, 12)",
    ]
