"""Counting the elements that fall in each of some bins."""

from __future__ import annotations

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.ops._adapt import as_int, checked_tensor
from ascus.ops._guards import verified
from ascus.ops._primitive import Primitive, class_of
from ascus.ops._selection import flattened

__all__ = ["Bincount", "ConfusionMatrix", "Histogram", "HistogramFixedWidth", "bincount", "histc"]


def _tally(op: str, bins: Tensor, size: int, weights: Tensor | None) -> Tensor:
    """The total weight in each bin, in 64 bits so that it cannot stall. Bin `size` takes what is left out."""
    if weights is None:
        weights = _core.constant((), dtypes.int64, 1)
    elif checked_tensor(op, weights).shape != bins.shape:
        raise ValueError(f"{op}: the weights must have the shape {bins.shape}, but have {weights.shape}")
    elif weights.is_complex():
        raise TypeError(f"{op}: the weights must be real, but are {weights.dtype}")
    dtype = dtypes.float64 if weights.is_floating_point() else dtypes.int64
    totals = _core.constant((size + 1,), dtype, 0)
    return _core.scatter(totals, bins, _core.cast(weights, dtype), _core.ScatterMode.Add, 0)[:size]


def _naturals(op: str, x: Tensor) -> Tensor:
    whole = _core.cast(checked_tensor(op, x), dtypes.int64)
    is_valid = (whole >= 0) & (whole == x) if x.is_floating_point() else whole >= 0
    return verified(whole, is_valid, f"{op}: the elements must be whole numbers, and not negative")


def occurrences(x: Tensor, weights: Tensor | None, minlength: int) -> Tensor:
    """`bincount` as Int64, or as Float64 for floating weights."""
    op = "bincount"
    minlength = _arguments.integer(op, "minlength", minlength, at_least=0)
    if checked_tensor(op, x).ndim != 1:
        raise ValueError(f"{op}: needs a vector, but the shape is {x.shape}")
    bins = _naturals(op, x)
    size = as_int(_core.maximum(_core.amax(bins, (0,)), minlength - 1)) + 1 if x.size else 0
    return _tally(op, bins, size, weights)


def bincount(input: Tensor, weights: Tensor | None = None, minlength: int = 0) -> Tensor:
    """How often each of 0, 1, 2, ... occurs in a vector, or the total of its `weights`, as Float32.

    As in MindSpore, an empty vector has no bins, whatever `minlength` says.
    """
    return _core.cast(occurrences(input, weights, minlength), dtypes.float32)


def _bincount_of_size(array: Tensor, size: Tensor, weights: Tensor) -> Tensor:
    """The total of `weights` for each value below `size`. Empty weights count as ones."""
    op = "Bincount"
    for name, operand in {"array": array, "size": size}.items():
        if checked_tensor(op, operand).dtype not in dtypes.int_type:
            raise TypeError(f"{op}: {name} must hold integers, but is {operand.dtype}")
    if (length := as_int(size)) < 0:
        raise ValueError(f"{op}: size must not be negative, but got {length}")
    bins = _core.minimum(_naturals(op, array), length)
    totals = _tally(op, bins, length, weights if checked_tensor(op, weights).size else None)
    return _core.cast(totals, weights.dtype)


Bincount = class_of("Bincount", _bincount_of_size)


def _real_values(op: str, x: Tensor) -> Tensor:
    if checked_tensor(op, x).is_complex():
        raise TypeError(f"{op}: the elements must be real, but are {x.dtype}")
    return _core.cast(_core.stop_gradient(flattened(op, x)), dtypes.float64)


def _bin_of(values: Tensor, low: Tensor, high: Tensor, bins: int) -> Tensor:
    """Each value's bin, or the nearest one; `bins` for NaN."""
    place = _core.minimum(_core.maximum((values - low) * bins / (high - low), 0), bins - 1)
    return _core.cast(_core.where(_core.isnan(place), bins, place), dtypes.int64)


def _check_bins(op: str, bins: int, low: float, high: float) -> None:
    _arguments.integer(op, "bins", bins, at_least=1)
    if _arguments.number(op, "min", low) > _arguments.number(op, "max", high):
        raise ValueError(f"{op}: min must not be above max, but got {low} and {high}")


