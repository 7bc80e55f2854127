"""Counts the operator names of the real MindSpore that Ascus has, and writes docs/compatibility.md's table.

    .venv/bin/python tools/api_coverage.py "$(benchmarks/peers mindspore)"

It counts all that a namespace exports, documented or not, and prints the missing names that the page
does not account for.
"""

import json
import re
import subprocess
import sys
from fnmatch import fnmatchcase
from importlib import import_module
from inspect import ismodule
from pathlib import Path
from typing import Any

PAGE = Path(__file__).resolve().parent.parent / "docs/compatibility.md"
HEADER = "| Namespace | MindSpore exports | Ascus has |\n|---|---|---|\n"
CLASSES = ("Tensor", "COOTensor", "CSRTensor", "RowTensor", "Generator")
MODULES = (
    "ops", "mint", "mint.linalg", "mint.special", "mint.nn.functional", "numpy", "numpy.fft",
    "scipy.fft", "scipy.linalg", "scipy.optimize",
)  # fmt: skip


def namespace_of(package: str, path: str) -> Any:
    return getattr(import_module(package), path) if path in CLASSES else import_module(f"{package}.{path}")


def public_names(namespace: Any) -> list[str]:
    names = set(getattr(namespace, "__all__", dir(namespace))) & set(dir(namespace))
    return sorted(
        name for name in names if not name.startswith("_") and not ismodule(getattr(namespace, name))
    )


def ask_mindspore(python: str) -> dict[str, list[str]]:
    answer = subprocess.run(
        [python, __file__, "--list"], check=True, stdout=subprocess.PIPE, text=True
    ).stdout
    listed: dict[str, list[str]] = json.loads(answer.splitlines()[-1])
    return listed


def row_of(path: str, theirs: list[str]) -> str:
    ours = namespace_of("ascus", path)
    missing = [name for name in theirs if not hasattr(ours, name)]
    left_out = re.findall(r"`(?:\w+\.)*(\w[\w*]*|\*\w[\w*]*)`", PAGE.read_text().partition("## Left out")[2])
    if unexplained := [name for name in missing if not any(fnmatchcase(name, each) for each in left_out)]:
        print(f"{path} lacks: {' '.join(unexplained)}")
    return f"| `{path}` | {len(theirs)} | {len(theirs) - len(missing)} |\n"


def main(argument: str) -> None:
    if argument == "--list":
        print(json.dumps({path: public_names(namespace_of("mindspore", path)) for path in MODULES + CLASSES}))
        return
    table = HEADER + "".join(row_of(path, names) for path, names in ask_mindspore(argument).items())
    PAGE.write_text(re.sub(re.escape(HEADER) + r"(\|.*\n)*", table, PAGE.read_text()))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
