"""Functions of COO and CSR tensors, and the operators that take a CSR tensor's parts."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import ascus
from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.ops._adapt import Operand, as_int
from ascus.ops._guards import floating_dtype, integers, of_rank
from ascus.ops._primitive import class_of
from ascus.ops._runs import bounds_of, tally
from ascus.ops._sparse._entries import Entries, concatenated, rows_of, softmax_by_id
from ascus.ops._sparse._tensors import COOTensor, CSRTensor, as_coo, as_csr

__all__ = [
    "COO2CSR",
    "CSR2COO",
    "CSRMM",
    "CSRMV",
    "CSRDiv",
    "CSRGather",
    "CSRMul",
    "CSRReduceSum",
    "coo2csr",
    "coo_abs",
    "coo_acos",
    "coo_acosh",
    "coo_add",
    "coo_asin",
    "coo_asinh",
    "coo_atan",
    "coo_atanh",
    "coo_ceil",
    "coo_concat",
    "coo_cos",
    "coo_cosh",
    "coo_exp",
    "coo_expm1",
    "coo_floor",
    "coo_inv",
    "coo_isfinite",
    "coo_isinf",
    "coo_isnan",
    "coo_log",
    "coo_log1p",
    "coo_neg",
    "coo_relu",
    "coo_relu6",
    "coo_round",
    "coo_sigmoid",
    "coo_sin",
    "coo_sinh",
    "coo_softsign",
    "coo_sqrt",
    "coo_square",
    "coo_tan",
    "coo_tanh",
    "csr2coo",
    "csr_abs",
    "csr_acos",
    "csr_acosh",
    "csr_add",
    "csr_asin",
    "csr_asinh",
    "csr_atan",
    "csr_atanh",
    "csr_ceil",
    "csr_cos",
    "csr_cosh",
    "csr_div",
    "csr_exp",
    "csr_expm1",
    "csr_floor",
    "csr_gather",
    "csr_inv",
    "csr_isfinite",
    "csr_isinf",
    "csr_isnan",
    "csr_log",
    "csr_log1p",
    "csr_mm",
    "csr_mul",
    "csr_mv",
    "csr_neg",
    "csr_reduce_sum",
    "csr_relu",
    "csr_relu6",
    "csr_round",
    "csr_sigmoid",
    "csr_sin",
    "csr_sinh",
    "csr_softmax",
    "csr_softsign",
    "csr_sqrt",
    "csr_square",
    "csr_tan",
    "csr_tanh",
    "csr_to_coo",
    "csr_to_dense",
    "dense_to_sparse_coo",
    "dense_to_sparse_csr",
]  # fmt: skip

_S = TypeVar("_S", COOTensor, CSRTensor)


def _mapping(prefix: str, kind: type[_S], name: str) -> Callable[[_S], _S]:
    def function(x: _S) -> _S:
        return _arguments.of_type(function.__name__, "x", x, kind)._holding(
            getattr(ascus.ops, name)(x.values)
        )

    function.__name__ = function.__qualname__ = f"{prefix}_{name}"
    function.__doc__ = f"`{name}` of the stored values of a {kind.__name__}. The other elements stay zero."
    return function


def _of_values(name: str) -> tuple[Callable[[COOTensor], COOTensor], Callable[[CSRTensor], CSRTensor]]:
    return _mapping("coo", COOTensor, name), _mapping("csr", CSRTensor, name)


coo_abs, csr_abs = _of_values("abs")
coo_acos, csr_acos = _of_values("acos")
coo_acosh, csr_acosh = _of_values("acosh")
coo_asin, csr_asin = _of_values("asin")
coo_asinh, csr_asinh = _of_values("asinh")
coo_atan, csr_atan = _of_values("atan")
coo_atanh, csr_atanh = _of_values("atanh")
coo_ceil, csr_ceil = _of_values("ceil")
coo_cos, csr_cos = _of_values("cos")
coo_cosh, csr_cosh = _of_values("cosh")
coo_exp, csr_exp = _of_values("exp")
coo_expm1, csr_expm1 = _of_values("expm1")
coo_floor, csr_floor = _of_values("floor")
coo_inv, csr_inv = _of_values("inv")
coo_isfinite, csr_isfinite = _of_values("isfinite")
coo_isinf, csr_isinf = _of_values("isinf")
coo_isnan, csr_isnan = _of_values("isnan")
coo_log, csr_log = _of_values("log")
coo_log1p, csr_log1p = _of_values("log1p")
coo_neg, csr_neg = _of_values("neg")
coo_relu, csr_relu = _of_values("relu")
coo_relu6, csr_relu6 = _of_values("relu6")
coo_round, csr_round = _of_values("round")
coo_sigmoid, csr_sigmoid = _of_values("sigmoid")
coo_sin, csr_sin = _of_values("sin")
coo_sinh, csr_sinh = _of_values("sinh")
coo_softsign, csr_softsign = _of_values("softsign")
coo_sqrt, csr_sqrt = _of_values("sqrt")
coo_square, csr_square = _of_values("square")
coo_tan, csr_tan = _of_values("tan")
coo_tanh, csr_tanh = _of_values("tanh")


def _csr(op: str, x: CSRTensor) -> CSRTensor:
    return _arguments.of_type(op, "the sparse operand", x, CSRTensor)


def dense_to_sparse_coo(tensor: Tensor) -> COOTensor:
    """The elements of a matrix that are not zero, with Int32 indices."""
    return as_coo(Entries.of_dense(of_rank("dense_to_sparse_coo", "tensor", tensor, 2)), dtypes.int32)


def dense_to_sparse_csr(tensor: Tensor) -> CSRTensor:
    """The elements of a matrix that are not zero, with Int32 indices."""
    return as_csr(Entries.of_dense(of_rank("dense_to_sparse_csr", "tensor", tensor, 2)), dtypes.int32)


def csr_to_coo(tensor: CSRTensor) -> COOTensor:
    """The same matrix by coordinates."""
    return _csr("csr_to_coo", tensor).to_coo()


def csr_to_dense(csr_tensor: CSRTensor) -> Tensor:
    """With zeros where nothing is stored."""
    return _csr("csr_to_dense", csr_tensor).to_dense()


def coo_add(x1: COOTensor, x2: COOTensor, thresh: Tensor) -> COOTensor:
    """The sum. Where two values meet, a magnitude below the scalar `thresh` is dropped."""
    return _arguments.of_type("coo_add", "x1", x1, COOTensor).add(x2, thresh)


def coo_concat(sp_input: Sequence[COOTensor], concat_dim: int = 0) -> COOTensor:
    """Two or more COO tensors end to end along an axis."""
    op = "coo_concat"
    listed = _arguments.of_type(op, "sp_input", sp_input, tuple, list)
    parts = [_arguments.of_type(op, "each of sp_input", x, COOTensor)._entries() for x in listed]
    whole = concatenated(op, parts, _arguments.integer(op, "concat_dim", concat_dim))
    return sp_input[0]._like(whole)


def csr_add(a: CSRTensor, b: CSRTensor, alpha: Tensor, beta: Tensor) -> CSRTensor:
    """alpha * a + beta * b. The factors are dense, and broadcast."""
    return _csr("csr_add", a).add(b, alpha, beta)


def csr_mul(x: CSRTensor, y: Operand) -> CSRTensor:
    """`x * y`, where `y` is dense and broadcasts."""
    return _csr("csr_mul", x) * y


def csr_div(x: CSRTensor, y: Operand) -> Tensor:
    """The values of `x / y`, where `y` is dense and broadcasts."""
    return (_csr("csr_div", x) / y).values


def csr_mv(csr_tensor: CSRTensor, dense: Tensor) -> Tensor:
    """The product with a dense matrix of one column."""
    return _csr("csr_mv", csr_tensor).mv(dense)


def csr_reduce_sum(csr_tensor: CSRTensor, axis: int) -> Tensor:
    """The dense sum over the rows (axis 0) or the columns (axis 1); that axis stays, with size one."""
    return _csr("csr_reduce_sum", csr_tensor).sum(axis)


_Factor = TypeVar("_Factor", Entries, Tensor)


def oriented(op: str, x: _Factor, transpose: bool, adjoint: bool) -> _Factor:
    """A factor of a matrix product as it is, transposed, or transposed and conjugated."""
    if _arguments.flag(op, "transpose", transpose) & _arguments.flag(op, "adjoint", adjoint):
        raise ValueError(f"{op}: a factor can be transposed or made its adjoint, but not both")
    if not (transpose or adjoint):
        return x
    if isinstance(x, Entries):
        return x.transposed(adjoint)
    return _core.swapaxes(_core.conj(x) if adjoint else x, -1, -2)


def csr_mm(
    a: CSRTensor,
    b: CSRTensor | Tensor,
    trans_a: bool = False,
    trans_b: bool = False,
    adjoint_a: bool = False,
    adjoint_b: bool = False,
) -> Any:
    """The matrix product, which is dense or sparse as `b` is. A factor may first be transposed."""
    op = "csr_mm"
    left = oriented(op, _csr(op, a)._entries(), trans_a, adjoint_a)
    if isinstance(b, CSRTensor):
        return a._like(left.times(op, oriented(op, b._entries(), trans_b, adjoint_b)))
    return left.times_dense(op, oriented(op, of_rank(op, "b", b, 2), trans_b, adjoint_b))


def csr_softmax(logits: CSRTensor, dtype: dtypes.Type) -> CSRTensor:
    """The softmax of the stored values of each row, in `dtype`."""
    op = "csr_softmax"
    rows = rows_of(op, _csr(op, logits).indptr, logits.indices.size)
    values = _core.cast(logits.values, floating_dtype(op, "dtype", dtype))
    return logits._holding(softmax_by_id(values, rows, logits.shape[0]))


def csr2coo(indptr: Tensor, nnz: int) -> Tensor:
    """The row of each of `nnz` values, from a CSR tensor's row pointers."""
    return _core.cast(rows_of("csr2coo", indptr, as_int(nnz)), indptr.dtype)


