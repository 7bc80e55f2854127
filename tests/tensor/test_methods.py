"""What the op table's rows (rows_tensor.py) cannot say about Tensor's methods, and that none is untested."""

import inspect
import pickle
import re
from pathlib import Path

import numpy as np
import pytest

import ascus
from ascus import Tensor, _core, ops
from tests.ops.table import covered_bodies

VALUES = np.array([[3.0, 1, 2], [0, 5, 4]], np.float32)
PUBLIC = [name for name in dir(Tensor) if not name.startswith("_")]
IN_CPP = [name for name in PUBLIC if name in vars(_core.TensorBase) and hasattr(_core, name)]
UNARY = sorted(set(IN_CPP) - {"copy", "reshape", "transpose"})
HALVES = Tensor([[0.5, -0.25], [0.75, 0.125]])
IN_PLACE = {
    "add_": (1,), "addmm_": (HALVES, HALVES), "clamp_": (0, 0.6), "div_": (2,), "erfinv_": (), "exp_": (),
    "fill_": (Tensor(2.0),), "fill_diagonal_": (2.0,), "floor_": (), "floor_divide_": (0.2,),
    "index_fill_": (0, Tensor([1], ascus.int32), 2.0), "log_": (), "masked_fill_": (HALVES > 0, 2),
    "masked_scatter_": (HALVES > 0, HALVES * 2), "mul_": (2,), "remainder_": (0.2,), "sigmoid_": (),
    "sign_": (), "sub_": (1,), "tanh_": (),
}  # fmt: skip
CONVERSIONS = {
    "bool": ascus.bool_, "byte": ascus.uint8, "short": ascus.int16, "int": ascus.int32, "long": ascus.int64,
    "half": ascus.float16, "bfloat16": ascus.bfloat16, "float": ascus.float32, "double": ascus.float64,
}  # fmt: skip


def test_every_method_has_a_row_or_is_used_by_a_test():
    sources = "".join(path.read_text() for path in Path(__file__).parent.glob("test_*.py"))
    used = {*re.findall(r"\.(\w+)", sources), *UNARY, *IN_PLACE, *CONVERSIONS}
    used.add("register_hook")  # By the tests of transforms.
    covered = covered_bodies()
    methods = {name: getattr(Tensor, name) for name in PUBLIC if name not in used}
    assert [
        name for name, f in methods.items() if covered.isdisjoint([f, getattr(f, "__wrapped__", f)])
    ] == []


def test_a_method_shows_its_own_name_and_keywords():
    assert Tensor.multiply.__qualname__ == "Tensor.multiply"
    assert list(inspect.signature(Tensor.multiply).parameters) == ["self", "value"]
    assert list(inspect.signature(Tensor.clamp_).parameters) == ["self", "min", "max"]
    assert pickle.loads(pickle.dumps(Tensor.acos)) is Tensor.acos
    assert ops.acos.__name__ == "acos" != Tensor.absolute.__name__


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: x.max(None, False, 10), "by keyword"),
        (lambda x: x.min(None, False, -10), "by keyword"),
        (lambda x: x.softmax(0, dim=1), "given twice"),
        (lambda x: x.repeat_interleave(2, 0, axis=1), "given twice"),
    ],
)
def test_an_argument_that_would_be_dropped_is_refused(call, message):
    with pytest.raises(TypeError, match=message):
        call(ops.ones((2, 3)))


@pytest.mark.parametrize("name", ["exp_", "floor_", "log_", "sigmoid_", "sign_", "tanh_"])
def test_an_in_place_form_of_an_engine_method_has_a_signature(name):
    assert list(inspect.signature(getattr(Tensor, name)).parameters) == ["self"]


@pytest.mark.parametrize("name", UNARY)
def test_a_method_in_cpp_is_the_function_of_its_name(name):
    x = Tensor(VALUES, ascus.int8) if name == "bitwise_not" else Tensor(VALUES / 4 - 0.3)
    function = getattr(ops, name, None) or getattr(ascus.mint, name)
    np.testing.assert_array_equal(getattr(x, name)().asnumpy(), function(x).asnumpy(), strict=True)


@pytest.mark.parametrize("name", IN_PLACE)
def test_an_in_place_method_writes_its_plain_result_through_a_view(name, mode):
    def program(x):
        base = ops.stack([x, x])
        view = base[1]
        assert getattr(view, name)(*IN_PLACE[name]) is view
        return base

    result = (ascus.jit(program) if mode == ascus.GRAPH_MODE else program)(HALVES)
    expected = getattr(HALVES, name[:-1])(*IN_PLACE[name])
    np.testing.assert_allclose(result.asnumpy(), [HALVES.asnumpy(), expected.asnumpy()], 1e-6)


@pytest.mark.parametrize(("name", "dtype"), CONVERSIONS.items())
def test_conversions(name, dtype):
    converted = getattr(Tensor([0, 1]), name)()
    assert (converted.dtype, converted.tolist()) == (dtype, [0, 1])


def test_every_form_of_to():
    x, like = Tensor(VALUES), Tensor(1, ascus.int8)
    for converted in (
        x.to(ascus.int8), x.to(dtype=ascus.int8), x.to(like), x.to(other=like, copy=True), x.type("int8"),
        x.to("CPU", ascus.int8, True), x.to(device="cpu", dtype=ascus.int8), x.type_as(like),
        x.astype(np.int8),
    ):  # fmt: skip
        assert (converted.dtype, converted.tolist()) == (ascus.int8, VALUES.tolist())
    assert x.to().data_ptr() == x.data_ptr() != x.to(x.device, copy=True).data_ptr()


