"""Runs under Ascus and under MindSpore: `colour_script.py image.npy results.npz`."""

import sys

import numpy as np
from mindspore import dataset as ds
from mindspore.dataset import transforms as t
from mindspore.dataset import vision as v
from mindspore.dataset.transforms import py_transforms
from PIL import Image

FACTORS = [0, 0.3, 1.7, 4]
MEAN, STD = [121, 115, 100], [70, 68, 71]

# Random transforms appear with settings that leave them no choice.
ON_FLOATS_TOO = [
    *[
        (f"Adjust{name}", x)
        for name in ["Brightness", "Contrast", "Saturation", "Sharpness"]
        for x in FACTORS
    ],
    ("AdjustGamma", 0.4),
    ("RandomAdjustSharpness", 2.5, 1.0),
    ("GaussianBlur", 5),
    ("GaussianBlur", (3, 7), (0.8, 2.5)),
    *[("ConvertColor", v.ConvertMode[f"COLOR_{name}"]) for name in ["RGB2BGR", "BGR2RGBA", "RGB2GRAY"]],
    ("ToTensor",),
    ("ToTensor", np.float16),
    ("ToType", np.int32),
]
ON_LEVELS = [
    *[("AdjustHue", turns) for turns in [-0.5, -0.13, 0.2]],
    ("AdjustGamma", 2.2, 1.5),
    ("RandomColorAdjust", 0, 0, 0, (0.1, 0.1)),
    ("AutoContrast",),
    ("AutoContrast", 10.0, [40, 41, 42]),
    ("Equalize",),
    ("Invert",),
    ("Posterize", 3),
    ("Solarize", 100),
    ("Solarize", (60, 180)),
    ("Erase", 20, 30, 10, 20, (1, 2, 3)),
    ("RandomAutoContrast", 3.0, None, 1.0),
    ("RandomEqualize", 1.0),
    ("RandomInvert", 1.0),
    ("RandomPosterize", (2, 2)),
    ("RandomSolarize", (99, 99)),
    ("RandomColor", (1.6, 1.6)),
    ("RandomSharpness", (0.2, 0.2)),
    ("RandomLighting", 0),
]
# On a Pillow image, MindSpore's also makes a lossy trip through HSV, at a random place in the order.
ON_ARRAYS_ALONE = [("RandomColorAdjust", (1.3, 1.3)), ("RandomColorAdjust", 0, 0, (0.4, 0.4))]
ON_PLANES = [("NormalizePad", MEAN, STD, dtype, False) for dtype in ["float32", "float16"]]
ON_PILLOW_ALONE = [("Grayscale",), ("Grayscale", 3), ("RandomGrayscale", 1.0), ("ToNumpy",)]

TABLE = np.arange(12).reshape(3, 4)
ON_COLUMNS = [
    (t.OneHot(3), np.int32(1)),
    (t.OneHot(3), np.uint8([1])),
    (t.OneHot(3, 0.3), np.int32(2)),
    (t.OneHot(3), np.int32([[1], [2]])),
    (py_transforms.OneHotOp(3, 0.3), np.int32([1])),
    (t.Fill(2.5), TABLE),
    *[(t.Mask(relation, 5), TABLE) for relation in t.Relational],
    (t.PadEnd([5, 2], 7), TABLE),
    (t.Slice(1), TABLE),
    (t.Slice([0, -1], slice(1, 4, 2)), TABLE),
    (t.Concatenate(0, TABLE[1], TABLE[2]), TABLE[0]),
]


def mapped(transforms, image):
    data = ds.NumpySlicesDataset({"image": image[None]}).map(transforms, num_parallel_workers=1)
    return next(data.create_tuple_iterator(num_epochs=1, output_numpy=True))[0]


def results(image):
    floats, picture = image / np.float32(255), Image.fromarray(image)
    found = {}
    for cases, inputs in [
        (ON_FLOATS_TOO, {"uint8": image, "float32": floats, "Pillow": picture}),
        (ON_LEVELS, {"uint8": image, "Pillow": picture}),
        (ON_ARRAYS_ALONE, {"uint8": image, "float32": floats}),
        (ON_PLANES, {"uint8": image.transpose(2, 0, 1)}),
        (ON_PILLOW_ALONE, {"Pillow": picture}),
        ([("RgbToHsv", True), ("HsvToRgb", True)], {"float32": floats[:9, :9]}),
    ]:
        for name, *arguments in cases:
            for kind, given in inputs.items():
                result = getattr(v, name)(*arguments)(given.copy())
                label = f"{name}{arguments} on {kind}"
                found[label] = np.array(result)
                found[f"{label} gives Pillow"] = np.array(isinstance(result, Image.Image))
    for i, (transform, column) in enumerate(ON_COLUMNS):
        found[f"{type(transform).__name__} {i}"] = transform(np.array(column))
    found["fused"] = mapped([v.Rescale(0.9, 3), v.Normalize(MEAN, STD), v.HWC2CHW()], image)
    found["Pillow"] = mapped(
        [v.ToPIL(), t.RandomApply([v.AdjustContrast(2)], 1), v.Equalize(), v.ToTensor()], image
    )
    return found


if __name__ == "__main__":
    np.savez(sys.argv[2], **results(np.load(sys.argv[1])))
