"""The types that describe values, though no tensor has one as its dtype."""

import copy
import pickle

import numpy as np
import pytest

import ascus
from ascus import Tensor, dtype


@pytest.mark.parametrize(
    ("value", "shown"),
    [
        (1, "int64"), (1.0, "float64"), (True, "bool"), ("a", "string_"), (None, "type_none"), ([1], "list_"),
        ((1,), "tuple_"), (Tensor([1.0]), "tensor[float32]"), (ascus.int8, "type_type"), (list, "list_"),
        (np.float16(1), "float16"), (np.uint8, "uint8"), (len, "function"), (ascus.ops.Add(), "function"),
    ],
)  # fmt: skip
def test_the_type_of_a_value(value, shown):
    found = ascus.get_py_obj_dtype(value)
    assert repr(found) == f"mindspore.{shown}"
    assert pickle.loads(pickle.dumps(found)) is copy.deepcopy(found) is found


def test_a_value_with_no_type_is_refused():
    for value in ({}, np.ones(1)):
        with pytest.raises(NotImplementedError, match="no dtype"):
            ascus.get_py_obj_dtype(value)


def test_calling_a_class_finds_its_type():
    assert (dtype.Int(32), dtype.Float(16), dtype.Int()) == (ascus.int32, ascus.float16, ascus.int_)
    assert ascus.TensorType() is ascus.tensor_type
    assert (str(found := ascus.TensorType(ascus.bool_)), found.element_type()) == (
        "Tensor[Bool]",
        ascus.bool_,
    )
    with pytest.raises(ValueError, match=r"no type Int\(7\)"):
        dtype.Int(7)


def test_python_types():
    general = (ascus.list_, ascus.tuple_, ascus.type_none, ascus.int_, ascus.uint, ascus.float_)
    assert [ascus.dtype_to_pytype(type_) for type_ in general] == [list, tuple, type(None), int, int, float]


@pytest.mark.parametrize("general", [ascus.int_, ascus.number, ascus.list_, ascus.tensor_type], ids=str)
def test_no_tensor_has_a_general_type(general):
    for use in (lambda type_: Tensor([1], type_), Tensor([1]).astype, Tensor([1]).to, ascus.dtype_to_nptype):
        with pytest.raises(TypeError):
            use(general)


def test_quantized_types_have_their_codes():
    members = (ascus.QuantDtype.INT1, ascus.QuantDtype.INT16, ascus.QuantDtype.UINT8)
    assert [(str(member), member.value()) for member in members] == [
        ("INT1", 0),
        ("INT16", 15),
        ("UINT8", 107),
    ]
