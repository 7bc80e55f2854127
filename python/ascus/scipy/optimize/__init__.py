"""Minimisation of smooth functions, and optimal assignment."""

from ascus.scipy.optimize._assignment import linear_sum_assignment
from ascus.scipy.optimize._line_search import line_search
from ascus.scipy.optimize._minimize import minimize

__all__ = ["line_search", "linear_sum_assignment", "minimize"]
