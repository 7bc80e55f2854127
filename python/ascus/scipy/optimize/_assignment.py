"""The cheapest way to pair rows with columns."""

from __future__ import annotations

import sys

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._tensor import Tensor
from ascus.ops._adapt import checked_tensor
from ascus.ops._matrices import MATRICES, require_rank

_NO_LIMIT = Tensor(sys.maxsize)


def linear_sum_assignment(
    cost_matrix: Tensor, maximize: bool, dimension_limit: Tensor = _NO_LIMIT
) -> tuple[Tensor, ...]:
    """The rows, ascending, and the columns of as many pairs as there can be, with the least total cost.

    Only the first `dimension_limit` columns take part, and -1 fills the places that are then left over.
    """
    op = "linear_sum_assignment"
    require_rank(op, "a matrix", MATRICES, cost_matrix)
    if checked_tensor(op, dimension_limit).dtype is not dtypes.int64 or cost_matrix.is_complex():
        found = f"{cost_matrix.dtype} and {dimension_limit.dtype}"
        raise TypeError(f"{op}: expected real costs and an Int64 limit, but got {found}")
    costs = _core.cast(cost_matrix, dtypes.float64)
    limit = _core.reshape(dimension_limit, ())
    return _core.cheapest_assignment(-costs if _arguments.flag(op, "maximize", maximize) else costs, limit)
