"""Layers and their functions, with PyTorch's arguments and defaults."""

from ascus.mint.nn import functional as functional
