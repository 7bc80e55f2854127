"""Builds two wheels into dist/, or the folder named: Ascus with its libraries, and MindSpore's stand-in."""

import base64
import hashlib
import os
import subprocess
import sys
import sysconfig
import tempfile
import zipfile
from pathlib import Path

from ascus import __version__
from ascus.compat import API_LEVEL

ROOT = Path(__file__).resolve().parent.parent


def build_ascus(folder: Path) -> None:
    # The checkout's compiler and headers, not an isolated build's, let ccache reuse its object files.
    environment = {"CXX": "c++", **os.environ}
    environment["PATH"] = sysconfig.get_path("scripts") + os.pathsep + environment["PATH"]  # For patchelf.

    def run(*arguments: str | Path) -> None:
        if subprocess.run([sys.executable, "-m", *arguments], env=environment, check=False).returncode:
            sys.exit(f"{arguments[0]} failed, so no wheel was built.")

    with tempfile.TemporaryDirectory() as unbundled:
        run("pip", "wheel", "--verbose", "--no-deps", "--no-build-isolation", "--wheel-dir", unbundled, ROOT)
        run("auditwheel", "repair", "--wheel-dir", folder, *Path(unbundled).iterdir())


def build_stand_in(folder: Path) -> Path:
    """A distribution named mindspore with no code, so that pip does not fetch the real one for a library."""
    version = f"{API_LEVEL}+ascus"
    info = f"mindspore-{version}.dist-info"
    files = {
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: mindspore\nVersion: {version}\n"
        "Summary: An empty stand-in: `import mindspore` comes from Ascus. For local use only.\n"
        f"Requires-Dist: ascus>={__version__}\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nGenerator: ascus\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    record = "".join(f"{name},sha256={digest(text)},{len(text)}\n" for name, text in files.items())
    files[f"{info}/RECORD"] = f"{record}{info}/RECORD,,\n"
    path = folder / f"mindspore-{version}-py3-none-any.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        for name, text in files.items():
            wheel.writestr(name, text)
    return path


def digest(text: str) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(text.encode()).digest()).decode().rstrip("=")


def main(destination: str = "dist") -> None:
    folder = ROOT / destination
    folder.mkdir(exist_ok=True)
    for stale in folder.glob("*.whl"):
        stale.unlink()
    build_ascus(folder)
    build_stand_in(folder)
    for wheel in sorted(folder.glob("*.whl")):
        print(f"Built {os.path.relpath(wheel, ROOT)} ({wheel.stat().st_size / 1e6:.1f} MB)")


if __name__ == "__main__":
    main(*sys.argv[1:])
