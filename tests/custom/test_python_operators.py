import numpy as np
import pytest

import ascus
from ascus import Tensor, ops

MODES = pytest.mark.parametrize("mode", [lambda f: f, ascus.jit], ids=["eager", "compiled"])
X = Tensor([1.0, 2.0, 3.0])


@MODES
def test_pyfunc_passes_arrays_and_numbers(mode):
    seen = []

    def scale(x, factor):
        seen.append((type(x), type(factor)))
        return x * factor, len(x)

    op = ops.PyFunc(scale, [ascus.float32, ascus.int64], [(3,), ()], [ascus.float32, ascus.int32], [(3,), ()])
    run = mode(lambda factor: op((X, factor)))
    assert [[y.tolist() for y in run(Tensor(factor))] for factor in (2, 3)] == [
        [[2, 4, 6], 3],
        [[3, 6, 9], 3],
    ]
    assert seen == [(np.ndarray, int)] * 2


@pytest.mark.parametrize(
    ("function", "x", "words"),
    [(np.sqrt, X[:2], "inputs"), (np.float64, X, "results"), (np.modf, X, "there are 2")],
)
def test_pyfunc_holds_to_what_was_declared(function, x, words):
    with pytest.raises(TypeError, match=words):
        ops.PyFunc(function, [ascus.float32], [(3,)], [ascus.float32], [(3,)])(x)


@MODES
def test_assert_shows_data_and_raises_only_when_false(mode, capsys):
    @mode
    def double(x):
        ops.Assert(2)((x > 0).all(), [x])
        return x * 2

    assert double(X).tolist() == [2, 4, 6]
    assert ascus.grad(double)(X).tolist() == [2, 2, 2]
    assert not capsys.readouterr().out
    with pytest.raises(RuntimeError, match="condition is false"):
        double(-X)
    assert capsys.readouterr().out == "For 'Assert' condition is false.\ninput data: [-1. -2.]\n"


# ruff: noqa: F821
@ops.kernel
def differences(x):
    y = output_tensor((x.shape[0], x.shape[0]), "int32")
    for i, j in grid(y.shape):
        y[i, j] = int32(abs(x[i] - x[j]))
    return y


@MODES
@pytest.mark.parametrize("kind", ["hybrid", "pyfunc"])
def test_a_hybrid_kernel_needs_no_declarations(mode, kind):
    op = ops.Custom(differences, func_type=kind)
    assert mode(lambda x: op(x))(X).tolist() == [[0, 1, 2], [1, 0, 1], [2, 1, 0]]
    assert op(X[:2]).tolist() == differences(np.array([1, 2])).tolist() == [[0, 1], [1, 0]]
    assert "grid" not in globals()


def test_a_hybrid_kernel_keeps_its_defaults():
    @ops.kernel
    def affine(x, slope=2, *, offset=1):
        return x * slope + offset

    assert affine(np.array([1, 2])).tolist() == [3, 5]


def test_a_stand_in_is_found_by_class_or_name():
    class Named(ops.Primitive):
        pass

    assert ops.get_vm_impl_fn(Named("Tripled")) is None
    ops.vm_impl_registry.register(Named)(lambda op: lambda x: (op.name, 3 * x))
    assert ops.get_vm_impl_fn(Named("Tripled"))(2) == ("Tripled", 6)
