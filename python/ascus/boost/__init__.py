"""Gradient accumulation, and the regrouping of an optimizer's Parameters."""

from ascus.boost._regrouping import OptimizerProcess, ParameterProcess
from ascus.boost.grad_accumulation import GradientAccumulation

__all__ = ["GradientAccumulation", "OptimizerProcess", "ParameterProcess"]
