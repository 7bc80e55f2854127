"""The textbook loops for the operators on windows and images, one output element or box at a time."""

import itertools
import math

import numpy as np

from tests.ops import references as ref


def sliding_taps(size, taps, step=1, gap=1, pad=0, count=None):
    """The pixels in each window along one axis."""
    count = count or (size + 2 * pad - (taps - 1) * gap - 1) // step + 1
    return [[j for k in range(taps) if 0 <= (j := i * step - pad + k * gap) < size] for i in range(count)]


def adaptive_taps(size, count):
    return [range(math.floor(i * size / count), math.ceil((i + 1) * size / count)) for i in range(count)]


def over_windows(x, axes, reduce):
    """`reduce(values [..., pixels], their flat places)` for each window, given each axis's list of them."""
    spatial = x.shape[-len(axes) :]
    flat = x.reshape(*x.shape[: -len(axes)], math.prod(spatial))
    places = [
        [np.ravel_multi_index(p, spatial) for p in itertools.product(*w)] for w in itertools.product(*axes)
    ]
    results = np.stack([reduce(flat[..., window], np.array(window)) for window in places], -1)
    return results.reshape(*flat.shape[:-1], *map(len, axes))


def maxima(x, *axes):
    return over_windows(x, axes, lambda values, _: values.max(-1))


def located_maxima(x, *axes):
    return maxima(x, *axes), over_windows(x, axes, lambda values, places: places[values.argmax(-1)])


def means(x, *axes):
    return over_windows(x, axes, lambda values, _: ref.mean(values, -1))


def fractional_maxima(x, samples, window, counts):
    """`samples` has an entry for each spatial axis, in their order."""

    def taps(size, k, count, u):
        step = (size - k) / (count - 1)
        starts = [int((i + u) * step) - int(u * step) for i in range(count - 1)] + [size - k]
        return [range(start, start + k) for start in starts]

    found = [
        located_maxima(x[at], *map(taps, x.shape[2:], window, counts, samples[at]))
        for at in np.ndindex(x.shape[:2])
    ]
    return [np.reshape(part, (*x.shape[:2], *counts)) for part in zip(*found, strict=True)]


def unpooled(x, places, *spatial):
    result = np.zeros((*x.shape[: -len(spatial)], math.prod(spatial)), x.dtype)
    for at in np.ndindex(x.shape):
        result[(*at[: -len(spatial)], places[at])] = x[at]
    return result.reshape(*result.shape[:-1], *spatial)


def spread(x, weight, strides, before, spatial):
    """A transposed convolution, in which each input pixel adds a copy of the kernel to the result."""
    result = np.zeros((len(x), weight.shape[1], *spatial))
    for pixel, tap in itertools.product(np.ndindex(x.shape[2:]), np.ndindex(weight.shape[2:])):
        at = np.array(pixel) * strides + tap - before
        if (at >= 0).all() and (at < spatial).all():
            result[:, :, *at] += x[:, :, *pixel] @ weight[:, :, *tap]
    return result


def columns(x, window, strides, dilations, pads):
    """[batch, channels, taps, windows]."""
    patches = ref.windows(x, window, strides, dilations, pads, pads, 0)
    return patches.reshape(*x.shape[:2], math.prod(patches.shape[2:4]), math.prod(window)).swapaxes(2, 3)


def folded(x, spatial, *geometry):
    sources = columns(np.arange(1, math.prod(spatial) + 1).reshape(1, 1, *spatial), *geometry)[0, 0]
    sums = [x[:, :, sources == pixel + 1].sum(-1) for pixel in range(math.prod(spatial))]
    return np.stack(sums, -1).reshape(*x.shape[:2], *spatial)


def patches_as_channels(x, window, strides, dilations, before, after):
    patches = ref.windows(x, window, strides, dilations, before, after, 0)
    return np.concatenate([patches[..., *tap] for tap in np.ndindex(*window)], 1)


def read(image, point):
    """The channels of an image [channels, spatial...] among zeros, interpolated linearly at one point."""
    total = np.zeros(len(image))
    for corner in itertools.product(*[(math.floor(p), math.floor(p) + 1) for p in point]):
        if all(0 <= c < size for c, size in zip(corner, image.shape[1:], strict=True)):
            total += image[:, *corner] * math.prod(1 - abs(p - c) for p, c in zip(point, corner, strict=True))
    return total


def grid_sample(x, grid, nearest=False, padding="zeros", corners=False):
    def position(c, size):
        while padding == "reflection" and abs(c) > 1:
            c = math.copysign(2, c) - c
        p = np.interp(c, (-9, 9), (-4, 5)) * (size - 1 if corners else size) - (0 if corners else 0.5)
        return p if padding == "zeros" else min(max(p, 0), size - 1)

    result = np.zeros((*grid.shape[:-1], x.shape[1]))
    for at in np.ndindex(grid.shape[:-1]):
        point = list(map(position, grid[at][::-1], x.shape[2:]))
        whole = [round(p) for p in point]
        if not nearest:
            result[at] = read(x[at[0]], point)
        elif all(0 <= p < size for p, size in zip(whole, x.shape[2:], strict=True)):
            result[at] = x[at[0], :, *whole]
    return np.moveaxis(result, -1, 1)


