"""Helpers for building networks."""

from collections.abc import Iterator
from contextlib import contextmanager

__all__ = ["no_init_parameters"]


@contextmanager
def no_init_parameters() -> Iterator[None]:
    """A block whose Parameters are not filled until they are read: loading a checkpoint skips the work.

    Initializers wait for the first read outside such a block too, so it has nothing to switch.
    """
    yield
