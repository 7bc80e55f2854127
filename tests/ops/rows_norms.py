"""Rows for norms and distances."""

from functools import partial

import numpy as np
from numpy.linalg import norm

from ascus import mint, ops
from tests.ops.matrices import screened, well_posed
from tests.ops.row import N, Op, positive, real

X, CUBE, MATRICES = real(N, 7), real(N, 4, 5), real(N, 3, 4)


def distances(a, b, p=2):
    return norm(a[..., :, None, :] - b[..., None, :, :], p, -1)


def pairs(x, p=2):
    return distances(x, x, p)[(..., *np.triu_indices(x.shape[-2], 1))]


def matrix_norm(order, keepdims=False):
    return screened(partial(norm, ord=order, axis=(1, 2), keepdims=keepdims))


def shrunk(x, limit):
    return x * np.minimum(limit / norm(x, axis=(1, 2), keepdims=True), 1)


# fmt: off
NORMS = [
    Op(ops.norm, norm, X, kinds="fc"),
    *(Op(ops.norm, partial(norm, ord=p, axis=1), X, p, 1) for p in (0, 1, 3, np.inf, -np.inf)),
    *(Op(ops.vector_norm, partial(norm, ord=p, axis=1, keepdims=True), positive(N, 7), p, 1, True, kinds="fc") for p in (0.5, -2)),
    *(Op(ops.norm, partial(norm, ord=p, axis=(2, 1)), CUBE, p, (2, 1)) for p in ("fro", -1, np.inf)),
    *(well_posed(ops.matrix_norm, matrix_norm(p), MATRICES, p) for p in (2, -2)),
    well_posed(ops.NuclearNorm((1, 2), True), matrix_norm("nuc", True), MATRICES),
    well_posed(ops.cond, screened(np.linalg.cond), MATRICES),
    well_posed(ops.cond, screened(partial(np.linalg.cond, p="fro")), real(N, 3, 3), "fro"),
    Op(ops.LpNorm([1, 2], 3), lambda x: (abs(x) ** 3).sum((1, 2)) ** (1 / 3), CUBE),
    Op(ops.EuclideanNorm(True), partial(norm, axis=1, keepdims=True), X, (1,)),
    Op(ops.L2Normalize(1), lambda x: x / norm(x, axis=1, keepdims=True), X),
    Op(ops.renorm, partial(shrunk, limit=5), real(6, 4, 5), 2, 0, 5.0),
    Op(ops.Renorm(2, 0, 1.0), partial(shrunk, limit=1), CUBE),
    Op(mint.norm, lambda x: abs(x).sum((1, 2)), CUBE, 1, (1, 2)),
    Op(mint.linalg.vector_norm, partial(norm, axis=1), X, dim=1),
    Op(mint.linalg.matrix_norm, partial(norm, axis=(1, 2)), CUBE),
    Op(mint.nn.functional.normalize, lambda x: x / norm(x, 1, 1, keepdims=True), CUBE, 1),
]

DISTANCES = [
    Op(ops.dist, lambda a, b: norm((a - b).ravel()), X, real(7)),
    Op(ops.cdist, distances, CUBE, real(1, 6, 5)),
    Op(ops.Cdist(3.0), partial(distances, p=3), X, real(4, 7)),
    Op(mint.cdist, partial(distances, p=np.inf), real(3, 7), real(4, 7), np.inf),
    Op(ops.pdist, pairs, CUBE),
    Op(ops.Pdist(1.0), partial(pairs, p=1), real(5, 3)),
    Op(ops.cosine_similarity, lambda a, b: (a * b).sum(1) / norm(a, axis=1) / norm(b, axis=1), CUBE, CUBE),
]
# fmt: on
