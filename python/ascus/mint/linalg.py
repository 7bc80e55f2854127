"""Norms, inverses and QR, with PyTorch's arguments."""

from ascus.mint._matrices import *  # noqa: F403