def affine_grid(theta, spatial, corners):
    steps = [np.linspace(-1, 1, n) * (1 if corners else (n - 1) / n) for n in spatial]
    points = np.stack([*np.meshgrid(*steps, indexing="ij")[::-1], np.ones(spatial)], -1)
    return np.einsum("nij,...j->n...i", theta, points)


def deformed(x, offsets, stride, pad, groups):
    """For a kernel of 2 by 2."""
    batch, _, rows, columns = offsets.shape
    fields, size = offsets.reshape(batch, 3, groups, 2, 2, rows, columns), x.shape[1] // groups
    result = np.zeros((batch, x.shape[1], 2 * rows, 2 * columns))
    for n, g, a, b, i, j in np.ndindex(batch, groups, 2, 2, rows, columns):
        across, down, scale = fields[n, :, g, a, b, i, j]
        group, point = (
            slice(g * size, (g + 1) * size),
            (i * stride - pad + a + down, j * stride - pad + b + across),
        )
        result[n, group, 2 * i + a, 2 * j + b] = scale * read(x[n, group], point)
    return result


def roi_align(x, rois, cells, scale, count, end):
    def samples(low, high, cell, cells, size):
        length = (high + end - low) * scale
        side = (length if end else max(length, 1)) / cells
        n = count or max(math.floor(side), 1)
        places = [low * scale + side * (cell + (k + 0.5) / n) for k in range(n)]
        return [min(max(p, 0), size - 1) if -1 <= p <= size else -9 for p in places]

    result = np.zeros((len(rois), x.shape[1], *cells))
    for r, i, j in np.ndindex(len(rois), *cells):
        image, x0, y0, x1, y1 = rois[r]
        points = itertools.product(
            samples(y0, y1, i, cells[0], x.shape[2]), samples(x0, x1, j, cells[1], x.shape[3])
        )
        result[r, :, i, j] = np.mean([read(x[int(image)], point) for point in points], 0)
    return result


def crop_and_resize(x, boxes, images, size, beyond):
    result = np.full((len(boxes), *size, x.shape[3]), beyond)
    for b, i, j in np.ndindex(result.shape[:3]):
        point = np.array([np.linspace(*boxes[b, 0::2], size[0])[i], np.linspace(*boxes[b, 1::2], size[1])[j]])
        if ((point >= 0) & (point <= 1)).all():
            result[b, i, j] = read(np.moveaxis(x[images[b]], -1, 0), point * (np.array(x.shape[1:3]) - 1))
    return result


def shared_area(a, b, margin=0):
    sides = np.minimum(a[2:4], b[2:4]) - np.maximum(a[:2], b[:2]) + margin
    return np.prod(np.maximum(sides, 0))


def iou(anchors, truths, over_truth=False):
    def ratio(a, b):
        shared, own, true = shared_area(a, b, 1), shared_area(a, a, 1), shared_area(b, b, 1)
        return shared / (true if over_truth else own + true - shared)

    return np.array([[ratio(a, b) for a in anchors] for b in truths])


def rotated_iou(boxes, queries):
    """By Sutherland and Hodgman's clipping, with points as complex numbers."""

    def outline(x, y, w, h, degrees):
        spokes = np.array([w + h * 1j, -w + h * 1j, -w - h * 1j, w - h * 1j]) / 2
        return list(complex(x, y) + spokes * np.exp(1j * np.radians(degrees)))

    def edges(points):
        return zip(points, points[1:] + points[:1], strict=True)

    def ratio(a, b):
        points = outline(*a)
        for start, end in edges(outline(*b)):
            kept = []
            for p, q in edges(points):
                s, t = (((end - start).conjugate() * (point - start)).imag for point in (p, q))
                kept += [p] * int(s >= 0) + ([p + (q - p) * s / (s - t)] if s * t < 0 else [])
            points = kept
        shared = sum((p.conjugate() * q).imag for p, q in edges(points)) / 2
        return shared / (a[2] * a[3] + b[2] * b[3] - shared) + 0 * a.sum()

    return np.array(
        [[[ratio(a, b) for b in those] for a in these] for these, those in zip(boxes, queries, strict=True)]
    )


def suppressed(boxes, threshold):
    """Whether each of the ranked boxes is kept."""
    kept = []
    for box in boxes:
        rivals = [other for other, is_kept in zip(boxes, kept, strict=False) if is_kept]
        unions = [
            shared_area(box, box) + shared_area(other, other) - shared_area(box, other) for other in rivals
        ]
        kept.append(not any(shared_area(box, b) > threshold * u for b, u in zip(rivals, unions, strict=True)))
    return np.array(kept)
