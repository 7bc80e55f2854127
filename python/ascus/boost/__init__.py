"""Ways to train with less work, at some cost in exactness, and `AutoBoost`, which switches them on."""

from ascus import compat as _compat
from ascus.boost._adasum import AdaSum
from ascus.boost._auto import AutoBoost
from ascus.boost._fewer_norms import LessBN
from ascus.boost._group_scales import GroupLossScaleManager
from ascus.boost._regrouping import OptimizerProcess, ParameterProcess
from ascus.boost._steps import BoostTrainOneStepCell, BoostTrainOneStepWithLossScaleCell
from ascus.boost._subspace import DimReduce
from ascus.boost.grad_accumulation import GradientAccumulation
from ascus.boost.grad_freeze import FreezeOpt, GradientFreeze, freeze_cell

__all__ = [
    "AdaSum",
    "AutoBoost",
    "BoostTrainOneStepCell",
    "BoostTrainOneStepWithLossScaleCell",
    "DimReduce",
    "FreezeOpt",
    "GradientAccumulation",
    "GradientFreeze",
    "GroupLossScaleManager",
    "LessBN",
    "OptimizerProcess",
    "ParameterProcess",
    "freeze_cell",
]

_compat.add_historical_names(__name__)
