"""Transposed and mint convolutions, recurrent steps and transformers, against NumPy."""

import numpy as np
import pytest

import ascus
from ascus import Tensor, mint, nn
from tests.nn.helpers import assert_close, log_softmax, names, normal, sigmoid, value


def spread(x, weight, stride):
    """The whole transposed convolution, with room to spare at its end."""
    result = np.zeros(
        (
            len(x),
            weight.shape[1],
            *(stride * n + k for n, k in zip(x.shape[2:], weight.shape[2:], strict=True)),
        )
    )
    for at in np.ndindex(x.shape[2:]):
        window = (slice(stride * i, stride * i + k) for i, k in zip(at, weight.shape[2:], strict=True))
        result[(..., *window)] += np.tensordot(x[(..., *at)], weight, 1)
    return result


@pytest.mark.parametrize(
    ("kind", "rank", "settings", "kept"),
    [
        (nn.Conv1dTranspose, 1, (4, 2), slice(1, 7)),
        (nn.Conv2dTranspose, 2, (3, 2), slice(0, 6)),
        (nn.Conv2dTranspose, 2, (2, 3, "valid"), slice(0, 9)),
        (nn.Conv2dTranspose, 2, (3, 2, "pad", 1), slice(1, 6)),
        (nn.Conv3dTranspose, 3, (3, 2, "pad", 1, 1, 1, 1), slice(1, 7)),
    ],
)
def test_transposed_convolutions(mode, kind, rank, settings, kept):
    layer, x = kind(2, 3, *settings, has_bias=True, bias_init=0.5), normal(2, 2, *[3] * rank)
    weight = value(layer.weight).reshape(2, 3, *[settings[0]] * rank)
    assert_close(layer(Tensor(x)), spread(x, weight, settings[1])[(..., *[kept] * rank)] + 0.5)


def test_output_padding_is_zeros_in_nn_and_values_in_mint(mode):
    x, layer = normal(1, 2, 3, 3), nn.Conv2dTranspose(2, 3, 3, 2, "pad", 1, 1)
    whole = spread(x, value(layer.weight), 2)
    assert_close(layer(Tensor(x)), np.pad(whole[..., 1:6, 1:6], [(0, 0), (0, 0), (0, 1), (0, 1)]))
    other = mint.nn.ConvTranspose2d(2, 3, 3, 2, 1, 1, bias=False)
    other.weight.set_data(layer.weight)
    assert_close(other(Tensor(x)), whole[..., 1:7, 1:7])
    assert_close(other(Tensor(x), (5, 6)), whole[..., 1:6, 1:7])


@pytest.mark.parametrize(
    ("rank", "padding", "widths", "padding_mode", "numpy_mode"),
    [
        (1, "same", (0, 1), "circular", "wrap"),
        (2, 1, (1, 1), "reflect", "reflect"),
        (3, "same", (0, 1), "zeros", "constant"),
    ],
)
def test_mint_convolutions(mode, rank, padding, widths, padding_mode, numpy_mode):
    layer = getattr(mint.nn, f"Conv{rank}d")(2, 1, 2, padding=padding, padding_mode=padding_mode)
    x = normal(1, 2, *[3] * rank)
    padded = np.pad(x, [(0, 0)] * 2 + [widths] * rank, numpy_mode)
    patches = np.lib.stride_tricks.sliding_window_view(padded, layer.weight.shape)
    assert_close(layer(Tensor(x)), np.tensordot(patches, value(layer.weight), rank + 2) + value(layer.bias))


def projections(cell, x, h, suffix=""):
    return (
        v @ value(getattr(cell, f"weight_{side}{suffix}")).T + value(getattr(cell, f"bias_{side}{suffix}"))
        for v, side in ((x, "ih"), (h, "hh"))
    )


def test_recurrent_steps(mode):
    x, h, c = normal(2, 3), normal(2, 4), normal(2, 4, seed=1)
    cell = nn.RNNCell(3, 4, nonlinearity="relu")
    assert_close(cell(Tensor(x), Tensor(h)), np.maximum(sum(projections(cell, x, h)), 0))

    cell = nn.GRUCell(3, 4)
    (xr, xz, xn), (hr, hz, hn) = (np.split(part, 3, 1) for part in projections(cell, x, h))
    keep = sigmoid(xz + hz)
    assert_close(cell(Tensor(x), Tensor(h)), keep * h + (1 - keep) * np.tanh(xn + sigmoid(xr + hr) * hn))

    cell = nn.LSTMCell(3, 4)
    i, f, g, o = np.split(sum(projections(cell, x, h)), 4, 1)
    memory = sigmoid(f) * c + sigmoid(i) * np.tanh(g)
    actual = cell(Tensor(x), (Tensor(h), Tensor(c)))
    assert_close(actual[0], sigmoid(o) * np.tanh(memory))
    assert_close(actual[1], memory)


