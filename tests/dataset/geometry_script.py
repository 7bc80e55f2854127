"""Runs under Ascus and under MindSpore: `geometry_script.py inputs.npz results.npz`."""

import sys

import numpy as np
from mindspore import dataset as ds
from mindspore.dataset import vision as v
from PIL import Image

METHODS = [v.Inter.NEAREST, v.Inter.LINEAR, v.Inter.CUBIC, v.Inter.AREA]
PILLOW_METHODS = METHODS[:3]
CORNERS = [[0, 0], [52, 0], [52, 36], [0, 36]], [[3, 2], [49, 5], [45, 33], [6, 30]]
WHOLE = {"scale": (1, 1), "ratio": (53 / 37, 53 / 37)}

# Random transforms appear with settings that leave them no choice. Images are 37 x 53.
ON_EITHER = [
    ("CenterCrop", 20),
    ("CenterCrop", (12, 21)),
    ("CenterCrop", (40, 58)),
    ("CenterCrop", (10, 60)),
    ("Crop", (3, 5), (10, 20)),
    ("HorizontalFlip",),
    ("VerticalFlip",),
    ("RandomHorizontalFlip", 1.0),
    ("RandomVerticalFlip", 1.0),
    ("RandomCrop", (41, 57), 2),
    ("Pad", (1, 2)),
    ("Pad", 3, (10, 20, 30)),
    *[("Pad", (1, 2, 3, 60), 7, border) for border in v.Border],
    ("PadToSize", (40, 60)),
    ("PadToSize", 64, (2, 5), 9, v.Border.REFLECT),
    *[("Resize", size, method) for size in [(48, 80), 11] for method in PILLOW_METHODS],
    *[("RandomResizedCrop", 24, *WHOLE.values(), method) for method in PILLOW_METHODS],
    *[("ResizedCrop", 2, 3, 20, 30, (16, 40), method) for method in METHODS],
    *[("Rotate", 33.0, method, expand) for method in PILLOW_METHODS for expand in (False, True)],
    ("Rotate", 90, v.Inter.NEAREST, True),
    ("Rotate", -20, v.Inter.LINEAR, False, (10, 5), 20),
    ("RandomRotation", (25, 25), v.Inter.LINEAR),
    *[("Affine", 15, (0.1, -0.2), 0.9, (10, 5), method, 50) for method in METHODS],
    ("RandomAffine", (15, 15), None, (1.2, 1.2), (10, 10, 20, 20), v.Inter.LINEAR),
    *[("Perspective", *CORNERS, method) for method in PILLOW_METHODS[1:]],
    ("SlicePatches", 2, 3),
    ("SlicePatches", 3, 2, v.SliceMode.DROP),
]
ON_ARRAYS = [
    ("Resize", (48, 80), v.Inter.AREA),
    ("Resize", 11, v.Inter.AREA),
    # Pillow's nearest pixel, at an exact tie, depends on the last bit of the matrix.
    ("Perspective", *CORNERS, v.Inter.NEAREST),
]
ON_COLOUR = [("Resize", (20, 70), v.Inter.PILCUBIC)]
ON_PILLOW = [("FiveCrop", (10, 20)), ("TenCrop", 15), ("TenCrop", 15, True)]
ON_BOXES = [
    ("ResizeWithBBox", (20, 80)),
    ("RandomHorizontalFlipWithBBox", 1.0),
    ("RandomVerticalFlipWithBBox", 1.0),
    ("RandomCropWithBBox", (41, 57), 2),
    ("RandomResizedCropWithBBox", 24, *WHOLE.values()),
]


def mapped(transform, *columns):
    """MindSpore writes to the arrays that a source yields, so it gets copies."""
    names = [f"column{i}" for i in range(len(columns))]
    rows = ds.GeneratorDataset(lambda: iter([tuple(map(np.copy, columns))]), names).map(transform, names)
    return tuple(next(rows.create_tuple_iterator(num_epochs=1, output_numpy=True)))


def results(inputs):
    """Pairs of a description and a result."""
    colour, boxes = inputs["colour"], inputs["boxes"]
    images = {"colour": colour, "grey": colour[..., :1].copy(), "float": colour.astype(np.float32)}
    for cases, subjects in [
        (ON_EITHER + ON_ARRAYS, images),
        (ON_COLOUR, {"colour": colour}),
        (ON_EITHER + ON_PILLOW, {"pillow": Image.fromarray(colour)}),
    ]:
        for name, *arguments in cases:
            for kind, image in subjects.items():
                yield f"{name}{arguments} of {kind}", getattr(v, name)(*arguments)(image)
    for name, *arguments in ON_BOXES:
        yield f"{name}{arguments}", mapped(getattr(v, name)(*arguments), colour, boxes)
    yield "BoundingBoxAugment", mapped(v.BoundingBoxAugment(v.HorizontalFlip(), 1.0), colour, boxes)
    for name in inputs.keys() - {"colour", "boxes"}:
        yield f"Decode of {name}", v.Decode()(inputs[name])
        yield f"a pipeline of {name}", mapped([v.Decode(), v.CenterCrop(20), v.Resize(31)], inputs[name])
        yield f"RandomCropDecodeResize of {name}", mapped(v.RandomCropDecodeResize(24, **WHOLE), inputs[name])


def as_arrays(inputs):
    return {
        f"{label}, {type(column).__name__} {i}": np.array(column)
        for label, result in results(inputs)
        for i, column in enumerate(result if isinstance(result, tuple | list) else [result])
    }


if __name__ == "__main__":
    np.savez(sys.argv[2], **as_arrays(dict(np.load(sys.argv[1]))))
