"""Rows for resampling. Each reference works out one new sample at a time."""

import math

import numpy as np

from ascus import ops
from ascus.mint.nn import functional as F
from tests.ops.row import EVERY, N, Op, real

LINE, IMAGE, VOLUME = real(N, 2, 5), real(N, 2, 5, 4), real(2, 1, 3, 2, 4)


def start(i, old, new):
    return i * old / new


def edges(i, old, new):
    return (i + 0.5) * old / new - 0.5


def corners(i, old, new):
    return i * (old - 1) / max(new - 1, 1)


def nearest(place, rounding=0.5):
    return lambda i, old, new: {math.floor(place(i, old, new) + rounding): 1}


def linear(place):
    def taps(i, old, new):
        at = max(place(i, old, new), 0)
        return {j: 1 - abs(at - j) for j in (int(at), int(at) + 1)}

    return taps


def cubic(place, a):
    def weight(d):
        return (a + 2) * d**3 - (a + 3) * d**2 + 1 if d <= 1 else a * (d**3 - 5 * d**2 + 8 * d - 4)

    def taps(i, old, new):
        at = place(i, old, new)
        near = range(math.floor(at) - 1, math.floor(at) + 3)
        weights = {j: weight(abs(at - j)) for j in near if a == -0.75 or 0 <= j < old}
        return {j: w / sum(weights.values()) for j, w in weights.items()}

    return taps


def area(i, old, new):
    window = range(math.floor(i * old / new), math.ceil((i + 1) * old / new))
    return dict.fromkeys(window, 1 / len(window))


def resized(taps, *sizes):
    def like(x):
        for axis, new in enumerate(sizes, 2):
            samples = [
                [(x.take(j, axis, mode="clip"), weight) for j, weight in taps(i, x.shape[axis], new).items()]
                for i in range(new)
            ]
            x = np.stack(
                [parts[0][0] if len(parts) == 1 else sum(a * w for a, w in parts) for parts in samples], axis
            )
        return x

    return like


# fmt: off
RESIZING = [
    Op(ops.interpolate, resized(nearest(start, 0), 10, 8), IMAGE, scale_factor=2.0, kinds=EVERY),
    Op(ops.interpolate, resized(nearest(edges), 3), LINE, 3, mode="nearest-exact"),
    Op(ops.interpolate, resized(area, 3, 7), IMAGE, (3, 7), mode="area", slack=2),
    Op(ops.interpolate, resized(linear(edges), 8), LINE, None, 1.7, "linear", recompute_scale_factor=True, slack=2),
    Op(ops.interpolate, resized(linear(corners), 1, 9), IMAGE, (1, 9), mode="bilinear", align_corners=True, slack=2),
    Op(ops.interpolate, resized(linear(edges), 5, 5, 5), VOLUME, 5, mode="trilinear", slack=4),
    Op(ops.interpolate, resized(cubic(edges, -0.5), 7, 3), IMAGE, (7, 3), mode="bicubic", slack=4),
    Op(ops.interpolate, resized(cubic(corners, -0.75), 3, 6), IMAGE, (3, 6), mode="bicubic", align_corners=True, slack=4),
    Op(ops.ResizeNearestNeighbor((9, 3), True), resized(nearest(corners), 9, 3), IMAGE, kinds=EVERY),
    Op(ops.ResizeBilinear((7, 3)), resized(linear(start), 7, 3), IMAGE, slack=2),
    Op(ops.ResizeBilinearV2(False, True), resized(linear(edges), 2, 9), IMAGE, (2, 9), slack=2),
    Op(ops.upsample, resized(nearest(start, 0), 7), LINE, 7),
    Op(F.interpolate, resized(cubic(edges, -0.75), 7, 3), IMAGE, (7, 3), mode="bicubic", slack=4),
    Op(F.upsample, resized(linear(edges), 1), real(2, 2, 4), 1, mode="linear"),
    Op(ops.ResizeNearestNeighborV2(False, True), resized(nearest(edges), 10, 3), IMAGE, (10, 3)),
    Op(ops.ResizeBicubic(), resized(cubic(start, -0.75), 3, 6), IMAGE, (3, 6), slack=4),
    Op(ops.ResizeLinear1D(), resized(linear(corners), 7), LINE, (7,), slack=2),
    Op(ops.UpsampleNearest3D(), resized(nearest(start, 0), 6, 3, 2), VOLUME, None, [2.0, 1.5, 0.5]),
    Op(ops.UpsampleTrilinear3D(True), resized(linear(corners), 2, 4, 3), VOLUME, (2, 4, 3), slack=4),
]
# fmt: on
