"""Solvers that need only products with a matrix, so that it may be sparse."""

from ascus.scipy.sparse import linalg

__all__ = ["linalg"]
