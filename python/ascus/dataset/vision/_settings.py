"""The enumerations and argument checks that the geometric transforms share."""

import enum
from collections.abc import Sequence
from numbers import Integral
from typing import Any, TypeAlias

from ascus import _vision
from ascus._arguments import number, of_type
from ascus.dataset._checks import bounded

Size: TypeAlias = int | Sequence[int]
FillValue: TypeAlias = int | tuple[int, int, int]

#: Settings stop where float32 stops holding every integer.
LARGEST = 2**24
ANY_NUMBER = f"[-{LARGEST}, {LARGEST}]"
NOT_NEGATIVE = f"[0, {LARGEST}]"
POSITIVE = f"(0, {LARGEST}]"


class Inter(enum.IntEnum):
    """Interpolation methods. `ANTIALIAS` (Lanczos) and `PILCUBIC` are Pillow's, and need uint8 images."""

    NEAREST = 0
    ANTIALIAS = 1
    BILINEAR = 2
    LINEAR = 2
    BICUBIC = 3
    CUBIC = 3
    AREA = 4
    PILCUBIC = 5


class Border(enum.StrEnum):
    """What pads an image: a constant, its edge, or its reflection without or with the edge repeated."""

    CONSTANT = "constant"
    EDGE = "edge"
    REFLECT = "reflect"
    SYMMETRIC = "symmetric"


_PILLOW_FILTERS = {
    Inter.NEAREST: "NEAREST",
    Inter.ANTIALIAS: "LANCZOS",
    Inter.BILINEAR: "BILINEAR",
    Inter.BICUBIC: "BICUBIC",
    Inter.AREA: "BOX",
    Inter.PILCUBIC: "BICUBIC",
}


def engine_method(interpolation: Inter) -> _vision.Interpolation:
    """The method as the engine names it."""
    return _vision.Interpolation[interpolation.name]


def pillow_method(interpolation: Inter) -> Any:
    """The method as Pillow names it."""
    from PIL.Image import Resampling

    return Resampling[_PILLOW_FILTERS[interpolation]]


def several(
    owner: str, name: str, values: Any, *lengths: int, error: type[Exception] = TypeError
) -> list[Any]:
    """A list or tuple of one of these lengths, as a list."""
    if len(of_type(owner, name, values, list, tuple)) not in lengths:
        raise error(f"{owner}: {name} must have {' or '.join(map(str, lengths))} values, but got {values!r}")
    return list(values)


def sides(owner: str, size: Size) -> list[int]:
    """One positive number, or a height and a width, as a list."""
    if not isinstance(size, Integral) and not (isinstance(size, list | tuple) and len(size) == 2):
        raise TypeError(f"{owner}: size must be an int or (height, width), but got {size!r}")
    return [
        bounded(owner, "size", side, 1, LARGEST) for side in (size if isinstance(size, Sequence) else [size])
    ]


def height_and_width(owner: str, size: Size) -> tuple[int, int]:
    """The size, of which one number means a square."""
    checked = sides(owner, size)
    return checked[0], checked[-1]


def interval(owner: str, name: str, ends: Sequence[float], allowed: str) -> tuple[float, float]:
    """(min, max), both in `allowed`."""
    low, high = (number(owner, name, end, allowed) for end in several(owner, name, ends, 2))
    if low > high:
        raise ValueError(f"{owner}: {name} must be (min, max), but got {ends}")
    return low, high


def fill_colour(owner: str, fill_value: FillValue) -> tuple[int, int, int]:
    """Red, green and blue, of which one number means all."""
    of_type(owner, "fill_value", fill_value, Integral, tuple, list)
    values = (
        several(owner, "fill_value", fill_value, 3) if isinstance(fill_value, Sequence) else [fill_value] * 3
    )
    red, green, blue = (bounded(owner, "fill_value", value, 0, 255) for value in values)
    return red, green, blue


def pillow_colour(image: Any, colour: tuple[int, int, int]) -> int | tuple[int, ...]:
    """The colour as this Pillow image takes it. A grey one takes the red, and a palette an index."""
    bands = len(image.getbands())
    return colour if bands > 2 or (image.mode == "P" and len(set(colour)) > 1) else colour[0]
