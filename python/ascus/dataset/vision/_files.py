"""Functions that read, write, encode and measure images."""

import enum
import io
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any

import numpy as np

from ascus import Tensor, _vision
from ascus._arguments import integer, of_type
from ascus.dataset._columns import Array, as_column
from ascus.dataset.vision._decode import other_formats
from ascus.dataset.vision._image import is_pil


class ImageReadMode(enum.IntEnum):
    """Whether `read_image` gives grey or RGB as the file holds it, always grey, or always RGB."""

    UNCHANGED = 0
    GRAYSCALE = 1
    COLOR = 2


def read_file(filename: str) -> Array:
    """A file's bytes, as a vector of uint8."""
    return _read("read_file", filename)


def read_image(filename: str, mode: ImageReadMode = ImageReadMode.UNCHANGED) -> Array:
    """An image file as (height, width, 1 or 3). Any mode but `UNCHANGED` obeys its Exif orientation."""
    of_type("read_image", "mode", mode, ImageReadMode)
    data = _read("read_image", filename)
    name = f"read_image: {filename!r}"
    pixels: Array = _vision.decoding(name, _vision.Colours[mode.name], other_formats())((data,))[0]
    return pixels if mode is ImageReadMode.UNCHANGED else _upright(pixels, data.tobytes())


def write_file(filename: str, data: Array | Tensor) -> None:
    """Writes a vector of uint8 to a file."""
    of_type("write_file", "filename", filename, str)
    array = _as_array("write_file", "data", data)
    if array.dtype != np.uint8 or array.ndim != 1:
        raise RuntimeError(
            "write_file: data must be a one-dimensional array of uint8, "
            f"but got {array.dtype} of shape {array.shape}"
        )
    _write("write_file", filename, array)


def encode_jpeg(image: Array | Tensor, quality: int = 75) -> Array:
    """A grey or RGB image of uint8 as the bytes of a JPEG file. `quality` is from 1 to 100."""
    return _encode("encode_jpeg", image, _vision.ImageFormat.JPEG, quality)


def encode_png(image: Array | Tensor, compression_level: int = 6) -> Array:
    """A grey or RGB image of uint8 as the bytes of a PNG file. `compression_level` is from 0 to 9."""
    return _encode("encode_png", image, _vision.ImageFormat.PNG, compression_level)


def write_jpeg(filename: str, image: Array | Tensor, quality: int = 75) -> None:
    """Writes what `encode_jpeg` gives to a file."""
    of_type("write_jpeg", "filename", filename, str)
    _write("write_jpeg", filename, _encode("write_jpeg", image, _vision.ImageFormat.JPEG, quality))


def write_png(filename: str, image: Array | Tensor, compression_level: int = 6) -> None:
    """Writes what `encode_png` gives to a file."""
    of_type("write_png", "filename", filename, str)
    _write("write_png", filename, _encode("write_png", image, _vision.ImageFormat.PNG, compression_level))


def get_image_size(image: Any) -> list[int]:
    """[height, width] of an array or a Pillow image."""
    return list(_dimensions("get_image_size", image)[:2])


def get_image_num_channels(image: Any) -> int:
    """The number of channels of an array or a Pillow image."""
    return _dimensions("get_image_num_channels", image)[2]


def _dimensions(owner: str, image: Any) -> tuple[int, ...]:
    if is_pil(image):
        return image.height, image.width, len(image.getbands())
    if not isinstance(image, np.ndarray):
        raise TypeError(
            f"{owner}: image must be a NumPy array or a Pillow image, but got {type(image).__name__}"
        )
    if image.ndim < 2:
        raise RuntimeError(f"{owner}: an image has at least two dimensions, but got the shape {image.shape}")
    return (*image.shape, 1) if image.ndim == 2 else image.shape[-3:]


def _as_array(owner: str, name: str, value: Array | Tensor) -> Array:
    of_type(owner, name, value, np.ndarray, Tensor)
    return as_column(value.asnumpy() if isinstance(value, Tensor) else value)


def _encode(owner: str, image: Array | Tensor, kind: _vision.ImageFormat, setting: int) -> Array:
    name, low, high = ("quality", 1, 100) if kind is _vision.ImageFormat.JPEG else ("compression_level", 0, 9)
    array = _as_array(owner, "image", image)
    if not low <= integer(owner, name, setting) <= high:
        raise RuntimeError(f"{owner}: {name} must be from {low} to {high}, but got {setting}")
    encoded: Array = _vision.encoding(owner, kind, int(setting))((array,))[0]
    return encoded


@contextmanager
def _regular_file(owner: str, filename: str, mode: str) -> Iterator[IO[bytes]]:
    """Opens nothing else: a pipe could wait for ever, and a device never end."""
    of_type(owner, "filename", filename, str)
    try:
        with suppress(FileNotFoundError):
            if not stat.S_ISREG(os.stat(filename).st_mode):
                raise RuntimeError(f"{owner}: {filename!r} is not a regular file")
        with open(filename, mode) as file:
            yield file
    except OSError as error:
        raise RuntimeError(f"{owner}: {filename!r}: {error.strerror}") from error


def _read(owner: str, filename: str) -> Array:
    with _regular_file(owner, filename, "rb") as file:
        return np.frombuffer(bytearray(file.read()), np.uint8)


def _write(owner: str, filename: str, data: Array) -> None:
    with _regular_file(owner, filename, "wb") as file:
        file.write(data.data)


def _upright(pixels: Array, data: bytes) -> Array:
    from PIL import ExifTags, Image, ImageOps

    orientation = 1
    if b"Exif" in data or b"eXIf" in data:
        # A damaged tag is no reason to refuse pixels that were read.
        with suppress(Exception), Image.open(io.BytesIO(data), formats=["JPEG", "PNG"]) as file:
            orientation = file.getexif().get(ExifTags.Base.Orientation, 1)
    if orientation not in range(2, 9):
        return pixels
    image = Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)
    image.getexif()[ExifTags.Base.Orientation] = orientation
    return np.atleast_3d(np.array(ImageOps.exif_transpose(image)))
