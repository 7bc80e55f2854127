"""Layers and their functions, with PyTorch's arguments and defaults."""
