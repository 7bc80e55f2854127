"""The published update rules in float64. Each maps a weight, its gradient, the rate, the step (from 1) and
a dict of state to the new weight. The gradient already has its decay, except for those in `DECOUPLED`."""

import numpy as np
from numpy.linalg import norm


def mean(state, key, sample, keeping, start=0):
    state[key] = keeping * state.get(key, start) + (1 - keeping) * sample
    return state[key]


def total(state, key, term, start=0, keeping=1):
    state[key] = keeping * state.get(key, start) + term
    return state[key]


def shrunk(x, amount):
    return np.sign(x) * np.maximum(abs(x) - amount, 0)


def momentum(w, g, lr, t, s, momentum=0, dampening=0, nesterov=False, use_nesterov=False):
    v = total(s, "v", g * (1 - dampening * (t > 1)), keeping=momentum)
    return w - lr * (g + momentum * v if nesterov or use_nesterov else v)


def adam(w, g, lr, t, s, betas=(0.9, 0.999), eps=1e-8, amsgrad=False):
    """As in the paper, and in PyTorch."""
    m, v = mean(s, "m", g, betas[0]), mean(s, "v", g * g, betas[1])
    if amsgrad:
        v = s["peak"] = np.maximum(s.get("peak", 0), v)
    return w - lr * m / (1 - betas[0] ** t) / (np.sqrt(v / (1 - betas[1] ** t)) + eps)


def folded_adam(w, g, lr, t, s, eps=1e-8, amsgrad=False):
    return adam(w, g, lr, t, s, eps=eps / np.sqrt(1 - 0.999**t), amsgrad=amsgrad)


def adamw(w, g, lr, t, s, decay, **settings):
    return adam(w * (1 - lr * decay), g, lr, t, s, **settings)


def adam_weight_decay(w, g, lr, t, s, decay):
    return w - lr * (mean(s, "m", g, 0.9) / (np.sqrt(mean(s, "v", g * g, 0.999)) + 1e-6) + decay * w)


def lamb(w, g, lr, t, s, decay):
    direction = -adam(0, g, 1, t, s, eps=1e-6) + decay * w
    return w - lr * norm(w) / norm(direction) * direction


def adafactor(w, g, lr, t, s, decay, beta1=0.9, relative_step=True, warmup_init=False, scale_parameter=True):
    def rms(x):
        return np.sqrt(np.mean(x * x))

    keeping = 1 - t**-0.8
    if w.ndim > 1:
        rows = mean(s, "rows", (g * g).sum(-1, keepdims=True), keeping)
        v = rows * mean(s, "columns", (g * g).sum(-2, keepdims=True), keeping) / rows.sum(-2, keepdims=True)
    else:
        v = mean(s, "v", g * g, keeping)
    lr = min(1e-6 * t if warmup_init else 0.01, t**-0.5) if relative_step else lr
    lr *= max(1e-3, rms(w)) if scale_parameter else 1
    step = g / np.sqrt(v)
    return w * (1 - lr * decay) - mean(s, "m", lr * step / max(1, rms(step)), beta1 or 0)


def adagrad(w, g, lr, t, s, accum=0, lr_decay=0, eps=0, l1=0, l2=0):
    rate = lr / (1 + (t - 1) * lr_decay) / (np.sqrt(total(s, "s", g * g, accum)) + eps)
    return shrunk(w - rate * g, rate * l1) / (1 + rate * l2)


def ftrl(w, g, lr, t, s, l1=0, l2=0):
    before, after = np.sqrt(s.get("n", 0.1)), np.sqrt(total(s, "n", g * g, 0.1))
    return -shrunk(total(s, "z", g - (after - before) / lr * w), l1) / (after / lr + 2 * l2)


def adadelta(w, g, lr, t, s):
    step = g * np.sqrt((s.get("d", 0) + 1e-6) / (mean(s, "v", g * g, 0.9) + 1e-6))
    mean(s, "d", step * step, 0.9)
    return w - lr * step


def rms_prop(w, g, lr, t, s, momentum=0, centered=False):
    v = mean(s, "v", g * g, 0.9, start=1) - centered * mean(s, "g", g, 0.9) ** 2
    return w - total(s, "m", lr * g / np.sqrt(v + 1e-10), keeping=momentum)


def torch_rms_prop(w, g, lr, t, s, eps, momentum=0, centered=False):
    v = mean(s, "v", g * g, 0.99) - centered * mean(s, "g", g, 0.99) ** 2
    return w - lr * total(s, "m", g / (np.sqrt(v) + eps), keeping=momentum)


def adamax(w, g, lr, t, s):
    s["u"] = np.maximum(0.999 * s.get("u", 0), abs(g))
    return w - lr / (1 - 0.9**t) * mean(s, "m", g, 0.9) / (s["u"] + 1e-8)


def rprop(w, g, lr, t, s, step_sizes):
    agreement = g * s.get("g", 0)
    s["size"] = np.clip(
        s.get("size", lr) * np.select([agreement > 0, agreement < 0], [1.2, 0.5], 1), *step_sizes
    )
    s["g"] = g * (agreement >= 0)
    return w - s["size"] * np.sign(s["g"])


def asgd(w, g, lr, t, s, lambd):
    eta, s["eta"] = s.get("eta", lr), lr / (1 + lambd * lr * t) ** 0.75
    return w * (1 - lambd * eta) - eta * g


def nadam(w, g, lr, t, s):
    mu = 0.9 * (1 - 0.5 * 0.96 ** (0.004 * np.arange(1, t + 2)))
    m = mu[t] * mean(s, "m", g, 0.9) / (1 - mu.prod()) + (1 - mu[t - 1]) * g / (1 - mu[:t].prod())
    return w - lr * m / (np.sqrt(mean(s, "v", g * g, 0.999) / (1 - 0.999**t)) + 1e-8)


def radam(w, g, lr, t, s):
    m, v = mean(s, "m", g, 0.9) / (1 - 0.9**t), mean(s, "v", g * g, 0.999)
    top = 2 / 0.001 - 1
    rho = top - 2 * t * 0.999**t / (1 - 0.999**t)
    if rho <= 5:
        return w - lr * m
    r = np.sqrt((rho - 4) * (rho - 2) * top / ((top - 4) * (top - 2) * rho))
    return w - lr * m * r * np.sqrt(1 - 0.999**t) / (np.sqrt(v) + 1e-8)


def lars(w, g, lr, t, s, decay, use_clip=False):
    trust = 0.01 * norm(w) / (norm(g) + decay * norm(w) + 1e-5)
    trust = 1 if w.ndim == 1 else min(trust / lr, 1) if use_clip else trust  # The one vector is a bias.
    return momentum(w, trust * (g + decay * w), lr, t, s, 0.9)


DECOUPLED = (adamw, adam_weight_decay, lamb, adafactor, lars)
