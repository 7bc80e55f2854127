"""Layers that resize or rearrange images [batch, channels, height, width]."""

from __future__ import annotations

from collections.abc import Sequence

from ascus import _arguments, ops
from ascus._tensor import Tensor
from ascus.nn._cell import Cell
from ascus.ops._adapt import Ints
from ascus.ops._guards import of_rank


class Upsample(Cell):
    """Resizes to `size`, or by `scale_factor`, as `ops.interpolate` does."""

    def __init__(
        self,
        size: Ints | None = None,
        scale_factor: float | tuple[float, ...] | None = None,
        mode: str = "nearest",
        align_corners: bool | None = None,
        recompute_scale_factor: bool | None = None,
    ) -> None:
        super().__init__()
        self.size = size
        self.scale_factor = scale_factor
        self.mode = mode
        self.align_corners = align_corners
        self.recompute_scale_factor = recompute_scale_factor

    def construct(self, x: Tensor) -> Tensor:
        return ops.interpolate(
            x, self.size, self.scale_factor, self.mode, self.align_corners, self.recompute_scale_factor
        )


class ResizeBilinear(Cell):
    """Bilinear resizing to the `size`, or by the whole `scale_factor`, that each call gives."""

    def __init__(self, half_pixel_centers: bool = False) -> None:
        super().__init__()
        self.half_pixel_centers = _arguments.flag(self.cls_name, "half_pixel_centers", half_pixel_centers)

    def construct(
        self,
        x: Tensor,
        size: Ints | None = None,
        scale_factor: int | None = None,
        align_corners: bool = False,
    ) -> Tensor:
        if (size is None) == (scale_factor is None):
            raise ValueError("ResizeBilinear: give either size or scale_factor")
        if size is None:
            factor = _arguments.integer("ResizeBilinear", "scale_factor", scale_factor or 0, at_least=1)
            size = tuple(factor * n for n in of_rank("ResizeBilinear", "the input", x, 4).shape[2:])
        return ops.ResizeBilinearV2(align_corners, self.half_pixel_centers)(x, size)


class PixelShuffle(Cell):
    """Trades channels for `upscale_factor` times the height and the width."""

    def __init__(self, upscale_factor: int) -> None:
        super().__init__()
        self.upscale_factor = _arguments.integer(self.cls_name, "upscale_factor", upscale_factor, at_least=1)

    def construct(self, input: Tensor) -> Tensor:
        return ops.pixel_shuffle(input, self.upscale_factor)


class PixelUnshuffle(Cell):
    """The inverse of `PixelShuffle`."""

    def __init__(self, downscale_factor: int) -> None:
        super().__init__()
        self.downscale_factor = _arguments.integer(
            self.cls_name, "downscale_factor", downscale_factor, at_least=1
        )

    def construct(self, input: Tensor) -> Tensor:
        return ops.pixel_unshuffle(input, self.downscale_factor)


class ChannelShuffle(Cell):
    """Interleaves `groups` groups of channels."""

    def __init__(self, groups: int) -> None:
        super().__init__()
        self.groups = _arguments.integer(self.cls_name, "groups", groups, at_least=1)

    def construct(self, x: Tensor) -> Tensor:
        return ops.channel_shuffle(x, self.groups)


class CentralCrop(Cell):
    """The middle `central_fraction` of the height and of the width. The batch axis is optional."""

    def __init__(self, central_fraction: float) -> None:
        super().__init__()
        self.central_fraction = _arguments.number(
            self.cls_name, "central_fraction", central_fraction, "(0, 1]"
        )

    def construct(self, image: Tensor) -> Tensor:
        height, width = of_rank("CentralCrop", "the image", image, 3, 4).shape[-2:]
        top, left = (int((size - size * self.central_fraction) / 2) for size in (height, width))
        return image[..., top : height - top, left : width - left]


class ImageGradients(Cell):
    """The differences to the next row and to the next column; the last of each is zero."""

    def construct(self, images: Tensor) -> tuple[Tensor, Tensor]:
        x = of_rank("ImageGradients", "the images", images, 4)
        return ops.pad(x[:, :, 1:] - x[:, :, :-1], (0, 0, 0, 1)), ops.pad(x[..., 1:] - x[..., :-1], (0, 1))


class Unfold(Cell):
    """The patches, as [batch, taps * channels, rows, columns]. Settings are (1, height, width, 1)."""

    def __init__(
        self, ksizes: Sequence[int], strides: Sequence[int], rates: Sequence[int], padding: str = "valid"
    ) -> None:
        super().__init__()
        for name, sizes in {"ksizes": ksizes, "strides": strides, "rates": rates}.items():
            if len(_arguments.of_type("Unfold", name, sizes, tuple, list)) != 4 or tuple(sizes[::3]) != (
                1,
                1,
            ):
                raise ValueError(f"Unfold: {name} must be (1, height, width, 1), but got {sizes}")
        self.extract_image_patches = ops.ExtractImagePatches(ksizes[1:3], strides[1:3], rates[1:3], padding)

    def construct(self, input_x: Tensor) -> Tensor:
        return self.extract_image_patches(input_x)
