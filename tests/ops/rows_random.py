import math

import numpy as np

import ascus
from ascus import Tensor, mint, ops
from ascus.mint.nn import functional
from tests.ops.row import DRAWN_SHAPE as SHAPE
from tests.ops.row import Op, real

ONES = Tensor(np.ones(SHAPE, np.float32))
SIZES = Tensor(SHAPE)
ROWS, COLUMNS = SHAPE
# Of classes 0, 1 and 3, whose mean is 1.75 and variance 1.6875.
WEIGHTS = Tensor(np.tile(np.array([1, 1, 0, 2], np.float32), (ROWS, 1)))
TRUNCATED_VARIANCE = 1 - 4 * math.exp(-2) / math.sqrt(2 * math.pi) / math.erf(math.sqrt(2))

# fmt: off
DRAWS = [
    (ops.rand, SHAPE, 0.5, 1 / 12),
    (ops.rand_like, (ONES.astype(ascus.float16),), 0.5, 1 / 12),
    (ops.UniformReal(), (SHAPE,), 0.5, 1 / 12),
    (ops.uniform, (SHAPE, Tensor(-1.0), Tensor(5.0)), 2, 3),
    (ops.uniform, (SHAPE, Tensor([1] * COLUMNS), Tensor(6), 3, ascus.int32), 3, 2),
    (ops.randint, (-2, 3, SHAPE), 0, 2),
    (ops.randint, (-(2**63), 2**62, SHAPE), -(2.0**61), (3 * 2.0**62) ** 2 / 12),
    (ops.randint_like, (ONES.astype(ascus.uint8), 0, 256), 127.5, (256**2 - 1) / 12),
    (ops.UniformInt(), (SHAPE, Tensor(1, ascus.int32), Tensor(6, ascus.int32)), 3, 2),
    (ops.randn, (SHAPE,), 0, 1),
    (ops.randn_like, (ONES,), 0, 1),
    (ops.standard_normal, (SHAPE,), 0, 1),
    (ops.StandardNormal(), (SHAPE,), 0, 1),
    (ops.normal, ((301,), 3 * ONES, 2.0), 3, 4),
    (ops.TruncatedNormal(ascus.float64), (SIZES,), 0, TRUNCATED_VARIANCE),
    (ops.ParameterizedTruncatedNormal(), (SIZES, ONES[:, 0], 2 * ONES[:, 0], Tensor(-3.0), Tensor(5.0)), 1, 4 * TRUNCATED_VARIANCE),
    (ops.LogNormalReverse(0.0, 0.25), (ONES,), math.exp(1 / 32), math.expm1(1 / 16) * math.exp(1 / 16)),
    (ops.standard_laplace, (SHAPE,), 0, 2),
    (ops.StandardLaplace(), (SIZES,), 0, 2),
    (ops.laplace, (SHAPE, Tensor(1.0), Tensor(3.0)), 1, 18),
    (ops.gamma, (SHAPE, Tensor(3.0), Tensor(2.0)), 6, 12),
    (ops.Gamma(), ((1, 1), 40 * ONES, Tensor(0.5)), 20, 10),
    (ops.random_gamma, (SIZES[:1], 2.5 * ONES[0]), 2.5, 2.5),
    (ops.RandomGamma(), (SIZES, Tensor(1e12, ascus.float64)), 1e12, 1e12),
    (ops.poisson, (SHAPE, Tensor(0.7)), 0.7, 0.7),
    (ops.Poisson(), (SHAPE, Tensor(12.0)), 12, 12),
    (ops.random_poisson, (SIZES[:1], 5000 * ONES[0]), 5000, 5000),
    (ops.RandomPoisson(), (SIZES, Tensor(10**14)), 1e14, 1e14),
    (ops.bernoulli, (ONES.astype(ascus.int8), 0.2), 0.2, 0.16),
    (ops.Bernoulli(), (ONES, 0.7 * ONES), 0.7, 0.21),
    (ops.multinomial, (WEIGHTS, COLUMNS), 1.75, 1.6875),
    (ops.Multinomial(), (WEIGHTS, COLUMNS), 1.75, 1.6875),
    (ops.multinomial_with_replacement, (WEIGHTS, -1, 0, COLUMNS, True), 1.75, 1.6875),
    (ops.MultinomialWithReplacement(COLUMNS, True), (WEIGHTS, Tensor(0), Tensor(0)), 1.75, 1.6875),
    (ops.random_categorical, (WEIGHTS.log() + 100, COLUMNS), 1.75, 1.6875),
    (ops.RandomCategorical(ascus.int16), (WEIGHTS.log(), COLUMNS), 1.75, 1.6875),
    (ops.dropout, (ONES, 0.2), 1, 0.25),
    (ops.Dropout(0.2), (ONES,), 1, 4),
    (ops.rrelu, (-ONES, 0.1, 0.7), -0.4, 0.03),
    (ops.uniform_, (ONES.copy(), -1, Tensor([5.0])), 2, 3),
    (ops.normal_, (ONES.copy(), 3, 2), 3, 4),
    (ops.random_, (ONES.astype(ascus.int8),), 63.5, (128**2 - 1) / 12),
    (ops.bernoulli_, (ONES.copy(), 0.2), 0.2, 0.16),
    (ops.exponential_, (ONES.copy(), 4), 1 / 4, 1 / 16),
    (mint.rand, SHAPE, 0.5, 1 / 12),
    (mint.rand_like, (ONES.astype(ascus.float64),), 0.5, 1 / 12),
    (mint.randn, (SHAPE,), 0, 1),
    (mint.randn_like, (ONES.astype(ascus.float64),), 0, 1),
    (mint.randint, (5, SHAPE), 2, 2),
    (mint.randint_like, (ONES, -2, 3), 0, 2),
    (mint.normal, (3.0, 2.0, SHAPE), 3, 4),
    (mint.normal, (ONES, 3 * ONES[0]), 1, 9),
    (mint.bernoulli, (0.2 * ONES,), 0.2, 0.16),
    (mint.multinomial, (WEIGHTS, COLUMNS, True), 1.75, 1.6875),
    (functional.dropout, (ONES, 0.2), 1, 0.25),
]

MASKING = [
    Op(ops.DropoutDoMask(), lambda x: np.where([[1, 0, 1, 0, 0], [0, 0, 1, 0, 1]], 2 * x, 0), real(2, 5), Tensor([133, 2], ascus.uint8), 0.5),
]

# By test_random.py: their elements are not independent, or have no mean.
TESTED_ELSEWHERE = [
    ops.Cauchy, ops.NonDeterministicInts, ops.randperm, ops.Randperm, ops.RandpermV2, mint.randperm, ops.shuffle,
    ops.RandomShuffle, ops.choice_with_mask, ops.RandomChoiceWithMask, ops.gumbel_softmax, ops.dropout1d,
    ops.dropout2d, ops.dropout3d, ops.Dropout2D, ops.Dropout3D, functional.dropout2d, ops.DropoutGenMask,
    ops.uniform_candidate_sampler, ops.UniformCandidateSampler, ops.log_uniform_candidate_sampler,
    ops.LogUniformCandidateSampler,
]
# fmt: on
