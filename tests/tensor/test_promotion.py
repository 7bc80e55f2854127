"""Which dtype comes of data, and of combining operands."""

import operator
import pickle

import numpy as np
import pytest

import ascus
from ascus import Tensor, ops
from ascus.dtype import (
    bfloat16,
    bool_,
    complex64,
    complex128,
    float16,
    float32,
    float64,
    int8,
    int16,
    int32,
    int64,
    uint8,
    uint16,
    uint32,
    uint64,
)


@pytest.mark.parametrize(
    ("data", "dtype"),
    [
        (1.0, float32), ([1, 2.0], float32), ([], float32), ([np.ones(2)], float32), (1, int64),
        ([[1]], int64),
        (2**63, uint64), (True, bool_), (1j, complex128), (np.ones(1), float64), (np.float64(1), float64),
        (np.int16(1), int16), (np.ones(1, ">f4"), float32), ([Tensor(1), Tensor(2.0)], float32),
    ],
)  # fmt: skip
def test_dtype_of_data(data, dtype):
    assert Tensor(data).dtype is dtype


def test_python_floats_reach_float64_unrounded():
    assert Tensor([0.1], float64).item() == (Tensor(0.0, float64) + 0.1).item() == 0.1


@pytest.mark.parametrize(
    ("left", "right", "result"),
    [
        (bool_, int8, int8), (int8, uint8, int16), (int32, uint8, int32), (int64, float16, float16),
        (float16, bfloat16, float32), (float32, float64, float64), (float64, complex64, complex128),
        (uint32, bool_, uint32),
    ],
)  # fmt: skip
def test_tensor_with_tensor(left, right, result):
    a, b = Tensor([1], left), Tensor(1, right)
    assert (a + b).dtype is (b + a).dtype is result
    assert (a + b).item() == 2


@pytest.mark.parametrize(
    ("dtype", "other", "result", "value"),
    [
        (float16, 2.5, float16, 3.5), (int8, 2, int8, 3), (int8, 127, int8, -128), (int32, 0.5, float32, 1.5),
        (bool_, 2, int64, 3), (bool_, 0.5, float32, 1.5), (uint16, True, uint16, 2), (int32, [1.5], int32, 2),
        (float32, np.float64(2), float32, 3), (float64, 2**70, float64, 2.0**70),
    ],
)  # fmt: skip
def test_tensor_with_python_value(dtype, other, result, value):
    x = Tensor([1], dtype)
    for total in (x + other, other + x, ops.add(x, other), ops.add(other, x)):
        assert (total.dtype, total.item()) == (result, value)


@pytest.mark.parametrize("other", [np.ones(1), np.float32(1), np.int64(1), 1j, None, "a"], ids=repr)
def test_refused_operands(other):
    for combine in (operator.add, operator.pow, ops.mul):
        with pytest.raises(TypeError, match=type(other).__name__):
            combine(Tensor([1.0]), other)


@pytest.mark.parametrize("other", [1, 1.0, Tensor(1), Tensor(1, uint8)], ids=repr)
def test_wide_unsigned_types_combine_with_nothing(other):
    with pytest.raises(TypeError, match="UInt32"):
        Tensor(1, uint32) + other


def test_numpy_on_the_left():
    assert type(np.ones(1) + Tensor([1.0])) is np.ndarray
    scaled = np.sqrt(4) * Tensor([1.0])
    assert (scaled.dtype, scaled.item()) == (float32, 2)


def test_integers_divide_and_compare_without_wrapping():
    pixels = Tensor([64, 255], uint8)
    assert (pixels / 256).dtype is (pixels / pixels).dtype is float32
    assert (pixels / 256).tolist() == [0.25, 255 / 256]
    assert (pixels < 300).tolist() == (pixels > -1).tolist() == (pixels != 320).tolist() == [True, True]


def test_equality_with_anything_else_is_plain_false():
    x = Tensor([1])
    for other in (None, [1], np.ones(1), "a"):
        assert (x == other) is False
        assert (x != other) is True


def test_operators():
    x, y = Tensor([7, -7]), Tensor([2, 3])
    names = "add sub mul floordiv mod pow and_ or_ xor lt le eq ne gt ge matmul"
    for apply in (getattr(operator, name) for name in names.split()):
        assert apply(x, y).tolist() == apply(x.asnumpy(), y.asnumpy()).tolist()
    assert ((10 - y).tolist(), (2**y).tolist(), (7 // y).tolist()) == ([8, 7], [4, 8], [3, 2])
    assert ((-x).tolist(), abs(x).tolist(), (~(x > 0)).tolist()) == ([-7, 7], [7, 7], [False, True])


def test_reductions_widen_integers():
    x = Tensor([100, 100], int8)
    assert [(y.dtype, y.item()) for y in (x.sum(), x.prod(), x.mean(), ops.ReduceSum()(x))] == [
        (int64, 200), (int64, 10000), (int8, 100), (int8, -56),
    ]  # fmt: skip


@pytest.mark.parametrize("dtype", [bool_, *ascus.dtype.number_type, ascus.string], ids=str)
def test_dtype_round_trips(dtype):
    numpy_type = ascus.dtype_to_nptype(dtype)
    x = Tensor(np.ones(2, numpy_type))
    assert x.dtype is ascus.pytype_to_dtype(numpy_type) is pickle.loads(pickle.dumps(dtype)) is dtype
    assert x.asnumpy().dtype.type is numpy_type
    assert type(x[0].item()) is ascus.dtype_to_pytype(dtype)


def test_dtypes_by_other_names():
    x = Tensor(1)
    assert [x.astype(name).dtype for name in ("int32", "bfloat16", np.float16, float)] == [
        int32,
        bfloat16,
        float16,
        float64,
    ]
    with pytest.raises(TypeError, match="nonsense"):
        x.astype("nonsense")
    with pytest.raises(NotImplementedError, match="dict"):
        ascus.pytype_to_dtype(dict)
