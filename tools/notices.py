"""Gathers the licences of all else that a wheel holds, from the Debian packages that it was built with."""

import re
import subprocess
from importlib.metadata import distribution
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PREFACE = """\
This wheel holds the following software, as libraries under ascus.libs or compiled into its modules.
For each Debian or Ubuntu source package, `apt-get source NAME=VERSION` gives the source that was built.
The libraries under ascus.libs are linked dynamically, and may be replaced by other builds of them.
"""


def packages_with(patterns: list[str]) -> set[str]:
    found = subprocess.run(["dpkg-query", "--search", *patterns], capture_output=True, text=True, check=False)
    return set(re.findall(r"(?m)^([a-z0-9.+-]+)(?::\w+)?: /", found.stdout))


def notices(bundled: list[str]) -> str:
    """`bundled` has the names of the libraries' files, before auditwheel made them unique."""
    required = re.findall(
        r"\((\w+) PACKAGE \S+ HEADER ([^\s)]+)", (ROOT / "cmake/dependencies.cmake").read_text()
    )
    headers = [f"/usr/include*/{header}" for name, header in required if name != "GoogleTest"]
    texts = {}
    for package in sorted(packages_with([f"*/{name}" for name in bundled] + headers)):
        query = ["dpkg-query", "--show", "--showformat", "${source:Package}=${source:Version}", package]
        notice = Path("/usr/share/doc", package, "copyright")
        if notice.exists():
            texts[subprocess.check_output(query, text=True)] = notice.read_text(errors="replace")
    nanobind = distribution("nanobind")
    for file in nanobind.files or []:
        if file.name.startswith("LICENSE"):
            texts[f"nanobind {nanobind.version}: {file}"] = file.read_text()
    for name in sorted(set(re.findall(r"common-licenses/([\w.-]*\w)", "".join(texts.values())))):
        if (licence := Path("/usr/share/common-licenses", name)).exists():
            texts[str(licence)] = licence.read_text()
    return PREFACE + "".join(f"\n{'=' * 79}\n{title}\n{'=' * 79}\n\n{text}" for title, text in texts.items())
