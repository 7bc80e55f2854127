"""Cutting regions out of images, at a size of their own."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._compile import jit
from ascus._seed import next_key
from ascus._tensor import Tensor
from ascus.ops._adapt import Ints, as_int, widened
from ascus.ops._guards import index_dtype, of_rank, verified
from ascus.ops._images import clipped, floating, of_shape, seed_of
from ascus.ops._pixel_reading import nearest, read_between, read_pixels
from ascus.ops._primitive import Primitive
from ascus.ops._windows import height_and_width

__all__ = ["CropAndResize", "ExtractGlimpse", "ROIAlign", "SampleDistortedBoundingBoxV2", "crop_and_resize"]


def checked_images(op: str, numbers: Tensor, batch: int) -> Tensor:
    """`numbers`, if each is that of an image in the batch."""
    return verified(
        numbers, (numbers >= 0) & (numbers < batch), f"{op}: a box names an image that the batch lacks"
    )


def _crossed(rows: Tensor, columns: Tensor) -> tuple[Tensor, Tensor]:
    """Two tensors [boxes, samples], to broadcast as [boxes, rows, columns]."""
    return rows[:, :, None], columns[:, None]


def _sample_places(
    start: Tensor, end: Tensor, size: int, cells: int, scale: float, most: int, end_mode: int
) -> tuple[Tensor, Tensor]:
    """Along one axis: the places [regions, samples, cells], and how many samples a region's cells have."""
    start, end = start * scale, (end + end_mode) * scale
    side = (end - start if end_mode else _core.maximum(end - start, 1)) / cells
    counts = _core.constant(side.shape, side.dtype, most)
    if most < 1:
        counts = _core.where(side < 1, 1, _core.floor(side))
        counts = verified(counts, counts < 2**24, "ROIAlign: a region is too large to sample")
        most = as_int(_core.amax(_core.pad(counts.long(), (1, 0, 0), (0, 0, 0), 1), (0, 1, 2)))
    numbers = _core.iota(most, side.dtype)[:, None]
    places = start + (_core.iota(cells, side.dtype) + (numbers + 0.5) / counts) * side
    # A sample within a pixel of the image reads its border; any other is sent to the zeros beyond.
    is_void = (numbers >= counts) | (places < -1) | (places > size)
    return _core.where(is_void, -2, clipped(places, 0, size - 1)), counts


def _aligned(
    features: Tensor, images: Tensor, boxes: Tensor, height: int, width: int, *sampling: Any
) -> Tensor:
    _, x0, y0, x1, y1 = _core.unstack(boxes[:, :, None, None], 1)
    ys, row_counts = _sample_places(y0, y1, features.shape[2], height, *sampling)
    xs, column_counts = _sample_places(x0, x1, features.shape[3], width, *sampling)
    # The samples come before the cells, so that the sum runs over long rows.
    samples = read_between(widened(features), images, (ys[:, :, None, :, None], xs[:, None, :, None, :]))
    return _core.cast(_core.sum(samples, (2, 3)) / (row_counts * column_counts)[:, None], features.dtype)


@cache
def _compiled_alignment() -> Callable[..., Tensor]:
    compiled: Callable[..., Tensor] = jit(_aligned)
    return compiled


