"""The C++ folders are layers: each includes only itself and those before it."""

import re
from pathlib import Path

import pytest

SRC = Path(__file__).resolve().parents[2] / "src"
LAYERS = [
    "core",
    "ops",
    "transforms",
    "graph",
    "kernel",
    "runtime",
    "backends",
    "parallel",
    "io",
    "data",
    "api",
]
FOLDERS = sorted(path.name for path in SRC.iterdir() if path.is_dir())


def includes(folder):
    """Each (file, header) below a folder."""
    return [
        (str(file.relative_to(SRC)), header)
        for file in (SRC / folder).rglob("*")
        if file.is_file()
        for header in re.findall(r'(?m)^\s*#\s*include\s*["<](.+?)[">]', file.read_text())
    ]


def test_every_folder_is_a_layer():
    assert "core" in FOLDERS
    assert set(FOLDERS) <= set(LAYERS)


@pytest.mark.parametrize("folder", FOLDERS)
def test_a_layer_includes_only_earlier_layers(folder):
    # A relative path could reach a later layer without naming it first.
    forbidden = {"..", *LAYERS[LAYERS.index(folder) + 1 :]}
    assert [pair for pair in includes(folder) if pair[1].split("/")[0] in forbidden] == []


@pytest.mark.parametrize("folder", FOLDERS)
def test_the_core_includes_no_python_header(folder):
    pattern = re.compile(r"python|nanobind/|numpy/|pybind", re.IGNORECASE)
    assert [pair for pair in includes(folder) if pattern.match(pair[1])] == []
