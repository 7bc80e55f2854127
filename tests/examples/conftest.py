"""Running an example as its user would."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


class Output(str):
    def figure(self, before):
        """The number that follows that text."""
        return float(re.search(rf"{before}\s*([\d,.]*\d(e[-+]\d+)?)", self)[1].replace(",", ""))


@pytest.fixture
def example(tmp_path):
    """Runs one in its quick form, checks that it drew a picture, and returns what it printed."""

    def run(name, *arguments, fails=False):
        command = [
            sys.executable,
            EXAMPLES / f"{name}.py",
            "--quick",
            "--output",
            tmp_path / "output",
            *arguments,
        ]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        if "from Hugging Face" in result.stderr:
            pytest.skip(result.stderr.splitlines()[-1])
        assert (result.returncode != 0) == fails, result.stderr[-3000:]
        assert "Traceback" not in result.stderr and "FallbackWarning" not in result.stderr, result.stderr[
            -3000:
        ]
        if not fails:
            assert len(Image.open(tmp_path / "output" / f"{name}.png").getcolors(1 << 24)) > 10
        return Output(result.stderr if fails else result.stdout)

    yield run
    # Those of BERT are large, and pytest keeps its folders.
    for path in [*tmp_path.glob("output/*.ckpt"), *tmp_path.glob("output/*.mindir")]:
        path.unlink()
