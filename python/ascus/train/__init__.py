"""The training loop, with its callbacks, metrics and checkpoints."""

from ascus import compat
from ascus._serialization import (
    async_ckpt_thread_status,
    load_checkpoint,
    load_param_into_net,
    save_checkpoint,
)
from ascus.train._callback import Callback, RunContext
from ascus.train._checkpoint import CheckpointConfig, ModelCheckpoint
from ascus.train._metrics import (
    Accuracy,
    Loss,
    Metric,
    Top1CategoricalAccuracy,
    Top5CategoricalAccuracy,
    TopKCategoricalAccuracy,
    get_metric_fn,
    names,
    rearrange_inputs,
)
from ascus.train._model import Model
from ascus.train._monitors import LossMonitor, TimeMonitor

__all__ = [
    "Accuracy",
    "Callback",
    "CheckpointConfig",
    "Loss",
    "LossMonitor",
    "Metric",
    "Model",
    "ModelCheckpoint",
    "RunContext",
    "TimeMonitor",
    "Top1CategoricalAccuracy",
    "Top5CategoricalAccuracy",
    "TopKCategoricalAccuracy",
    "async_ckpt_thread_status",
    "get_metric_fn",
    "load_checkpoint",
    "load_param_into_net",
    "names",
    "rearrange_inputs",
    "save_checkpoint",
]

compat.add_historical_names(__name__)
