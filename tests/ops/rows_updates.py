"""Rows for the optimizer operators. `STATES` has, for each, the reference for all that it overwrites."""

from functools import partial

import numpy as np

from ascus import Tensor, ops
from tests.ops.row import N, Op, chances, positive, real

X, POSITIVE, RATE = real(4, 3), positive(4, 3), chances()
ROWS, LISTED = real(3, 3), Tensor([2, 0, 2])
STATES = {}


def update(op, like, *arguments, writes, gives=None, **options):
    row = Op(op, lambda *inputs: like(*inputs)[:gives], *arguments, writes=writes, slack=4, **options)
    STATES[row] = like
    return row


def summed(grad, var):
    dense = np.zeros_like(var)
    np.add.at(dense, [2, 0, 2], grad)
    return dense


def on_rows(rule):
    """The rule, for a last operand that is the gradient of the rows in LISTED."""

    def like(*operands):
        *state, grad = operands
        is_listed = np.isin(np.arange(4), [0, 2])[:, None]
        results = rule(*state, summed(grad, state[0]))
        return [np.where(is_listed, new, old) for new, old in zip(results, state, strict=True)]

    return like


def shrunk(x, by):
    return np.sign(x) * np.maximum(abs(x) - by, 0)


def momentum(w, v, g, rate=0.1, nesterov=False):
    v = 0.9 * v + g
    return w - rate * (g + 0.9 * v if nesterov else v), v


def keras_momentum(w, v, g):
    v = 0.9 * v - 0.1 * g
    return w + 0.9 * v - 0.1 * g, v


def sgd(w, g, v, fresh):
    g = g + 0.2 * w
    v = np.where(fresh > 0, g, 0.9 * v + 0.7 * g)
    return w - 0.1 * v, v, np.zeros_like(fresh)


def adam(w, m, v, g, nesterov=False, peak=None):
    m, v = 0.8 * m + 0.2 * g, 0.9 * v + 0.1 * g**2
    spread = v if peak is None else np.maximum(v, peak)
    w = w - 0.1 * np.sqrt(1 - 0.81) / (1 - 0.64) * (0.8 * m + 0.2 * g if nesterov else m) / (
        spread**0.5 + 0.01
    )
    return (w, m, v) if peak is None else (w, m, v, spread)


def adam_weight_decay(w, m, v, g):
    _, m, v = adam(w, m, v, g)
    return w - 0.1 * (m / (v**0.5 + 0.01) + 0.3 * w), m, v


def adamax(w, m, v, g):
    m, v = 0.8 * m + 0.2 * g, np.maximum(0.9 * v, abs(g))
    return w - 0.1 / (1 - 0.64) * m / (v + 0.01), m, v


def adadelta(w, squares, steps, g):
    squares = 0.9 * squares + 0.1 * g**2
    step = ((steps + 0.01) / (squares + 0.01)) ** 0.5 * g
    return w - 0.1 * step, squares, 0.9 * steps + 0.1 * step**2


def adagrad(w, squares, g, epsilon=0):
    return w - 0.1 * g / ((squares + g**2) ** 0.5 + epsilon), squares + g**2


def dual_averaging(w, total, squares, g):
    return (
        -0.1 * shrunk(total + g, 0.2 * 3) / (0.3 * 3 * 0.1 + (squares + g**2) ** 0.5),
        total + g,
        squares + g**2,
    )


def proximal(w, g, rate=0.1):
    return (shrunk(w - rate * g, rate * 2) / (1 + rate * 3),)


def proximal_adagrad(w, squares, g):
    return *proximal(w, g, 0.1 / (squares + g**2) ** 0.5), squares + g**2


def ftrl(w, squares, linear, g, shrinkage=0):
    grown = squares + g**2
    linear = linear + g + 2 * shrinkage * w - (grown**0.6 - squares**0.6) / 0.5 * w
    return (np.clip(linear, -0.4, 0.4) - linear) / (grown**0.6 / 0.5 + 2 * 0.3), grown, linear


def rms_prop(w, squares, moment, g, mean=0):
    squares = 0.9 * squares + 0.1 * g**2
    moment = 0.5 * moment + 0.1 * g / (squares - mean**2 + 0.01) ** 0.5
    return w - moment, squares, moment


def centered(w, mean, squares, moment, g):
    mean = 0.9 * mean + 0.1 * g
    w, squares, moment = rms_prop(w, squares, moment, g, mean)
    return w, mean, squares, moment