def coo2csr(row_indices: Tensor, height: int) -> Tensor:
    """The row pointers of a CSR tensor of `height` rows, from the row of each value."""
    counts = tally(integers("coo2csr", "row_indices", row_indices, 1), as_int(height))
    return _core.cast(bounds_of(counts), row_indices.dtype)


def csr_gather(indptr: Tensor, indices: Tensor, dense: Tensor, sparse_shape: tuple[int, ...]) -> Tensor:
    """What `dense` holds where a CSR tensor with these pointers and indices has its values."""
    op = "csr_gather"
    size = of_rank(op, "indices", indices, 1).size
    pattern = CSRTensor(
        indptr, indices, _core.constant((size, *sparse_shape[2:]), dtypes.bool_, 0), sparse_shape
    )
    return _core.broadcast_to(pattern._entries().sample(op, dense), pattern.values.shape)


def _of_parts(method: Callable[[CSRTensor, Any], Any], doc: str) -> Callable[..., Tensor]:
    def call(indptr: Tensor, indices: Tensor, values: Tensor, shape: tuple[int, ...], operand: Any) -> Tensor:
        result = method(CSRTensor(indptr, indices, values, shape), operand)
        dense: Tensor = result.values if isinstance(result, CSRTensor) else result
        return dense

    call.__doc__ = f"{doc}, for the CSR tensor that has the given parts."
    return call


COO2CSR = class_of("COO2CSR", coo2csr)
CSR2COO = class_of("CSR2COO", csr2coo)
CSRDiv = class_of("CSRDiv", _of_parts(csr_div, "`csr_div`"))
CSRGather = class_of("CSRGather", csr_gather)
CSRMM = class_of("CSRMM", _of_parts(CSRTensor.mm, "The product with a dense matrix"))
CSRMV = class_of("CSRMV", _of_parts(csr_mv, "`csr_mv`"))
CSRMul = class_of("CSRMul", _of_parts(csr_mul, "The values of `csr_mul`"))
CSRReduceSum = class_of("CSRReduceSum", _of_parts(csr_reduce_sum, "`csr_reduce_sum`"))
