"""Transforms for any kind of column."""

from ascus import compat
from ascus.dataset._transform import not_random
from ascus.dataset.transforms._combinators import Compose, RandomApply, RandomChoice, RandomOrder
from ascus.dataset.transforms._shapes import Concatenate, Duplicate, PadEnd, Slice
from ascus.dataset.transforms._values import Fill, Mask, OneHot, Relational, TypeCast, Unique

__all__ = [
    "Compose",
    "Concatenate",
    "Duplicate",
    "Fill",
    "Mask",
    "OneHot",
    "PadEnd",
    "RandomApply",
    "RandomChoice",
    "RandomOrder",
    "Relational",
    "Slice",
    "TypeCast",
    "Unique",
    "not_random",
]

compat.add_historical_names(__name__)
