"""Runs clang-tidy on every C++ file, or on those named, one per core. Headers are checked where included.

A pass is remembered under a hash of all that decides it, so only what has changed is checked again,
in this clone or any other.
"""

import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
FOLDERS = ("src", "python/bindings", "tests")
PASSES = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "ascus-tidy")
TIDY = ["clang-tidy-19", "--quiet", "-p", str(BUILD)]


@functools.cache
def digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


@functools.cache
def settings(folder: Path) -> str:
    """The version of clang-tidy, and its configuration for the files of a folder."""
    version = subprocess.check_output([TIDY[0], "--version"], text=True)
    return version + subprocess.check_output([*TIDY, "--dump-config", folder / "any.cpp"], text=True)


def fingerprint(source: Path, command: list[str]) -> str:
    """A hash of the settings, the flags, and the name and content of every file that the compiler reads."""
    flags = command[: command.index("-o")]
    listing = subprocess.run([*flags, "-M", source], cwd=BUILD, capture_output=True, text=True, check=False)
    names = shlex.split(listing.stdout.replace("\\\n", " "))[1:]
    contents = [f"{name} {digest(BUILD / name)}" for name in names]
    everything = "\n".join([settings(source.parent), *TIDY, *flags, listing.stderr, *contents])
    return hashlib.sha256(everything.replace(str(ROOT), "").encode()).hexdigest()


def check(source: Path, command: list[str] | None) -> bool:
    name = source.relative_to(ROOT)
    if command is None:
        print(f"{name}: error: no CMake target builds this file", flush=True)
        return False
    remembered = PASSES / fingerprint(source, command)
    if remembered.exists():
        return True
    result = subprocess.run([*TIDY, source], capture_output=True, text=True, check=False)
    if result.returncode:
        report = result.stdout + re.sub(r"(?m)^\d+ warnings? .*\n", "", result.stderr)
        print(f"{name}: failed\n{report}", end="", flush=True)
        return False
    print(f"{name}: passed", flush=True)
    remembered.touch()
    return True


def main(names: list[str]) -> bool:
    database = json.loads((BUILD / "compile_commands.json").read_text())
    commands = {Path(entry["file"]).resolve(): shlex.split(entry["command"]) for entry in database}
    every = [path for folder in FOLDERS for path in sorted((ROOT / folder).rglob("*.cpp"))]
    sources = [Path(name).resolve() for name in names] or every
    PASSES.mkdir(parents=True, exist_ok=True)
    pool = ThreadPoolExecutor(len(os.sched_getaffinity(0)))
    try:
        verdicts = list(pool.map(check, sources, map(commands.get, sources)))
    finally:
        pool.shutdown(cancel_futures=True)  # So that Ctrl-C does not wait for the whole queue.
    print(f"clang-tidy: {sum(verdicts)} of {len(verdicts)} files are clean")
    return all(verdicts)


if __name__ == "__main__":
    sys.exit(not main(sys.argv[1:]))
