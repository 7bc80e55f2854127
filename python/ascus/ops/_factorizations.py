"""Cholesky, LU and QR factors, singular values and eigenvalues, of each matrix of a batch."""

from __future__ import annotations

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.ops._adapt import checked_tensor
from ascus.ops._guards import index_dtype
from ascus.ops._matrices import (
    BATCHES,
    identity,
    mirrored,
    require_inexact,
    require_rank,
    require_square,
    unit_lower_part,
    upper_part,
)
from ascus.ops._primitive import Primitive, class_of
from ascus.ops._products import adjoint

__all__ = [
    "Cholesky", "Eig", "Eigh", "Geqrf", "Lu", "LuUnpack", "Orgqr", "Ormqr", "Qr", "SelfAdjointEig", "Svd",
    "cholesky", "eig", "eigvals", "geqrf", "lu_unpack", "orgqr", "ormqr", "qr", "svd",
]  # fmt: skip


def cholesky(input_x: Tensor, upper: bool = False) -> Tensor:
    """The lower triangular `L` for which `L @ L.H` is a positive definite matrix; with `upper`, `L.H`.

    Only the triangle on the side of the factor is read.
    """
    if _arguments.flag("cholesky", "upper", upper):
        require_square("cholesky", input_x)
        return _core.copy(adjoint(_core.cholesky(adjoint(input_x))))
    return _core.cholesky(input_x)


def pivots_from_zero(op: str, pivots: Tensor) -> Tensor:
    """Pivots that count from one, as the engine takes them."""
    if checked_tensor(op, pivots).dtype not in dtypes.int_type + dtypes.uint_type:
        raise TypeError(f"{op}: the pivots must be integers, but are {pivots.dtype}")
    return _core.cast(pivots, dtypes.int64) - 1


def triangles_of(packed: Tensor) -> tuple[Tensor, Tensor]:
    """`L` and `U` from the matrix that holds both."""
    side = min(packed.shape[-2:])
    return unit_lower_part(packed[..., :side]), upper_part(packed[..., :side, :])


def row_picker(pivots: Tensor, rows: int, dtype: dtypes.Type) -> Tensor:
    """The matrix that, from the left, makes the exchanges of rows that pivots from zero stand for."""
    return _core.cast(_core.one_hot(_core.row_order(pivots, rows), rows), dtype)


def lu_unpack(
    LU_data: Tensor, LU_pivots: Tensor, unpack_data: bool = True, unpack_pivots: bool = True
) -> tuple[Tensor | None, Tensor | None, Tensor | None]:
    """`P`, `L` and `U`, whose product was factored, from packed factors and pivots that count from one.

    What is not to be unpacked is None.
    """
    require_rank("lu_unpack", "matrices", BATCHES, LU_data)
    pivots = pivots_from_zero("lu_unpack", LU_pivots)
    if pivots.shape != (wanted := (*LU_data.shape[:-2], min(LU_data.shape[-2:]))):
        raise ValueError(f"lu_unpack: expected pivots of shape {wanted}, but got {pivots.shape}")
    permutation = None
    if _arguments.flag("lu_unpack", "unpack_pivots", unpack_pivots):
        permutation = adjoint(row_picker(pivots, LU_data.shape[-2], LU_data.dtype))
    if _arguments.flag("lu_unpack", "unpack_data", unpack_data):
        return permutation, *triangles_of(LU_data)
    return permutation, None, None


def qr(input: Tensor, mode: str = "reduced") -> tuple[Tensor, ...]:
    """`Q` with orthonormal columns and the upper triangular `R`. In the mode "complete", `Q` is square."""
    if mode not in ("reduced", "complete"):
        raise TypeError(f"qr: mode must be 'reduced' or 'complete', but got {mode!r}")
    return _core.qr(input, mode == "complete")


def geqrf(input: Tensor) -> tuple[Tensor, ...]:
    """QR in packed form: `R` with the Householder vectors of `Q` below it, and the scales of those."""
    return _core.householder_qr(input)


def _require_reflectors(op: str, vectors: Tensor, scales: Tensor) -> None:
    require_inexact(op, vectors, scales)
    require_rank(op, "matrices", BATCHES, vectors)
    fits = scales.ndim > 0 and scales.shape[:-1] == vectors.shape[:-2]
    if not fits or scales.shape[-1] > min(vectors.shape[-2:]):
        raise ValueError(
            f"{op}: scales of shape {scales.shape} do not fit reflectors of shape {vectors.shape}"
        )


