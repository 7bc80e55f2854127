"""Networks: Cells, layers, losses and optimizers."""

from ascus import compat
from ascus.nn._activations import (
    ELU,
    GELU,
    HSigmoid,
    HSwish,
    LeakyReLU,
    LogSigmoid,
    LogSoftmax,
    PReLU,
    ReLU,
    ReLU6,
    Sigmoid,
    SiLU,
    Softmax,
    Tanh,
    get_activation,
)
from ascus.nn._basic import Dense, Dropout, Embedding, Flatten, Identity
from ascus.nn._cell import Cell
from ascus.nn._containers import CellList, SequentialCell
from ascus.nn._conv import Conv1d, Conv2d, Conv3d
from ascus.nn._derivatives import Jvp, Vjp
from ascus.nn._loss_scaling import (
    DynamicLossScaleUpdateCell,
    FixedLossScaleUpdateCell,
    TrainOneStepWithLossScaleCell,
)
from ascus.nn._losses import CrossEntropyLoss, L1Loss, LossBase, MSELoss, SoftmaxCrossEntropyWithLogits
from ascus.nn._normalization import BatchNorm1d, BatchNorm2d, BatchNorm3d, LayerNorm
from ascus.nn._optimizer import Optimizer
from ascus.nn._optimizers import SGD, Adam, AdamWeightDecay, Momentum
from ascus.nn._pooling import AvgPool2d, MaxPool2d
from ascus.nn._recurrent import GRU, LSTM
from ascus.nn._schedules import LearningRateSchedule
from ascus.nn._slicing_wrappers import GradAccumulationCell, MicroBatchInterleaved, TimeDistributed
from ascus.nn._wrappers import (
    ForwardValueAndGrad,
    ParameterUpdate,
    TrainOneStepCell,
    WithEvalCell,
    WithGradCell,
    WithLossCell,
)

__all__ = [
    "ELU",
    "GELU",
    "GRU",
    "LSTM",
    "SGD",
    "Adam",
    "AdamWeightDecay",
    "AvgPool2d",
    "BatchNorm1d",
    "BatchNorm2d",
    "BatchNorm3d",
    "Cell",
    "CellList",
    "Conv1d",
    "Conv2d",
    "Conv3d",
    "CrossEntropyLoss",
    "Dense",
    "Dropout",
    "DynamicLossScaleUpdateCell",
    "Embedding",
    "FixedLossScaleUpdateCell",
    "Flatten",
    "ForwardValueAndGrad",
    "GradAccumulationCell",
    "HSigmoid",
    "HSwish",
    "Identity",
    "Jvp",
    "L1Loss",
    "LayerNorm",
    "LeakyReLU",
    "LearningRateSchedule",
    "LogSigmoid",
    "LogSoftmax",
    "LossBase",
    "MSELoss",
    "MaxPool2d",
    "MicroBatchInterleaved",
    "Momentum",
    "Optimizer",
    "PReLU",
    "ParameterUpdate",
    "ReLU",
    "ReLU6",
    "SequentialCell",
    "SiLU",
    "Sigmoid",
    "Softmax",
    "SoftmaxCrossEntropyWithLogits",
    "Tanh",
    "TimeDistributed",
    "TrainOneStepCell",
    "TrainOneStepWithLossScaleCell",
    "Vjp",
    "WithEvalCell",
    "WithGradCell",
    "WithLossCell",
    "get_activation",
]

compat.add_historical_names(__name__)
