"""Builds a wheel for each Python named, and tries it as users will."""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from substitutes import libraries_behind
from wheels import ROOT, release_for

LARGEST_BYTES = 50_000_000
#: What any system that runs Python has.
SYSTEM_LIBRARIES = r"lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+|z)\.so.*"
# Each of these calls into a library that the wheel holds a substitute for.
USE_SUBSTITUTES = """
import numpy as np
from mindspore import Tensor, ops
from mindspore.dataset import text, vision

assert text.BasicTokenizer(lower_case=True)("ÉCOLE ﬁne 你好").tolist() == ["ecole", "fine", "你", "好"]
assert text.NormalizeUTF8(text.NormalizeForm.NFKC)("①ﬁ") == "1fi"
assert text.RegexReplace(r"\\N{SNOWMAN}|\\p{Emoji_Presentation}|\\p{Han}", "_")("a☃🍄你") == "a___"
assert vision.Rotate(90)(vision.Resize(4)(np.full((8, 8, 3), 7, np.uint8)))[2, 2].tolist() == [7, 7, 7]
assert abs(ops.svd(Tensor(np.diag([2.0, 3.0])))[0].asnumpy() - [3, 2]).max() < 1e-12
"""
USE_BOTH = """
import mindspore, ascus

assert mindspore.Tensor is not ascus.Tensor
for framework in (mindspore, ascus, mindspore):
    ones = framework.ops.ones((200, 200))
    assert framework.ops.matmul(ones, ones).asnumpy().min() == 200
"""


def run(*command: str | Path, folder: Path) -> str:
    # Nothing of this checkout may be found.
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "ASCUS"))
    }
    result = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)
    if result.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{result.stdout}{result.stderr}")
    return result.stdout


def environment_with(python: str, folder: Path, *requirements: str | Path) -> Path:
    run(python, "-m", "venv", folder, folder=folder.parent)
    run(folder / "bin/python", "-m", "pip", "install", *requirements, folder=folder)
    return folder / "bin/python"


def check_alone(python: str, wheel: Path, numpy: str, folder: Path) -> None:
    installed = environment_with(python, folder, wheel, numpy)
    loaded = libraries_behind(list(folder.glob("lib/*/site-packages/ascus/*.so")))
    outside = [name for name, path in loaded.items() if not path.is_relative_to(folder)]
    if missing := [name for name in outside if not re.fullmatch(SYSTEM_LIBRARIES, name)]:
        sys.exit(f"The wheel takes {', '.join(missing)} from the system.")
    run(installed, "-c", USE_SUBSTITUTES, folder=folder)
    accuracy = re.findall(r"([\d.]+)%", run(installed, ROOT / "examples/lenet.py", folder=folder))[-1]
    if float(accuracy) < 88:
        sys.exit(f"With {numpy}, the example reaches only {accuracy}%.")
    print(f"With {numpy}, the example reaches {accuracy}%.", flush=True)


def check_stand_in(wheels: Path, folder: Path) -> None:
    pip: list[str | Path] = [folder / "bin/python", "-m", "pip"]
    (library := folder / "library").mkdir()
    (library / "library.py").write_text("from mindspore import nn")
    (library / "pyproject.toml").write_text(
        '[project]\nname = "library"\nversion = "1"\ndependencies = ["mindspore>=2"]'
    )
    run(*pip, "wheel", "--no-deps", library, folder=folder)
    for wheel in (*wheels.glob("mindspore-*.whl"), *folder.glob("library-*.whl")):
        run(*pip, "install", "--no-index", wheel, folder=folder)
    run(pip[0], "-c", "import ascus, library; assert library.nn is ascus.nn", folder=folder.parent)
    print("With the stand-in, a package that requires MindSpore installs from no index.", flush=True)


def check_beside_mindspore(python: str, wheel: Path, folder: Path) -> None:
    installed = environment_with(python, folder, "mindspore==2.7.1")
    before = set(run(installed, "-m", "pip", "freeze", folder=folder).splitlines())
    run(installed, "-m", "pip", "install", wheel, folder=folder)
    if changed := before - set(run(installed, "-m", "pip", "freeze", folder=folder).splitlines()):
        sys.exit(f"Installing Ascus changed {', '.join(changed)}.")
    run(installed, "-c", USE_BOTH, folder=folder)
    (folder / "chosen.py").write_text("import ascus, mindspore; assert mindspore.Tensor is ascus.Tensor")
    run(folder / "bin/ascus", "run", "chosen.py", folder=folder)
    print("Beside MindSpore, both work, also in one process.", flush=True)


def main(pythons: list[str]) -> None:
    for python in pythons:
        with tempfile.TemporaryDirectory() as folder:
            scratch = Path(folder)
            wheel, _ = release_for(python, scratch)
            print(f"{wheel.name} has {wheel.stat().st_size / 1e6:.1f} MB.", flush=True)
            if wheel.stat().st_size >= LARGEST_BYTES:
                sys.exit("That is too much.")
            check_alone(python, wheel, "numpy==1.26.*", scratch / "old")
            check_alone(python, wheel, "numpy>=2", scratch / "new")
            check_stand_in(wheel.parent, scratch / "new")
            if "-cp311-" in wheel.name:  # The newest Python that MindSpore 2.7.1 has a wheel for.
                check_beside_mindspore(python, wheel, scratch / "both")


if __name__ == "__main__":
    main(sys.argv[1:])
