"""Histograms and covariances. Counts are Float32, as in MindSpore, or Float64 if the weights are."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from ascus import _arguments, _core, ops
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.numpy._adapt import (
    ArrayLike,
    along,
    as_array,
    as_floating,
    as_indices,
    cast_if_asked,
    flattened,
    promoted,
    with_rank,
)
from ascus.numpy._dtypes import DTypeLike, result_type
from ascus.numpy._ranges import linspace
from ascus.numpy._searching import searchsorted
from ascus.ops._adapt import as_int
from ascus.ops._guards import verified

__all__ = ["bincount", "corrcoef", "cov", "histogram", "histogram2d", "histogram_bin_edges", "histogramdd"]


def _totals(op: str, bins: Tensor, count: int, weights: ArrayLike | None) -> Tensor:
    """The weight that falls in each of `count` bins. Whatever has bin `count` is left out."""
    shares = as_array(1 if weights is None else weights)
    if weights is not None and shares.size != bins.size:
        raise ValueError(f"{op}: there are {bins.size} samples, but {shares.size} weights")
    # In Float32 a count would stall at 2^24.
    wide = _core.broadcast_to(flattened(as_array(shares, result_type(shares, dtypes.float64))), bins.shape)
    totals = _core.scatter(_core.constant((count + 1,), wide.dtype, 0), bins, wide, _core.ScatterMode.Add, 0)
    return _core.cast(_core.narrow(totals, 0, 0, count), result_type(shares, dtypes.float32))


def bincount(
    x: ArrayLike, weights: ArrayLike | None = None, minlength: int = 0, length: int | None = None
) -> Tensor:
    """How often each integer occurs, counting negative ones as 0. `length` fixes the number of bins."""
    bins = _core.maximum(as_indices("bincount", x), 0)
    if bins.ndim != 1 or (weights is not None and as_array(weights).shape != bins.shape):
        raise ValueError(f"bincount: needs a vector, and weights in its shape, but the shape is {bins.shape}")
    fewest = _arguments.integer("bincount", "minlength", minlength, at_least=0)
    if length is None:
        count = as_int(_core.amax(_core.pad(bins + 1, (0,), (1,), fewest), (0,)))
    else:
        count = _arguments.integer("bincount", "length", length, at_least=0)
    return _totals("bincount", _core.minimum(bins, count), count, weights)


def _bounds(op: str, samples: Tensor, span: Sequence[float] | None) -> tuple[Tensor, Tensor]:
    if span is None and samples.size:
        values = as_array(_core.stop_gradient(samples), dtypes.float64)
        low, high = _core.amin(values, (0,)), _core.amax(values, (0,))
    elif span is None or len(span) == 2:
        low, high = (as_array(bound, dtypes.float64) for bound in ((0, 1) if span is None else span))
    else:
        raise ValueError(f"{op}: a range is a lower and an upper bound, but got {span}")
    is_sound = _core.isfinite(low) & _core.isfinite(high) & (low <= high)
    low = verified(low, is_sound, f"{op}: the range of the bins must be finite, with its lower bound first")
    margin = as_array(low == high, dtypes.float64) / 2
    return low - margin, high + margin


def _edges(op: str, samples: Tensor, bins: Any, span: Sequence[float] | None) -> Tensor:
    if isinstance(bins, str):
        raise NotImplementedError(
            f"{op}: bins must be a count or edges; rules such as {bins!r} are not offered"
        )
    given = as_array(bins)
    if given.ndim > 1:
        raise TypeError(f"{op}: the edges must be a vector, but their shape is {given.shape}")
    if given.ndim == 1:
        if given.size < 2:
            raise ValueError(f"{op}: needs at least two edges, but got {given.size}")
        # Edges written as 0.1 must equal the Float64 samples that are written the same.
        edges = as_array(bins, dtypes.float64) if result_type(given, samples) is dtypes.float64 else given
        return verified(edges, edges[1:] >= edges[:-1], f"{op}: the edges must not decrease")
    count = _arguments.integer(op, "bins", as_int(bins), at_least=1)
    return as_array(
        linspace(*_bounds(op, samples, span), count + 1, dtype=result_type(samples, dtypes.float32))
    )


def histogram_bin_edges(
    a: ArrayLike, bins: ArrayLike = 10, range: Sequence[float] | None = None, weights: ArrayLike | None = None
) -> Tensor:
    """The edges that `histogram` uses. Weights do not move them."""
    samples = flattened(as_array(a))
    if weights is not None and as_array(weights).size != samples.size:
        raise ValueError(f"histogram_bin_edges: there are {samples.size} samples, but not as many weights")
    return _edges("histogram_bin_edges", samples, bins, range)


def _histogram(
    op: str, columns: Sequence[Tensor], edges: Sequence[Tensor], weights: ArrayLike | None, density: bool
) -> Tensor:
    shape = [line.size - 1 for line in edges]
    cell, is_inside = as_array(0, dtypes.int64), as_array(True)
    for column, line, count in zip(columns, edges, shape, strict=True):
        values, bounds = promoted(column, line)
        # The last bin holds its upper edge too.
        cell = cell * count + _core.minimum(searchsorted(bounds, values, "right") - 1, count - 1)
        is_inside = is_inside & (values >= bounds[0]) & (values <= bounds[-1])
    cells = math.prod(shape)
    totals = _totals(op, _core.where(is_inside, cell, cells), cells, weights)
    result = _core.reshape(totals, shape)
    if density:
        result = result / _core.sum(totals, (0,))
        for axis, line in enumerate(edges):
            result = result / along(line[1:] - line[:-1], axis, len(shape))
    return result


def histogram(
    a: ArrayLike,
    bins: ArrayLike = 10,
    range: Sequence[float] | None = None,
    weights: ArrayLike | None = None,
    density: bool = False,
) -> tuple[Tensor, Tensor]:
    """The weight in each bin, or with `density` its share per unit of width, and the bins' edges."""
    samples = flattened(as_array(a))
    edges = _edges("histogram", samples, bins, range)
    return _histogram("histogram", [samples], [edges], weights, density), edges