def test_new_tensors_take_the_dtype():
    x = Tensor([1], ascus.int8)
    made = (x.new_zeros(2), x.new_ones((2,)), x.new_full([2], 5), x.fills(3), x.copy().zero_())
    assert [(y.dtype, y.tolist()) for y in made] == [(x.dtype, y) for y in ([0, 0], [1, 1], [5, 5], [3], [0])]
    empty = x.new_empty((2, 3), dtype=ascus.float16, device="CPU")
    assert (empty.shape, empty.dtype) == ((2, 3), ascus.float16)


def test_pytorchs_keywords_give_64_bit_positions():
    x = Tensor(VALUES)
    positions = (x.sort(1)[1], x.argsort(axis=1), x.sort(dim=1)[1], x.argsort(dim=1))
    assert [y.dtype for y in positions] == [ascus.int32] * 2 + [ascus.int64] * 2
    assert (x > 1).cumsum(0).dtype is ascus.int32


def test_properties():
    values = np.arange(12).reshape(2, 2, 3) * (1 + 2j)
    x = Tensor(values)
    for ours, theirs in ((x.mT, values), (x.mH, values.conj()), (x[0].H, values[0].conj())):
        assert ours.tolist() == theirs.swapaxes(-1, -2).tolist()
    assert (x.itemsize, x.nbytes, x.strides) == (values.itemsize, values.nbytes, values.strides)
    assert (x.ndimension(), x.nelement(), x.value().numpy().shape) == (3, 12, (2, 2, 3))
    assert ascus.grad(lambda y: y * y.data)(Tensor(3.0)).item() == 3


def test_the_whole_value_can_be_exchanged():
    x = Tensor([1.5])
    assert x.assign_value(Tensor([[2.5, 3]])) is x
    assert (x.set_dtype(ascus.int8), x.tolist()) == (ascus.int8, [[2, 3]])


def test_a_constant_argument_is_known_to_the_trace():
    known = ascus.jit(lambda x: Tensor(x._is_concrete()))
    assert known(Tensor(1.0).set_const_arg())
    assert not Tensor(1.0).const_arg
    assert not known(Tensor(1.0).set_const_arg(False))


@pytest.mark.parametrize(("some", "columns"), [(True, 2), (False, 3)])
def test_qr(some, columns):
    q, r = Tensor(VALUES.T).qr(some)
    assert q.shape == (3, columns)
    np.testing.assert_allclose((q @ r).asnumpy(), VALUES.T, atol=1e-5)


def test_cauchy_has_its_quartiles():
    ascus.set_seed(1)
    drawn = ops.zeros((200, 200), ascus.float64).cauchy(3.0, 2.0)
    assert (drawn.shape, drawn.dtype) == ((200, 200), ascus.float64)
    np.testing.assert_allclose(np.quantile(drawn, [0.25, 0.5, 0.75]), [1, 3, 5], atol=0.1)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: x.sum(0, dim=1), TypeError, "twice"),
        (lambda x: x.max(axis=0, dim=1), TypeError, "twice"),
        (lambda x: x.all(axis=0, dim=1), TypeError, "twice"),
        (lambda x: x.tile(2, reps=(2,)), TypeError, "twice"),
        (lambda x: x.repeat(2), RuntimeError, "each axis"),
        (lambda x: x.repeat(2, -1), RuntimeError, "0 or more"),
        (lambda x: x.resize(-1, -1), ValueError, "negative"),
        (lambda x: x.sum_to_size(2), ValueError, "does not broadcast"),
        (lambda x: x[0].H, ValueError, "matrix"),
        (lambda x: x.stride(2), IndexError, "no axis 2"),
        (lambda x: x.to("TPU"), ValueError, "device must be one of"),
        (lambda x: x.to("Ascend"), RuntimeError, "ASCUS_DEVICE"),
        (lambda x: x.to(np.int8), TypeError, "expected a dtype"),
        (lambda x: x.mul_(Tensor(1j)), TypeError, "cannot hold"),
        (lambda x: x.itemset(1), IndexError, "needs a position"),
        (lambda x: x.itemset((1,), 1), ValueError, "no position"),
        (lambda x: x.itemset(6, 1), IndexError, "out of bounds"),
        (lambda x: x.index_put([Tensor([0])], Tensor([1])), TypeError, "must be Float32"),
        (lambda x: x.index_put([Tensor([0.0])], x[0]), TypeError, "an index must be"),
        (lambda x: x.index_put([Tensor([0])] * 3, x[0]), ValueError, "too many"),
        (lambda x: x.index_put([Tensor([0, 1]), Tensor([0, 1, 2])], x[0]), ValueError, "broadcast"),
        (lambda x: x.index_put_([Tensor([2])], x[0], True), IndexError, "2"),
        (lambda x: x.scatter_(0, Tensor([[0]])), TypeError, "src or value"),
        (lambda x: x.scatter_(0, Tensor([[0]]), 1, reduce="max"), ValueError, "multiply"),
        (lambda x: x.bernoulli(0.5, generator=ascus.Generator()), TypeError, "neither p nor seed"),
        (lambda x: x.init_data(slice_index=1), NotImplementedError, "sharded"),
    ],
)
def test_a_refusal_names_the_cause_and_writes_nothing(call, error, message):
    x = Tensor(VALUES)
    with pytest.raises(error, match=message):
        call(x)
    assert x.tolist() == VALUES.tolist()
