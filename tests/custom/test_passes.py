"""`graph.register_custom_pass`. A pass stays for the life of its process, so each test starts another."""

import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import ascus
from tests.conftest import ROOT

PRELUDE = """
import sys, warnings
import numpy as np
import ascus
from ascus import Tensor, ops
from ascus.graph import register_custom_pass
from numpy.testing import assert_allclose

plugin = sys.argv[1]
warnings.simplefilter("error")
X = np.arange(6.0).reshape(2, 3)
x = Tensor(X)
"""


def built(source, folder):
    library, headers = folder / "plugin.so", Path(ascus.__file__).with_name("include")
    flags = ["-xc", "-std=c99", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC", f"-I{headers}"]
    subprocess.run(["g++", *flags, source, "-o", library], check=True)
    return library


@pytest.fixture(scope="module")
def plugin(tmp_path_factory):
    return built(Path(__file__).with_name("passes.c"), tmp_path_factory.mktemp("passes"))


def run(plugin, program):
    script = plugin.with_name("program.py")
    script.write_text(PRELUDE + textwrap.dedent(program))
    done = subprocess.run(
        [sys.executable, script, plugin], cwd=plugin.parent, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_example_rewrites_a_graph_and_shows_in_the_saved_ir(tmp_path):
    program = """
        function = ascus.jit(lambda x: -ops.sin(x) + x)
        function(x)
        assert register_custom_pass("AddNegative", plugin, "cpu")
        ascus.set_context(save_graphs=True, save_graphs_path="ir")
        assert_allclose(function(x).asnumpy(), X - np.sin(X))
    """
    run(built(ROOT / "examples/custom_pass/add_negative.c", tmp_path), program)
    (before,), (after,) = (
        [file.read_text() for file in tmp_path.glob(f"ir/*_{name}.ir")] for name in ("capture", "AddNegative")
    )
    assert [op in before for op in ("= negative(", "= add(", "= subtract(")] == [True, True, False]
    assert [op in after for op in ("= negative(", "= add(", "= subtract(")] == [False, False, True]


def test_passes_inspect_and_build(plugin):
    program = """
        doubled = ascus.jit(lambda x: x + x)
        assert register_custom_pass("Grow", plugin, "gpu")
        assert_allclose(doubled(x).asnumpy(), 2 * X)
        for name in ("Inspect", "Grow", "Grow"):
            assert register_custom_pass(name, plugin)
        assert_allclose(doubled(x).asnumpy(), 2 * (X + X.sum(1, keepdims=True)))
        assert_allclose(ascus.jit(lambda x, y: x + y)(x, x + 1).asnumpy(), 2 * X + 1)

        function = lambda x: ops.softmax(x * 3, 1)
        assert_allclose((ascus.jit(function)(x) - function(x)).asnumpy(), 213)

        @ascus.jit(fullgraph=True)
        def looped(x):
            while x.sum() < 20:
                x = x + x
            return x

        assert_allclose(looped(x).asnumpy(), doubled(x).asnumpy())
    """
    run(plugin, program)


def test_a_passs_mistakes_are_errors_that_name_it(plugin):
    program = """
        assert register_custom_pass("Blunder", plugin)
        for op in (ops.sin, ops.cos, ops.tan, ops.tanh):
            try:
                ascus.jit(lambda x: op(x), fullgraph=True)(x)
            except RuntimeError as error:
                print(str(error)[str(error).index("the custom pass") :])
        assert_allclose(ascus.jit(lambda x: ops.exp(x))(x).asnumpy(), np.exp(X))
    """
    assert run(plugin, program).splitlines() == [
        "the custom pass Blunder failed at sin: there is no op named 'sine'",
        "the custom pass Blunder failed at cos: add takes 2 operand(s), but got 1",
        "the custom pass Blunder failed at tan: it returned Float64[] in place of Float64[2, 3]",
        "the custom pass Blunder failed at tanh: it returned 99, which is no value",
    ]


def test_what_cannot_be_loaded_gives_false(plugin):
    register = ascus.graph.register_custom_pass
    assert not register("Absent", plugin)
    assert not register("Grow", plugin, "tpu")
    assert not register("Grow", plugin.with_name("absent.so"))
    assert not register("Grow", ascus._core.__file__)
    with pytest.raises(TypeError, match="pass_name"):
        register(1, plugin)
