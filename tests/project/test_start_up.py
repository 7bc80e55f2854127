"""What starting Python and importing Ascus do, with and without another MindSpore installed."""

import subprocess
import sys

WHICH = "import mindspore; print(mindspore.__version__)"


def test_import_mindspore_gives_ascus(output_of):
    program = "from mindspore.nn import Cell; import ascus; print(Cell is ascus.nn.Cell)"
    assert output_of(program) == ["True"]


def test_an_installed_mindspore_is_never_shadowed(output_of, other_mindspore):
    program = """
        import ascus.nn, mindspore.nn, importlib.util
        print(mindspore.__version__, mindspore.nn.Cell, importlib.util.find_spec("mindspore.common"))
    """
    assert output_of(program) == ["mock", "mock", "None"]


def test_nor_is_one_that_comes_last_on_the_path(output_of, other_mindspore):
    other_mindspore.parent.rename(other_mindspore.parent.with_name("late"))
    assert output_of(f"import sys; sys.path.append('late'); {WHICH}") == ["mock"]


def test_a_mere_folder_named_mindspore_is_not_an_installation(output_of, tmp_path):
    (tmp_path / "mindspore").mkdir()
    assert output_of(WHICH) == ["2.7.1"]


def test_package_metadata_gives_the_version_but_lists_no_mindspore(output_of):
    program = """
        from importlib import metadata
        print(metadata.version("mindspore"))
        print(any(found.name == "mindspore" for found in metadata.distributions()))
        print(len(list(metadata.distributions(name="mindspore", path=["elsewhere"]))))
    """
    assert output_of(program) == ["2.7.1", "False", "0"]


def test_an_installed_mindspore_keeps_its_metadata_unless_ascus_is_preferred(output_of, other_mindspore):
    record = other_mindspore.with_name("mindspore-1.0.dist-info")
    record.mkdir()
    (record / "METADATA").write_text("Name: mindspore\nVersion: 1.0\n")
    program = """
        import os
        from importlib.metadata import version
        print(version("mindspore"))
        os.environ["ASCUS_AS_MINDSPORE"] = "1"
        print(version("mindspore"))
    """
    assert output_of(program) == ["1.0", "2.7.1"]


def test_other_programs_load_the_hook_and_nothing_more(output_of):
    program = """
        import sys
        before = set(sys.modules)
        print(*[name for name in before if "ascus" in name])
        exec(open(sys.modules["_ascus_hook"].__file__).read())
        print(*set(sys.modules) - before)
    """
    assert output_of(program) == ["_ascus_hook"]


def test_data_and_file_code_load_only_on_use(output_of):
    program = """
        import sys, mindspore
        from mindspore import nn, ops
        nn.Dense(2, 2)(ops.ones((1, 2), mindspore.float32))
        print(*sys.modules)
    """
    loaded = set(output_of(program))
    assert "ascus._core" in loaded
    assert not loaded & {
        "ascus.dataset",
        "ascus._data",
        "ascus._io",
        "PIL",
        "tqdm",
        "ml_dtypes",
        "multiprocessing",
    }


def test_idle_threads_spin_briefly_unless_the_user_chose(output_of):
    program = """
        import os
        os.environ.pop("GOMP_SPINCOUNT", None)
        os.environ.pop("OMP_WAIT_POLICY", None)
        os.environ.update({})
        import ascus
        print(os.environ.get("GOMP_SPINCOUNT"))
    """
    assert output_of(program.format("")) == ["5000"]
    assert output_of(program.format("GOMP_SPINCOUNT='7'")) == ["7"]
    assert output_of(program.format("OMP_WAIT_POLICY='active'")) == ["None"]


def test_a_fork_goes_through_when_threads_were_set_before_the_first_allocation():
    program = """
import os, numpy as np, ascus
ascus.set_context(runtime_num_threads=2)
ascus.Tensor(np.ones(1 << 20, np.float32)).exp()
if os.fork() == 0:
    os._exit(ascus.get_context("runtime_num_threads"))
print(os.waitstatus_to_exitcode(os.wait()[1]))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True, timeout=60) == "1\n"
