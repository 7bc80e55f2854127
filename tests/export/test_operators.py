"""Every row of the op table, through each format."""

import re

import pytest

from tests.export.exported import exported, run
from tests.ops.laws import assert_close, tensors, usual_dtype
from tests.ops.table import FAMILIES, ops_of

#: The primitives for which ONNX has no operators: factorizations, special functions, and complex values
#: at the model's edge.
NOT_IN_ONNX = re.compile(
    r"ONNX cannot express (a complex (input|result)|'(cholesky|eigh?|(householder_)?qr|lu|svd"
    r"|(triangular_)?solve|row_order|matrix_(exp|log)|bessel_\w+|betainc|erfinv|igammac?"
    r"|(l|poly)gamma|zeta|gcd|lcm|edit_distance)')"
)
ROWS = {f"{family}-{op}-{i}": op for family in FAMILIES for i, op in enumerate(ops_of(family))}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("rows")


@pytest.mark.parametrize("file_format", ["MINDIR", "ONNX"])
@pytest.mark.parametrize("op", ROWS.values(), ids=ROWS)
def test_an_exported_op_gives_the_eager_result(op, file_format, folder):
    dtype = usual_dtype(op)
    arrays = op.draw(dtype, seed=1)
    expected = op(*tensors(arrays))
    if file_format == "ONNX" and any(str(y.dtype) == "BFloat16" for y in expected):
        pytest.skip("ONNX Runtime cannot hand NumPy a BFloat16")
    try:
        path = exported(folder, file_format, lambda *inputs: op(*inputs), *tensors(op.draw(dtype)))
    except NotImplementedError as error:
        is_complex_determinant = str(op) == "complex_det" and file_format == "ONNX"
        if not (NOT_IN_ONNX.match(str(error)) or is_complex_determinant):
            raise
        return
    assert_close(run(path, *arrays), expected, 10 * op.slack)
