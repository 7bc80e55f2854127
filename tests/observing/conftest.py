import subprocess
import sys

import pytest

from tests.distributed.pool import environment


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run():
    """Runs a program in another process, with more variables."""

    def run(program, fails=False, **variables):
        prelude = "import ascus\nfrom ascus import Tensor, nn, ops\nfrom tests.observing.nets import *\n"
        command = [sys.executable, "-c", prelude + program]
        result = subprocess.run(
            command, env=environment(**variables), capture_output=True, text=True, check=False
        )
        assert bool(result.returncode) == fails, result.stderr
        return result

    return run
