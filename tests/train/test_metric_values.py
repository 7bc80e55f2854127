"""Metrics against values worked out by hand or printed by MindSpore 2.7."""

import numpy as np
import pytest

from ascus import nn, train

SCORES = np.random.default_rng(0).random((6, 3))
CLASSES = np.array([0, 1, 2, 1, 0, 2])
ONE_HOT = np.eye(3)[CLASSES]
FLAGS = (np.arange(24).reshape(2, 3, 4) % 3 > 0) * 1.0, (np.arange(24).reshape(2, 3, 4) % 5 > 1) * 1.0
IMAGES = np.pad(np.ones((3, 3)), (1, 2)), np.pad(np.ones((4, 5)), ((2, 0), (1, 0))), 1
SENTENCES = [list("abcab")], [[list("abcd"), list("bcaabd")]]

POWERS = nn.SequentialCell(nn.Flatten(), nn.Dense(4, 1, "ones", "zeros")), np.float32([[1, 2, 4, 8]]), [0]

CASES = [
    (train.MAE(), (SCORES, ONE_HOT), 1.1845810511596537),
    (train.MSE(), (SCORES, ONE_HOT), 0.7718836310804825),
    (train.Dice(), (SCORES, ONE_HOT), 0.1075114040969188),
    (train.Perplexity(), (SCORES, CLASSES), 1.4521044748680016),
    (train.Perplexity(1), (SCORES, CLASSES), 1.5792779367020036),
    (train.F1(), (SCORES, CLASSES), [0.8, 0, 0]),
    (train.Fbeta(2), (SCORES, CLASSES), [10 / 11, 0, 0]),
    (train.Precision(), (SCORES, ONE_HOT), [2 / 3, 0, 0]),
    (train.Recall(), (SCORES, CLASSES), [1, 0, 0]),
    (train.Precision("multilabel"), (SCORES > 0.5, ONE_HOT), [1, 1 / 2, 1 / 3, 1 / 2, 1 / 2, 1 / 2]),
    (train.CosineSimilarity(reduction="mean"), (SCORES[:3],), [0.37154114, 0.37932071, 0.5404986]),
    (train.ConfusionMatrix(3), (SCORES, CLASSES), [[2, 0, 0], [1, 0, 1], [0, 2, 0]]),
    (train.ConfusionMatrix(3, "prediction"), (SCORES, CLASSES), [[2 / 3, 0, 0], [1 / 3, 0, 1], [0, 1, 0]]),
    (train.ConfusionMatrix(2), (SCORES[:, 0], CLASSES % 2), [[1, 3], [1, 1]]),
    (train.ConfusionMatrixMetric(True, "tpr"), FLAGS, [7 / 9]),
    (train.ConfusionMatrixMetric(True, "tpr", True), FLAGS, 0.7916666666666666),
    (train.ConfusionMatrixMetric(True, "tpr", True, "sum"), FLAGS, 3.1666666666666665),
    (train.ConfusionMatrixMetric(False, "tpr"), FLAGS, [10 / 14]),
    (
        train.ROC(),
        ([0.1, 0.4, 0.4, 0.8], [0, 1, 0, 1]),
        [[0, 0, 0.5, 1], [0, 0.5, 1, 1], [1.8, 0.8, 0.4, 0.1]],
    ),
    (train.HausdorffDistance(), IMAGES, 8**0.5),
    (train.HausdorffDistance("taxicab", 50.0, True), IMAGES, 1),
    (train.HausdorffDistance("chessboard"), IMAGES, 2),
    (train.HausdorffDistance(), (*IMAGES[:2], 7), np.inf),
    (train.MeanSurfaceDistance(), IMAGES, 0.625),
    (train.MeanSurfaceDistance(True), IMAGES, 1.0375201099909204),
    (train.RootMeanSquareDistance(), IMAGES, 0.625**0.5),
    (train.RootMeanSquareDistance(True), IMAGES, 1.3329612576086802),
    (train.OcclusionSensitivity(n_batch=3), POWERS, [3, 7, 15, 14]),
    (train.OcclusionSensitivity(1.0, 1, b_box=[1, 2]), POWERS, [1, 4]),
    (train.OcclusionSensitivity(margin=1), (POWERS[0], POWERS[1].reshape(1, 2, 2), [0]), [[1, 3], [5, 15]]),
    (train.BleuScore(2), SENTENCES, 0.8660254037844387),
    (train.BleuScore(2, True), SENTENCES, 0.8944271909999159),
]


@pytest.mark.parametrize(
    ("metric", "inputs", "expected"), CASES, ids=[type(case[0]).__name__ for case in CASES]
)
def test_a_metric_has_its_value(metric, inputs, expected):
    np.testing.assert_allclose(metric(*inputs), expected, rtol=1e-7)
    metric.clear()
    with pytest.raises(RuntimeError, match="no data"):
        metric.eval()


@pytest.mark.parametrize("metric", [train.F1(), train.MSE(), train.ConfusionMatrix(3), train.ROC(3)])
def test_batches_add_up(metric):
    whole = metric(SCORES, ONE_HOT)
    metric.clear()
    for rows in (slice(2), slice(2, None)):
        metric.update(SCORES[rows], ONE_HOT[rows])
    np.testing.assert_allclose(metric.eval(), whole)


def test_the_area_under_roc_is_the_chance_of_a_right_order():
    false, true, _ = train.ROC(3)(SCORES, CLASSES)
    for k in range(3):
        chance = (SCORES[k == CLASSES, k][:, None] > SCORES[k != CLASSES, k]).mean()
        assert train.auc(false[k], true[k]) == pytest.approx(chance)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: train.Recall()(SCORES, CLASSES + 1), r"in \[0, 3\)"),
        (lambda: train.MAE()(SCORES, CLASSES), "as many elements"),
        (lambda: train.ROC()([0.1, 0.2], [1, 1]), "both positive and negative"),
        (lambda: train.ROC(3, pos_label=1), "give no pos_label"),
        (lambda: train.auc([0, 2, 1], [0, 1, 1]), "reorder"),
        (lambda: train.ConfusionMatrixMetric(metric_name="luck"), "metric_name"),
    ],
)
def test_a_mistake_is_named(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
