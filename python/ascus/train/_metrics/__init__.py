"""Scores that are summed on the host, a batch at a time, and the names by which `Model` knows them."""

from collections.abc import Callable, Mapping, Set
from typing import Any

from ascus.train._metrics.base import Metric, rearrange_inputs
from ascus.train._metrics.classification import (
    F1,
    Accuracy,
    Fbeta,
    Precision,
    Recall,
    Top1CategoricalAccuracy,
    Top5CategoricalAccuracy,
    TopKCategoricalAccuracy,
)
from ascus.train._metrics.confusion import ConfusionMatrix, ConfusionMatrixMetric
from ascus.train._metrics.curves import ROC, auc
from ascus.train._metrics.differences import MAE, MSE, CosineSimilarity, Loss
from ascus.train._metrics.language import BleuScore, Perplexity
from ascus.train._metrics.occlusion import OcclusionSensitivity
from ascus.train._metrics.segmentation import (
    Dice,
    HausdorffDistance,
    MeanSurfaceDistance,
    RootMeanSquareDistance,
)

__all__ = [
    "F1",
    "MAE",
    "MSE",
    "ROC",
    "Accuracy",
    "BleuScore",
    "ConfusionMatrix",
    "ConfusionMatrixMetric",
    "CosineSimilarity",
    "Dice",
    "Fbeta",
    "HausdorffDistance",
    "Loss",
    "MeanSurfaceDistance",
    "Metric",
    "OcclusionSensitivity",
    "Perplexity",
    "Precision",
    "Recall",
    "RootMeanSquareDistance",
    "Top1CategoricalAccuracy",
    "Top5CategoricalAccuracy",
    "TopKCategoricalAccuracy",
    "auc",
    "get_metric_fn",
    "names",
    "rearrange_inputs",
]

_BY_NAME: dict[str, Callable[..., Any]] = {
    "F1": F1,
    "acc": Accuracy,
    "accuracy": Accuracy,
    "auc": auc,
    "bleu_score": BleuScore,
    "confusion_matrix": ConfusionMatrix,
    "confusion_matrix_metric": ConfusionMatrixMetric,
    "cosine_similarity": CosineSimilarity,
    "dice": Dice,
    "hausdorff_distance": HausdorffDistance,
    "loss": Loss,
    "mae": MAE,
    "mean_surface_distance": MeanSurfaceDistance,
    "mse": MSE,
    "occlusion_sensitivity": OcclusionSensitivity,
    "perplexity": Perplexity,
    "precision": Precision,
    "recall": Recall,
    "roc": ROC,
    "root_mean_square_distance": RootMeanSquareDistance,
    "top_1_accuracy": Top1CategoricalAccuracy,
    "top_5_accuracy": Top5CategoricalAccuracy,
    "topk": TopKCategoricalAccuracy,
}


def names() -> list[str]:
    """The names that `get_metric_fn` and `Model` know."""
    return sorted(_BY_NAME)


def get_metric_fn(name: str, *args: Any, **kwargs: Any) -> Metric:
    """A new metric of the given name, made with the other arguments."""
    if name not in _BY_NAME:
        raise KeyError(f"there is no metric named {name!r}; the names are {', '.join(names())}")
    metric: Metric = _BY_NAME[name](*args, **kwargs)
    return metric


def get_metrics(metrics: Mapping[str, Metric] | Set[str] | None) -> dict[str, Metric]:
    """Metrics by name, from a set of names or a dict of them."""
    if isinstance(metrics, Set | None):
        return {name: get_metric_fn(name) for name in sorted(metrics or ())}
    if isinstance(metrics, Mapping) and all(isinstance(metric, Metric) for metric in metrics.values()):
        return dict(metrics)
    raise TypeError(f"metrics must be a set of names or a dict of Metrics, but got {metrics!r}")
