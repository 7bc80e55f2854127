"""Invertible elementwise maps, which turn one distribution into another."""

from ascus.nn.probability.bijector._base import Bijector
from ascus.nn.probability.bijector._maps import Exp, GumbelCDF, Invert, PowerTransform, ScalarAffine, Softplus

__all__ = ["Bijector", "Exp", "GumbelCDF", "Invert", "PowerTransform", "ScalarAffine", "Softplus"]
