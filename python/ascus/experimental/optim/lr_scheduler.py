"""Objects whose `step()` sets the learning rates of an optimizer of `experimental.optim` or `mint.optim`."""

from ascus.experimental.optim._cycles import CosineAnnealingLR, CosineAnnealingWarmRestarts, CyclicLR
from ascus.experimental.optim._decays import (
    ConstantLR,
    ExponentialLR,
    LambdaLR,
    LinearLR,
    MultiplicativeLR,
    MultiStepLR,
    PolynomialLR,
    StepLR,
)
from ascus.experimental.optim._scheduler import LRScheduler, ReduceLROnPlateau, SequentialLR

__all__ = [
    "ConstantLR", "CosineAnnealingLR", "CosineAnnealingWarmRestarts", "CyclicLR", "ExponentialLR",
    "LRScheduler", "LambdaLR", "LinearLR", "MultiStepLR", "MultiplicativeLR", "PolynomialLR",
    "ReduceLROnPlateau", "SequentialLR", "StepLR",
]  # fmt: skip
