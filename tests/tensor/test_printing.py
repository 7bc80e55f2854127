"""Each expected text is what MindSpore 2.7.1 prints."""

import numpy as np
import pytest

import ascus
from ascus import Tensor

# fmt: off
CASES = [
    (True, None, " True"),
    (-5, None, " -5"),
    (1e-7, None, " 1e-07"),
    (123456789.0, None, " 1.23457e+08"),
    (0.1234567891, ascus.float64, " 0.123457"),
    (1.5, ascus.bfloat16, " 1.5"),
    (1 + 2j, None, " 1+2j"),
    ([1.5, -2, np.nan, np.inf], None,
     " [ 1.50000000e+00, -2.00000000e+00,             nan,             inf]"),
    ([1.5], ascus.float16, " [ 1.5000e+00]"),
    ([1.5, -2.5, 100.3], ascus.bfloat16, " [  1.5,  -2.5, 100.5]"),
    ([1 + 2j, 3 - 1.5j], None, " [1+2j, 3-1.5j]"),
    ([True, True], None, " [ True,  True]"),
    ([-1, 5], ascus.int8, " [-1,  5]"),
    (np.array(["a", "bc"]), None, " ['a', 'bc']"),
    ([], None, " "),
    (np.zeros((2, 0)), None, "\n"),
    ([[1, -20], [300, 4]], None, "\n[[  1, -20],\n [300,   4]]"),
    ([[1, 2, 3, 99999, 4, 5, 6]], None, "\n[[1, 2, 3 ... 4, 5, 6]]"),
    (np.arange(2000), None, " [   0,    1,    2 ... 1997, 1998, 1999]"),
    ([True] * 14, None, " [" + " True, " * 12 + "\n  True,  True]"),
    (np.arange(26), None, " [" + "".join(f"{i:2}, " for i in range(24)) + "\n 24, 25]"),
    (np.arange(8).reshape(2, 2, 2), None, "\n[[[0, 1],\n  [2, 3]],\n [[4, 5],\n  [6, 7]]]"),
    (np.arange(14).reshape(7, 1, 2), None,
     "\n[[[ 0,  1]],\n [[ 2,  3]],\n [[ 4,  5]],\n ...\n [[ 8,  9]],\n [[10, 11]],\n [[12, 13]]]"),
]
# fmt: on


@pytest.mark.parametrize(("data", "dtype", "value"), CASES)
def test_repr(data, dtype, value):
    x = Tensor(data, dtype)
    assert repr(x) == f"Tensor(shape={list(np.shape(data))}, dtype={x.dtype}, value={value})"


def test_str_is_numpys():
    x = Tensor([[0.0, 1.5]])
    assert (str(x), f"{x[0, 1]}") == ("[[0.  1.5]]", "1.5")
    with pytest.raises(TypeError, match="format"):
        f"{x[0, 1]:.2f}"


def test_dtypes():
    dtypes = ascus.float32, ascus.uint8, ascus.bool_, ascus.bfloat16
    assert [str(dtype) for dtype in dtypes] == ["Float32", "UInt8", "Bool", "BFloat16"]
    assert repr(dtypes) == "(mindspore.float32, mindspore.uint8, mindspore.bool, mindspore.bfloat16)"
