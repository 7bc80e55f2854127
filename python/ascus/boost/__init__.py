"""Ways to train with less memory."""

from ascus.boost.grad_accumulation import GradientAccumulation

__all__ = ["GradientAccumulation"]
