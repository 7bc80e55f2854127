import numpy as np
import pytest

import ascus
from ascus import Tensor, nn
from tests.nn.helpers import assert_close, names, normal, sigmoid, value
from tests.ops import references


def one_sequence(lstm, x, h0, c0):
    """The textbook recurrence over `x` [time, features]."""
    weights, finals = {p.name: value(p) for p in lstm.get_parameters()}, []
    for layer in range(lstm.num_layers):
        outputs = []
        for way, step in [("", 1), ("_reverse", -1)][: 1 + lstm.bidirectional]:
            w = {
                kind: weights.get(f"{kind}_l{layer}{way}", 0)
                for kind in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
            }
            h, c, states = h0[len(finals)], c0[len(finals)], []
            for row in x[::step]:
                i, f, g, o = np.split(
                    w["weight_ih"] @ row + w["weight_hh"] @ h + w["bias_ih"] + w["bias_hh"], 4
                )
                c = sigmoid(f) * c + sigmoid(i) * np.tanh(g)
                h = sigmoid(o) * np.tanh(c)
                states.append(h)
            outputs.append(np.reshape(states[::step], (len(x), len(h))))
            finals.append((h, c))
        x = np.concatenate(outputs, 1)
    return x, *zip(*finals, strict=True)


@pytest.mark.parametrize("lengths", [None, [4, 2, 0]])
@pytest.mark.parametrize(
    "settings",
    [{}, {"num_layers": 2, "has_bias": False}, {"num_layers": 2, "bidirectional": True, "batch_first": True}],
)
def test_matches_the_recurrence(mode, settings, lengths):
    lstm, x = nn.LSTM(2, 5, **settings), normal(4, 3, 2)
    h0, c0 = normal(2, lstm.num_layers * (1 + lstm.bidirectional), 3, 5)
    swap = (lambda t: t.swapaxes(0, 1)) if lstm.batch_first else (lambda t: t)
    output, (h, c) = lstm(Tensor(swap(x)), (Tensor(h0), Tensor(c0)), lengths and Tensor(lengths))
    for i, length in enumerate(lengths or [4, 4, 4]):
        steps, last_h, last_c = one_sequence(lstm, x[:length, i], h0[:, i], c0[:, i])
        assert_close(swap(output)[:, i], np.pad(steps, ((0, 4 - length), (0, 0))))
        assert_close(h[:, i], last_h)
        assert_close(c[:, i], last_c)


@pytest.mark.parametrize("lengths", [None, [4, 2, 1]])
def test_gru_matches_the_recurrence(mode, lengths):
    gru, x, h0 = nn.GRU(2, 5, bidirectional=True), normal(4, 3, 2), normal(2, 3, 5)
    output, h = gru(Tensor(x), Tensor(h0), lengths and Tensor(lengths))
    for i, length in enumerate(lengths or [4, 4, 4]):
        for way in (0, 1):
            weights = [value(p) for p in gru.trainable_params()[way::2]]
            steps = references.gru(x[:length, i], h0[way, i], *weights, reverse=way)
            assert_close(output[:, i, 5 * way : 5 * way + 5], np.pad(steps, ((0, 4 - length), (0, 0))))
            assert_close(h[way, i], steps[0 if way else -1])


def test_the_state_starts_as_zeros(mode):
    lstm, x, zeros = nn.LSTM(2, 3), normal(4, 1, 2), np.zeros((1, 3))
    assert_close(lstm(Tensor(x))[0][:, 0], one_sequence(lstm, x[:, 0], zeros, zeros)[0])


def test_padding_does_not_reach_the_gradients(mode):
    lstm, x = nn.LSTM(2, 3, bidirectional=True), normal(4, 1, 2)
    x[2:] = np.nan
    gradients = ascus.grad(lambda *args: lstm(*args)[0], None, lstm.trainable_params())
    for padded, cut in zip(gradients(Tensor(x), None, Tensor([2])), gradients(Tensor(x[:2])), strict=True):
        assert_close(padded, value(cut))


@pytest.mark.parametrize("layers", [1, 2])
def test_dropout_acts_only_between_layers(mode, layers):
    lstm, x = nn.LSTM(2, 16, layers, dropout=0.5), Tensor(normal(4, 3, 2))
    plain = value(lstm(x)[0])
    assert np.allclose(value(lstm.set_train()(x)[0]), plain) == (layers == 1)


def test_names():
    assert names(nn.LSTM(1, 1, 2, bidirectional=True)) == [
        f"{kind}_{part}"
        for kind in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
        for part in ("l0", "l0_reverse", "l1", "l1_reverse")
    ]


@pytest.mark.parametrize(
    ("args", "error", "message"),
    [
        ([Tensor(normal(4, 3, 5))], ValueError, r"\[time, batch, 2\]"),
        ([Tensor(normal(4, 3, 2)), Tensor(normal(1, 3, 3))], TypeError, "pair"),
        ([Tensor(normal(4, 3, 2)), (Tensor(normal(1, 2, 3)),) * 2], ValueError, r"\(1, 3, 3\)"),
        ([Tensor(normal(4, 3, 2)), None, Tensor([1, 2])], ValueError, "seq_length"),
        ([Tensor(normal(4, 3, 2)), None, Tensor([1, 5, 4])], RuntimeError, "seq_length is more than"),
    ],
)
def test_errors(mode, args, error, message):
    with pytest.raises(error, match=message):
        nn.LSTM(2, 3)(*args)
