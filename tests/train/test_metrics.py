import numpy as np
import pytest

import ascus
from ascus import Tensor, nn, train
from ascus.train import Accuracy, Loss, Metric, TopKCategoricalAccuracy, get_metric_fn, rearrange_inputs

SCORES = np.array([[0.2, 0.5, 0.5], [0.3, 0.1, 0.3], [0.9, 0.6, 0.0], [0.1, 0.2, 0.7]], np.float32)
LABELS = np.array([1, 2, 1, 0])
SIX = np.tile(np.arange(6.0), (6, 1))


@pytest.mark.parametrize(
    ("metric", "inputs", "expected"),
    [
        (Accuracy(), (SCORES, LABELS), 1 / 4),
        (Accuracy(), (SCORES, np.eye(3)[LABELS]), 1 / 4),
        (Accuracy(), (np.arange(12.0).reshape(2, 3, 2), np.array([[2, 2], [2, 0]])), 3 / 4),
        (Accuracy("multilabel"), (np.eye(3), np.eye(3)[[0, 1, 1]]), 2 / 3),
        (TopKCategoricalAccuracy(1), (SCORES, LABELS), 1 / 4),
        (TopKCategoricalAccuracy(2), (SCORES, LABELS), 3 / 4),
        (TopKCategoricalAccuracy(9), (SCORES, LABELS), 1),
        (TopKCategoricalAccuracy(1), (np.uint8([[0, 1]]), np.array([1])), 1),
        (get_metric_fn("top_1_accuracy"), (SIX, np.arange(6)), 1 / 6),
        (get_metric_fn("top_5_accuracy"), (SIX, np.arange(6)), 5 / 6),
        (Loss(), (np.array([1.0, 2.0]),), 1.5),
    ],
)
@pytest.mark.parametrize("form", [np.array, Tensor, np.ndarray.tolist], ids=["array", "tensor", "list"])
def test_value(metric, inputs, expected, form):
    assert metric(*map(form, inputs)) == expected


def test_accuracy_weighs_samples_and_loss_weighs_batches():
    accuracy, loss = Accuracy(), Loss()
    accuracy.update(SCORES[:1], LABELS[:1])
    accuracy.update(SCORES[1:], LABELS[1:])
    loss.update(Tensor(1.0, ascus.bfloat16))
    loss.update(Tensor([60000.0] * 3, ascus.float16))
    assert (accuracy.eval(), loss.eval()) == (0.25, 30000.5)


def test_a_user_metric_receives_the_inputs_it_chose():
    class Difference(Metric):
        def clear(self):
            self.total = 0

        @rearrange_inputs
        def update(self, left, right):
            self.total += (self._convert_data(left) - self._convert_data(right)).sum()

        def eval(self):
            return self.total

    assert Difference()([5], [1]) == 4
    assert Difference().set_indexes([2, 0])([5], [1], Tensor([7])) == 2


def test_metrics_are_also_in_nn():
    for name in ["Accuracy", "Loss", "Metric", "Top1CategoricalAccuracy", "Top5CategoricalAccuracy", "names"]:
        assert getattr(nn, name) is getattr(train, name)


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (lambda: Accuracy().eval(), RuntimeError, "no data"),
        (lambda: Accuracy()(SCORES), ValueError, "got 1 inputs"),
        (lambda: Accuracy()(SCORES, LABELS[:, None]), ValueError, r"\(4, 3\) and \(4, 1\)"),
        (lambda: Accuracy()(SCORES, SCORES), ValueError, "one-hot"),
        (lambda: Accuracy()(SCORES, 1), TypeError, "got int"),
        (lambda: Accuracy("multilabel")(SCORES, SCORES), ValueError, "0 or 1"),
        (lambda: Accuracy("regression"), TypeError, "eval_type"),
        (lambda: Accuracy().set_indexes([0, 2])(SCORES, LABELS), IndexError, "do not fit 2 inputs"),
        (lambda: TopKCategoricalAccuracy(0), ValueError, "at least 1"),
        (lambda: Loss()(SCORES), ValueError, "scalar or a vector"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_mistake_is_named(call, error, cause):
    with pytest.raises(error, match=cause):
        call()
