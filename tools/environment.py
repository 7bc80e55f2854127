"""Installs one group of pyproject.toml's requirements into the Python that runs this: `environment.py GROUP`.

The group `build` is all that the checkout needs to build and run, and includes the checkout itself.
"""

import subprocess
import sys
import sysconfig
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def install(requirements: list[str]) -> None:
    print("Installing Python packages:", *requirements, flush=True)
    if subprocess.run(
        [sys.executable, "-m", "pip", "install", "--quiet", *requirements], check=False
    ).returncode:
        sys.exit("The Python packages could not be installed.")


def link_checkout(commands: dict[str, str]) -> None:
    """Does what installing a wheel does, but leaves the files in python/, where the build puts its own."""
    start_up = (ROOT / "python/ascus.pth").read_text()
    Path(sysconfig.get_path("purelib"), "ascus-dev.pth").write_text(f"{ROOT / 'python'}\n{start_up}")
    write_commands(commands, Path(sysconfig.get_path("scripts")))


def write_commands(commands: dict[str, str], folder: Path) -> None:
    for name, entry in commands.items():
        module = entry.partition(":")[0].removesuffix(".__main__")
        command = folder / name
        command.write_text(f'#!/bin/sh\nexec "$(dirname "$0")/python" -m {module} "$@"\n')
        command.chmod(0o755)


def main(group: str) -> None:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    if group == "build":
        install(project["build-system"]["requires"] + project["project"]["dependencies"])
        link_checkout(project["project"]["scripts"])
    else:
        install(project["dependency-groups"][group])


if __name__ == "__main__":
    main(*sys.argv[1:])
