import shutil
import subprocess

import numpy as np
import pytest

from tests.conftest import BUILD, ROOT, compiler


def call(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, check=False, timeout=900, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    """The folder in which the C++ library has been installed."""
    if not (BUILD / "build.ninja").exists() or not shutil.which("cmake"):
        pytest.skip("needs the checkout's build")
    prefix = tmp_path_factory.mktemp("installed")
    call("cmake", "--build", BUILD, "--target", "ascus")
    call("cmake", "--install", BUILD, "--component", "cpp", "--prefix", prefix)
    return prefix


@pytest.fixture(scope="session")
def compiled(installed):
    """Builds a program of this folder against the installed library, and gives its path."""

    def build(name, *libraries):
        source, library = ROOT / f"tests/export/{name}.cpp", installed / "lib"
        flags = [
            f"-I{installed}/include/ascus",
            f"-L{library}",
            f"-Wl,-rpath,{library}",
            "-lascus",
            *libraries,
        ]
        call(*compiler(), "-std=c++17", "-Wall", "-Werror", source, "-o", installed / name, *flags)
        return installed / name

    return build


@pytest.fixture(scope="session")
def predict(compiled, tmp_path_factory):
    """Runs a model on one array through the C++ API, and gives its first output, which is Float32."""
    program, folder = compiled("predict"), tmp_path_factory.mktemp("predict")

    def run(path, array):
        array.tofile(folder / "input")
        shape = call(program, path, folder / "input", folder / "output", *map(str, array.shape))
        return [np.fromfile(folder / "output", np.float32).reshape(tuple(map(int, shape.split())))]

    return run