class ROIAlign(Primitive):
    """Pools each region (image, x0, y0, x1, y1) of `features` to a fixed size, without rounding its bounds.

    A cell is the mean of `sample_num` squared samples, or if that is not positive, of about one a pixel.
    `roi_end_mode` 1 counts x1 and y1 as inside the region; 0 makes a region at least one pixel large.
    """

    def __init__(
        self,
        pooled_height: int,
        pooled_width: int,
        spatial_scale: float,
        sample_num: int = 2,
        roi_end_mode: int = 1,
    ) -> None:
        name = "ROIAlign"
        super().__init__(
            name,
            pooled_height=_arguments.integer(name, "pooled_height", pooled_height, at_least=1),
            pooled_width=_arguments.integer(name, "pooled_width", pooled_width, at_least=1),
            spatial_scale=_arguments.number(name, "spatial_scale", spatial_scale),
            sample_num=_arguments.integer(name, "sample_num", sample_num),
            roi_end_mode=_arguments.one_of(
                name, "roi_end_mode", _arguments.integer(name, "roi_end_mode", roi_end_mode), 0, 1
            ),
        )

    def __call__(self, features: Tensor, rois: Tensor) -> Tensor:
        op = self.name
        batch = of_rank(op, "features", floating(op, "features", features), 4).shape[0]
        boxes = widened(_core.stop_gradient(of_shape(op, "rois", floating(op, "rois", rois), None, 5)))
        images = checked_images(op, boxes[:, 0], batch)
        settings = (
            self.pooled_height,
            self.pooled_width,
            self.spatial_scale,
            self.sample_num,
            self.roi_end_mode,
        )
        # Placing the samples takes dozens of tiny ops. It is planned once, if their number is fixed.
        align = _compiled_alignment() if self.sample_num > 0 and boxes._is_concrete() else _aligned
        return align(features, images, boxes, *settings)


class CropAndResize(Primitive):
    """`crop_and_resize` with a fixed method."""

    def __init__(self, method: str = "bilinear", extrapolation_value: float = 0.0) -> None:
        name = "CropAndResize"
        _arguments.of_type(name, "method", method, str)
        super().__init__(
            name,
            method=_arguments.one_of(name, "method", method, "bilinear", "nearest", "bilinear_v2"),
            extrapolation_value=_arguments.of_type(
                name, "extrapolation_value", extrapolation_value, float, int
            ),
        )

    def _samples(self, start: Tensor, end: Tensor, count: int, size: int) -> Tensor:
        numbers = _core.iota(count, start.dtype)
        if self.method == "bilinear_v2":
            first = _core.trunc(start * size)
            length = _core.maximum(_core.trunc(end * size) - first + 1, 1)
            return clipped(
                first + clipped((numbers + 0.5) * length / count - 0.5, 0, length - 1), 0, size - 1
            )
        if count == 1:
            return (start + end) / 2 * (size - 1)
        places = start * (size - 1) + numbers * ((end - start) * (size - 1) / (count - 1))
        # Rounding must not push the last sample off the image.
        return _core.where(numbers == count - 1, end * (size - 1), places)

    def __call__(self, x: Tensor, boxes: Tensor, box_index: Tensor, crop_size: Ints) -> Tensor:
        pixels = _core.cast(of_rank(self.name, "the images", x, 4), dtypes.float32)
        return self._crops(self.name, pixels, boxes, box_index, crop_size)

    def _crops(self, op: str, x: Tensor, boxes: Tensor, box_index: Tensor, crop_size: Ints) -> Tensor:
        """In the dtype of `x`."""
        batch, height, width, _ = of_rank(op, "the images", x, 4).shape
        count = of_shape(op, "boxes", floating(op, "boxes", boxes), None, 4).shape[0]
        index_dtype(op, "the box indices", of_shape(op, "the box indices", box_index, count).dtype)
        size = _arguments.of_type(op, "crop_size", crop_size, tuple, list, Tensor)
        rows, columns = height_and_width(op, "crop_size", size)
        y0, x0, y1, x1 = _core.unstack(widened(boxes)[:, :, None], 1)
        ys, xs = _crossed(self._samples(y0, y1, rows, height), self._samples(x0, x1, columns, width))
        images = checked_images(op, box_index, batch).long()
        if self.method == "nearest":
            crops = read_pixels(x, images, [nearest(ys), nearest(xs)])
        else:
            # On a pixel the slope is ambiguous, and at the last it would lead to the zeros beyond.
            places = [_core.where(at == _core.floor(at), _core.stop_gradient(at), at) for at in (ys, xs)]
            crops = _core.moveaxis(read_between(_core.moveaxis(x, -1, 1), images, places), 1, -1)
        is_outside = (ys < 0) | (ys > height - 1) | (xs < 0) | (xs > width - 1)
        return _core.where(is_outside[..., None], self.extrapolation_value, crops)


