import numpy as np
import pytest

import ascus
from ascus import Tensor, nn
from tests.nn.helpers import assert_close, log_softmax, normal

REDUCTIONS = {"mean": np.mean, "sum": np.sum, "none": np.asarray}
each_reduction = pytest.mark.parametrize("reduction", REDUCTIONS)


@each_reduction
@pytest.mark.parametrize(("kind", "formula"), [(nn.MSELoss, np.square), (nn.L1Loss, np.abs)])
def test_distances_broadcast(mode, kind, formula, reduction):
    x, y = normal(2, 3), normal(3)
    assert_close(kind(reduction)(Tensor(x), Tensor(y)), REDUCTIONS[reduction](formula(x - y)))


def test_a_custom_loss_reduces_halves_in_float32(mode):
    class Weighted(nn.LossBase):
        def construct(self, logits, labels):
            return self.get_loss(logits, labels)

    loss = Weighted()(Tensor([60_000, 0], ascus.float16), Tensor([1.5, 1], ascus.float16))
    assert loss.dtype == ascus.float16
    assert_close(loss, 45_000, 1e-3)


@each_reduction
@pytest.mark.parametrize("sparse", [False, True])
def test_softmax_cross_entropy(mode, sparse, reduction):
    x, classes = normal(4, 3) * 50, np.array([0, 2, 1, 1], np.int32)
    labels = classes if sparse else np.eye(3, dtype=np.float32)[classes]
    loss = nn.SoftmaxCrossEntropyWithLogits(sparse, reduction)(Tensor(x), Tensor(labels))
    assert_close(loss, REDUCTIONS[reduction](-log_softmax(x.astype(float), 1)[range(4), classes]))


@each_reduction
@pytest.mark.parametrize("smoothing", [0, 0.2])
@pytest.mark.parametrize("weight", [None, [1.0, 2.0, 4.0]])
def test_cross_entropy(mode, reduction, smoothing, weight):
    x, classes = normal(2, 3, 2), np.array([[0, -100], [2, 1]], np.int32)
    criterion = nn.CrossEntropyLoss(weight and Tensor(weight), reduction=reduction, label_smoothing=smoothing)
    weights = np.reshape(weight or [1, 1, 1], (3, 1))
    one_hot = (classes[:, None] == np.arange(3)[:, None]).astype(np.float32)
    losses = -(log_softmax(x, 1) * (one_hot * (1 - smoothing) + smoothing / 3) * weights).sum(1)
    assert_close(criterion(Tensor(x), Tensor(one_hot)), REDUCTIONS[reduction](losses))

    counted = REDUCTIONS[reduction](losses * (classes >= 0))
    divisor = (one_hot * weights).sum(1).mean() if reduction == "mean" else 1
    assert_close(criterion(Tensor(x), Tensor(classes)), counted / divisor)


def test_cross_entropy_of_one_sample(mode):
    assert_close(nn.CrossEntropyLoss()(Tensor(normal(3)), Tensor(1)), -log_softmax(normal(3), 0)[1])


@pytest.mark.parametrize(
    ("act", "error", "message"),
    [
        (lambda x: nn.MSELoss("average"), ValueError, "reduction"),
        (lambda x: nn.MSELoss()(x, Tensor(normal(2))), ValueError, "broadcast"),
        (lambda x: nn.SoftmaxCrossEntropyWithLogits(True)(x, Tensor([0, 3])), IndexError, "3"),
        (lambda x: nn.CrossEntropyLoss()(x, Tensor([0, 3])), IndexError, "3"),
        (lambda x: nn.CrossEntropyLoss()(x, Tensor([0, -1])), IndexError, "range"),
        (lambda x: nn.CrossEntropyLoss()(x, Tensor([0.0, 1.0])), ValueError, "Float32 targets"),
        (lambda x: nn.CrossEntropyLoss(Tensor([1.0]))(x, Tensor([0, 1])), ValueError, "each channel"),
    ],
)
def test_errors(mode, act, error, message):
    with pytest.raises(error, match=message):
        act(Tensor(normal(2, 3)))


@pytest.mark.parametrize("gamma", [0.0, 0.5, 2.0])
def test_the_focal_loss_of_a_certain_answer_has_no_gradient(gamma):
    loss, gradient = ascus.value_and_grad(nn.FocalLoss(gamma=gamma))(Tensor([[40.0, 0.0]]), Tensor([[0]]))
    assert_close(loss, 0)
    assert_close(gradient, [[0, 0]])
