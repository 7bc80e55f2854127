"""The textbook formulas for ops that NumPy lacks."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

erf = np.vectorize(math.erf, otypes=[float])


def sigmoid(x):
    return np.exp(-np.logaddexp(0, -x))


def gelu(x):
    return x * (1 + erf(x / math.sqrt(2))) / 2


def tanh_gelu(x):
    return x * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))) / 2


def log_softmax(x, axis=-1):
    return x - np.log(np.exp(x).sum(axis, keepdims=True))


def softmax(x, axis=-1):
    return np.exp(log_softmax(x, axis))


def mean(x, axis=None, keepdims=False):
    """Without NumPy's warning about an empty mean."""
    return x.sum(axis, keepdims=keepdims) / np.ones(x.shape).sum(axis, keepdims=keepdims)


def variance(x, axis, keepdims=False):
    return mean(np.abs(x - mean(x, axis, True)) ** 2, axis, keepdims)


def standardized(x, axis, epsilon):
    return (x - mean(x, axis, True)) / np.sqrt(variance(x, axis, True) + epsilon)


def per_channel(values, x):
    return values.reshape(-1, *[1] * (x.ndim - 2))


def batch_norm_training(x, gamma, beta):
    axes = (0, *range(2, x.ndim))
    result = standardized(x, axes, 1e-5) * per_channel(gamma, x) + per_channel(beta, x)
    return result, mean(x, axes), variance(x, axes)


def batch_norm_inference(x, gamma, beta, mean, variance):
    gamma, beta, mean, variance = (per_channel(values, x) for values in (gamma, beta, mean, variance))
    return (x - mean) / np.sqrt(variance + 1e-5) * gamma + beta


def windows(x, window, strides, dilations, before, after, fill):
    """[batch, channels, positions..., window...]."""
    padded = np.pad(x, [(0, 0), (0, 0), *zip(before, after, strict=True)], constant_values=fill)
    spans = [(size - 1) * dilation + 1 for size, dilation in zip(window, dilations, strict=True)]
    every = sliding_window_view(padded, spans, tuple(range(2, x.ndim)))
    return every[:, :, *(slice(None, None, step) for step in (*strides, *dilations))]


def conv(x, weight, strides, dilations, before, after, groups=1):
    rank = x.ndim - 2
    patches = windows(x, weight.shape[2:], strides, dilations, before, after, 0)
    summed = [1, *range(-rank, 0)]
    parts = zip(np.split(patches, groups, 1), np.split(weight, groups), strict=True)
    return np.moveaxis(np.concatenate([np.tensordot(p, w, (summed, summed)) for p, w in parts], -1), -1, 1)


def max_pool(x, window, *sliding):
    return windows(x, window, *sliding, -np.inf).max(tuple(range(-len(window), 0)))


def avg_pool(x, window, *sliding, count_padding):
    totals, counts = (
        windows(values, window, *sliding, fill).sum(tuple(range(-len(window), 0)))
        for values, fill in ((x, 0), (np.ones_like(x), count_padding))
    )
    return totals / counts


def adaptive_avg_pool(x, counts):
    for axis, count in zip((-2, -1), counts, strict=True):
        size = x.shape[axis]
        spans = [range(math.floor(i * size / count), math.ceil((i + 1) * size / count)) for i in range(count)]
        x = np.stack([mean(x.take(span, axis), axis) for span in spans], axis)
    return x


def attention(query, key, value, mask=0):
    return softmax(query @ key.swapaxes(-1, -2) * 0.3 + mask) @ value


def lstm(x, hidden, cell, weight_ih, weight_hh, bias=0, reverse=False):
    states = []
    for step in x[::-1] if reverse else x:
        i, f, g, o = np.split(step @ weight_ih.T + hidden @ weight_hh.T + bias, 4, -1)
        cell = sigmoid(f) * cell + sigmoid(i) * np.tanh(g)
        hidden = sigmoid(o) * np.tanh(cell)
        states.append((hidden, cell))
    return [np.stack(series[::-1] if reverse else series) for series in zip(*states, strict=True)]


def gru(x, hidden, weight_ih, weight_hh, bias_ih=0, bias_hh=0, reverse=False):
    states = []
    for step in x[::-1] if reverse else x:
        of_x, of_h = (
            np.split(step @ weight_ih.T + bias_ih, 3, -1),
            np.split(hidden @ weight_hh.T + bias_hh, 3, -1),
        )
        reset, update = sigmoid(of_x[0] + of_h[0]), sigmoid(of_x[1] + of_h[1])
        hidden = (1 - update) * np.tanh(of_x[2] + reset * of_h[2]) + update * hidden
        states.append(hidden)
    return np.stack(states[::-1] if reverse else states)


def momentum_update(weight, velocity, gradient, rate, momentum, nesterov=False):
    velocity = momentum * velocity + gradient
    return weight - rate * (gradient + momentum * velocity if nesterov else velocity), velocity


def adam_update(weight, mean, variance, gradient, rate, peak=None, nesterov=False):
    mean, variance = 0.9 * mean + 0.1 * gradient, 0.99 * variance + 0.01 * gradient**2
    divisor = variance if peak is None else np.maximum(peak, variance)
    step = (0.9 * mean + 0.1 * gradient if nesterov else mean) / (np.sqrt(divisor) + 1e-3)
    return (weight - rate * step, mean, variance) + (() if peak is None else (divisor,))


def picked(values, labels):
    """The element of each row, along axis 1, that its label names."""
    return np.take_along_axis(values, labels[:, None], 1)[:, 0]


def weighted_nll(log_chances, labels, weight, ignored, smoothing):
    surprise = -log_chances * per_channel(weight, log_chances)
    losses = (1 - smoothing) * picked(surprise, labels) + smoothing * mean(surprise, 1)
    return losses[labels != ignored].sum() / weight[labels[labels != ignored]].sum()


def binary_cross_entropy(chance, target, positive_weight=1):
    return -(positive_weight * target * np.log(chance + 1e-12) + (1 - target) * np.log(1 - chance + 1e-12))


def smooth_l1(x, y, beta):
    return np.where(abs(x - y) < beta, (x - y) ** 2 / (2 * beta), abs(x - y) - beta / 2)


def added_at(x, where, updates):
    result = x.copy()
    np.add.at(result, where, updates)
    return result


def replaced_at(x, where, updates):
    result = x.copy()
    result[where] = updates
    return result


def coordinates(indices):
    return tuple(np.moveaxis(indices, -1, 0))


def conv_transpose(x, weight, stride, padding, extra, dilation):
    """Each input pixel adds a copy of the kernel to the result."""
    reach = [(size - 1) * stride + 1 for size in x.shape[2:]]
    full = [span + (taps - 1) * dilation + extra for span, taps in zip(reach, weight.shape[2:], strict=True)]
    result = np.zeros((len(x), weight.shape[1], *full))
    for i, j in np.ndindex(weight.shape[2:]):
        shifted = result[:, :, i * dilation :, j * dilation :]
        shifted[:, :, : reach[0] : stride, : reach[1] : stride] += np.einsum(
            "nchw,co->nohw", x, weight[:, :, i, j]
        )
    return result[:, :, padding : full[0] - padding, padding : full[1] - padding]
