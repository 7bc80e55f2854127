"""Catching silent corruption in matrix products, by checksums (Huang and Abraham, 1984)."""

import ml_dtypes

from ascus import _core, _devices, log
from ascus import dtype as dtypes
from ascus._observing import inspectors
from ascus._tensor import Tensor

#: A row sum that is off by more than this many roundings of its terms' magnitudes is looked into.
_ROUNDINGS = 2
_TF32_EPSILON = 2.0**-10
_has_found_any = False


def sdc_detect_start() -> None:
    """Has every product of floating matrices checked, until `sdc_detect_stop`.

    Graphs run op by op meanwhile.
    """
    global _has_found_any
    _has_found_any = False
    inspectors.switch(_check, True)


def sdc_detect_stop() -> None:
    """Ends the checks, and keeps their result."""
    inspectors.switch(_check, False)


def get_sdc_detect_result() -> bool:
    """Whether a product has been wrong since `sdc_detect_start`. The log names each."""
    return _has_found_any


def _check(op: _core.Application) -> None:
    global _has_found_any
    if op.name in ("dot", "dense") and op.results and op.results[0].is_floating_point() and _is_wrong(op):
        _has_found_any = True
        log.error(f"sdc_detect: {inspectors.where(op)} gave a wrong result")


def _is_wrong(op: _core.Application) -> bool:
    (product,), (left, right, *bias) = op.results, (x.astype(dtypes.float64) for x in op.operands)
    if op.name == "dense" or "transposed=true" in op.description:
        right = right.swapaxes(-1, -2)

    def row_sums(a: Tensor, b: Tensor, *added: Tensor) -> Tensor:
        return sum((x.sum() for x in added), (a * b.sum(-1)[..., None, :]).sum(-1))

    magnitude = row_sums(*(x.abs() for x in (left, right, *bias)))
    error = (product.astype(dtypes.float64).sum(-1) - row_sums(left, right, *bias)).abs()
    limits = ml_dtypes.finfo(dtypes.dtype_to_nptype(product.dtype))  # type: ignore[no-untyped-call]
    is_tf32 = _devices.is_gpu_active and _devices.settings.matmul_allows_tf32
    epsilon = max(float(limits.eps), _TF32_EPSILON * is_tf32)

    def exceeds(roundings: int) -> bool:
        # A row may overflow, or hold NaN, with nothing at fault.
        is_within = error <= roundings * (epsilon * magnitude + right.size * float(limits.tiny))
        return bool(((magnitude < float(limits.max)) & ~is_within).any())

    if not exceeds(_ROUNDINGS):
        return False
    # Rounding repeats itself, bit for bit, and cannot exceed the bound of the longest sum.
    (again,) = op.repeat()
    is_same = (again == product) | ((again != again) & (product != product))
    return not is_same.all() or exceeds(left.shape[-1] + right.shape[-1] + _ROUNDINGS)
