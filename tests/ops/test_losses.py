"""Edge values and errors of the losses, and what rows cannot say of embeddings and overflow flags."""

import numpy as np
import pytest

import ascus
from ascus import Parameter, Tensor, ops
from ascus.mint.nn import functional

UNIFORM = ops.full((3, 2, 4), float(np.log(0.25)), dtype=ascus.float32)
REPEATED = Tensor([[1, 2], [3, 3]])


def test_an_impossible_label_adds_nothing_to_a_divergence():
    loss, gradients = ascus.value_and_grad(ops.kl_div, (0, 1))(Tensor([-np.inf, -1.0]), Tensor([0.0, 1.0]))
    assert loss.item() == 0.5
    assert [x.tolist() for x in gradients] == [[0, -0.5], [0, 1]]


@pytest.mark.parametrize(
    ("loss", "x", "slope"),
    [
        (lambda x: ops.huber_loss(x, Tensor([0.0])), [3e38], [1]),
        (lambda x: ops.soft_margin_loss(x, Tensor([1.0])), [-1e38], [-1]),
        (lambda x: ops.binary_cross_entropy_with_logits(x, Tensor([0.0])), [1e38], [1]),
        (lambda x: ops.triplet_margin_loss(x, x, x, eps=0.0), [[1.0, 2.0]], [[0, 0]]),
        (lambda x: ops.cosine_embedding_loss(x, x, Tensor([1])), [[0.0, 0.0]], [[0, 0]]),
    ],
)
def test_losses_and_slopes_are_finite_at_extremes(loss, x, slope):
    value, gradient = ascus.value_and_grad(loss)(Tensor(x))
    assert np.isfinite(value.item())
    assert gradient.tolist() == slope


def test_a_loss_of_halves_is_summed_in_single_precision():
    x = ops.full((4096,), 300, dtype=ascus.float16)
    loss = ops.l1_loss(x, -x)
    assert (loss.dtype, loss.item()) == (ascus.float16, 600)
    assert ops.mse_loss(x, x.float()).dtype is ascus.float32


@pytest.mark.parametrize(("zero_infinity", "second"), [(False, np.inf), (True, 0)])
def test_ctc_of_an_item_that_cannot_be_aligned(zero_infinity, second):
    def losses(x):
        return ops.ctc_loss(x, REPEATED, (2, 2), (2, 2), 0, "none", zero_infinity)[0]

    values, gradient = ascus.value_and_grad(losses)(UNIFORM)
    np.testing.assert_allclose(values, [np.log(16), second], 1e-6)
    # It is the gradient for the logits, as in MindSpore and PyTorch.
    np.testing.assert_allclose(
        gradient[:, 0], [[0.25, -0.75, 0.25, 0.25], [0.25, 0.25, -0.75, 0.25], [0] * 4], 1e-6
    )
    assert not gradient[:, 1].any() if zero_infinity else gradient.isfinite().all()


def test_ctc_reads_no_padding():
    spoiled = ops.cat([UNIFORM[:1], ops.full((2, 2, 4), np.nan, dtype=ascus.float32)])
    loss, gradient = ascus.value_and_grad(
        lambda x: ops.ctc_loss(x, Tensor([[1, -1], [99, 99]]), (1, 0), (1, 0))[0]
    )(spoiled)
    assert loss.item() == pytest.approx(np.log(4) / 2)
    assert gradient.isfinite().all()


def test_ctc_of_no_labels_at_all():
    losses, _ = ops.CTCLossV2()(UNIFORM, ops.zeros((2, 0), ascus.int32), (3, 1), (0, 0))
    np.testing.assert_allclose(losses, np.log([64, 4]), 1e-6)


def test_ctc_gradients_stay_accurate_over_many_frames():
    random = np.random.default_rng(0)
    logits, labels = random.normal(size=(1000, 1, 30)), Tensor(random.integers(1, 30, (1, 100)))
    gradient = ascus.grad(
        lambda x: ops.ctc_loss(ops.log_softmax(x), labels, (1000,), (100,), reduction="sum")[0]
    )
    np.testing.assert_allclose(gradient(Tensor(logits, ascus.float32)), gradient(Tensor(logits)), atol=1e-3)


def test_ctc_can_pass_over_items_with_too_many_labels():
    operands = UNIFORM, Tensor([[0, 0], [1, 0], [1, 1]]), Tensor([0, 1, 2]), Tensor([1, 1])
    losses, gradient = ops.CTCLoss(ignore_longer_outputs_than_inputs=True)(*operands)
    np.testing.assert_allclose(losses, [np.log(4), 0], 1e-6)
    assert not gradient[:, 1].any()
    with pytest.raises(RuntimeError, match="more labels than frames"):
        ops.CTCLoss()(*operands)


