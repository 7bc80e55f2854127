"""The two gradients of `CropAndResize`, as operators. `grads` is the gradient of the crops."""

from __future__ import annotations

from collections.abc import Callable

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._autodiff import vjp
from ascus._tensor import Tensor
from ascus.ops._adapt import Ints, as_ints, widened
from ascus.ops._cropping import CropAndResize
from ascus.ops._guards import floating_dtype, of_rank
from ascus.ops._images import floating, of_shape
from ascus.ops._primitive import Primitive

__all__ = ["CropAndResizeGradBoxes", "CropAndResizeGradImage"]


def _checked_grads(op: str, grads: Tensor) -> Tensor:
    return widened(of_rank(op, "grads", floating(op, "grads", grads), 4))


def _pulled_back(op: str, crop: Callable[[Tensor], Tensor], operand: Tensor, grads: Tensor) -> Tensor:
    crops, pull_back = vjp(crop, operand)
    gradient: Tensor = pull_back(of_shape(op, "grads", grads, *crops.shape))[0]
    return gradient


class CropAndResizeGradBoxes(Primitive):
    """The gradient of the boxes. A sample that lies exactly on a row or a column of pixels has none there."""

    def __init__(self, method: str = "bilinear") -> None:
        name = "CropAndResizeGradBoxes"
        _arguments.of_type(name, "method", method, str)
        super().__init__(name, method=_arguments.one_of(name, "method", method, "bilinear"))

    def __call__(self, grads: Tensor, images: Tensor, boxes: Tensor, box_index: Tensor) -> Tensor:
        op, wide = self.name, _checked_grads(self.name, grads)
        pixels = _core.cast(of_rank(op, "images", images, 4), wide.dtype)

        def crop(corners: Tensor) -> Tensor:
            return CropAndResize(self.method)._crops(op, pixels, corners, box_index, wide.shape[1:3])

        return _pulled_back(op, crop, floating(op, "boxes", boxes), wide)


class CropAndResizeGradImage(Primitive):
    """The gradient, in the dtype `T`, of images of the shape `image_size`."""

    def __init__(self, T: dtypes.Type, method: str = "bilinear") -> None:
        name = "CropAndResizeGradImage"
        super().__init__(name, T=floating_dtype(name, "T", T), method=CropAndResize(method).method)

    def __call__(self, grads: Tensor, boxes: Tensor, box_index: Tensor, image_size: Ints) -> Tensor:
        op, wide, shape = self.name, _checked_grads(self.name, grads), as_ints(image_size)
        if len(shape) != 4 or min(shape[1:3]) < 1:
            raise ValueError(f"{op}: image_size must be a batch, height, width and channels, but is {shape}")

        def crop(images: Tensor) -> Tensor:
            return CropAndResize(self.method)._crops(op, images, boxes, box_index, wide.shape[1:3])

        return _core.cast(_pulled_back(op, crop, _core.constant(shape, wide.dtype, 0), wide), self.T)
