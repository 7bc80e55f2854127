import copy
import pickle

import numpy as np
import pytest

import ascus
from ascus import Parameter, ParameterTuple, Tensor
from ascus.initializer import initializer
from tests.nn.helpers import assert_close, normal, parameter

COPIERS = [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))]


@pytest.mark.parametrize(
    ("data", "dtype"),
    [(1, ascus.int64), (1.5, ascus.float32), ([1, 2], ascus.int64), (np.ones(2), ascus.float64)],
)
def test_takes_what_a_tensor_takes(data, dtype):
    p = Parameter(data)
    assert isinstance(p, Tensor)
    assert p.dtype == dtype
    assert_close(p, data)


def test_starts_as_a_copy():
    source = Tensor([1.0, 2.0])
    p = Parameter(source)
    p[0] = 5
    assert_close(source, [1, 2])


def test_prints_its_description():
    p = parameter(1, 2, name="fc.weight")
    assert str(p) == repr(p) == "Parameter (name=fc.weight, shape=(1, 2), dtype=Float32, requires_grad=True)"


def test_results_are_plain_tensors():
    p = parameter(2)
    assert type(p + 1) is type(p.value()) is Tensor
    assert p.data is p


def test_set_data_casts_and_copies():
    p, source = Parameter(Tensor([0.0, 0.0])), Tensor([1.0, 2.0])
    assert p.set_data(source) is p
    p[0] = 7
    assert_close(source, [1, 2])
    assert p.set_data(Tensor([3, 4])).dtype == ascus.float32
    assert_close(p, [3, 4])
    assert_close(p.set_data(5), [5, 5])


def test_set_data_keeps_the_shape_unless_told():
    p = parameter(2, name="w")
    with pytest.raises(ValueError, match=r"'w' has shape \(2,\).*\(3,\)"):
        p.set_data(Tensor(normal(3)))
    assert_close(p.set_data(Tensor(normal(3)), slice_shape=True), normal(3))
    assert parameter(1).set_data(Tensor(2.0)).shape == (1,)


def test_compiled_code_sees_new_data():
    p = parameter(2)
    double = ascus.jit(lambda: p * 2)
    assert_close(double(), normal(2) * 2)
    p.set_data(1)
    assert_close(double(), [2, 2])


def test_stays_lazy_until_read():
    p = Parameter(initializer("ones", (2**20, 2**20)))
    assert p.has_init
    assert p.clone("zeros").shape == (2**20, 2**20)
    assert not Parameter(initializer("ones", 2)).init_data().has_init


def test_clones_are_independent():
    p = parameter(2, name="w", requires_grad=False)
    same, zeros = p.clone(), p.clone("zeros")
    p[0] = 9
    assert (same.name, same.requires_grad) == ("w", False)
    assert_close(same, normal(2))
    assert_close(zeros, [0, 0])


@pytest.mark.parametrize("duplicate", COPIERS)
def test_copies_keep_settings_and_are_state(duplicate):
    p = parameter(2, name="w", requires_grad=False)
    q = duplicate(p)
    assert (type(q), q.name, q.requires_grad) == (Parameter, "w", False)
    read = ascus.jit(lambda: q + 0)
    assert_close(read(), normal(2))
    q[:] = 1
    assert_close(read(), [1, 1])
    assert_close(p, normal(2))


@pytest.mark.parametrize("duplicate", COPIERS)
def test_tuple_clones_under_a_prefix(duplicate):
    members = ParameterTuple([parameter(1, name="a"), parameter(2, name="b")])
    clones = duplicate(members.clone("sum", "zeros"))
    assert type(clones) is ParameterTuple
    assert [p.name for p in clones] == ["sum.a", "sum.b"]
    assert_close(clones[1], [0, 0])


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: Parameter("w"), TypeError, "default_input"),
        (lambda: parameter(1, name=3), ValueError, "name"),
        (lambda: parameter(1, requires_grad=1), TypeError, "requires_grad"),
        (lambda: parameter(1).set_data(np.ones(1)), TypeError, "ndarray"),
        (lambda: ParameterTuple([Tensor(1)]), TypeError, "Parameter"),
        (lambda: ParameterTuple([parameter(1, name="a"), parameter(1, name="a")]), ValueError, "named 'a'"),
    ],
)
def test_errors(make, error, message):
    with pytest.raises(error, match=message):
        make()
