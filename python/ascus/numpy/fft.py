"""Discrete Fourier transforms with NumPy's argument names."""

from ascus.numpy._fourier import *  # noqa: F403
