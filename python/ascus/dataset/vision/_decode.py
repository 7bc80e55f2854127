"""Decoding: JPEG, PNG and BMP in the engine, and the rarer formats through Pillow."""

import io
from functools import cache
from typing import Any

import numpy as np

from ascus import _data, _vision
from ascus._arguments import flag
from ascus.dataset._columns import Array, Row
from ascus.dataset._transform import BuiltIn, Function
from ascus.dataset.vision._image import ImageTransform
from ascus.dataset.vision._resize import RandomResizedCrop

#: Pillow knows more, but runs other programs for some, and guesses at those that have no signature.
_PILLOW_FORMATS = ("BMP", "GIF", "TIFF", "WEBP", "PPM", "JPEG2000", "AVIF")


class Decode(ImageTransform):
    """Decodes a file's bytes to an RGB image: an array of uint8, or with `to_pil` a Pillow image."""

    def __init__(self, to_pil: bool = False) -> None:
        self.to_pil = self._gives_pil = flag("Decode", "to_pil", to_pil)

    def _steps(self) -> list[Function]:
        decode = _vision.decoding("Decode", _vision.Colours.COLOR, other_formats())
        return [decode, _as_pillow_image] if self.to_pil else [decode]

    def _apply(self, columns: tuple[Any, ...]) -> tuple[Any, ...]:
        try:
            return BuiltIn._apply(self, _encoded("Decode", columns))
        except RuntimeError as error:
            if self.to_pil:
                raise ValueError(str(error)) from None
            raise


class RandomCropDecodeResize(RandomResizedCrop):
    """`Decode` and then `RandomResizedCrop`. Of a JPEG, it decodes only the region that it takes."""

    _gives_pil = False

    def _steps(self) -> list[Function]:
        return [_vision.decoding_a_cut("RandomCropDecodeResize", self._cutter(), other_formats())]

    def _apply(self, columns: tuple[Any, ...]) -> tuple[Any, ...]:
        encoded = _encoded("RandomCropDecodeResize", columns)
        if encoded[0].dtype != np.uint8:
            raise TypeError(
                f"RandomCropDecodeResize: expected an encoded image of uint8, but got {encoded[0].dtype}"
            )
        return BuiltIn._apply(self, encoded)


@cache
def other_formats() -> _data.Transform:
    """What the engine calls for a format that it does not know."""
    return _data.callback_transform(_decode_with_pillow)


def _decode_with_pillow(data: Array) -> Row:
    """The pixels, grey or RGB; or else the reason, which the engine raises with the name of the file."""
    from PIL import Image, UnidentifiedImageError

    Image.init()
    formats = [name for name in _PILLOW_FORMATS if name in Image.OPEN]
    try:
        with Image.open(io.BytesIO(data.tobytes()), formats=formats) as image:
            if image.mode.startswith("I"):
                # Converting would clip, and turn nearly all of a 16-bit image white.
                pixels = np.asarray(image.convert("I").point(lambda value: value / 256).convert("L"))
            elif image.mode in ("1", "L", "LA", "F"):
                pixels = np.asarray(image.convert("L"))
            else:
                pixels = np.asarray((image.convert("RGBA") if image.mode == "P" else image).convert("RGB"))
    except UnidentifiedImageError:
        known = ", ".join(["JPEG", "PNG", *formats])
        return (np.array(f"the data is not an image ({known}): it begins with {data[:16].tobytes()!r}"),)
    except Exception as error:  # Pillow's decoders raise many kinds for a corrupt file.
        return (np.array(f"the image cannot be decoded: {error}"),)
    return (np.atleast_3d(pixels),)


def _as_pillow_image(pixels: Array) -> Any:
    from PIL.Image import fromarray

    return fromarray(pixels)


def _encoded(owner: str, columns: tuple[Any, ...]) -> tuple[Array]:
    """The one argument of a direct call, as a vector."""
    if len(columns) != 1:
        raise TypeError(f"{owner}: expected one encoded image, but got {len(columns)} arguments")
    (data,) = columns
    is_bytes_column = isinstance(data, np.ndarray) and data.dtype.kind == "S" and data.size == 1
    if isinstance(data, bytes) or is_bytes_column:
        # Not `item()`, which would drop zeros from the end.
        return (np.frombuffer(data, np.uint8),)
    if not isinstance(data, np.ndarray) or data.ndim != 1:
        found = f"an array of shape {data.shape}" if isinstance(data, np.ndarray) else type(data).__name__
        raise TypeError(f"{owner}: expected an encoded image, as bytes or a 1-D NumPy array, but got {found}")
    return (data,)