def by_sign(w, m, g, gain):
    m = 0.9 * m + 0.1 * g
    return w - 0.1 * gain(0.7 * np.sign(g * m)) * g, m


def lars(w, g, w_squares, g_squares):
    trust = 0.2 * w_squares**0.5 / (g_squares**0.5 + 0.3 * w_squares**0.5 + 0.01)
    return (g + 0.3 * w) * np.minimum(trust / 0.5, 1)


def adafactor(g, w, m, rows, columns, v):
    squares, rms = g**2 + 0.01, lambda x: np.mean(x**2) ** 0.5
    if w.ndim == 1:
        step = g / (0.8 * v + 0.2 * squares) ** 0.5
        return w - 0.1 * step / np.maximum(rms(step) / 0.5, 1)
    rows, columns = 0.8 * rows + 0.2 * squares.mean(1), 0.8 * columns + 0.2 * squares.mean(0)
    step, rate = g / np.outer(rows / rows.mean(), columns) ** 0.5, 0.1 * rms(w)
    return w - (0.9 * m + 0.1 * rate * step / np.maximum(rms(step) / 0.5, 1)) - 0.2 * rate * w


ADAM, MEAN, FTRL = (0.64, 0.81, 0.1, 0.8, 0.9, 0.01), real(4, 3, low=-0.3, high=0.3), (0.5, 0.4, 0.3)
FACTOR = (0.01, 0.001), 0.5, 0.9, 0.8, 0.2, 0.1

# fmt: off
DENSE = [
    update(ops.ApplyGradientDescent(), lambda w, rate, g: (w - rate * g,), X, RATE, X, writes=1, kinds="fc"),
    update(ops.ApplyProximalGradientDescent(), proximal, X, 0.1, 2.0, 3.0, X, writes=1),
    update(ops.ApplyMomentum(), lambda w, v, rate, g: momentum(w, v, g, rate), X, X, chances(1), X, 0.9, writes=2, gives=1, kinds="fc"),
    update(ops.ApplyMomentum(True, gradient_scale=2.0), lambda w, v, g: momentum(w, v, 2 * g, nesterov=True), X, X, 0.1, X, 0.9, writes=2, gives=1),
    update(ops.ApplyKerasMomentum(use_nesterov=True), keras_momentum, X, X, 0.1, X, 0.9, writes=2),
    update(ops.FusedWeightScaleApplyMomentum(), lambda w, v, g: momentum(w, v, (g + 0.2 * w) * 0.5), 0.2, 0.5, X, X, 0.1, X, 0.9, writes=2, gives=1),
    update(ops.ApplyAdadelta(), adadelta, X, POSITIVE, POSITIVE, 0.1, 0.9, 0.01, X, writes=3),
    update(ops.ApplyAdagrad(False), lambda w, a, g: (w - 0.1 * g / a**0.5, a), X, POSITIVE, 0.1, X, writes=2),
    update(ops.ApplyAdagradV2(0.5), partial(adagrad, epsilon=0.5), X, POSITIVE, 0.1, X, writes=2),
    update(ops.ApplyAdagradDA(), dual_averaging, X, X, POSITIVE, X, 0.1, 0.2, 0.3, Tensor(3), writes=3, gives=1),
    update(ops.ApplyProximalAdagrad(), proximal_adagrad, X, POSITIVE, 0.1, 2.0, 3.0, X, writes=2),
    update(ops.ApplyFtrl(), ftrl, X, POSITIVE, X, X, *FTRL, -0.6, writes=3, gives=1),
    update(ops.ApplyRMSProp(), rms_prop, X, POSITIVE, X, 0.1, X, 0.9, 0.5, 0.01, writes=3, gives=1),
    update(ops.ApplyCenteredRMSProp(), centered, X, MEAN, POSITIVE, X, X, 0.1, 0.9, 0.5, 0.01, writes=4, gives=1),
    update(ops.ApplyAddSign(), partial(by_sign, gain=lambda s: 1.5 + s), X, X, 0.1, 1.5, 0.7, 0.9, X, writes=2),
    update(ops.ApplyPowerSign(), partial(by_sign, gain=lambda s: np.exp(1.5 * s)), X, X, 0.1, 1.5, 0.7, 0.9, X, writes=2),
    update(ops.Adam(), adam, *[real(N, 3)] * 2, positive(N, 3), *ADAM, real(N, 3), writes=3),
    update(ops.AdamWeightDecay(), adam_weight_decay, X, X, POSITIVE, *ADAM[2:], 0.3, X, writes=3),
    update(ops.FusedCastAdamWeightDecay(), lambda w, m, v, g: adam_weight_decay(w, m, v, g / 2), X, X, POSITIVE, *ADAM[2:], 0.3, X, 2.0, writes=3),
    update(ops.ApplyAdaMax(), adamax, X, X, POSITIVE, 0.64, *ADAM[2:], X, writes=3),
    update(ops.ApplyAdamWithAmsgradV2(), lambda w, m, v, peak, g: adam(w, m, v, g, peak=peak), X, X, POSITIVE, POSITIVE, *ADAM, X, writes=4),
    update(ops.ApplyAdamWithAmsgrad(*ADAM[3:]), lambda w, m, v, peak, g: adam(w, m, v, g, peak=peak), X, X, POSITIVE, POSITIVE, *ADAM[:3], X, writes=4),
    Op(ops.SGD(0.3, 0.2), lambda *operands: sgd(*operands)[0], X, X, 0.1, X, 0.9, X, writes=4),
    Op(ops.AdamNoUpdateParam(use_nesterov=True), lambda m, v, g: adam(0, m, v, g, True)[0], X, POSITIVE, *ADAM, X, writes=2, slack=4),
    Op(ops.LARSUpdate(0.01, 0.2, True), lars, X, X, positive(), positive(), 0.3, 0.5),
    Op(ops.FusedAdaFactor(True, True, True), adafactor, *FACTOR, X, X, X, positive(4), positive(3), X, writes=6, slack=4),
    Op(ops.FusedAdaFactorWithGlobalNorm(), lambda g, *state: adafactor(g / 2, *state), *FACTOR, *[real(4)] * 5, positive(4), 2.0, writes=6, slack=4),
]

