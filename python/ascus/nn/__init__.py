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
from ascus.nn._adaptive_optimizers import (
    ASGD,
    FTRL,
    Adadelta,
    Adagrad,
    AdaMax,
    ProximalAdagrad,
    RMSProp,
    Rprop,
)
from ascus.nn._basic import Dense, Dropout, Embedding, Flatten, Identity
from ascus.nn._cell import Cell
from ascus.nn._containers import CellList, SequentialCell
from ascus.nn._conv import Conv1d, Conv2d, Conv3d
from ascus.nn._decay_schedules import (
    CosineDecayLR,
    ExponentialDecayLR,
    InverseDecayLR,
    NaturalExpDecayLR,
    PolynomialDecayLR,
    WarmUpLR,
)
from ascus.nn._derivatives import Jvp, Vjp
from ascus.nn._loss_scaling import (
    DynamicLossScaleUpdateCell,
    FixedLossScaleUpdateCell,
    TrainOneStepWithLossScaleCell,
)
from ascus.nn._layerwise_optimizers import LARS, AdaFactor, Lamb
from ascus.nn._losses import CrossEntropyLoss, L1Loss, LossBase, MSELoss, SoftmaxCrossEntropyWithLogits
from ascus.nn._normalization import BatchNorm1d, BatchNorm2d, BatchNorm3d, LayerNorm
from ascus.nn._optimizer import Optimizer
from ascus.nn._optimizers import SGD, Adam, AdamOffload, AdamWeightDecay, LazyAdam, Momentum
from ascus.nn._pooling import AvgPool2d, MaxPool2d
from ascus.nn._rate_lists import (
    cosine_decay_lr,
    exponential_decay_lr,
    inverse_decay_lr,
    natural_exp_decay_lr,
    piecewise_constant_lr,
    polynomial_decay_lr,
    warmup_lr,
)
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
    "ASGD",
    "ELU",
    "FTRL",
    "GELU",
    "GRU",
    "LARS",
    "LSTM",
    "SGD",
    "AdaFactor",
    "AdaMax",
    "Adadelta",
    "Adagrad",
    "Adam",
    "AdamOffload",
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
    "CosineDecayLR",
    "CrossEntropyLoss",
    "Dense",
    "Dropout",
    "DynamicLossScaleUpdateCell",
    "Embedding",
    "FixedLossScaleUpdateCell",
    "ExponentialDecayLR",
    "Flatten",
    "ForwardValueAndGrad",
    "GradAccumulationCell",
    "HSigmoid",
    "HSwish",
    "Identity",
    "InverseDecayLR",
    "Jvp",
    "L1Loss",
    "Lamb",
    "LayerNorm",
    "LazyAdam",
    "LeakyReLU",
    "LearningRateSchedule",
    "LogSigmoid",
    "LogSoftmax",
    "LossBase",
    "MSELoss",
    "MaxPool2d",
    "MicroBatchInterleaved",
    "Momentum",
    "NaturalExpDecayLR",
    "Optimizer",
    "PReLU",
    "ParameterUpdate",
    "PolynomialDecayLR",
    "ProximalAdagrad",
    "RMSProp",
    "ReLU",
    "ReLU6",
    "Rprop",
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
    "WarmUpLR",
    "WithEvalCell",
    "WithGradCell",
    "WithLossCell",
    "cosine_decay_lr",
    "exponential_decay_lr",
    "get_activation",
    "inverse_decay_lr",
    "natural_exp_decay_lr",
    "piecewise_constant_lr",
    "polynomial_decay_lr",
    "warmup_lr",
]

compat.add_historical_names(__name__)
