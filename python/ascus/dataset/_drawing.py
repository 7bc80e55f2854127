"""Detections drawn over an image, to be looked at."""

import os
import random
import time
from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageShow

from ascus import log
from ascus._arguments import flag, integer, number, of_type
from ascus.dataset._checks import bounded
from ascus.dataset._columns import Array
from ascus.dataset._folders import PathName

_OWNER = "imshow_det_bbox"
#: The height in pixels of a font of size 1.
_FONT_PIXELS = 24

Colour: TypeAlias = tuple[int, int, int] | str


def _colour(name: str, value: Colour) -> tuple[int, ...]:
    if value == "random":
        return tuple(random.Random().randbytes(3))
    if len(of_type(_OWNER, name, value, tuple, list)) != 3:
        raise ValueError(f"{_OWNER}: {name} must be (blue, green, red) or 'random', but got {value}")
    return tuple(bounded(_OWNER, f"each of {name}", part, 0, 255) for part in map(int, value))[::-1]


def _check_shape(name: str, array: Array, wanted: str, fits: bool) -> None:
    if not fits:
        raise ValueError(f"{_OWNER}: {name} must have the shape {wanted}, but got {array.shape}")


def _channels_last(image: Array) -> Array:
    fits = of_type(_OWNER, "image", image, np.ndarray).ndim == 3 and 3 in image.shape[::2]
    _check_shape("image", image, "(3, height, width) or (height, width, 3)", fits)
    return image.transpose(1, 2, 0) if len(image) == 3 else image


def _check_arrays(image: Array, bboxes: Array, labels: Array, segm: Array | None) -> None:
    of_type(_OWNER, "bboxes", bboxes, np.ndarray)
    of_type(_OWNER, "labels", labels, np.ndarray)
    _check_shape("bboxes", bboxes, "(n, 4) or (n, 5)", bboxes.shape[1:] in ((4,), (5,)))
    _check_shape("labels", labels, f"({len(bboxes)}, 1)", labels.shape == (len(bboxes), 1))
    if segm is not None:
        of_type(_OWNER, "segm", segm, np.ndarray)
        _check_shape("segm", segm, "(masks, height, width)", segm.shape[1:] == image.shape[:2])


def imshow_det_bbox(
    image: Array,
    bboxes: Array,
    labels: Array,
    segm: Array | None = None,
    class_names: Sequence[str] | Mapping[int, str] | None = None,
    score_threshold: float = 0,
    bbox_color: Colour = (0, 255, 0),
    text_color: Colour = (203, 192, 255),
    mask_color: Colour = (128, 0, 128),
    thickness: int = 2,
    font_size: float = 0.8,
    show: bool = True,
    win_name: str = "win",
    wait_time: int = 2000,
    out_file: PathName | None = None,
) -> Array:
    """Draws boxes (left, top, width, height and maybe a score), their labels and masks over an RGB image.

    The result is HWC; it and the colours are in BGR order. `show` opens the system's image viewer and pauses
    for `wait_time` milliseconds, and `out_file` saves the picture.
    """
    image = _channels_last(image)
    _check_arrays(image, bboxes, labels, segm)
    thickness = integer(_OWNER, "thickness", thickness, at_least=1)
    pause = integer(_OWNER, "wait_time", wait_time, at_least=0) / 1000
    font = ImageFont.load_default(max(1, _FONT_PIXELS * number(_OWNER, "font_size", font_size, "(0, inf)")))
    if number(_OWNER, "score_threshold", score_threshold) > 0:
        _check_shape("with a score_threshold, bboxes", bboxes, "(n, 5)", bboxes.shape[1] == 5)
        kept = bboxes[:, 4] > score_threshold
        bboxes, labels = bboxes[kept], labels[kept]
        segm = segm[kept] if segm is not None and len(segm) == len(kept) else segm
    names = dict(class_names if isinstance(class_names, Mapping) else enumerate(class_names or []))

    canvas = Image.fromarray(image.clip(0, 255).astype(np.uint8))
    for mask in () if segm is None else segm:
        canvas.paste(_colour("mask_color", mask_color), mask=Image.fromarray((mask != 0) * np.uint8(128)))
    draw = ImageDraw.Draw(canvas)
    for box, (label,) in zip(bboxes.tolist(), labels.tolist(), strict=True):
        left, top, width, height = map(int, box[:4])
        # The line is centred on the box's edge.
        out = thickness // 2
        corners = (left - out, top - out, left + max(width, 0) + out, top + max(height, 0) + out)
        draw.rectangle(corners, outline=_colour("bbox_color", bbox_color), width=thickness)
        caption = str(names.get(label, f"class {label}")) + "".join(f" {score:.2f}" for score in box[4:])
        draw.text(
            (left, top - out - 1), caption, _colour("text_color", text_color), font, "ld" if top > 9 else "la"
        )

    if out_file is not None:
        canvas.save(of_type(_OWNER, "out_file", out_file, str, os.PathLike))
    if flag(_OWNER, "show", show):
        if ImageShow.show(canvas, of_type(_OWNER, "win_name", win_name, str)):
            time.sleep(pause)
        else:
            log.warning("%s: there is no image viewer to show the picture in; give an out_file", _OWNER)
    return np.array(canvas)[..., ::-1].copy()
