"""Transforms for any kind of column."""

from ascus import compat
from ascus.dataset._transform import not_random
from ascus.dataset.transforms._general import Compose, TypeCast

__all__ = ["Compose", "TypeCast", "not_random"]

compat.add_historical_names(__name__)
