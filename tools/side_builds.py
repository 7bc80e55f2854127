"""Builds beside the usual one. Each folder is also an environment, whose Python imports that build."""

import shutil
import subprocess
import sys
import sysconfig
import tomllib
from pathlib import Path

from environment import write_commands

ROOT = Path(__file__).resolve().parent.parent


def build(folder: Path, settings: list[str], targets: list[str]) -> None:
    if not (folder / "build.ninja").exists():
        usual = [
            "-DASCUS_TESTS=ON",
            f"-DPython_EXECUTABLE={sys.executable}",
            f"-DCMAKE_LIBRARY_OUTPUT_DIRECTORY={folder}/packages/ascus",
        ]
        subprocess.run(["cmake", "-S", ROOT, "-B", folder, "-G", "Ninja", *usual, *settings], check=True)
    if subprocess.run(["cmake", "--build", folder, "--target", *targets], check=False).returncode:
        sys.exit(f"The build in {folder.name} failed.")


def make_environment(folder: Path) -> str:
    """Puts a copy of the Python sources beside the modules, and .venv's packages behind. Gives its Python."""
    packages, python = folder / "packages", folder / "bin/python"
    for stale in packages.rglob("*.py"):
        stale.unlink()
    shutil.copytree(ROOT / "python", packages, ignore=shutil.ignore_patterns("*.so"), dirs_exist_ok=True)
    python.parent.mkdir(exist_ok=True)
    if not python.exists():
        python.symlink_to(Path(sys.executable).resolve())
    shutil.copy(Path(sys.prefix, "pyvenv.cfg"), folder)
    site = Path(sysconfig.get_path("purelib", vars={"base": folder}))
    site.mkdir(parents=True, exist_ok=True)
    start_up = (packages / "ascus.pth").read_text()
    (site / "ascus.pth").write_text(f"{packages}\n{sysconfig.get_path('purelib')}\n{start_up}")
    write_commands(tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["scripts"], python.parent)
    return str(python)
