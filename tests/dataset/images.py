"""Images, their files, and ways to transform them."""

import io

import numpy as np
from PIL import Image

from ascus import dataset as ds
from tests.dataset.helpers import arrays


def noise(*shape, dtype=np.uint8):
    return np.random.default_rng(0).integers(0, 256, shape).astype(dtype)


def photo(height, width):
    """Smooth, as a JPEG expects, with a different pattern in each channel."""
    y, x = np.mgrid[:height, :width]
    waves = np.stack([np.sin(x / 7 + y / 11), np.cos(x / 13 - y / 5), np.sin(x * y / 400)], -1)
    return (128 + 100 * waves).astype(np.uint8)


def places(height, width):
    """An image whose pixels are their own (y, x, 0), so that a result shows where it came from."""
    return np.stack([*np.mgrid[:height, :width], np.zeros((height, width))], -1).astype(np.uint8)


def encoded(image, kind, **options):
    """The bytes of the file that Pillow writes, as a vector."""
    file = io.BytesIO()
    (Image.fromarray(image) if isinstance(image, np.ndarray) else image).save(file, kind, **options)
    return np.frombuffer(file.getvalue(), np.uint8)


def pillow_rgb(data):
    return np.array(Image.open(io.BytesIO(data)).convert("RGB"))


def called(transform, *columns):
    return transform(*columns)


def mapped(transforms, *columns, outputs=None):
    """What a pipeline of one row gives: an array, or a tuple of several."""
    names = [f"column{i}" for i in range(len(columns))]
    results = outputs and [f"result{i}" for i in range(outputs)]
    [row] = arrays(ds.GeneratorDataset([columns], names).map(transforms, names, results))
    return row[0] if len(row) == 1 else tuple(row)


def assert_same(actual, expected):
    np.testing.assert_array_equal(actual, expected, strict=True)


def assert_near(actual, expected, tolerance):
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    np.testing.assert_allclose(actual.astype(float), expected.astype(float), rtol=0, atol=tolerance)
