"""Looking values up, and treating tensors as sets."""

from __future__ import annotations

from ascus import _arguments, _core, ops
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.numpy._adapt import ArrayLike, as_array, flattened, promoted
from ascus.numpy._dtypes import INTEGERS
from ascus.ops._adapt import checked_tensor

__all__ = ["argwhere", "digitize", "in1d", "intersect1d", "isin", "searchsorted", "setdiff1d", "unique"]


def argwhere(a: ArrayLike) -> Tensor:
    """The Int64 coordinates of the elements that are not zero, a row for each."""
    x = as_array(a)
    if x.ndim == 0:
        raise ValueError("argwhere: a tensor of rank 0 has no coordinates")
    return as_array(ops.argwhere(x))


def searchsorted(a: ArrayLike, v: ArrayLike, side: str = "left", sorter: ArrayLike | None = None) -> Tensor:
    """The Int32 places of `v` in the ascending vector `a`, or `a[sorter]`, on that `side` of its equals."""
    sequence, values = promoted(a, v)
    if sequence.ndim != 1:
        raise ValueError(f"searchsorted: needs a vector to search, but the shape is {sequence.shape}")
    if sorter is not None:
        order = as_array(sorter)
        if order.shape != sequence.shape or order.dtype not in INTEGERS:
            raise ValueError(
                f"searchsorted: sorter must be {sequence.size} integers, but is {order.dtype} {order.shape}"
            )
        sequence = _core.gather(sequence, order, 0)
    is_right = _arguments.one_of("searchsorted", "side", side, "left", "right") == "right"
    places = _core.searchsorted(sequence, flattened(values), is_right)
    return _core.cast(_core.reshape(places, values.shape), dtypes.int32)


def digitize(x: ArrayLike, bins: ArrayLike, right: bool = False) -> Tensor:
    """Each element's bin among edges that ascend or descend. With `right`, a bin holds its upper edge."""
    edges, side = as_array(bins), "left" if right else "right"
    ascending = searchsorted(edges, x, side)
    if edges.size < 2:
        return ascending
    return _core.where(edges[0] <= edges[-1], ascending, edges.size - searchsorted(edges[::-1], x, side))


def unique(x: Tensor, return_inverse: bool = False) -> Tensor | tuple[Tensor, Tensor]:
    """The distinct elements in order of first appearance and, if asked, each element's place in them."""
    values, inverse = ops.unique(flattened(checked_tensor("unique", x)))
    return (values, inverse) if return_inverse else values


def _order(vector: Tensor) -> Tensor:
    return _core.argsort(vector, 0, False, vector.size)


def _first_places(values: Tensor, among: Tensor) -> Tensor:
    """Where each value first occurs in a vector that is not empty. For the others, some other place."""
    order = _order(among)
    ranks = _core.searchsorted(_core.gather(among, order, 0), values, False)
    return _core.gather(order, _core.minimum(ranks, among.size - 1), 0)


def in1d(ar1: ArrayLike, ar2: ArrayLike, invert: bool = False) -> Tensor:
    """A vector of whether each element of `ar1` is in `ar2`; with `invert`, of whether it is not."""
    values, among = map(flattened, promoted(ar1, ar2))
    if among.size == 0:
        return _core.full(values.shape, dtypes.bool_, bool(invert))
    nearest = _core.gather(among, _first_places(values, among), 0)
    return _core.not_equal(nearest, values) if invert else _core.equal(nearest, values)


def isin(element: ArrayLike, test_elements: ArrayLike, invert: bool = False) -> Tensor:
    """`in1d`, in the shape of `element`."""
    return _core.reshape(in1d(element, test_elements, invert), as_array(element).shape)


def _sorted_set(vector: Tensor) -> Tensor:
    return as_array(ops.unique_consecutive(_core.gather(vector, _order(vector), 0)))


def intersect1d(
    ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False, return_indices: bool = False
) -> Tensor | tuple[Tensor, ...]:
    """The distinct values that are in both, ascending, and if asked for their first Int32 places in each."""
    first, second = map(flattened, promoted(ar1, ar2))
    shared = ops.masked_select(first, in1d(first, second))
    if _arguments.flag("intersect1d", "assume_unique", assume_unique):
        shared = _core.gather(shared, _order(shared), 0)
    else:
        shared = _sorted_set(shared)
    if not _arguments.flag("intersect1d", "return_indices", return_indices):
        return shared
    return shared, *(_core.cast(_first_places(shared, x), dtypes.int32) for x in (first, second))


def setdiff1d(ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False) -> Tensor:
    """The values of `ar1` not in `ar2`: distinct and ascending, or with `assume_unique` as they come."""
    values = flattened(as_array(ar1))
    left = ops.masked_select(values, in1d(values, ar2, invert=True))
    return left if _arguments.flag("setdiff1d", "assume_unique", assume_unique) else _sorted_set(left)
