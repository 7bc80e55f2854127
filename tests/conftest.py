"""Fixtures for every folder. Those for things outside the project skip the test where these are absent."""

import os
from pathlib import Path

import pytest

import ascus

ROOT = Path(__file__).resolve().parent.parent
#: tools/sanitize.py names its build in this variable.
BUILD = Path(os.environ.get("ASCUS_SANITIZED", ROOT / "build"))
IS_SANITIZED = "ASCUS_SANITIZED" in os.environ
# The last of them compiles for CUDA all that the others have generated.
ON_THE_GPU = ["ops/test_laws.py", "gpu"]


def pytest_addoption(parser):
    parser.addoption("--rows", type=lambda text: text.split(","), help="the families of the op table to test")
    parser.addoption(
        "--gpu",
        action="store_true",
        help="run on the GPU; by default the op table and tests/gpu",
    )
    parser.addoption(
        "--share", default="0/1", help="as in 1/4: run only the second of four shares of the tests"
    )
    parser.addoption("--strategies", type=int, default=1, help="random sharding strategies for each op")
    parser.addoption(
        "--mindcv", action="store_true", help="also run the mindcv package, which takes ten minutes"
    )


def pytest_configure(config):
    config.addinivalue_line("markers", "in_every_share: runs whatever --share says")
    config.addinivalue_line(
        "markers", "measures_memory: skipped under a sanitizer, which keeps memory of its own"
    )
    if not config.getoption("gpu"):
        return
    if config.args_source is pytest.Config.ArgsSource.TESTPATHS:
        config.args = [str(ROOT / "tests" / path) for path in ON_THE_GPU]
    if not ascus.hal.is_available("GPU"):
        os.environ.setdefault("ASCUS_DEVICE", "opencl")
    os.environ.setdefault("MS_COMPILER_CACHE_PATH", str(ROOT / "build"))
    config.addinivalue_line("filterwarnings", "ignore::ascus.HostFallbackWarning")
    ascus.set_device("GPU")
    ascus.device_context.gpu.conv_allow_tf32(False)


def pytest_collection_modifyitems(config, items):
    share, count = map(int, config.getoption("share").split("/"))
    # Neighbours in the op table stay together, since they tend to need the same kernels.
    items[:] = [
        item
        for position, item in enumerate(items)
        if (position // 32 if item.path.name == "test_laws.py" else position) % count == share
        or item.get_closest_marker("in_every_share")
    ]


def pytest_runtest_setup(item):
    if IS_SANITIZED and item.get_closest_marker("measures_memory"):
        pytest.skip("a sanitizer keeps memory of its own")


def pytest_report_header():
    return f"device: {ascus.hal.get_device_name(0)}"


def pytest_ignore_collect(collection_path, config):
    return (collection_path == ROOT / "tests/gpu" and not config.getoption("gpu")) or None


@pytest.fixture(autouse=True)
def seeded():
    """What a test draws does not depend on which tests ran before it."""
    ascus.set_seed(0)


def compiler():
    """The command that builds a program against the C++ library that is being tested."""
    if not IS_SANITIZED:
        return ["c++"]
    return ["clang++-19", f"-fsanitize={'thread' if BUILD.name == 'thread' else 'address,undefined'}"]


def existing(path, what):
    if not path.exists():
        pytest.skip(f"needs {what}, at {path}")
    return path


@pytest.fixture(scope="session")
def samples():
    """A folder of real files that MindSpore wrote."""
    return existing(Path(os.environ.get("ASCUS_SAMPLES", ROOT.parent / "shared/samples")), "the sample files")


@pytest.fixture(scope="session")
def peer_python():
    """From a peer's name to the path of a Python that has it."""
    peers = Path(os.environ.get("ASCUS_PEERS", Path.home() / ".cache/ascus-peers"))
    return lambda name: (
        existing(peers / name / ".complete", f"`benchmarks/peers {name}`").parent / "bin/python"
    )


@pytest.fixture(scope="session")
def mindspore_python(peer_python):
    """The path of a Python that has the real MindSpore."""
    return peer_python("mindspore")


@pytest.fixture(scope="session")
def hub():
    """Leave to download published weights."""
    if os.environ.get("ASCUS_USE_HUB") != "1":
        pytest.skip("needs ASCUS_USE_HUB=1, and then downloads from Hugging Face")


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
