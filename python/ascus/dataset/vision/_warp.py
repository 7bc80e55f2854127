"""Rotations, and affine and projective maps."""

from collections.abc import Sequence
from numbers import Real
from typing import Any, TypeAlias

from ascus import _data, _vision
from ascus._arguments import flag, number, of_type
from ascus.dataset._checks import INT32_MAX, bounded
from ascus.dataset._transform import Function
from ascus.dataset.vision._image import ImageTransform, PillowTransform
from ascus.dataset.vision._settings import (
    ANY_NUMBER,
    NOT_NEGATIVE,
    POSITIVE,
    FillValue,
    Inter,
    engine_method,
    fill_colour,
    interval,
    pillow_colour,
    pillow_method,
    several,
)

Corners: TypeAlias = Sequence[Sequence[int]]


class _Rotation(ImageTransform):
    def __init__(
        self, resample: Inter, expand: bool, center: tuple[float, float] | None, fill_value: FillValue
    ) -> None:
        owner = type(self).__name__
        self.resample = of_type(owner, "resample", resample, Inter)
        self.expand = flag(owner, "expand", expand)
        if center is not None and not (isinstance(center, tuple | list) and len(center) == 2):
            raise ValueError(f"{owner}: center must be (x, y), but got {center!r}")
        self.center = center and tuple(number(owner, "center", value, ANY_NUMBER) for value in center)
        self.fill_value = fill_colour(owner, fill_value)

    def _rotation(self, degrees: tuple[float, float], takes_batches: bool) -> Function:
        name, method = type(self).__name__, engine_method(self.resample)
        return _vision.rotate(name, degrees, method, self.fill_value, self.expand, self.center, takes_batches)


class Rotate(_Rotation):
    """Turns the image anticlockwise about `center`: (x, y). With `expand`, the result holds all of it."""

    def __init__(
        self,
        degrees: float,
        resample: Inter = Inter.NEAREST,
        expand: bool = False,
        center: tuple[float, float] | None = None,
        fill_value: FillValue = 0,
    ) -> None:
        self.degrees = number("Rotate", "degrees", degrees, ANY_NUMBER)
        super().__init__(resample, expand, center, fill_value)

    def _steps(self) -> list[Function]:
        return [self._rotation((self.degrees, self.degrees), takes_batches=True)]


class RandomRotation(_Rotation):
    """`Rotate` by an angle drawn from `degrees`: (min, max), or one number for either way."""

    _gives_pil = None

    def __init__(
        self,
        degrees: float | Sequence[float],
        resample: Inter = Inter.NEAREST,
        expand: bool = False,
        center: tuple[float, float] | None = None,
        fill_value: FillValue = 0,
    ) -> None:
        self.degrees = _angles("RandomRotation", "degrees", degrees, NOT_NEGATIVE)
        super().__init__(resample, expand, center, fill_value)

    def _steps(self) -> list[Function]:
        return [self._rotation(self.degrees, takes_batches=False)]

    def _on_pil(self, image: Any) -> Any:
        angle, method = _data.random_uniform(*self.degrees), _warping_method("RandomRotation", self.resample)
        return image.rotate(
            angle, method, self.expand, self.center, fillcolor=pillow_colour(image, self.fill_value)
        )


class Affine(ImageTransform):
    """Shears, turns clockwise and scales the image about its centre, and then shifts it.

    `translate` is (x, y), as shares of the width and the height. `shear` is x or (x, y), in degrees.
    """

    def __init__(
        self,
        degrees: float,
        translate: Sequence[float],
        scale: float,
        shear: float | Sequence[float],
        resample: Inter = Inter.NEAREST,
        fill_value: FillValue = 0,
    ) -> None:
        self.degrees = number("Affine", "degrees", degrees, "[-180, 180]")
        shifts = several("Affine", "translate", translate, 2)
        self.translate = tuple(number("Affine", "translate", shift, "[-1, 1]") for shift in shifts)
        self.scale = number("Affine", "scale", scale, POSITIVE)
        angles: list[Any] = [shear, 0] if isinstance(shear, Real) else several("Affine", "shear", shear, 2)
        self.shear = tuple(number("Affine", "shear", angle, "[-180, 180]") for angle in angles)
        self.resample = of_type("Affine", "resample", resample, Inter)
        self.fill_value = fill_colour("Affine", fill_value)

    def _steps(self) -> list[Function]:
        parts = (self.degrees, *self.translate, self.scale, *self.shear)
        motion = _vision.Motion(*parts)
        return [_vision.affine("Affine", motion, motion, engine_method(self.resample), self.fill_value)]


