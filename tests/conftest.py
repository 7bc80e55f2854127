"""Fixtures for every folder. Those for things outside the project skip the test where these are absent."""

import os
from pathlib import Path

import pytest

import ascus

ROOT = Path(__file__).resolve().parent.parent


def pytest_addoption(parser):
    parser.addoption("--rows", type=lambda text: text.split(","), help="the families of the op table to test")
    parser.addoption(
        "--mindcv", action="store_true", help="also run the mindcv package, which takes ten minutes"
    )


def existing(path, what):
    if not path.exists():
        pytest.skip(f"needs {what}, at {path}")
    return path


@pytest.fixture(scope="session")
def samples():
    """A folder of real files that MindSpore wrote."""
    return existing(Path(os.environ.get("ASCUS_SAMPLES", ROOT.parent / "shared/samples")), "the sample files")


@pytest.fixture(scope="session")
def mindspore_python():
    """The path of a Python that has the real MindSpore."""
    peers = Path(os.environ.get("ASCUS_PEERS", Path.home() / ".cache/ascus-peers"))
    marker = existing(peers / "mindspore/.complete", "MindSpore (`benchmarks/peers mindspore`)")
    return marker.parent / "bin/python"


@pytest.fixture(scope="session")
def fashion_mnist():
    """The folder of Fashion-MNIST's four .gz files."""
    return existing(Path("/usr/share/datasets/fashion-mnist"), "the package dataset-fashion-mnist")


@pytest.fixture(params=["PYNATIVE_MODE", "GRAPH_MODE"], ids=["eager", "graph"])
def mode(request):
    """Runs the test once in each mode, and gives that mode."""
    before = ascus.get_context("mode")
    ascus.set_context(mode=getattr(ascus, request.param))
    yield ascus.get_context("mode")
    ascus.set_context(mode=before)
