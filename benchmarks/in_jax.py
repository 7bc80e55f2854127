"""The workloads in JAX: one jitted step with donated buffers, convolutions channels-last."""

from functools import partial

import jax
import jax.numpy as jnp
from jax import lax

import workloads as w


class Layers:
    """Layers that make their parameters on the first pass and read them, in order, on later ones."""

    def __init__(self, params=None):
        self.params = [] if params is None else params
        self._given, self._draw = None if params is None else iter(params), w.Weights()

    def _next(self, make):
        if self._given is not None:
            return next(self._given)
        self.params.append(jnp.asarray(make()))
        return self.params[-1]

    def matrix(self, *shape, axes=None):
        return self._next(lambda: self._draw(*shape).transpose(axes or range(len(shape))))

    def vector(self, size, value):
        return self._next(lambda: jnp.full(size, value, jnp.float32))

    def dense(self, x, width):
        return x @ self.matrix(width, x.shape[-1], axes=(1, 0)) + self.vector(width, 0)

    def conv(self, x, width, kernel, stride=1, pad=0, groups=1):
        weight = self.matrix(width, x.shape[-1] // groups, kernel, kernel, axes=(2, 3, 1, 0))
        return lax.conv_general_dilated(
            x,
            weight,
            (stride,) * 2,
            [(pad, pad)] * 2,
            dimension_numbers=("NHWC", "HWIO", "NHWC"),
            feature_group_count=groups,
        )

    def norm(self, x, axes):
        mean, variance = (x.mean(axes, keepdims=True), x.var(axes, keepdims=True)) if axes else (0.0, 1.0)
        return (x - mean) * lax.rsqrt(variance + 1e-5) * self.vector(x.shape[-1], 1) + self.vector(
            x.shape[-1], 0
        )


def mlp(n, x, width, **_):
    return n.dense(jax.nn.relu(n.dense(jax.nn.relu(n.dense(x, width)), width)), 10)


def lenet(n, x, **_):
    for width in (6, 16):
        x = lax.reduce_window(
            jax.nn.relu(n.conv(x, width, 5)), -jnp.inf, lax.max, (1, 2, 2, 1), (1, 2, 2, 1), "VALID"
        )
    x = x.transpose(0, 3, 1, 2).reshape(len(x), -1)
    return n.dense(jax.nn.relu(n.dense(jax.nn.relu(n.dense(x, 120)), 84)), 10)


def resnet(n, x, width, statistics=(0, 1, 2), **_):
    def conv_norm(x, width, kernel, stride):
        return n.norm(n.conv(x, width, kernel, stride, kernel // 2), statistics)

    x = jax.nn.relu(conv_norm(x, width, 3, 1))
    for scale, stride in ((1, 1), (1, 1), (2, 2), (2, 1), (4, 2), (4, 1), (8, 2), (8, 1)):
        y = conv_norm(jax.nn.relu(conv_norm(x, scale * width, 3, stride)), scale * width, 3, 1)
        x = jax.nn.relu(y + (conv_norm(x, scale * width, 1, stride) if stride > 1 else x))
    return n.dense(x.mean((1, 2)), 10)


def trained_conv_norm(n, x, width, kernel, stride=1, groups=1):
    return n.norm(n.conv(x, width, kernel, stride, kernel // 2, groups), (0, 1, 2))


def mobilenet(n, x, **_):
    x = jax.nn.relu6(trained_conv_norm(n, x, 32, 3, 2))
    for expansion, width, blocks, stride in w.MOBILENET_STAGES:
        for i in range(blocks):
            wide = x.shape[-1] * expansion
            y = jax.nn.relu6(trained_conv_norm(n, x, wide, 1)) if expansion > 1 else x
            y = jax.nn.relu6(trained_conv_norm(n, y, wide, 3, 1 if i else stride, wide))
            y = trained_conv_norm(n, y, width, 1)
            x = x + y if i else y
    return n.dense(jax.nn.relu6(trained_conv_norm(n, x, 1280, 1)).mean((1, 2)), 1000)


def resnet50(n, x, **_):
    x, edges = jax.nn.relu(trained_conv_norm(n, x, 64, 7, 2)), ((0, 0), (1, 1), (1, 1), (0, 0))
    x = lax.reduce_window(x, -jnp.inf, lax.max, (1, 3, 3, 1), (1, 2, 2, 1), edges)
    for inner, blocks, stride in w.RESNET50_STAGES:
        for i in range(blocks):
            y = jax.nn.relu(trained_conv_norm(n, x, inner, 1))
            y = jax.nn.relu(trained_conv_norm(n, y, inner, 3, 1 if i else stride))
            y = trained_conv_norm(n, y, 4 * inner, 1)
            x = jax.nn.relu(y + (x if i else trained_conv_norm(n, x, 4 * inner, 1, stride)))
    return n.dense(x.mean((1, 2)), 1000)


def gpt(n, tokens, width, heads, layers, vocab, **_):
    x = n.matrix(vocab, width)[tokens]
    for _ in range(layers):
        q, k, v = jnp.moveaxis(n.dense(n.norm(x, -1), 3 * width).reshape(*tokens.shape, 3, heads, -1), 2, 0)
        x = x + n.dense(jax.nn.dot_product_attention(q, k, v, is_causal=True).reshape(x.shape), width)
        x = x + n.dense(jax.nn.gelu(n.dense(n.norm(x, -1), 4 * width)), width)
    return n.dense(n.norm(x, -1), vocab).reshape(-1, vocab)


def next_token(n, token, position, caches, width, heads, length, vocab, **_):
    x, updated = n.matrix(vocab, width)[token], []
    for cache in caches:
        q, k, v = n.dense(n.norm(x, -1), 3 * width).reshape(3, heads, -1)
        keys, values = cache[0].at[:, position[0]].set(k), cache[1].at[:, position[0]].set(v)
        updated.append((keys, values))
        scores = jnp.einsum("hd,hld->hl", q, keys) * (width // heads) ** -0.5
        weights = jax.nn.softmax(jnp.where(jnp.arange(length) <= position, scores, -1e9))
        x = x + n.dense(jnp.einsum("hl,hld->hd", weights, values).reshape(1, -1), width)
        x = x + n.dense(jax.nn.gelu(n.dense(n.norm(x, -1), 4 * width)), width)
    logits = n.dense(n.norm(x, -1), vocab)
    return logits.argmax(-1), logits.max(), updated


def decoder(jit, first, positions, size):
    shape = size["heads"], size["length"], size["width"] // size["heads"]
    caches, first_pass = [(jnp.zeros(shape), jnp.zeros(shape)) for _ in range(size["layers"])], Layers()
    next_token(first_pass, first, positions[0], caches, **size)
    advance = jit(lambda params, *state: next_token(Layers(params), *state, **size), donate_argnums=3)

    def with_caches(token, position):
        nonlocal caches
        token, logit, caches = advance(first_pass.params, token, position, caches)
        return token, logit

    return lambda: float(w.decode(with_caches, first, positions))


def lstm(n, tokens, width, vocab, **_):
    def direction(x, reverse):
        gates_in = n.dense(x, 4 * width)
        weight, bias = n.matrix(4 * width, width, axes=(1, 0)), n.vector(4 * width, 0)

        def cell(state, gates):
            i, f, g, o = jnp.split(gates + state[0] @ weight + bias, 4, -1)
            c = jax.nn.sigmoid(f) * state[1] + jax.nn.sigmoid(i) * jnp.tanh(g)
            h = jax.nn.sigmoid(o) * jnp.tanh(c)
            return (h, c), h

        return lax.scan(cell, (jnp.zeros((x.shape[1], width)),) * 2, gates_in, reverse=reverse)[1]

    x = n.matrix(vocab, width)[tokens.T]
    for _ in range(2):
        x = jnp.concatenate([direction(x, False), direction(x, True)], -1)
    return n.dense(x.mean(0), 2)


def pinn(n, x, width, **_):
    for _ in range(3):
        x = jnp.tanh(n.dense(x, width))
    return n.dense(x, 1)


NETS = {"mlp": mlp, "lenet": lenet, "resnet": resnet, "infer": resnet, "gpt": gpt, "lstm": lstm, "pinn": pinn}
NETS |= {"mobilenet": mobilenet, "resnet50": resnet50}


def momentum(rate, p, g, m, v, count):
    m = w.MOMENTUM * m + g
    return p - rate * m, m, v


def adam(p, g, m, v, count):
    m, v = 0.9 * m + 0.1 * g, 0.999 * v + 0.001 * g * g
    return p - w.ADAM_RATE * (m / (1 - 0.9**count)) / (jnp.sqrt(v / (1 - 0.999**count)) + 1e-8), m, v


def build(workload, size, compiled):
    """Returns a function that runs one step and gives its result as a float."""
    jit = jax.jit if compiled else lambda f, **_: f
    data = [jnp.asarray(a.transpose(0, 2, 3, 1) if a.ndim == 4 else a) for a in w.inputs(workload, size)]
    if workload == "stencil":
        advance = jit(w.shallow_water)
        return lambda: float(jax.device_get(advance(*data)[1])[0, 0])
    if workload == "chain":
        run = jit(lambda x: w.chain(x, size["ops"]).sum())
        return lambda: float(run(*data))
    if workload == "decode":
        return decoder(jit, data[0], [p[None] for p in data[1]], size)

    net, first_pass = NETS[workload], Layers()
    net(first_pass, data[0][:1], **size)
    params = first_pass.params
    if workload == "infer":
        forward = jit(lambda params, x: net(Layers(params), x, statistics=None, **size).sum())
        return lambda: float(forward(params, *data))

    def loss_of(params, x, y):
        if workload == "pinn":
            slope = jax.grad(lambda x: net(Layers(params), x, **size).sum())
            return ((jax.grad(lambda x: slope(x).sum())(x) - y) ** 2).mean()
        return -jnp.take_along_axis(jax.nn.log_softmax(net(Layers(params), x, **size)), y[:, None], 1).mean()

    rule = partial(momentum, w.MOMENTUM_RATES[workload]) if workload in w.MOMENTUM_RATES else adam

    def update(state, x, y):
        params, first, second, count = state
        loss, grads = jax.value_and_grad(loss_of)(params, x, y)
        moved = [rule(*each, count) for each in zip(params, grads, first, second, strict=True)]
        return (*map(list, zip(*moved, strict=True)), count + 1), loss

    update = jit(update, donate_argnums=0)
    state = (params, [jnp.zeros_like(p) for p in params], [jnp.zeros_like(p) for p in params], jnp.float32(1))

    def step():
        nonlocal state
        state, loss = update(state, *data)
        return float(loss)

    return step
