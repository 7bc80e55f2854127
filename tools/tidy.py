"""Runs clang-tidy on every C++ file, or on the files and folders named. Headers go with their includers.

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
FOLDERS = ("src", "python/bindings", "tests", "tools", "examples/cpp")
CONFIG = ROOT / ".clang-tidy"
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "ascus-tidy")
TIDY = "clang-tidy-19"
PLUGIN = ROOT / "tools/tidy_scope.cpp"
PLUGIN_COMPILER = ["c++", "-std=c++20", "-fPIC", "-isystem", "/usr/lib/llvm-19/include"]


def hashed(*parts: str) -> str:
    return hashlib.sha256("\n".join(parts).replace(str(ROOT), "").encode()).hexdigest()


@functools.cache
def digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def tidy_command() -> list[str]:
    """The command line, after building the plugin for this version of clang-tidy."""
    version = subprocess.check_output([TIDY, "--version"], text=True)
    plugin = CACHE / f"{hashed(version, digest(PLUGIN))}.so"
    if not plugin.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        partial = plugin.with_suffix(f".{os.getpid()}")
        subprocess.run([*PLUGIN_COMPILER, "-shared", PLUGIN, "-o", partial], check=True)
        partial.rename(plugin)
    # Left to find its configuration, clang-tidy would ignore one that it cannot parse.
    return [TIDY, "--quiet", f"--config-file={CONFIG}", f"--load={plugin}"]


def without_precompiled_header(command: list[str]) -> list[str]:
    """Clang cannot read GCC's, and would miss the includes that it stands in for."""
    return [word for word in command if not re.search(r"^-include$|cmake_pch|^-\S*pch", word)]


def compilers() -> dict[Path, list[str]]:
    """The compiler and flags for each source file."""
    found = {PLUGIN: PLUGIN_COMPILER}
    for entry in json.loads((ROOT / "build/compile_commands.json").read_text()):
        command = shlex.split(entry["command"])
        found[Path(entry["file"]).resolve()] = without_precompiled_header(command[: command.index("-o")])
    return found


def files_read(source: Path, compiler: list[str]) -> list[Path]:
    rule = subprocess.run([*compiler, "-M", source], capture_output=True, text=True, check=False).stdout
    return [source, *map(Path, shlex.split(rule.replace("\\\n", " "))[1:])]


def check(tidy: list[str], source: Path, compiler: list[str] | None) -> bool:
    name = source.relative_to(ROOT)
    if compiler is None:
        print(f"{name}: error: no CMake target builds this file", flush=True)
        return False
    command = [*tidy, str(source), "--", *compiler[1:]]
    passed = CACHE / hashed(*command, *map(digest, [CONFIG, *files_read(source, compiler)]))
    if passed.exists():
        return True
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode:
        report = result.stdout + re.sub(r"(?m)^\d+ warnings? .*\n", "", result.stderr)
        print(f"{name}: failed\n{report}", end="", flush=True)
        return False
    print(f"{name}: passed", flush=True)
    passed.touch()
    return True


def sources_in(place: Path) -> list[Path]:
    return sorted(place.rglob("*.cpp")) if place.is_dir() else [place]


def main(names: list[str]) -> bool:
    places = [Path(name).resolve() for name in names] or [ROOT / folder for folder in FOLDERS]
    sources = [file for place in places for file in sources_in(place)]
    check_one = functools.partial(check, tidy_command())
    pool = ThreadPoolExecutor(len(os.sched_getaffinity(0)))
    try:
        verdicts = list(pool.map(check_one, sources, map(compilers().get, sources)))
    finally:
        pool.shutdown(cancel_futures=True)  # So that Ctrl-C does not wait for the whole queue.
    print(f"clang-tidy: {sum(verdicts)} of {len(verdicts)} files are clean")
    return all(verdicts)


if __name__ == "__main__":
    sys.exit(not main(sys.argv[1:]))
