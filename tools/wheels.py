"""Builds a release into dist/, or the folder named: a wheel, an sdist, and MindSpore's stand-in."""

import base64
import hashlib
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import zipfile
from pathlib import Path

from ascus import __version__
from ascus.compat import API_LEVEL
from notices import notices
from substitutes import write_substitutes

ROOT = Path(__file__).resolve().parent.parent


def run(*arguments: str | Path, **variables: str) -> None:
    # The checkout's compiler and headers, not an isolated build's, let ccache reuse its object files.
    environment = {"CXX": "c++", **os.environ, **variables}
    environment["PATH"] = sysconfig.get_path("scripts") + os.pathsep + environment["PATH"]  # For patchelf.
    if subprocess.run([sys.executable, "-m", *arguments], env=environment, check=False).returncode:
        sys.exit(f"{arguments[0]} failed, so no wheel was built.")


def unpacked(wheels: Path) -> Path:
    """Unpacks the one wheel in a folder, beside it."""
    [wheel] = wheels.iterdir()
    run("wheel", "unpack", "--dest", wheels, wheel)
    return wheels / f"ascus-{__version__}"


def build_ascus(folder: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        plain, lean, repaired = (Path(scratch, name) for name in ("plain", "lean", "repaired"))
        run("pip", "wheel", "--verbose", "--no-deps", "--no-build-isolation", "--wheel-dir", plain, ROOT)
        lean.mkdir()
        write_substitutes(lean, list(unpacked(plain).rglob("*.so")))
        run(
            "auditwheel",
            "repair",
            "-z",
            "1",
            "--wheel-dir",
            repaired,
            *plain.glob("*.whl"),
            AUDITWHEEL_LD_LIBRARY_PATH=str(lean),
        )
        contents = unpacked(repaired)
        bundled = [re.sub(r"-[0-9a-f]{8}\.", ".", path.name) for path in (contents / "ascus.libs").iterdir()]
        if shutil.which("dpkg-query"):
            (contents / f"ascus-{__version__}.dist-info/licenses/THIRD_PARTY.txt").write_text(
                notices(bundled)
            )
        else:
            print(
                "Without dpkg the bundled libraries' licences cannot be gathered: do not publish this wheel."
            )
        run("wheel", "pack", "--dest-dir", folder, contents)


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


def release_for(python: str, scratch: Path) -> tuple[Path, Path]:
    """Runs this file on another Python. Gives the wheel, and the Python of the environment that built it."""
    builder = scratch / "environment/bin/python"
    steps: list[list[str | Path]] = [
        [python, "-m", "venv", scratch / "environment"],
        [builder, ROOT / "tools/environment.py", "build"],
        [builder, ROOT / "tools/environment.py", "wheel"],
        [builder, __file__, scratch / "wheels"],
    ]
    if any(subprocess.run(step, check=False).returncode for step in steps):
        sys.exit(f"No wheel was built for {python}.")
    return next((scratch / "wheels").glob("ascus-*.whl")), builder


def releases_in(folder: Path) -> list[Path]:
    """The files that this script writes, of any version. The folder may hold others' wheels too."""
    patterns = ("ascus-*.whl", "ascus-*.tar.gz", "mindspore-*+ascus-*.whl")
    return sorted(path for pattern in patterns for path in folder.glob(pattern))


def main(destination: str = "dist") -> None:
    folder = ROOT / destination
    folder.mkdir(exist_ok=True)
    for stale in releases_in(folder):
        stale.unlink()
    build_ascus(folder)
    build_stand_in(folder)
    run("build", "--sdist", "--no-isolation", "--outdir", folder, ROOT)
    for file in releases_in(folder):
        print(f"Built {os.path.relpath(file, ROOT)} ({file.stat().st_size / 1e6:.1f} MB)")


if __name__ == "__main__":
    main(*sys.argv[1:])
