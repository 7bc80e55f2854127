"""Discrete cosine transforms."""

from ascus.scipy._cosines import *  # noqa: F403
