"""Rows for the activations."""

import numpy as np

from ascus import mint, ops
from ascus.mint.nn import functional
from tests.ops import references as ref
from tests.ops.row import N, Op, real

X, WIDE, CUBE, EVEN = real(N, 7), real(N, 7, low=-8, high=8), real(N, 4, 5), real(N, 4, 6)


def curve(op, like, *arguments, **options):
    return Op(op, like, WIDE, *arguments, edges=True, **options)


def gated(gate):
    """x * gate(x), which tends to zero on the left."""
    return lambda x: np.where(x == -np.inf, 0, x * gate(x))


def in_own_dtype(like):
    return lambda x: np.asarray(like(x)).astype(x.dtype)


def leaky(x, slope):
    return np.where(x > 0, x, slope * x)


def elu(x, alpha=1.0, rate=1.0):
    return np.where(x > 0, x, alpha * np.expm1(x * rate))


def selu(x):
    return 1.0507009873554805 * elu(x, 1.6732632423543772)


def ramp(x):
    return np.clip(x + 3, 0, 6) / 6


def softplus(x):
    return np.logaddexp(0, x)


def hardshrink(x, width):
    return np.where(abs(x) <= width, 0, x)


def softshrink(x, width):
    return np.sign(x) * np.maximum(abs(x) - width, 0)


def glu(x, axis):
    values, gates = np.split(x, 2, axis)
    return values * ref.sigmoid(gates)


silu, mish = gated(ref.sigmoid), gated(lambda x: np.tanh(softplus(x)))

# fmt: off
OPS = [
    curve(ops.relu, lambda x: np.maximum(x, 0), kinds="if"),
    curve(ops.relu6, lambda x: np.clip(x, 0, 6)),
    curve(ops.leaky_relu, in_own_dtype(lambda x: leaky(x, 0.2)), kinds="if"),
    Op(ops.prelu, lambda x, w: leaky(x, w[:, None]), CUBE, real(4)),
    Op(ops.prelu, leaky, real(N), real(1)),
    curve(ops.elu, elu),
    curve(ops.Elu(), elu),
    curve(ops.celu, lambda x: elu(x, 2, 0.5), 2.0),
    Op(ops.CeLU(-2.0), lambda x: elu(x, -2, -0.5), X),
    curve(ops.selu, in_own_dtype(selu), kinds="if"),
    Op(ops.gelu, ref.gelu, WIDE),
    Op(ops.gelu, ref.tanh_gelu, WIDE, "tanh"),
    Op(ops.GeLU(), ref.tanh_gelu, X),
    curve(ops.fast_gelu, gated(lambda x: ref.sigmoid(1.702 * x))),
    curve(ops.silu, silu),
    Op(ops.silu, lambda z: z / (1 + np.exp(-z)), X, kinds="c"),
    curve(ops.mish, mish),
    curve(ops.hardsigmoid, in_own_dtype(ramp), kinds="if"),
    curve(ops.hardswish, in_own_dtype(gated(ramp)), kinds="if"),
    curve(ops.hardtanh, lambda x: np.clip(x, -1, 2), -1, 2, kinds="if"),
    curve(ops.threshold, lambda x: np.where(x <= 1, 5, x), 1, 5, kinds="if"),
    curve(ops.hardshrink, lambda x: hardshrink(x, 0.5)),
    curve(ops.HShrink(2), lambda x: hardshrink(x, 2)),
    curve(ops.softshrink, lambda x: softshrink(x, 0.5)),
    curve(ops.SoftShrink(2), lambda x: softshrink(x, 2)),
    Op(ops.tanhshrink, lambda x: x - np.tanh(x), WIDE, kinds="if"),
    curve(ops.softsign, lambda x: np.where(np.isinf(x), np.sign(x), x / (1 + abs(x)))),
    curve(ops.logsigmoid, lambda x: -softplus(-x)),
    curve(ops.softplus, softplus),
    curve(ops.softplus, lambda x: np.where(2 * x > 3, x, softplus(2 * x) / 2), 2, 3),
    curve(ops.Softplus(), softplus),
    Op(ops.inplace_sigmoid, ref.sigmoid, X, writes=1),
    Op(ops.glu, lambda x: glu(x, -1), EVEN),
    Op(ops.GLU(1), lambda x: glu(x, 1), EVEN),
    Op(ops.swiglu, lambda x: silu(x[:, :2]) * x[:, 2:], EVEN, 1),
    Op(ops.softmax, ref.softmax, real(N, 37)),
    Op(ops.Softmax(1), lambda x: ref.softmax(x, 1), CUBE),
    Op(ops.softmin, lambda x: ref.softmax(-x, 1), CUBE, (1,)),
    Op(ops.log_softmax, ref.log_softmax, real(N, 37)),
    Op(ops.LogSoftmax(0), lambda x: ref.log_softmax(x, 0), real(5, N)),
    Op(ops.LogSoftmaxExt(), lambda x: ref.log_softmax(x, 0), real(2, N, 4)),
]

MINT = [
    Op(functional.relu_, lambda x: np.maximum(x, 0), X, writes=1),
    Op(functional.relu6, lambda x: np.clip(x, 0, 6), WIDE, True, kinds="if", writes=1),
    Op(functional.leaky_relu, lambda x: leaky(x, 0.01), X),
    curve(functional.elu, lambda x: elu(x, 0.5), 0.5),
    Op(functional.elu_, lambda x: elu(x, 2), X, 2.0, writes=1),
    Op(functional.selu, selu, X),
    Op(functional.gelu, ref.tanh_gelu, X, approximate="tanh"),
    Op(functional.silu, silu, X, True, writes=1),
    Op(functional.mish, mish, X),
    Op(functional.logsigmoid, lambda x: -softplus(-x), X),
    Op(functional.glu, lambda x: glu(x, 1), EVEN, 1),
    curve(functional.hardtanh, lambda x: np.clip(x, -1, 1), kinds="if"),
    Op(functional.hardtanh_, lambda x: np.clip(x, 0, 1), X, 0, writes=1),
    Op(functional.threshold, lambda x: np.where(x <= 0.5, -1, x), X, 0.5, -1),
    Op(functional.threshold_, lambda x: np.where(x <= 0, 3, x), X, 0, 3, writes=1),
    Op(functional.softmax, ref.softmax, CUBE),
    Op(functional.log_softmax, lambda x: ref.log_softmax(x, 1), real(N, 3, 2, 2)),
    Op(mint.softmax, lambda x: ref.softmax(x, 1), CUBE, 1),
]
# fmt: on
