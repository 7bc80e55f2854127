"""What `importlib.metadata` says of `mindspore` where that is Ascus."""

from importlib.metadata import Distribution
from os import PathLike
from pathlib import Path

from ascus.compat import API_LEVEL


class MindSporeDistribution(Distribution):
    """Has the version of `mindspore.__version__`, and owns no files."""

    def read_text(self, filename: str) -> str | None:
        if filename != "METADATA":
            return None
        return f"Metadata-Version: 2.1\nName: mindspore\nVersion: {API_LEVEL}\nSummary: Provided by Ascus\n"

    def locate_file(self, path: str | PathLike[str]) -> Path:
        return Path(__file__).parent.parent / path