def crop_and_resize(
    image: Tensor,
    boxes: Tensor,
    box_indices: Tensor,
    crop_size: Ints,
    method: str = "bilinear",
    extrapolation_value: float = 0.0,
) -> Tensor:
    """Float32 crops of images [batch, height, width, channels], one for each box (y0, x0, y1, x1).

    0 and 1 are the first and last pixels, and beyond them lies `extrapolation_value`. `method` is "bilinear",
    "nearest", or "bilinear_v2", which rounds a box to whole pixels and repeats the image's border.
    """
    return CropAndResize(method, extrapolation_value)(image, boxes, box_indices, crop_size)


class ExtractGlimpse(Primitive):
    """A window of `size` around one point (y, x) of each image [batch, height, width, channels].

    `normalized` points count in image sizes, and `centered` ones in halves from the middle. Beyond the image
    lies `noise`: "zero", "uniform" in [-1, 1), or "gaussian" with mean 10 and deviation 0.5.
    """

    def __init__(
        self,
        centered: bool = True,
        normalized: bool = True,
        uniform_noise: bool = True,
        noise: str = "uniform",
    ) -> None:
        name, flags = (
            "ExtractGlimpse",
            {"centered": centered, "normalized": normalized, "uniform_noise": uniform_noise},
        )
        _arguments.one_of(name, "noise", noise, "uniform", *(() if uniform_noise else ("gaussian", "zero")))
        super().__init__(
            name, **{key: _arguments.flag(name, key, value) for key, value in flags.items()}, noise=noise
        )

    def _places(self, offset: Tensor, count: int, size: int) -> Tensor:
        centre = offset * size if self.normalized else offset
        start = ((centre + size) / 2 if self.centered else centre) - count / 2
        return _core.trunc(start)[:, None] + _core.iota(count, start.dtype)

    def __call__(self, x: Tensor, size: Ints, offsets: Tensor) -> Tensor:
        op = self.name
        batch, height, width, _ = of_rank(op, "x", floating(op, "x", x), 4).shape
        rows, columns = height_and_width(op, "size", size)
        down, across = _core.unstack(
            widened(floating(op, "offsets", of_shape(op, "offsets", offsets, batch, 2))), 1
        )
        ys, xs = _crossed(self._places(down, rows, height), self._places(across, columns, width))
        glimpses = read_pixels(x, _core.iota(batch), [ys, xs])
        if self.noise == "zero":
            return glimpses
        if self.noise == "uniform":
            noise = _core.random_uniform(next_key(op), glimpses.shape, x.dtype) * 2 - 1
        else:
            noise = _core.random_normal(next_key(op), glimpses.shape, x.dtype) / 2 + 10
        is_inside = (ys >= 0) & (ys < height) & (xs >= 0) & (xs < width)
        return _core.where(is_inside[..., None], glimpses, noise)


def _range(op: str, name: str, bounds: Sequence[float], interval: str) -> tuple[float, ...]:
    ends = tuple(
        _arguments.number(op, name, end, interval)
        for end in _arguments.of_type(op, name, bounds, tuple, list)
    )
    if len(ends) != 2 or ends[0] >= ends[1]:
        raise ValueError(f"{op}: {name} must be a low and a high bound, but got {bounds}")
    return ends


