"""Builds dist/ascus-gpu-check.tar.xz, which runs `make gpu-check` on an offline x86-64 machine.

It holds Ascus for Python 3.12 with its libraries, the tests, the benchmark and the packages that they need.
The machine supplies that Python and CUDA, and cuDNN and PyTorch if it has them. The argument is a Python 3.12
to build with.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from wheels import release_for

ROOT = Path(__file__).resolve().parent.parent
NAME = "ascus-gpu-check"
LARGEST_BYTES = 60_000_000
MAKEFILE = """\
PYTHON = python3

# Our packages go last, so that a PyTorch on this machine keeps the NumPy that it was installed with.
gpu-check:
\tPYTHONPATH="$(CURDIR)/first" $(PYTHON) tools/gpu_check.py $(ARGS)
"""
ADD_PACKAGES = """\
import os, site, sys

folder = os.path.join(os.path.dirname(os.path.dirname(__file__)), "packages")
sys.path.append(folder)
site.addsitedir(folder)
"""


def run(*command: str | Path) -> None:
    if subprocess.run(command, check=False).returncode:
        sys.exit(f"{Path(command[0]).name} failed, so no bundle was built.")


def build_wheel(python: str, scratch: Path) -> tuple[Path, Path]:
    """The wheel, and the Python of the environment in which it was built."""
    found = shutil.which(python)
    if found is None or not subprocess.check_output([found, "--version"], text=True).startswith(
        "Python 3.12."
    ):
        sys.exit(
            f"'{python}' is not Python 3.12. Name one, with its headers: make gpu-bundle BUNDLE_PYTHON=path"
        )
    return release_for(found, scratch)


def main(python: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        wheel, builder = build_wheel(python, Path(folder))
        bundle = Path(folder, NAME)
        run(
            builder,
            "-m",
            "pip",
            "install",
            "--quiet",
            "--no-compile",
            "--target",
            bundle / "packages",
            wheel,
            "pytest",
        )
        for part in ("tests", "benchmarks", "tools"):
            shutil.copytree(ROOT / part, bundle / part, ignore=shutil.ignore_patterns("__pycache__"))
        shutil.copy(ROOT / "pyproject.toml", bundle)
        (bundle / "Makefile").write_text(MAKEFILE)
        (bundle / "first").mkdir()
        (bundle / "first/sitecustomize.py").write_text(ADD_PACKAGES)
        archive = ROOT / f"dist/{NAME}.tar.xz"
        archive.parent.mkdir(exist_ok=True)
        run(
            "tar", "--create", "--use-compress-program=xz -T0", "--file", archive, "--directory", folder, NAME
        )
    size = archive.stat().st_size
    print(
        f"Built {archive.relative_to(ROOT)} ({size / 1e6:.1f} MB). Unpack it, and run `make gpu-check` there."
    )
    if size > LARGEST_BYTES:
        sys.exit(f"It should be under {LARGEST_BYTES / 1e6:.0f} MB.")


if __name__ == "__main__":
    main(*sys.argv[1:])
