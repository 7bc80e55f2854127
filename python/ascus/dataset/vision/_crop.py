"""Cropping, padding and slicing, which change no pixel that they keep."""

import enum
from collections.abc import Sequence
from numbers import Integral
from typing import Any

from ascus import _data, _vision
from ascus._arguments import flag, of_type
from ascus.dataset._checks import bounded
from ascus.dataset._columns import as_column
from ascus.dataset._transform import Function
from ascus.dataset.vision._cutting import Cutting
from ascus.dataset.vision._image import ImageTransform, PillowTransform
from ascus.dataset.vision._settings import (
    Border,
    FillValue,
    Size,
    fill_colour,
    height_and_width,
    pillow_colour,
    several,
)


class Crop(Cutting):
    """Takes the region of `size` whose corner is at `coordinates`: (top, left)."""

    _takes_batches = False

    def __init__(self, coordinates: Sequence[int], size: Size) -> None:
        corner = several("Crop", "coordinates", coordinates, 2)
        self.coordinates = tuple(bounded("Crop", "coordinates", value, 0) for value in corner)
        self.size = height_and_width("Crop", size)

    def _cutter(self) -> _vision.Cutter:
        top, left = self.coordinates
        region = _vision.Region(top, left, *self.size)
        return _vision.cropper(region, _vision.Extent(*self.size), _vision.Interpolation.NEAREST)


class CenterCrop(Cutting):
    """Takes the centre, of `size`: (height, width), or one number for a square. Zeros pad a smaller image."""

    _gives_pil = None

    def __init__(self, size: Size) -> None:
        self.size = height_and_width("CenterCrop", size)

    def _cutter(self) -> _vision.Cutter:
        return _vision.centre_cropper(_vision.Extent(*self.size))

    def _on_pil(self, image: Any) -> Any:
        return _pillow_centre(image, *self.size)


class _Padding(Cutting):
    """A cut that may reach beyond the image."""

    def __init__(self, fill_value: FillValue, padding_mode: Border) -> None:
        self.fill_value = fill_colour(type(self).__name__, fill_value)
        self.padding_mode = of_type(type(self).__name__, "padding_mode", padding_mode, Border)

    def _outside(self) -> _vision.Outside:
        return _vision.Outside(_data.Border[self.padding_mode.name], self.fill_value)

    def _cut_with_pillow(self, image: Any) -> Any:
        from PIL import Image, ImageOps

        left, top, right, bottom = self._cut_of(image).box
        padding = (max(-left, 0), max(-top, 0), max(right - image.width, 0), max(bottom - image.height, 0))
        if not any(padding):
            padded = image
        elif self.padding_mode is Border.CONSTANT:
            padded = ImageOps.expand(image, padding, pillow_colour(image, self.fill_value))
        else:
            # Pillow has no such borders. Cropping makes an image of the right size, mode and palette.
            padder = _vision.padder(padding, self._outside())
            (pixels,) = _vision.cutting(type(self).__name__, padder, self._columns, False)(
                (as_column(image),)
            )
            padded = image.crop((0, 0, pixels.shape[1], pixels.shape[0]))
            padded.frombytes(Image.fromarray(pixels).tobytes())
        return padded.crop((left + padding[0], top + padding[1], right + padding[0], bottom + padding[1]))


class RandomCrop(_Padding):
    """Pads as `Pad` does, and then takes a region of `size` at a random place.

    With `pad_if_needed`, an image that is still too small is padded further. Several columns get the same
    region.
    """

    _gives_pil: bool | None = None
    _columns = _vision.Columns.OF_ONE_SIZE

    def __init__(
        self,
        size: Size,
        padding: Size | None = None,
        pad_if_needed: bool = False,
        fill_value: FillValue = 0,
        padding_mode: Border = Border.CONSTANT,
    ) -> None:
        owner = type(self).__name__
        self.size = height_and_width(owner, size)
        self.padding = _four_sides(owner, 0 if padding is None else padding)
        self.pad_if_needed = flag(owner, "pad_if_needed", pad_if_needed)
        super().__init__(fill_value, padding_mode)

    def _cutter(self) -> _vision.Cutter:
        return _vision.random_cropper(
            _vision.Extent(*self.size), self.padding, self.pad_if_needed, self._outside()
        )

    def _on_pil(self, image: Any) -> Any:
        return self._cut_with_pillow(image)


