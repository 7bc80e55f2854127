"""Every op, as rows for the laws; and those that the laws do not fit, as rows of their own kind."""

import numpy as np

import ascus
from ascus import Tensor, ops
from tests.ops.rows_elementwise import ACTIVATIONS, ELEMENTWISE, REDUCTIONS
from tests.ops.rows_networks import COMPOSITES, LOSSES, NORMALIZATIONS, PRODUCTS, WINDOWS
from tests.ops.rows_ordering import SCANS, SCATTERING, SORTING
from tests.ops.rows_resizing import RESIZING
from tests.ops.rows_shapes import ASSEMBLY, CREATION, GATHERING, INDEXING, VIEWS

OPS = [
    *ELEMENTWISE, *ACTIVATIONS, *REDUCTIONS, *CREATION, *VIEWS, *ASSEMBLY, *GATHERING, *INDEXING,
    *PRODUCTS, *WINDOWS, *NORMALIZATIONS, *LOSSES, *COMPOSITES, *SCANS, *SORTING, *SCATTERING,
    *RESIZING,
]  # fmt: skip

SHAPE = (200, 301)
ONES = Tensor(np.ones(SHAPE, np.float32))

# A random op, its arguments, and the mean and variance of its elements.
DRAWS = [
    (ops.rand, SHAPE, 0.5, 1 / 12),
    (ops.rand_like, (ONES.astype(ascus.float16),), 0.5, 1 / 12),
    (ops.UniformReal(3), (SHAPE,), 0.5, 1 / 12),
    (ops.uniform, (SHAPE, Tensor(-1.0), Tensor(5.0)), 2, 3),
    (ops.randint, (-2, 3, SHAPE), 0, 2),
    (ops.randn, (SHAPE,), 0, 1),
    (ops.randn_like, (ONES,), 0, 1),
    (ops.standard_normal, (SHAPE,), 0, 1),
    (ops.StandardNormal(), (SHAPE,), 0, 1),
    (ops.normal, ((301,), 3 * ONES, 2.0), 3, 4),
    (ops.dropout, (ONES, 0.2), 1, 0.25),
    (ops.Dropout(0.2), (ONES,), 1, 4),
]

# A function whose result is no tensor, its arguments, and that result.
QUERIES = [
    (ops.shape, (ONES,), SHAPE),
    (ops.rank, (ONES,), 2),
    (ops.size, (ONES,), 60200),
    (ops.numel, (ONES,), 60200),
    (ops.dtype, (ONES,), ascus.float32),
    (ops.is_tensor, (np.ones(1),), False),
    (ops.make_range, (1, 7, 3), [1, 4]),
    (ops.make_tuple, (1, "a"), (1, "a")),
    (ops.tuple_len, ((1, 2),), 2),
    (ops.isconstant, ((1, [ONES]),), True),
    (ops.isconstant, (ascus.mutable((1, 2)),), False),
    (ops.add_flags, (len,), len),
    (ops.depend, ("value", ONES), "value"),
    (ops.stop_gradient, ((1, ["a"]),), (1, ["a"])),
    (ops.Map(), (len, ["ab", (1, (2, 3), 4)]), (2, 3)),
    (ops.HyperMap(ops.partial(pow, 2), reverse=True), ([1, (2, 3)],), (2, (4, 8))),
]