class SampleDistortedBoundingBoxV2(Primitive):
    """A random crop that covers `min_object_covered` of some box, or the whole image if none is found.

    It is given as the `begin` and `size` of a slice, and as a box (y0, x0, y1, x1) in [0, 1] like the others.
    """

    def __init__(
        self,
        seed: int = 0,
        seed2: int = 0,
        aspect_ratio_range: Sequence[float] = (0.75, 1.33),
        area_range: Sequence[float] = (0.05, 1.0),
        max_attempts: int = 100,
        use_image_if_no_bounding_boxes: bool = False,
    ) -> None:
        name, fallback = "SampleDistortedBoundingBoxV2", "use_image_if_no_bounding_boxes"
        super().__init__(
            name,
            seed=_arguments.integer(name, "seed", seed),
            seed2=_arguments.integer(name, "seed2", seed2),
            aspect_ratio_range=_range(name, "aspect_ratio_range", aspect_ratio_range, "(0, inf)"),
            area_range=_range(name, "area_range", area_range, "(0, 1]"),
            max_attempts=_arguments.integer(name, "max_attempts", max_attempts, at_least=1),
            **{fallback: _arguments.flag(name, fallback, use_image_if_no_bounding_boxes)},
        )

    def _attempts(self, extent: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The corners and sides [attempts, 2] of random crops, and whether each has a fitting size."""
        key = next_key(self.name, seed_of(self.seed, self.seed2) or None)
        draws = _core.random_uniform(key, (self.max_attempts, 4), dtypes.float64)
        (narrowest, widest), (least, most) = self.aspect_ratio_range, self.area_range
        aspect, area = narrowest + (widest - narrowest) * draws[:, 0], extent[0] * extent[1]
        shortest = _core.ceil(_core.sqrt(least * area / aspect))
        tallest = _core.minimum(
            _core.sqrt(most * area / aspect), _core.minimum(extent[0], extent[1] / aspect)
        )
        height = _core.floor(shortest + (_core.floor(tallest) + 1 - shortest) * draws[:, 1])
        sides = _core.stack([height, _core.round(height * aspect)], 1)
        share = _core.prod(sides, (1,)) / area
        fits = _core.all(sides <= extent, (1,)) & (share >= least) & (share <= most)
        return _core.floor((extent - sides + 1) * draws[:, 2:]), sides, fits

    def _objects(self, bounding_boxes: Tensor) -> Tensor:
        op = self.name
        count = math.prod(of_shape(op, "bounding_boxes", bounding_boxes, None, None, 4).shape[:2])
        if count == 0 and not self.use_image_if_no_bounding_boxes:
            raise ValueError(f"{op}: there are no boxes, and use_image_if_no_bounding_boxes is not set")
        boxes = _core.reshape(bounding_boxes, (count, 4)) if count else Tensor([[0, 0, 1, 1]])
        is_valid = (boxes[:, :2] >= 0) & (boxes[:, :2] <= boxes[:, 2:]) & (boxes[:, 2:] <= 1)
        return _core.checked(
            boxes, _core.all(is_valid, (0, 1)), f"{op}: a box is reversed, or outside [0, 1]"
        )

    def __call__(
        self, image_size: Tensor, bounding_boxes: Tensor, min_object_covered: Tensor
    ) -> tuple[Tensor, ...]:
        op = self.name
        extent = _core.cast(of_shape(op, "image_size", image_size, 3)[:2], dtypes.float64)
        wanted = _core.reshape(floating(op, "min_object_covered", min_object_covered), ())
        is_valid = _core.all(extent > 0, (0,)) & (wanted >= 0) & (wanted <= 1)
        extent = _core.checked(
            extent, is_valid, f"{op}: image_size must be positive, and min_object_covered in [0, 1]"
        )
        objects = self._objects(bounding_boxes)
        low, high = objects[:, :2] * extent, objects[:, 2:] * extent
        corners, sides, fits = self._attempts(extent)
        shared = _core.relu(
            _core.minimum((corners + sides)[:, None], high) - _core.maximum(corners[:, None], low)
        )
        covers = _core.any(_core.prod(shared, (2,)) / _core.prod(high - low, (1,)) >= wanted, (1,))
        first = _core.argmax(_core.pad(fits & covers, (0,), (1,), True), 0)
        corner = _core.gather(_core.pad(corners, (0, 0), (1, 0)), first, 0)
        side = _core.gather(_core.concatenate([sides, extent[None]], 0), first, 0)
        box = _core.cast(_core.concatenate([corner / extent, (corner + side) / extent], 0), dtypes.float32)
        begin, size = _core.pad(corner.long(), (0,), (1,)), _core.pad(side.long(), (0,), (1,), -1)
        return _core.cast(begin, image_size.dtype), _core.cast(size, image_size.dtype), box[None, None]
