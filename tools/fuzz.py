"""Fuzzes our parsers under AddressSanitizer and UndefinedBehaviorSanitizer, one on each core.

What a run learns stays in build-sanitize/address/fuzzing, for the next run to go on from. An input that
crashes, hangs or takes too much memory is kept there too.
"""

import argparse
import functools
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor

from sanitize import build_sanitized, folder_of
from side_builds import ROOT

PARSERS = sorted(path.stem for path in (ROOT / "tests/fuzz/parsers").glob("*.cpp"))
WORK = folder_of("address") / "fuzzing"
LIMITS = ["-rss_limit_mb=2048", "-malloc_limit_mb=2048", "-timeout=10"]


def fuzz(parser: str, seconds: int) -> bool:
    program = folder_of("address") / f"tests/fuzz/fuzz_{parser}"
    options = [f"-max_total_time={seconds}", f"-artifact_prefix={WORK}/{parser}-", *LIMITS]
    environment = {
        **os.environ,
        "OMP_NUM_THREADS": "1",
        "UBSAN_OPTIONS": "halt_on_error=1:print_stacktrace=1",
    }
    # Most parsers read a file, so each input is written to one, in memory where there is a place for that.
    with tempfile.TemporaryDirectory(dir="/dev/shm" if os.access("/dev/shm", os.W_OK) else None) as scratch:
        command = [str(program), str(WORK / parser), *options]
        result = subprocess.run(command, cwd=scratch, env=environment, capture_output=True, check=False)
    log = result.stderr.decode(errors="replace")
    if result.returncode:
        report = re.split(r"(?m)^#\d+\t.*\n", log)[-1]
        print(f"{parser}: failed. To see it again, give the input to {program}.\n{report}", flush=True)
    else:
        runs, edges = re.findall(r"#(\d+)\tDONE +cov: (\d+)", log)[-1]
        print(f"{parser}: no fault in {int(runs):,} inputs, which reached {int(edges):,} edges", flush=True)
    return result.returncode == 0


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parsers", nargs="*", default=PARSERS, help=f"any of {', '.join(PARSERS)}")
    parser.add_argument("--seconds", type=int, default=600, help="for each parser")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    options = parser.parse_args()
    if unknown := set(options.parsers) - set(PARSERS):
        parser.error(f"there is no fuzzer for {', '.join(sorted(unknown))}")
    build_sanitized("address", [f"fuzz_{name}" for name in options.parsers])
    if unseeded := [name for name in options.parsers if not (WORK / name).exists()]:
        subprocess.run([sys.executable, "-m", "tests.fuzz.seeds", WORK, *unseeded], cwd=ROOT, check=True)
    pool = ThreadPoolExecutor(options.jobs)
    try:
        return all(list(pool.map(functools.partial(fuzz, seconds=options.seconds), options.parsers)))
    finally:
        pool.shutdown(cancel_futures=True)  # So that Ctrl-C does not wait for the whole queue.


if __name__ == "__main__":
    sys.exit(not main())