def histogramdd(
    sample: ArrayLike,
    bins: ArrayLike = 10,
    range: Sequence[Sequence[float] | None] | None = None,
    weights: ArrayLike | None = None,
    density: bool = False,
) -> tuple[Tensor, list[Tensor]]:
    """`histogram` in several dimensions. A tensor has a row per point; a list has a vector per axis."""
    op = "histogramdd"
    if isinstance(sample, (int, float)):
        raise TypeError(f"{op}: sample must be a tensor or a list, but got {sample}")
    points = with_rank(as_array(sample), 2)
    if points.ndim != 2:
        raise ValueError(f"{op}: sample must have one or two axes, but its shape is {points.shape}")
    is_by_axis = isinstance(sample, (list, tuple)) or as_array(sample).ndim < 2
    columns = _core.unstack(points, 0 if is_by_axis else 1)
    is_shared = not isinstance(bins, (list, tuple)) and (isinstance(bins, str) or as_array(bins).ndim == 0)
    binnings: Any = [bins] * len(columns) if is_shared else bins
    spans = [None] * len(columns) if range is None else range
    if not len(binnings) == len(spans) == len(columns):
        raise ValueError(
            f"{op}: the points have {len(columns)} coordinates; bins and range need one entry each"
        )
    edges = [_edges(op, *axis) for axis in zip(columns, binnings, spans, strict=True)]
    return _histogram(op, columns, edges, weights, density), edges


def histogram2d(
    x: ArrayLike,
    y: ArrayLike,
    bins: ArrayLike = 10,
    range: Sequence[Sequence[float] | None] | None = None,
    weights: ArrayLike | None = None,
    density: bool = False,
) -> tuple[Tensor, Tensor, Tensor]:
    """`histogram` of points in the plane, then the edges along each axis. Both may share one `bins`."""
    is_pair = len(bins) == 2 if isinstance(bins, (list, tuple)) else getattr(bins, "shape", ())[:1] == (2,)
    counts, edges = histogramdd([x, y], bins if is_pair else [bins, bins], range, weights, density)
    return counts, edges[0], edges[1]


def _variables(op: str, data: ArrayLike, rowvar: bool) -> Tensor:
    """A row for each variable."""
    x = as_array(data)
    if x.ndim > 2:
        raise ValueError(f"{op}: needs at most two axes, but the shape is {x.shape}")
    return with_rank(x, 2) if rowvar or x.ndim < 2 else _core.swapaxes(x, 0, 1)


def _observation_weights(name: str, weights: ArrayLike | None, count: int) -> Tensor | None:
    if weights is None:
        return None
    shares = as_array(weights)
    if shares.shape != (count,):
        raise RuntimeError(
            f"cov: {name} needs a weight for each of {count} observations, but is {shares.shape}"
        )
    return _core.abs(shares)


def cov(
    m: ArrayLike,
    y: ArrayLike | None = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: int | None = None,
    fweights: ArrayLike | None = None,
    aweights: ArrayLike | None = None,
    dtype: DTypeLike | None = None,
) -> Tensor:
    """The covariances of the variables in `m` and `y`. Only the magnitudes of the weights count."""
    parts = promoted(*(_variables("cov", data, rowvar) for data in (m, y) if data is not None))
    x = as_floating(_core.concatenate(parts, 0))
    frequencies = _observation_weights("fweights", fweights, x.shape[1])
    reliabilities = _observation_weights("aweights", aweights, x.shape[1])
    if frequencies is not None and frequencies.is_floating_point():
        frequencies = verified(
            frequencies, frequencies == _core.floor(frequencies), "cov: fweights must be whole numbers"
        )
    result = ops.cov(
        x if dtype is None else _core.cast(x, result_type(x, dtype)),
        correction=int(not bias) if ddof is None else _arguments.integer("cov", "ddof", ddof),
        fweights=None if frequencies is None else _core.cast(frequencies, dtypes.int64),
        aweights=None if reliabilities is None else as_floating(reliabilities),
    )
    return cast_if_asked(result, dtype)


def corrcoef(
    x: ArrayLike, y: ArrayLike | None = None, rowvar: bool = True, dtype: DTypeLike | None = None
) -> Tensor:
    """Pearson's correlations of the variables in `x` and `y`."""
    covariances = cov(x, y, rowvar)
    # In Float32, a variable's correlation with itself could fall short of 1.
    matrix = as_array(with_rank(covariances, 2), result_type(covariances, dtypes.float64))
    spreads = _core.sqrt(ops.diagonal(matrix))
    result = _core.reshape(matrix / spreads / _core.expand_dims(spreads, 1), covariances.shape)
    bounded = result if result.is_complex() else ops.clamp(result, -1, 1)
    return as_array(bounded, covariances.dtype if dtype is None else dtype)
