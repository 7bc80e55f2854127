"""Probability distributions. Each is a Cell."""

from ascus.nn.probability.distribution._base import Distribution
from ascus.nn.probability.distribution._bounded import Beta, Exponential, Gamma, LogNormal, Uniform
from ascus.nn.probability.distribution._discrete import Bernoulli, Categorical, Geometric, Poisson
from ascus.nn.probability.distribution._location_scale import (
    Cauchy,
    Gumbel,
    HalfNormal,
    Laplace,
    Logistic,
    Normal,
    StudentT,
)
from ascus.nn.probability.distribution._transformed import TransformedDistribution

__all__ = [
    "Bernoulli", "Beta", "Categorical", "Cauchy", "Distribution", "Exponential", "Gamma", "Geometric",
    "Gumbel", "HalfNormal", "Laplace", "LogNormal", "Logistic", "Normal", "Poisson", "StudentT",
    "TransformedDistribution", "Uniform",
]  # fmt: skip
