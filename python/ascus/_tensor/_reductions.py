"""The methods that reduce, scan, sort and search."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import ascus
from ascus import _core
from ascus import dtype as dtypes
from ascus._tensor._spellings import Spelling, either, listed

if TYPE_CHECKING:
    from ascus._tensor import Tensor

_NARROW_INTEGERS = (dtypes.bool_, dtypes.int8, dtypes.int16, dtypes.uint8)


def _extreme(name: str) -> Callable[..., Any]:
    """`max` or `min`, whose result depends on how the axis is passed."""
    values_only = f"a{name}"

    def method(self: Tensor, /, *args: Any, return_indices: bool = False, **keywords: Any) -> Any:
        if len(args) > 2:
            raise TypeError(f"Tensor.{name}: what follows axis and keepdims must be given by keyword")
        if "dim" in keywords or (args and isinstance(args[0], int) and keywords.keys() <= {"keepdim"}):
            return_indices = True
        for pytorch_name, numpy_name in (("dim", "axis"), ("keepdim", "keepdims")):
            if pytorch_name in keywords:
                keywords[numpy_name] = either(name, keywords.get(numpy_name), keywords.pop(pytorch_name))
        if (args[0] if args else keywords.get("axis")) is None:
            # MindSpore documents a scalar here, whatever `keepdims` says.
            args, keywords = (), keywords | {"keepdims": False}
        if keywords.get("where") is True:
            del keywords["where"]
        return getattr(ascus.ops, name if return_indices else values_only)(self, *args, **keywords)

    method.__name__ = name
    method.__doc__ = f"""The {name}imum over `axis=`, or over everything.

    With `dim=`, a positional axis or `return_indices=True`, gives the values and their positions.
    """
    return method


def _with_position(name: str) -> Callable[..., Any]:
    def method(self: Tensor, axis: int | None = 0, keep_dims: bool = False) -> Any:
        extreme = getattr(ascus.ops, name)
        if axis is not None and self.ndim > 0:
            return extreme(self, axis, keep_dims)
        shape = (1,) * self.ndim if keep_dims else ()
        return tuple(_core.reshape(result, shape) for result in extreme(self.ravel(), axis or 0))

    method.__name__ = f"arg{name}_with_value"
    method.__doc__ = f"The {name}imum along `axis`, or over everything if that is None, and its position."
    return method


def _sorting(name: str, x: Tensor, axis: Any, descending: bool, stable: bool | None, dim: int | None) -> Any:
    along = -1 if axis is None and dim is None else either(name, axis, dim)
    if dim is None and stable is None:
        return getattr(ascus.ops, name)(x, along, descending)
    return getattr(ascus.mint, name)(x, dim=along, descending=descending, stable=stable or False)


class Reductions:
    __slots__ = ()

    def sum(
        self: Tensor,
        axis: Any = None,
        dtype: Any = None,
        keepdims: bool = False,
        initial: float | None = None,
        *,
        dim: Any = None,
        keepdim: bool = False,
    ) -> Tensor:
        """The sum over some axes or all. It also takes the arguments `(dim, keepdim)`."""
        if isinstance(dtype, bool):
            dtype, keepdim = None, dtype
        dtype = None if dtype is None else dtypes._as_dtype(dtype)
        axis = axis if dim is None else either("sum", axis, dim)
        total = ascus.ops.sum(self, axis, keepdims or keepdim, dtype=dtype)
        return total if initial is None else total + initial

    def mean(
        self: Tensor,
        axis: Any = None,
        keep_dims: bool = False,
        *,
        dim: Any = None,
        keepdim: bool = False,
        dtype: dtypes.Type | None = None,
    ) -> Tensor:
        """The mean over some axes or all. It also takes the keywords `dim` and `keepdim`."""
        x = self if dtype is None else _core.cast(self, dtype)
        return ascus.ops.mean(x, axis if dim is None else either("mean", axis, dim), keep_dims or keepdim)

    def cumsum(
        self: Tensor, axis: int | None = None, dtype: dtypes.Type | None = None, *, dim: int | None = None
    ) -> Tensor:
        """Running sums along an axis, or over all elements. Integers of under 32 bits give Int32."""
        axis = either("cumsum", axis, dim)
        if dtype is None and self.dtype in _NARROW_INTEGERS:
            dtype = dtypes.int32
        return ascus.ops.cumsum(self.ravel() if axis is None else self, axis or 0, dtype)

    def count_nonzero(
        self: Tensor,
        axis: Any = None,
        keep_dims: bool = False,
        dtype: dtypes.Type | None = None,
        *,
        dim: Any = None,
    ) -> Tensor:
        """How many elements are not zero, over some axes or all; as Int32 by default."""
        axis = either("count_nonzero", axis, dim)
        return ascus.ops.count_nonzero(self, () if axis is None else axis, keep_dims, dtype or dtypes.int32)

    def sort(
        self: Tensor,
        axis: int | None = None,
        descending: bool = False,
        stable: bool | None = None,
        *,
        dim: int | None = None,
    ) -> tuple[Tensor, Tensor]:
        """The elements in order along an axis, by default the last, and their `argsort`."""
        sorted_and_positions: tuple[Tensor, Tensor] = _sorting("sort", self, axis, descending, stable, dim)
        return sorted_and_positions

    def argsort(
        self: Tensor,
        axis: int | None = None,
        descending: bool = False,
        stable: bool | None = None,
        *,
        dim: int | None = None,
    ) -> Tensor:
        """The positions that put an axis in order: Int32, or with PyTorch's `dim` or `stable` Int64."""
        positions: Tensor = _sorting("argsort", self, axis, descending, stable, dim)
        return positions

    def sum_to_size(self: Tensor, *size: Any) -> Tensor:
        """The sums that undo a broadcast from the shape `size`."""
        shape = listed(size)
        matched = zip(reversed(shape), reversed(self.shape), strict=False)
        if len(shape) > self.ndim or any(small not in (1, large) for small, large in matched):
            raise ValueError(f"Tensor.sum_to_size: the shape {shape} does not broadcast to {self.shape}")
        return _core.sum_to(self, shape)

    def searchsorted(
        self: Tensor, v: Tensor | float, side: str = "left", sorter: Tensor | None = None
    ) -> Tensor:
        """The Int32 positions at which the values `v` would go into these sorted elements."""
        values = v if isinstance(v, ascus.Tensor) else ascus.Tensor(v)
        return ascus.ops.searchsorted(self, values, out_int32=True, side=side, sorter=sorter)

    def trace(
        self: Tensor, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: dtypes.Type | None = None
    ) -> Tensor:
        """The sum along a diagonal of two axes."""
        return ascus.ops.diagonal(self, offset, axis1, axis2).sum(-1, dtype)

    all = Spelling(dim="axis", keepdim="keep_dims")
    allclose = Spelling("mint.allclose")
    amax = Spelling()
    amin = Spelling()
    aminmax = Spelling()
    any = Spelling(dim="axis", keepdim="keep_dims")
    argmax = Spelling(axis="dim", keepdims="keepdim")
    argmax_with_value = _with_position("max")
    argmin = Spelling(dim="axis", keepdim="keepdims")
    argmin_with_value = _with_position("min")
    argwhere = Spelling()
    bincount = Spelling()
    cov = Spelling()
    cummax = Spelling()
    cummin = Spelling()
    cumprod = Spelling()
    diff = Spelling()
    histc = Spelling()
    kthvalue = Spelling("mint.kthvalue")
    logcumsumexp = Spelling()
    logsumexp = Spelling(axis="dim", keepdims="keepdim")
    max = _extreme("max")
    median = Spelling(dim="axis", keepdim="keepdims")
    min = _extreme("min")
    msort = Spelling()
    nanmean = Spelling()
    nanmedian = Spelling()
    nanquantile = Spelling()
    nansum = Spelling(dim="axis", keepdim="keepdims")
    nonzero = Spelling()
    prod = Spelling(dim="axis", keepdim="keep_dims")
    ptp = Spelling("numpy.ptp")
    quantile = Spelling()
    std = Spelling(mint_if=("dim", "correction", "keepdim"))
    top_k = Spelling()
    topk = Spelling()
    unique = Spelling("mint.unique")
    unique_consecutive = Spelling()
    unique_with_pad = Spelling()
    var = Spelling(mint_if=("dim", "correction", "keepdim"))