SPARSE = [
    update(ops.SparseApplyAdagrad(0.1), on_rows(adagrad), X, POSITIVE, ROWS, LISTED, writes=2),
    update(ops.SparseApplyAdagradV2(0.1, 0.5), on_rows(partial(adagrad, epsilon=0.5)), X, POSITIVE, ROWS, LISTED, writes=2),
    update(ops.SparseApplyAdagradDA(), on_rows(dual_averaging), X, X, POSITIVE, ROWS, LISTED, 0.1, 0.2, 0.3, 3, writes=3, gives=1),
    update(ops.SparseApplyAdadelta(0.01), on_rows(adadelta), X, POSITIVE, POSITIVE, 0.1, 0.9, ROWS, LISTED, writes=3),
    update(ops.SparseApplyMomentum(use_nesterov=True), on_rows(partial(momentum, nesterov=True)), X, X, 0.1, ROWS, LISTED, 0.9, writes=2, gives=1),
    update(ops.SparseApplyRMSProp(0.9, 0.5, 0.01), on_rows(rms_prop), X, POSITIVE, X, 0.1, ROWS, LISTED, writes=3),
    update(ops.SparseApplyCenteredRMSProp(), on_rows(centered), X, MEAN, POSITIVE, X, 0.1, 0.9, 0.5, 0.01, ROWS, LISTED, writes=4, gives=1),
    update(ops.SparseApplyProximalGradientDescent(), on_rows(proximal), X, 0.1, 2.0, 3.0, ROWS, LISTED, writes=1),
    *(update(kind(), on_rows(proximal_adagrad), X, POSITIVE, 0.1, 2.0, 3.0, ROWS, LISTED, writes=2) for kind in (ops.SparseApplyProximalAdagrad, ops.FusedSparseProximalAdagrad)),
    *(update(kind(*FTRL, -0.6), on_rows(ftrl), X, POSITIVE, X, ROWS, LISTED, writes=3) for kind in (ops.SparseApplyFtrl, ops.FusedSparseFtrl)),
    update(ops.SparseApplyFtrlV2(*FTRL, 0.2, -0.6), on_rows(partial(ftrl, shrinkage=0.2)), X, POSITIVE, X, ROWS, LISTED, writes=3),
    update(ops.FusedSparseLazyAdam(), on_rows(adam), X, X, POSITIVE, *ADAM, ROWS, LISTED, writes=3),
    update(ops.FusedSparseAdam(use_nesterov=True), lambda w, m, v, g: adam(w, m, v, summed(g, w), True), X, X, POSITIVE, *ADAM, ROWS, LISTED, writes=3),
]
# fmt: on