def orgqr(input: Tensor, input2: Tensor) -> Tensor:
    """The first columns of `Q`, as many as `input` has, from the two results of `geqrf`."""
    _require_reflectors("orgqr", input, input2)
    rows, columns = input.shape[-2:]
    if rows < columns:
        raise ValueError(f"orgqr: the reflectors must have no more columns than rows, but are {input.shape}")
    return _core.reflected(input, input2, identity(rows, columns, input.dtype), False)


def ormqr(input: Tensor, tau: Tensor, other: Tensor, left: bool = True, transpose: bool = False) -> Tensor:
    """`Q @ other`, or else `other @ Q`, for the square `Q` that `geqrf` packed; with `transpose`, `Q.H`."""
    _require_reflectors("ormqr", input, tau)
    require_inexact("ormqr", input, other)
    require_rank("ormqr", "matrices", BATCHES, other)
    _arguments.flag("ormqr", "transpose", transpose)
    columns = other if _arguments.flag("ormqr", "left", left) else adjoint(other)
    if columns.shape[:-1] != input.shape[:-1]:
        raise ValueError(f"ormqr: reflectors of shape {input.shape} cannot be applied to shape {other.shape}")
    result = _core.reflected(input, tau, columns, transpose == left)
    return result if left else adjoint(result)


def _oriented(u: Tensor, v: Tensor) -> list[Tensor]:
    """Real singular vectors with the signs that make each column of `v` positive where it is largest.

    LAPACK's own signs differ from one build, and one precision, to the next.
    """
    side = min(u.shape[-1], v.shape[-1])
    if v.is_complex() or side == 0:
        return [u, v]
    paired = _core.stop_gradient(v[..., :side])
    flipped = _core.take_along_axis(paired, _core.argmax(_core.abs(paired), -2, True), -2) < 0
    others = [0] * (v.ndim - 1)
    return [
        _core.where(_core.pad(flipped, [*others, 0], [*others, x.shape[-1] - side]), -x, x) for x in (u, v)
    ]


def svd(input: Tensor, full_matrices: bool = False, compute_uv: bool = True) -> Tensor | tuple[Tensor, ...]:
    """The singular values `s`, descending, and with `compute_uv` also `u` and `v`: `input = u * s @ v.H`.

    With `full_matrices`, `u` and `v` are square. All have the dtype of `input`.
    """
    kinds = _core.SingularVectors
    kind = kinds.Full if _arguments.flag("svd", "full_matrices", full_matrices) else kinds.Reduced
    values, *vectors = _core.svd(
        input, kind if _arguments.flag("svd", "compute_uv", compute_uv) else kinds.Omitted
    )
    values = _core.cast(values, input.dtype)
    return (values, *_oriented(*vectors)) if vectors else values


def eig(A: Tensor) -> tuple[Tensor, ...]:
    """The complex eigenvalues, in no order, and eigenvectors of length one as columns."""
    return _core.eig(A, True)


def eigvals(A: Tensor) -> Tensor:
    """The complex eigenvalues, in no order."""
    return _core.eig(A, False)[0]


def hermitian_eig(op: str, x: Tensor, lower: bool, with_vectors: bool) -> tuple[Tensor, ...]:
    """The ascending eigenvalues, in the dtype of `x`, and maybe the eigenvectors, from one triangle."""
    require_square(op, x)
    values, *vectors = _core.eigh(mirrored(x, lower), with_vectors)
    return _core.cast(values, x.dtype), *vectors


class Cholesky(Primitive):
    """`cholesky`."""

    def __init__(self, upper: bool = False) -> None:
        super().__init__("Cholesky", upper=_arguments.flag("Cholesky", "upper", upper))

    def __call__(self, input_x: Tensor) -> Tensor:
        return cholesky(input_x, self.upper)


class Lu(Primitive):
    """The packed factors `L` and `U` of square matrices, and which row of the input each of their rows is."""

    def __init__(self, output_idx_type: dtypes.Type = dtypes.int32) -> None:
        super().__init__("Lu", output_idx_type=index_dtype("Lu", "output_idx_type", output_idx_type))

    def __call__(self, input: Tensor) -> tuple[Tensor, Tensor]:
        require_square("Lu", input)
        packed, pivots = _core.lu(input)
        return packed, _core.cast(_core.row_order(pivots, input.shape[-1]), self.output_idx_type)