class RandomAffine(ImageTransform):
    """`Affine` with each setting drawn from a range, (min, max).

    One number for `degrees` or `shear` means either way. Two more for `translate` or `shear` are y's range.
    For a Pillow image, a `translate` of two is the farthest shift either way, in x and in y.
    """

    _gives_pil = None

    def __init__(
        self,
        degrees: float | Sequence[float],
        translate: Sequence[float] | None = None,
        scale: Sequence[float] | None = None,
        shear: float | Sequence[float] | None = None,
        resample: Inter = Inter.NEAREST,
        fill_value: FillValue = 0,
    ) -> None:
        owner = "RandomAffine"
        self.degrees = _angles(owner, "degrees", degrees, NOT_NEGATIVE)
        shifts = [0, 0] if translate is None else several(owner, "translate", translate, 2, 4)
        self.translate = tuple(number(owner, "translate", shift, "[-1, 1]") for shift in shifts)
        self.scale = (1.0, 1.0) if scale is None else interval(owner, "scale", scale, NOT_NEGATIVE)
        if self.scale[1] == 0:
            raise ValueError(f"{owner}: the larger scale must be greater than 0, but got {scale}")
        if isinstance(shear, Real):
            angles = list(_angles(owner, "shear", shear, POSITIVE))
        else:
            angles = [0, 0] if shear is None else several(owner, "shear", shear, 2, 4)
        self.shear = interval(owner, "shear", angles[:2], ANY_NUMBER) + interval(
            owner, "shear", angles[2:] or (0, 0), ANY_NUMBER
        )
        self.resample = of_type(owner, "resample", resample, Inter)
        self.fill_value = fill_colour(owner, fill_value)

    def _motions(self, shifts: tuple[float, ...]) -> tuple[_vision.Motion, _vision.Motion]:
        """The lowest of every setting, and the highest."""
        across = interval("RandomAffine", "translate", shifts[:2], ANY_NUMBER)
        down = interval("RandomAffine", "translate", shifts[2:] or (0, 0), ANY_NUMBER)
        ends = (*self.degrees, *across, *down, *self.scale, *self.shear)
        return _vision.Motion(*ends[::2]), _vision.Motion(*ends[1::2])

    def _steps(self) -> list[Function]:
        low, high = self._motions(self.translate)
        return [_vision.affine("RandomAffine", low, high, engine_method(self.resample), self.fill_value)]

    def _on_pil(self, image: Any) -> Any:
        from PIL.Image import Transform

        shifts, extent = self.translate, _vision.Extent(image.height, image.width)
        if len(shifts) == 2:
            shifts = tuple(sign * abs(reach) for reach in shifts for sign in (-1, 1))
        motion = _vision.drawn_motion(*self._motions(shifts), extent)
        motion.shift_x, motion.shift_y = round(motion.shift_x), round(motion.shift_y)
        matrix = _vision.pillow_matrix(motion, extent)
        method, fill = _warping_method("RandomAffine", self.resample), pillow_colour(image, self.fill_value)
        return image.transform(image.size, Transform.AFFINE, matrix, method, fillcolor=fill)


class Perspective(ImageTransform):
    """Maps the image so that four `start_points`, each (x, y), land on the `end_points`."""

    _gives_pil = None

    def __init__(
        self, start_points: Corners, end_points: Corners, interpolation: Inter = Inter.BILINEAR
    ) -> None:
        self.start_points = _corners("start_points", start_points)
        self.end_points = _corners("end_points", end_points)
        self.interpolation = of_type("Perspective", "interpolation", interpolation, Inter)

    def _steps(self) -> list[Function]:
        return [_vision.perspective(self.start_points, self.end_points, engine_method(self.interpolation))]

    def _on_pil(self, image: Any) -> Any:
        method = _warping_method("Perspective", self.interpolation)
        return _pillow_perspective(image, self.start_points, self.end_points, method)


class RandomPerspective(PillowTransform):
    """With probability `prob`, moves a Pillow image's corners up to `distortion_scale` of the way in."""

    def __init__(
        self, distortion_scale: float = 0.5, prob: float = 0.5, interpolation: Inter = Inter.BICUBIC
    ) -> None:
        owner = "RandomPerspective"
        of_type(owner, "distortion_scale", distortion_scale, float)
        self.distortion_scale = number(owner, "distortion_scale", distortion_scale, "[0, 1]")
        self.prob = number(owner, "prob", of_type(owner, "prob", prob, float), "[0, 1]")
        self.interpolation = of_type(owner, "interpolation", interpolation, Inter)

    def _on_pil(self, image: Any) -> Any:
        method = _warping_method("RandomPerspective", self.interpolation)
        if _data.random_uniform(0, 1) >= self.prob or min(image.size) < 2:
            return image

        def inwards(position: int, side: int) -> int:
            return abs(position - _data.random_integer(0, int(self.distortion_scale * side / 2)))

        right, bottom = image.width - 1, image.height - 1
        corners = [(0, 0), (right, 0), (right, bottom), (0, bottom)]
        moved = [(inwards(x, image.width), inwards(y, image.height)) for x, y in corners]
        return _pillow_perspective(image, corners, moved, method)


def _angles(owner: str, name: str, angles: Any, allowed: str) -> tuple[float, float]:
    """(min, max), or one number in `allowed` for as far either way."""
    if isinstance(of_type(owner, name, angles, Real, list, tuple), list | tuple):
        return interval(owner, name, angles, ANY_NUMBER)
    reach = number(owner, name, angles, allowed)
    return -reach, reach


def _corners(name: str, points: Corners) -> list[list[int]]:
    return [
        [
            bounded("Perspective", name, value, -INT32_MAX)
            for value in several("Perspective", f"{name}[{i}]", point, 2)
        ]
        for i, point in enumerate(several("Perspective", name, points, 4))
    ]


def _warping_method(owner: str, interpolation: Inter) -> Any:
    """Pillow's method. It refuses ANTIALIAS itself, wherever it would have to interpolate."""
    if interpolation in (Inter.AREA, Inter.PILCUBIC):
        raise TypeError(f"{owner}: Inter.{interpolation.name} is not supported for a Pillow image")
    return pillow_method(interpolation)


def _pillow_perspective(image: Any, start: Corners, end: Corners, method: Any) -> Any:
    from PIL.Image import Transform

    return image.transform(
        image.size, Transform.PERSPECTIVE, _vision.perspective_matrix(end, start)[:8], method
    )