@pytest.mark.parametrize("mode", [lambda function: function, ascus.jit], ids=["eager", "compiled"])
def test_embedding_bounds_rows_in_place_and_shapes_their_gradients(mode):
    table = Parameter(Tensor([[3.0, 4.0], [0.6, 0.0], [6.0, 8.0], [0.0, 9.0]]), name="table")

    def look_up(indices):
        return ops.embedding(indices, table, padding_idx=-1, max_norm=1.0, scale_grad_by_freq=True)

    rows, gradient = mode(ascus.value_and_grad(look_up, None, table))(Tensor([0, 1, 0, 3]))
    np.testing.assert_allclose(rows, [[0.6, 0.8], [0.6, 0], [0.6, 0.8], [0, 1]], 1e-6)
    np.testing.assert_allclose(table, [[0.6, 0.8], [0.6, 0], [6, 8], [0, 1]], 1e-6)
    assert gradient.tolist() == [[1, 1], [1, 1], [0, 0], [0, 0]]


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_overflow_is_flagged(bad):
    x = Tensor([1.0, bad], ascus.float16)
    assert ops.FloatStatus()(x).tolist() == [1]
    assert ops.AllFinite()([x[:1], x]).item() is True
    with pytest.raises(RuntimeError, match="NaN or an infinity"):
        ops.CheckNumerics()(x)


X, LABELS = ops.ones((2, 3)), Tensor([0, 1])
ERRORS = [
    (ValueError, "reduction", lambda: ops.BCEWithLogitsLoss("all")),
    (TypeError, "reduction", lambda: ops.kl_div(X, X, 1)),
    (RuntimeError, "batch axis", lambda: functional.kl_div(X[0, 0], X[0, 0], "batchmean")),
    (ValueError, "delta", lambda: ops.huber_loss(X, X, delta=0)),
    (ValueError, "broadcast", lambda: ops.binary_cross_entropy(X[0], X[0], X)),
    (TypeError, "floating", lambda: ops.soft_margin_loss(LABELS, LABELS)),
    (TypeError, "eps", lambda: ops.gaussian_nll_loss(X, X, X, eps=1)),
    (ValueError, "margin", lambda: ops.cosine_embedding_loss(X, X, LABELS, 2.0)),
    (TypeError, "one dtype", lambda: ops.margin_ranking_loss(X[:, 0], X[:, 0], LABELS)),
    (ValueError, "p must", lambda: ops.multi_margin_loss(X, LABELS, 3)),
    (IndexError, "range", lambda: ops.multi_margin_loss(X, -LABELS)),
    (IndexError, "range", lambda: ops.multilabel_margin_loss(X[0], Tensor([3, 0, 0]))),
    (ValueError, "batch, features", lambda: ops.triplet_margin_loss(X[0], X[0], X[0])),
    (ValueError, "blank", lambda: ops.ctc_loss(UNIFORM, REPEATED, (3, 3), (1, 1), 4)),
    (ValueError, "input_lengths", lambda: ops.ctc_loss(UNIFORM, REPEATED, (3,), (1, 1))),
    (RuntimeError, "input_lengths", lambda: ops.ctc_loss(UNIFORM, REPEATED, (4, 3), (1, 1))),
    (RuntimeError, "target_lengths", lambda: ops.ctc_loss(UNIFORM, REPEATED, (3, 3), (3, 1))),
    (RuntimeError, "longer", lambda: ops.ctc_loss(UNIFORM, REPEATED, (1, 3), (2, 1))),
    (IndexError, "range", lambda: ops.ctc_loss(UNIFORM, REPEATED + 1, (3, 3), (1, 1))),
    (
        RuntimeError,
        "follows a blank",
        lambda: ops.CTCLoss()(UNIFORM, Tensor([[0, 0], [0, 1]]), Tensor([3, 0]), LABELS),
    ),
    (ValueError, "sequence_length", lambda: ops.ctc_greedy_decoder(UNIFORM, Tensor([4, 1]))),
    (ValueError, "at least 4", lambda: ops.NoRepeatNGram(4)(REPEATED[None], X[None])),
    (IndexError, "range", lambda: ops.embedding(-LABELS, X)),
    (ValueError, "padding_idx", lambda: ops.embedding(LABELS, X, 2)),
    (NotImplementedError, "Ascend", lambda: ops.NPUGetFloatStatus()(ops.NPUAllocFloatStatus()())),
]


@pytest.mark.parametrize(("error", "words", "call"), ERRORS)
def test_errors(error, words, call):
    with pytest.raises(error, match=words):
        call()
