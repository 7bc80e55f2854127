"""Probability distributions, invertible maps between them, and layers whose weights are random."""

from ascus.nn.probability import bijector, bnn_layers, distribution

__all__ = ["bijector", "bnn_layers", "distribution"]
