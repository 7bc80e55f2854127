"""Builds Ascus under Clang's sanitizers, runs the tests there, and fails on any report.

`address` is AddressSanitizer with UndefinedBehaviorSanitizer, and `thread` is ThreadSanitizer. Each has a
folder under build-sanitize/, which is also a Python environment: its bin/python imports that build.
"""

import argparse
import os
import shutil
import subprocess
import sys
from pathlib import Path

from shares import run_in_shares
from side_builds import ROOT, build, make_environment

# What has threads of its own: the data engine, the runtime under Python's threads, and the C++ API.
THREADED_TESTS = [
    "tests/dataset",
    "tests/mindrecord",
    "tests/robustness/test_threads.py",
    "tests/export/test_cpp.py",
]


def folder_of(sanitizer: str) -> Path:
    return ROOT / "build-sanitize" / sanitizer


def build_sanitized(sanitizer: str, targets: list[str]) -> None:
    build(folder_of(sanitizer), ["-DCMAKE_CXX_COMPILER=clang++-19", f"-DASCUS_SANITIZE={sanitizer}"], targets)


def variables(sanitizer: str, reports: Path, finds_leaks: bool) -> dict[str, str]:
    # Reports go to files, where they are found even if their process was expected to fail.
    common = f"log_path={reports}/report:allocator_may_return_null=1"
    return {
        **os.environ,
        "ASCUS_SANITIZED": str(folder_of(sanitizer)),
        "ASAN_OPTIONS": f"{common}:detect_leaks={finds_leaks:d}:handle_abort=1",
        "UBSAN_OPTIONS": f"{common}:print_stacktrace=1",
        "TSAN_OPTIONS": f"{common}:die_after_fork=0:suppressions={ROOT}/tools/foreign_races.txt",
        # An OpenMP runtime that is not instrumented gives false reports of races.
        **({"OMP_NUM_THREADS": "1"} if sanitizer == "thread" else {}),
        # The processes share the cores, so idle threads must not spin.
        "OMP_WAIT_POLICY": "passive",
    }


def check(sanitizer: str, arguments: list[str]) -> bool:
    build_sanitized(sanitizer, ["all", "ascus", "ascus_tests"])
    folder = folder_of(sanitizer)
    reports = folder / "reports"
    shutil.rmtree(reports, ignore_errors=True)
    reports.mkdir()

    command = [f"{folder}/tests/cpp/ascus_tests", "--gtest_brief=1"]
    if sanitizer == "thread":
        command.append("--gtest_filter=-Threads.*")  # These start OpenMP's threads themselves.
    passed = subprocess.run(command, env=variables(sanitizer, reports, True), check=False).returncode == 0
    # Python frees little as it exits, so leaks are for tests/robustness to find.
    environment = variables(sanitizer, reports, False)
    tests = [f"--override-ini=testpaths={' '.join(THREADED_TESTS)}"] if sanitizer == "thread" else []
    passed &= run_in_shares(make_environment(folder), tests + arguments, environment)

    found = [
        text for path in sorted(reports.iterdir()) if "SUMMARY" in (text := path.read_text(errors="replace"))
    ]
    print(*found, f"{sanitizer}: {len(found)} processes made a report", sep="\n", flush=True)
    return passed and not found


def main() -> bool:
    parser = argparse.ArgumentParser(
        description=__doc__, epilog="Other arguments go to pytest.", allow_abbrev=False
    )
    parser.add_argument("--only", choices=["address", "thread"])
    options, rest = parser.parse_known_args()
    verdicts = [
        check(sanitizer, rest) for sanitizer in ([options.only] if options.only else ["address", "thread"])
    ]
    return all(verdicts)


if __name__ == "__main__":
    sys.exit(not main())
