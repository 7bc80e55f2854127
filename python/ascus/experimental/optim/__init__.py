"""Optimizers with PyTorch's arguments and `param_groups`. They are Cells, called with the gradients."""

from ascus import compat as _compat
from ascus.experimental.optim import lr_scheduler as lr_scheduler
from ascus.experimental.optim._adams import Adam, Adamax, AdamW, NAdam, RAdam
from ascus.experimental.optim._descents import ASGD, SGD, Adadelta, Adagrad, RMSprop, Rprop
from ascus.experimental.optim._optimizer import Optimizer

__all__ = [
    "ASGD", "SGD", "Adadelta", "Adagrad", "Adam", "AdamW", "Adamax", "NAdam", "Optimizer", "RAdam", "RMSprop",
    "Rprop",
]  # fmt: skip

_compat.add_historical_names(__name__)
