"""A name that older transforms import."""

import enum


class Implementation(enum.IntEnum):
    """The languages that a transform may be written in."""

    C = 0
    PY = 1
