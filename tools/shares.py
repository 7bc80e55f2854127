"""Deals the Python tests out to a process for each core."""

import os
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# On a GPU each holds a context, and they take turns there.
MOST_PROCESSES = 8
NO_TEST_SELECTED = 5


def run_in_shares(python: str, arguments: list[str], environment: dict[str, str]) -> bool:
    """Whether every test passes. `arguments` are pytest's."""
    count = min(len(os.sched_getaffinity(0)), MOST_PROCESSES)
    print(f"Running the tests in {count} processes. Each reports when it ends.", flush=True)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # So that the tests' processes are ended too.
    with ExitStack() as cleanup:
        running = []
        for share in range(count):
            log = cleanup.enter_context(tempfile.TemporaryFile("w+", errors="replace"))
            command = [python, "-m", "pytest", f"--share={share}/{count}", "-q", *arguments]
            process = subprocess.Popen(command, cwd=ROOT, env=environment, stdout=log, stderr=log)
            cleanup.callback(process.kill)
            running.append((process, log))
        endings, statuses = [], set()
        for process, log in running:
            statuses.add(status := process.wait())
            log.seek(0)
            lines = [line for line in log if not line.endswith("%]\n")]
            print(*lines, sep="", end="", flush=True)
            if status not in (0, NO_TEST_SELECTED):
                endings.append(describe_failure(status, lines))
    if statuses == {NO_TEST_SELECTED}:
        endings.append("No test was selected.\n")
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
