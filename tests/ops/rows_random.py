import numpy as np

import ascus
from ascus import Tensor, ops
from tests.ops.row import DRAWN_SHAPE as SHAPE

ONES = Tensor(np.ones(SHAPE, np.float32))

DRAWS = [
    (ops.rand, SHAPE, 0.5, 1 / 12),
    (ops.rand_like, (ONES.astype(ascus.float16),), 0.5, 1 / 12),
    (ops.UniformReal(), (SHAPE,), 0.5, 1 / 12),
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