class LuUnpack(Primitive):
    """`lu_unpack`."""

    def __init__(self, unpack_data: bool = True, unpack_pivots: bool = True) -> None:
        super().__init__(
            "LuUnpack",
            unpack_data=_arguments.flag("LuUnpack", "unpack_data", unpack_data),
            unpack_pivots=_arguments.flag("LuUnpack", "unpack_pivots", unpack_pivots),
        )

    def __call__(self, LU_data: Tensor, LU_pivots: Tensor) -> tuple[Tensor | None, ...]:
        return lu_unpack(LU_data, LU_pivots, self.unpack_data, self.unpack_pivots)


class Qr(Primitive):
    """`qr`; with `full_matrices`, the complete one."""

    def __init__(self, full_matrices: bool = False) -> None:
        super().__init__("Qr", full_matrices=_arguments.flag("Qr", "full_matrices", full_matrices))

    def __call__(self, x: Tensor) -> tuple[Tensor, ...]:
        return _core.qr(x, self.full_matrices)


class Ormqr(Primitive):
    """`ormqr`."""

    def __init__(self, left: bool = True, transpose: bool = False) -> None:
        _arguments.flag("Ormqr", "transpose", transpose)
        super().__init__("Ormqr", left=_arguments.flag("Ormqr", "left", left), transpose=transpose)

    def __call__(self, x: Tensor, tau: Tensor, other: Tensor) -> Tensor:
        return ormqr(x, tau, other, self.left, self.transpose)


class Svd(Primitive):
    """`svd`. Without `compute_uv`, a single zero stands for each of `u` and `v`."""

    def __init__(self, full_matrices: bool = False, compute_uv: bool = True) -> None:
        super().__init__(
            "Svd",
            full_matrices=_arguments.flag("Svd", "full_matrices", full_matrices),
            compute_uv=_arguments.flag("Svd", "compute_uv", compute_uv),
        )

    def __call__(self, input: Tensor) -> tuple[Tensor, ...]:
        result = svd(input, self.full_matrices, self.compute_uv)
        if isinstance(result, tuple):
            return result
        return result, _core.full((1,), input.dtype, 0), _core.full((1,), input.dtype, 0)


def _or_zero(values: Tensor, vectors: Tensor | None = None) -> tuple[Tensor, Tensor]:
    return values, _core.full((), values.dtype, 0) if vectors is None else vectors


class Eig(Primitive):
    """`eig`. Without `compute_v`, a single zero stands for the eigenvectors."""

    def __init__(self, compute_v: bool = False) -> None:
        super().__init__("Eig", compute_v=_arguments.flag("Eig", "compute_v", compute_v))

    def __call__(self, x: Tensor) -> tuple[Tensor, Tensor]:
        return _or_zero(*_core.eig(x, self.compute_v))


class SelfAdjointEig(Primitive):
    """`Eigh` of the lower triangle. Without `compute_v`, a single zero stands for the eigenvectors."""

    def __init__(self, compute_v: bool = True) -> None:
        super().__init__(
            "SelfAdjointEig", compute_v=_arguments.flag("SelfAdjointEig", "compute_v", compute_v)
        )

    def __call__(self, x: Tensor) -> tuple[Tensor, Tensor]:
        return _or_zero(*hermitian_eig(self.name, x, True, self.compute_v))


class Eigh(Primitive):
    """The ascending eigenvalues of Hermitian matrices, and their eigenvectors, from one triangle."""

    def __init__(self, compute_eigenvectors: bool = True, lower: bool = True) -> None:
        super().__init__(
            "Eigh",
            compute_eigenvectors=_arguments.flag("Eigh", "compute_eigenvectors", compute_eigenvectors),
            lower=_arguments.flag("Eigh", "lower", lower),
        )

    def __call__(self, a: Tensor) -> Tensor | tuple[Tensor, ...]:
        results = hermitian_eig("Eigh", a, self.lower, self.compute_eigenvectors)
        return results if self.compute_eigenvectors else results[0]


Geqrf = class_of("Geqrf", geqrf)
Orgqr = class_of("Orgqr", orgqr)
