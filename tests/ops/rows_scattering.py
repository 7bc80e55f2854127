"""Rows for the ways of combining updates with the elements at given indices."""

import numpy as np

from ascus import Tensor, ops
from tests.ops.row import N, Op, chances, indices, positive, real

ORDERED = "biuf"


def scattered(combine, by_coordinates):
    def like(x, index, updates):
        result = x.copy()
        for at, update in zip(map(tuple, index) if by_coordinates else index, updates, strict=True):
            result[at] = combine(result[at], update)
        return result

    return like


def segments(combine, of_nothing):
    def like(x, ids):
        start = np.full((4, x.shape[1]), of_nothing, x.dtype)
        return scattered(combine, False)(start, ids[ids >= 0], x[ids >= 0])

    return like


def along(adds):
    def like(x, index, updates):
        result = x.copy()
        for (i, j), k in np.ndenumerate(index):
            result[i, k] = updates[i, j] + (result[i, k] if adds else 0)
        return result

    return like


def quotient(a, b):
    return np.trunc(a / b) if np.asarray(a).dtype.kind == "i" else a / b


EVERY_SEGMENT = Tensor([3, 1, -1, 0, 2, 1, 3])
WAYS = {
    "sub": (np.subtract, "ifc"),
    "mul": (np.multiply, "ifc"),
    "div": (quotient, "ifc"),
    "max": (np.maximum, ORDERED),
    "min": (np.minimum, ORDERED),
}

# fmt: off
SCATTERING = [
    *(
        row
        for name, (combine, kinds) in WAYS.items()
        for row in (
            Op(getattr(ops, f"tensor_scatter_{name}"), scattered(combine, True), real(2, 2, 3), indices(4, 2, below=2), positive(4, 3), kinds=kinds, slack=4),
            Op(getattr(ops, f"scatter_{name}"), scattered(combine, False), real(3, 2), indices(4, low=-3, below=3), positive(4, 2), writes=1, slack=4),
            Op(getattr(ops, f"scatter_nd_{name}"), scattered(combine, True), real(3, 2), indices(4, 2, below=2), positive(4), writes=1, slack=4),
        )
    ),
    Op(ops.scatter_nd_add, scattered(np.add, True), real(3, 2), indices(4, 1, below=2), real(4, 2), writes=1, slack=4),
    Op(ops.tensor_scatter_elements, along(True), real(N, 5), indices(N, 3, low=-5, below=5), real(N, 3), 1, "add", slack=2),
    Op(ops.scatter, along(False), real(4, 5), 1, indices(3, 3, below=5), real(4, 4), kinds="bifc"),
    Op(ops.index_add, lambda x, i, y: scattered(np.add, False)(x.T, i, y.T).T, real(N, 3), indices(4, below=3), real(N, 4), 1, writes=1, slack=4),
    Op(ops.unsorted_segment_prod, segments(np.multiply, 1), chances(6, 3), indices(6, low=-1, below=4), 4, slack=4),
    Op(ops.unsorted_segment_max, lambda x: segments(np.maximum, -9)(x, EVERY_SEGMENT.asnumpy()), real(7, 3), EVERY_SEGMENT, 4, kinds="if"),
    Op(ops.unsorted_segment_min, lambda x: segments(np.minimum, 9)(x, EVERY_SEGMENT.asnumpy()), real(7, 3), EVERY_SEGMENT, 4, kinds="if"),
]
# fmt: on
