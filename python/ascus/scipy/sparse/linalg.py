"""Iterative solvers of linear systems."""

from ascus.scipy.sparse._krylov import *  # noqa: F403