class Pad(_Padding):
    """Adds a border. `padding` is one width, (horizontal, vertical), or (left, top, right, bottom)."""

    _gives_pil = None
    _takes_batches = False

    def __init__(
        self, padding: Size, fill_value: FillValue = 0, padding_mode: Border = Border.CONSTANT
    ) -> None:
        self.padding = _four_sides("Pad", padding)
        super().__init__(fill_value, padding_mode)

    def _cutter(self) -> _vision.Cutter:
        return _vision.padder(self.padding, self._outside())

    def _on_pil(self, image: Any) -> Any:
        return self._cut_with_pillow(image)


class PadToSize(_Padding):
    """Pads to `size`, with the image in the centre or at `offset`: (top, left), or one number for both."""

    _takes_batches = False

    def __init__(
        self,
        size: Size,
        offset: Size | None = None,
        fill_value: FillValue = 0,
        padding_mode: Border = Border.CONSTANT,
    ) -> None:
        self.size = _integers("PadToSize", "size", size, 1, 2)
        self.offset = () if offset is None else _integers("PadToSize", "offset", offset, 0, 0, 2)
        super().__init__(fill_value, padding_mode)

    def _cutter(self) -> _vision.Cutter:
        offset = _vision.Extent(*self.offset) if self.offset else None
        return _vision.padder_to_size(_vision.Extent(*self.size), offset, self._outside())


class FiveCrop(PillowTransform):
    """Five crops of a Pillow image: top left, top right, bottom left, bottom right and centre."""

    def __init__(self, size: Size) -> None:
        self.size = height_and_width(type(self).__name__, size)

    def _on_pil(self, image: Any) -> Any:
        height, width = self.size
        if height > image.height or width > image.width:
            raise ValueError(
                f"{type(self).__name__}: the crop size {self.size} is larger than the image, "
                f"which is {image.height, image.width}"
            )
        corners = [(x, y) for y in (0, image.height - height) for x in (0, image.width - width)]
        crops = [image.crop((x, y, x + width, y + height)) for x, y in corners]
        return (*crops, _pillow_centre(image, height, width))


class TenCrop(FiveCrop):
    """The five crops of `FiveCrop`, and then those of the image flipped."""

    def __init__(self, size: Size, use_vertical_flip: bool = False) -> None:
        super().__init__(size)
        self.use_vertical_flip = flag("TenCrop", "use_vertical_flip", use_vertical_flip)

    def _on_pil(self, image: Any) -> Any:
        from PIL import ImageOps

        flipped = ImageOps.flip(image) if self.use_vertical_flip else ImageOps.mirror(image)
        return super()._on_pil(image) + super()._on_pil(flipped)


class SliceMode(enum.IntEnum):
    """Whether `SlicePatches` pads an image that does not divide evenly, or drops what is left over."""

    PAD = 0
    DROP = 1


class SlicePatches(ImageTransform):
    """Slices an image into a grid of equal patches, and gives a column for each, row by row."""

    def __init__(
        self,
        num_height: int = 1,
        num_width: int = 1,
        slice_mode: SliceMode = SliceMode.PAD,
        fill_value: int = 0,
    ) -> None:
        self.num_height = bounded("SlicePatches", "num_height", num_height, 1)
        self.num_width = bounded("SlicePatches", "num_width", num_width, 1)
        self.slice_mode = of_type("SlicePatches", "slice_mode", slice_mode, SliceMode)
        self.fill_value = bounded("SlicePatches", "fill_value", fill_value, 0, 255)

    def _steps(self) -> list[Function]:
        grid = _vision.Extent(self.num_height, self.num_width)
        return [_vision.slicing_patches(grid, self.slice_mode is SliceMode.DROP, self.fill_value)]


def _pillow_centre(image: Any, height: int, width: int) -> Any:
    """An odd margin is rounded to even, where an array's is rounded down, as in MindSpore."""
    top, left = round((image.height - height) / 2), round((image.width - width) / 2)
    return image.crop((left, top, left + width, top + height))


def _integers(owner: str, name: str, value: Size, at_least: int, *lengths: int) -> tuple[int, ...]:
    """Integers of one of these lengths. A single one stands for two."""
    values: list[Any] = (
        [value] * 2
        if isinstance(value, Integral)
        else several(owner, name, value, *lengths, error=ValueError)
    )
    return tuple(bounded(owner, name, item, at_least) for item in values)


def _four_sides(owner: str, padding: Size) -> tuple[int, ...]:
    widths = _integers(owner, "padding", padding, 0, 2, 4)
    return widths if len(widths) == 4 else widths * 2
