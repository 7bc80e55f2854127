"""Sparse tensors and their operators. Each costs in proportion to its stored values and dense operands.

`_entries` holds the mathematics; the other modules adapt formats and arguments to it.
"""

# ruff: noqa: F403
from ascus.ops._sparse._coo_operators import *
from ascus.ops._sparse._csr_operators import *
from ascus.ops._sparse._functions import *
from ascus.ops._sparse._segments import *
from ascus.ops._sparse._sets import *
