"""Runs the tests on the GPU, or on PoCL without one, and then the benchmark beside PyTorch.

Most of the time goes to compiling kernels, so the tests are dealt out to a process for each core.
"""

import argparse
import os
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# Each holds a context on the GPU, and they take turns there.
MOST_PROCESSES = 8
NO_TEST_SELECTED = 5
WORKLOADS = ["mlp", "lenet", "resnet", "gpt", "lstm"]


def run_tests(arguments: list[str]) -> bool:
    count = min(len(os.sched_getaffinity(0)), MOST_PROCESSES)
    # PoCL's vectorizer takes longer than the tests' kernels would gain.
    environment = {
        "OMP_NUM_THREADS": "1",
        "POCL_MAX_PTHREAD_COUNT": "1",
        "POCL_WORK_GROUP_METHOD": "loops",
        **os.environ,
    }
    print(f"Running the GPU tests in {count} processes. Each reports when it ends.", flush=True)
    with ExitStack() as cleanup:
        running = []
        for share in range(count):
            log = cleanup.enter_context(tempfile.TemporaryFile("w+", errors="replace"))
            command = [sys.executable, "-m", "pytest", "--gpu", f"--share={share}/{count}", "-q", *arguments]
            process = subprocess.Popen(command, cwd=ROOT, env=environment, stdout=log, stderr=log)
            cleanup.callback(process.kill)
            running.append((process, log))
        endings = []
        for process, log in running:
            status = process.wait()
            log.seek(0)
            lines = [line for line in log if not line.endswith("%]\n")]
            print(*lines, sep="", end="", flush=True)
            if status not in (0, NO_TEST_SELECTED):
                endings.append(describe_failure(status, lines))
    # Last, where a log that keeps only its end still has it.
    print(*endings, sep="", end="", flush=True)
    return not endings


def describe_failure(status: int, lines: list[str]) -> str:
    """The tests that failed in one process, or how it crashed."""
    if status > 0:
        return "".join(line for line in lines if line.startswith(("FAILED", "ERROR")))
    crash = next((number for number, line in enumerate(lines) if "Fatal Python error" in line), 0)
    return (
        f"A process died of {signal.Signals(-status).name}:\n{''.join(lines[max(crash - 1, 0) : crash + 8])}"
    )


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
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # So that the tests' processes are ended too.
    options, rest = parser.parse_known_args()
    passed = options.only == "benchmark" or run_tests(rest)
    return (options.only == "tests" or run_benchmark()) and passed


if __name__ == "__main__":
    sys.exit(not main())