def histogram(op: str, x: Tensor, bins: int, low: float, high: float) -> Tensor:
    """`histc` as Int64."""
    _check_bins(op, bins, low, high)
    values = _real_values(op, x)
    least, most = (_core.constant((), dtypes.float64, end) for end in (low, high))
    if low == high and values.size:
        is_nan = _core.isnan(values)
        is_bounded = _core.logical_not(_core.isinf(values))
        values = verified(values, is_bounded, f"{op}: the range of the elements is not finite")
        least = _core.amin(_core.where(is_nan, float("inf"), values), (0,))
        most = _core.amax(_core.where(is_nan, float("-inf"), values), (0,))
        margin = _core.where(least == most, _core.maximum(_core.abs(least) * 2.0**-40, 1), 0)
        least, most = least - margin, most + margin
    is_inside = (values >= least) & (values <= most)
    return _tally(op, _core.where(is_inside, _bin_of(values, least, most, bins), bins), bins, None)


def histc(input: Tensor, bins: int = 100, min: float = 0.0, max: float = 0.0) -> Tensor:
    """How many elements fall in each of `bins` equal parts of [min, max]; if those agree, of their own range.

    Counts are Float32 for floating elements and Int32 for others, or as wide as 64-bit elements.
    """
    counts = histogram("histc", input, bins, min, max)
    narrow = dtypes.float32 if input.is_floating_point() else dtypes.int32
    return _core.cast(counts, input.dtype if input.itemsize == 8 else narrow)


class Histogram(Primitive):
    """`histc` with fixed bins."""

    def __init__(self, bins: int = 100, min: float = 0.0, max: float = 0.0) -> None:
        _check_bins("Histogram", bins, min, max)
        super().__init__("Histogram", bins=bins, min=min, max=max)

    def __call__(self, x: Tensor) -> Tensor:
        return histc(x, self.bins, self.min, self.max)


class HistogramFixedWidth(Primitive):
    """Int32 counts in `nbins` equal parts of `range`. Elements outside it count in the nearest bin."""

    def __init__(self, nbins: int, dtype: str = "int32") -> None:
        name = "HistogramFixedWidth"
        _arguments.one_of(name, "dtype", _arguments.of_type(name, "dtype", dtype, str), "int32")
        super().__init__(name, nbins=_arguments.integer(name, "nbins", nbins, at_least=1), dtype=dtype)

    def __call__(self, x: Tensor, range: Tensor) -> Tensor:
        op = self.name
        if checked_tensor(op, range).shape != (2,):
            raise ValueError(f"{op}: range must have the shape (2,), but has {range.shape}")
        ends = _real_values(op, range)
        is_valid = _core.isfinite(ends) & (ends[0] < ends[1])
        low, high = _core.unstack(verified(ends, is_valid, f"{op}: range must be finite and ascend"), 0)
        bins = _bin_of(_real_values(op, x), low, high, self.nbins)
        return _core.cast(_tally(op, bins, self.nbins, None), dtypes.int32)


class ConfusionMatrix(Primitive):
    """The total of `weights` for each label (a row) and prediction (a column)."""

    def __init__(self, num_classes: int, dtype: str = "int32") -> None:
        name = "ConfusionMatrix"
        super().__init__(
            name,
            num_classes=_arguments.integer(name, "num_classes", num_classes, at_least=1),
            dtype=_arguments.of_type(name, "dtype", dtype, str),
        )

    def __call__(self, labels: Tensor, predictions: Tensor, weights: Tensor | None = None) -> Tensor:
        op, classes = self.name, self.num_classes
        rows, columns = _naturals(op, labels), _naturals(op, predictions)
        if rows.ndim != 1 or rows.shape != columns.shape:
            raise ValueError(f"{op}: needs vectors of one length, but got {rows.shape} and {columns.shape}")
        is_valid = _core.maximum(rows, columns) < classes
        cells = verified(rows * classes + columns, is_valid, f"{op}: classes must be below {classes}")
        totals = _core.reshape(_tally(op, cells, classes * classes, weights), (classes, classes))
        return _core.cast(totals, dtypes._as_dtype(self.dtype))
