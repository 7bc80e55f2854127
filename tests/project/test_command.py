"""`ascus run` picks Ascus for one run, beside an installed MindSpore."""

import subprocess
import sysconfig
from pathlib import Path

import pytest

import ascus

REPORT = "import sys, mindspore; print(__name__, mindspore.__version__, *sys.argv[1:])"


@pytest.fixture
def run(python, other_mindspore, tmp_path):
    def run_script(text, *arguments):
        (tmp_path / "script.py").write_text(text)
        return python("-m", "ascus", "run", *arguments)

    return run_script


@pytest.mark.parametrize("program", [["script.py"], ["-m", "script"]], ids=["file", "module"])
def test_the_program_gets_ascus_and_its_own_arguments(run, python, program):
    assert run(REPORT, *program, "--help", "--", "x").stdout == "__main__ 2.7.1 --help -- x\n"
    assert python(*program).stdout == "__main__ mock\n"


def test_child_processes_get_ascus_too(run):
    script = f"import subprocess, sys; subprocess.run([sys.executable, '-c', {REPORT!r}])"
    assert run(script, "script.py").stdout == "__main__ 2.7.1\n"


def test_the_exit_status_is_the_programs(run):
    assert run("raise SystemExit(7)", "script.py").returncode == 7


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "required"),
        (["walk"], "invalid choice"),
        (["run"], "name a script"),
        (["run", "gone.py"], "gone.py"),
    ],
)
def test_misuse_is_explained(python, arguments, message):
    result = python("-m", "ascus", *arguments)
    assert result.returncode == 2
    assert message in result.stderr


def test_the_command_is_installed():
    command = Path(sysconfig.get_path("scripts"), "ascus")
    assert subprocess.check_output([command, "--version"], text=True) == f"ascus {ascus.__version__}\n"
