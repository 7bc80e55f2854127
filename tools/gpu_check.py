"""Runs the tests on the GPU, or on PoCL without one, and then the benchmark beside PyTorch.

Most of the time goes to compiling kernels, so the tests are dealt out to a process for each core.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path

from shares import run_in_shares

ROOT = Path(__file__).resolve().parent.parent
WORKLOADS = ["mlp", "lenet", "resnet", "gpt", "lstm"]


def run_tests(arguments: list[str]) -> bool:
    # PoCL's vectorizer takes longer than the tests' kernels would gain.
    environment = {
        "OMP_NUM_THREADS": "1",
        "POCL_MAX_PTHREAD_COUNT": "1",
        "POCL_WORK_GROUP_METHOD": "loops",
        **os.environ,
    }
    return run_in_shares(sys.executable, ["--gpu", *arguments], environment)


def run_benchmark() -> bool:
    from ascus import hal

    if not hal.get_arch_list("GPU"):
        print("The benchmark is skipped: it compares with PyTorch on CUDA.")
        return True
    runners = "--runners=torch-eager,torch-compile,torch-graphs,ascus-eager,ascus"
    command = [sys.executable, f"{ROOT}/benchmarks/compare.py", "--gpu", "--rounds=5", runners, *WORKLOADS]
    return subprocess.run([*command, "--python", sys.executable], check=False).returncode == 0


def main() -> bool:
    parser = argparse.ArgumentParser(
        description=__doc__, epilog="Other arguments go to pytest.", allow_abbrev=False
    )
    parser.add_argument("--only", choices=["tests", "benchmark"])
    options, rest = parser.parse_known_args()
    passed = options.only == "benchmark" or run_tests(rest)
    return (options.only == "tests" or run_benchmark()) and passed


if __name__ == "__main__":
    sys.exit(not main())
