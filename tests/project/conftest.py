import os
import subprocess
import sys
import textwrap

import pytest


@pytest.fixture
def python(tmp_path):
    """Runs a new Python in an empty folder, with `tmp_path / "site"` on its path."""
    environment = {name: value for name, value in os.environ.items() if name != "ASCUS_AS_MINDSPORE"}
    environment["PYTHONPATH"] = str(tmp_path / "site")

    def run(*arguments):
        command = [sys.executable, *arguments]
        return subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=False
        )

    return run


@pytest.fixture
def output_of(python):
    """The words that a program prints in a new Python."""

    def run(program):
        result = python("-c", textwrap.dedent(program))
        assert result.returncode == 0, result.stderr
        return result.stdout.split()

    return run


@pytest.fixture
def other_mindspore(tmp_path):
    """A mock of an installed MindSpore, on the path of `python`."""
    package = tmp_path / "site/mindspore"
    package.mkdir(parents=True)
    (package / "__init__.py").write_text("__version__ = 'mock'")
    (package / "nn.py").write_text("Cell = 'mock'")
    return package
