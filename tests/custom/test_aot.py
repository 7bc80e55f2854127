"""Kernels in shared libraries: `ops.Custom` with "aot", and `CustomOpBuilder`."""

import copy
import os
import pickle
from pathlib import Path

import numpy as np
import pytest

import ascus
from ascus import Tensor, ops
from tests.transforms.helpers import NESTINGS, X, check_nesting, close, either_way, of_doubled_exp

x = Tensor(X)
#: It includes no header, so it compiles at once.
BARE = """
extern "C" int Seven(int, void** params, int*, long**, const char**, void*, void*) {
  *static_cast<double*>(params[1]) = VALUE;
  return 0;
}
extern "C" int Foreign() { return 0; }
extern "C" int ForeignInit() { return 0; }
"""


@pytest.fixture(scope="module")
def module(tmp_path_factory):
    source, folder = Path(__file__).with_name("kernels.cpp"), tmp_path_factory.mktemp("kernels")
    return ops.CustomOpBuilder("kernels", source, "CPU", cflags="-O0 -Wall -Werror", build_dir=folder).load()


@pytest.fixture
def bare(tmp_path):
    (tmp_path / "value.h").write_text("#define VALUE 7")
    (tmp_path / "bare.cpp").write_text(f'#include "value.h"\n{BARE}')
    return ops.CustomOpBuilder("bare", [str(tmp_path / "bare.cpp")], build_dir=tmp_path / "build")


def custom(module, name, *declared, **options):
    return ops.Custom(f"{module.__file__}:{name}", *declared, func_type="aot", **options)


def pick(module):
    record = ops.CustomRegOp().input(0, "x").output(0, "y").attr("scale", "required", "float", value=2)
    return custom(module, "Pick", reg_info=record.attr("picks", "optional", "listInt", "2, 0").get_op_info())


@pytest.mark.parametrize("nesting", NESTINGS)
def test_transforms(module, nesting):
    op = custom(module, "Exp", lambda s: s, lambda t: t, bprop=lambda x, out, dout: (2 * out * dout,))
    check_nesting(nesting, op, of_doubled_exp)


@either_way
def test_the_modules_kernels_take_any_strides_and_sizes(module, staged):
    matrix = np.arange(6.0).reshape(2, 3)
    close(staged(lambda m: module.Exp(m.T))(Tensor(matrix)), np.exp(matrix.T))
    close(staged(module.Exp)(x[:0]), X[:0])
    assert not hasattr(module, "Absent")


@either_way
def test_companions_and_attributes(module, staged):
    op = pick(module)
    assert op(x).dtype == ascus.float32
    close(staged(op)(x), 2 * X[[2, 0]])
    close(staged(op)(ops.concat([x, x])), 2 * X[[2, 0]])
    close(staged(op)(x, 0.5, (1, 1, 2, 0)), X[[1, 1, 2, 0]] / 2)
    close(staged(op.add_prim_attr("scale", -1.0))(x), -X[[2, 0]])
    for twin in (copy.deepcopy(op), pickle.loads(pickle.dumps(op))):
        close(twin(x), -X[[2, 0]])


MISTAKES = [
    (RuntimeError, "Fail failed with the code 7", lambda m: m.Fail(x)),
    (RuntimeError, "Exp: needs float64, but got float32", lambda m: m.Exp(x.float())),
    (RuntimeError, "no attribute 'picks'", lambda m: m.Pick(x)),
    (RuntimeError, "'scale' does not have the type", lambda m: pick(m)(x, "big")),
    (TypeError, "cannot be a Tensor", lambda m: pick(m)(x, x)),
    (RuntimeError, "no function 'Absent'", lambda m: custom(m, "Absent")(x)),
    (RuntimeError, "absent.so", lambda m: ops.Custom("absent.so:Exp", func_type="aot")(x)),
    (ValueError, "must look like", lambda m: ops.Custom(m.__file__, func_type="aot")),
]


@either_way
@pytest.mark.parametrize(("error", "words", "mistake"), MISTAKES)
def test_mistakes(module, staged, error, words, mistake):
    with pytest.raises(error, match=words):
        staged(lambda: mistake(module))()


def test_the_white_list(module, monkeypatch, tmp_path):
    folder = os.path.dirname(module.__file__)
    monkeypatch.setenv("MS_CUSTOM_AOT_WHITE_LIST", folder)
    close(custom(module, "Exp")(x), np.exp(X))
    (tmp_path / "link.so").symlink_to(module.__file__)
    for allowed, path in [(folder[:-1], module.__file__), (tmp_path, tmp_path / "link.so")]:
        monkeypatch.setenv("MS_CUSTOM_AOT_WHITE_LIST", str(allowed))
        with pytest.raises(ValueError, match="WHITE_LIST"):
            ops.Custom(f"{path}:Exp", func_type="aot")


def test_it_builds_again_only_after_a_change(bare, tmp_path):
    assert bare.load().Seven(x[0]).item() == 7
    built = os.stat(bare.build())
    assert os.stat(bare.build()).st_ino == built.st_ino
    (tmp_path / "value.h").write_text("#define VALUE 8")
    assert bare.load().Seven(x[0]).item() == 8


def test_a_companion_built_for_another_aot_extra_is_refused(bare):
    with pytest.raises(RuntimeError, match="custom_aot_extra"):
        bare.load().Foreign(x)


def test_a_failed_build_says_why(bare, tmp_path, monkeypatch):
    (tmp_path / "value.h").write_text("")
    with pytest.raises(RuntimeError, match="VALUE"):
        bare.build()
    monkeypatch.setenv("CXX", "absent++")
    with pytest.raises(RuntimeError, match="no compiler"):
        bare.build()


def test_a_python_extension_is_imported(tmp_path):
    (tmp_path / "native.cpp").write_text("""
        #include <Python.h>
        static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "native", "Made in C++."};
        PyMODINIT_FUNC PyInit_native() { return PyModuleDef_Init(&definition); }
    """)
    builder = ops.CustomOpBuilder("native", tmp_path / "native.cpp", build_dir=tmp_path)
    assert builder.load().__doc__ == "Made in C++."