def test_rnn_in_both_directions(mode):
    layer, x = nn.RNN(3, 4, bidirectional=True), normal(5, 2, 3)
    expected = np.zeros((5, 2, 2, 4))
    for way, (suffix, times) in enumerate([("_l0", range(5)), ("_l0_reverse", range(4, -1, -1))]):
        h = np.zeros((2, 4))
        for time in times:
            h = expected[time, :, way] = np.tanh(sum(projections(layer, x[time], h, suffix)))
    output, final = layer(Tensor(x))
    assert_close(output, expected.reshape(5, 2, 8))
    assert_close(final, [expected[-1, :, 0], expected[0, :, 1]])


def dense(layer, x):
    return x @ value(layer.weight).T + value(layer.bias)


def attend(layer, x, memory, mask=0):
    weights = value(layer.in_proj_weight).reshape(3, 2, 2, 4)
    q, k, v = (np.einsum("btf,hdf->bhtd", *pair) for pair in zip((x, memory, memory), weights, strict=True))
    shares = np.exp(log_softmax(q @ k.swapaxes(2, 3) / 2**0.5 + mask, -1))
    return dense(layer.out_proj, (shares @ v).swapaxes(1, 2).reshape(x.shape))


def norm(x):
    return (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5)


@pytest.mark.parametrize("norm_first", [False, True])
def test_transformer(mode, norm_first):
    def block(function, x):
        return x + function(norm(x)) if norm_first else norm(x + function(x))

    def run(layer, x, mask, memory=None):
        x = block(lambda y: attend(layer.self_attn, y, y, mask), x)
        if memory is not None:
            x = block(lambda y: attend(layer.multihead_attn, y, memory), x)
        return norm(block(lambda y: dense(layer.dense2, np.maximum(dense(layer.dense1, y), 0)), x))

    net = nn.Transformer(4, 2, 1, 1, 5, batch_first=True, norm_first=norm_first)
    src, tgt, mask = normal(2, 3, 4), normal(2, 2, 4), normal(2, 2)
    padding = np.array([[False, False, True], [False] * 3])
    memory = run(net.encoder.layers[0], src, np.where(padding, -np.inf, 0)[:, None, None])
    actual = net(Tensor(src), Tensor(tgt), tgt_mask=Tensor(mask), src_key_padding_mask=Tensor(padding))
    assert_close(actual, run(net.decoder.layers[0], tgt, mask, memory), 1e-4)


def test_stacked_layers_have_their_own_names_and_gradients(mode):
    net = nn.TransformerEncoder(nn.TransformerEncoderLayer(4, 2, 5, 0.0, norm_first=True), 2).set_train()
    assert names(net)[12:14] == ["layers.1.self_attn.in_proj_weight", "layers.1.self_attn.in_proj_bias"]
    gradients = ascus.grad(net, None, net.trainable_params())(Tensor(normal(3, 2, 4)))
    by_name = dict(zip(names(net), gradients, strict=True))
    assert_close(by_name["layers.1.dense2.bias"], [6] * 4)
    assert not np.allclose(value(by_name["layers.0.dense2.bias"]), 6)


@pytest.mark.parametrize(
    ("make", "shapes"),
    [
        (lambda: nn.Conv2dTranspose(4, 2, 3, has_bias=True), [(1, 4, 3, 3)]),
        (lambda: nn.GroupNorm(2, 4), [(1, 4, 3, 3)]),
        (lambda: nn.InstanceNorm2d(4).set_train(), [(1, 4, 3, 3)]),
        (lambda: nn.GRUCell(4, 3), [(2, 4), (2, 3)]),
        (lambda: nn.TransformerEncoderLayer(4, 2, 5), [(3, 2, 4)]),
        (lambda: mint.nn.Conv2d(4, 2, 3), [(1, 4, 3, 3)]),
        (lambda: mint.nn.BatchNorm2d(4).set_train(), [(2, 4, 3, 3)]),
        (lambda: mint.nn.LayerNorm(4), [(2, 4)]),
        (lambda: mint.nn.Linear(4, 2), [(2, 4)]),
    ],
)
def test_to_float_computes_in_half_and_keeps_the_weights(mode, make, shapes):
    layer, inputs = make(), [Tensor(normal(*shape)) for shape in shapes]
    expected = value(layer(*inputs))
    actual = layer.to_float(ascus.float16)(*inputs)
    assert actual.dtype == ascus.float16
    assert_close(actual, expected, 2e-2)
    gradients = ascus.grad(layer, None, layer.trainable_params())(*inputs)
    assert {gradient.dtype for gradient in gradients} == {ascus.float32}
