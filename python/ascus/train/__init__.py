"""The training loop, with its callbacks, metrics and checkpoints."""

from ascus import compat
from ascus._export import convert_model, export, load
from ascus._serialization import (
    async_ckpt_thread_status,
    ckpt_to_safetensors,
    load_checkpoint,
    load_checkpoint_async,
    load_param_into_net,
    safetensors_to_ckpt,
    save_checkpoint,
)
from ascus.train._callback import Callback, LambdaCallback, RunContext
from ascus.train._checkpoint import CheckpointConfig, ModelCheckpoint
from ascus.train._collector import SummaryCollector
from ascus.train._events import SummaryRecord
from ascus.train._fault_tolerance import TrainFaultTolerance
from ascus.train._feeding import DatasetHelper, connect_network_with_dataset, data_sink
from ascus.train._flops import FlopsUtilizationCollector
from ascus.train._landscape import SummaryLandscape
from ascus.train._metrics import (
    F1,
    MAE,
    MSE,
    ROC,
    Accuracy,
    BleuScore,
    ConfusionMatrix,
    ConfusionMatrixMetric,
    CosineSimilarity,
    Dice,
    Fbeta,
    HausdorffDistance,
    Loss,
    MeanSurfaceDistance,
    Metric,
    OcclusionSensitivity,
    Perplexity,
    Precision,
    Recall,
    RootMeanSquareDistance,
    Top1CategoricalAccuracy,
    Top5CategoricalAccuracy,
    TopKCategoricalAccuracy,
    auc,
    get_metric_fn,
    names,
    rearrange_inputs,
)
from ascus.train._model import Model
from ascus.train._monitors import History, LossMonitor, ProgressBar, TimeMonitor
from ascus.train._reacting import EarlyStopping, LearningRateScheduler, ReduceLROnPlateau
from ascus.train._recovery import BackupAndRestore, OnRequestExit
from ascus.train._resumable import Resumable
from ascus.train._thor import ConvertModelUtils, ConvertNetUtils

__all__ = [
    "F1",
    "MAE",
    "MSE",
    "ROC",
    "Accuracy",
    "BackupAndRestore",
    "BleuScore",
    "Callback",
    "CheckpointConfig",
    "ConfusionMatrix",
    "ConfusionMatrixMetric",
    "ConvertModelUtils",
    "ConvertNetUtils",
    "CosineSimilarity",
    "DatasetHelper",
    "Dice",
    "EarlyStopping",
    "Fbeta",
    "FlopsUtilizationCollector",
    "HausdorffDistance",
    "History",
    "LambdaCallback",
    "LearningRateScheduler",
    "Loss",
    "LossMonitor",
    "MeanSurfaceDistance",
    "Metric",
    "Model",
    "ModelCheckpoint",
    "OcclusionSensitivity",
    "OnRequestExit",
    "Perplexity",
    "Precision",
    "ProgressBar",
    "Recall",
    "ReduceLROnPlateau",
    "Resumable",
    "RootMeanSquareDistance",
    "RunContext",
    "SummaryCollector",
    "SummaryLandscape",
    "SummaryRecord",
    "TimeMonitor",
    "Top1CategoricalAccuracy",
    "Top5CategoricalAccuracy",
    "TopKCategoricalAccuracy",
    "TrainFaultTolerance",
    "async_ckpt_thread_status",
    "auc",
    "ckpt_to_safetensors",
    "connect_network_with_dataset",
    "convert_model",
    "data_sink",
    "export",
    "get_metric_fn",
    "load",
    "load_checkpoint",
    "load_checkpoint_async",
    "load_param_into_net",
    "names",
    "rearrange_inputs",
    "safetensors_to_ckpt",
    "save_checkpoint",
]

compat.add_historical_names(__name__)
