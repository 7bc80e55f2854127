"""The C++ folders are layers: each includes only itself and those before it."""

import re
from collections import defaultdict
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


def test_no_two_files_define_a_class_of_one_name():
    """The linker would keep one's inline members for both, and say nothing."""
    files = defaultdict(set)
    for file in [*SRC.rglob("*.h"), *SRC.rglob("*.cpp")]:
        namespaces = []
        for line in file.read_text().splitlines():
            if opened := re.fullmatch(r"namespace ([\w:]*) ?\{", line):
                namespaces.append(opened[1])
            elif line.startswith("}  // namespace"):
                namespaces.pop()
            elif (named := re.match(r"(?:struct|class|enum class) (\w+) [^;]*\{", line)) and all(namespaces):
                files["::".join([*namespaces, named[1]])].add(str(file.relative_to(SRC)))
    assert files["ascus::Primitive"] == {"core/primitive.h"}
    assert {name: places for name, places in files.items() if len(places) > 1} == {}
