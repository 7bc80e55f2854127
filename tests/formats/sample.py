"""The contents of `sample.ckpt`: one entry of every kind that both Ascus and MindSpore can load."""

from pathlib import Path

import mindspore  # The real one when it runs this file, since it has a bfloat16 of its own.
import numpy as np

PATH = Path(__file__).with_name("sample.ckpt")
#: Small enough that `sliced` takes three records.
SLICE_BYTES = 64

NUMBERS = [
    "int8",
    "int16",
    "int32",
    "int64",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "float16",
    "float32",
    "float64",
]
ENTRIES = {
    **{name: np.array([[0, 1, 2], [100, 5, 127]], name) for name in NUMBERS},
    "bfloat16": np.array([1.5, -256], mindspore.dtype_to_nptype(mindspore.bfloat16)),
    "bool": np.array([True, False, True]),
    "scalar": np.array(0.25, np.float32),
    "special": np.array([np.nan, np.inf, -0.0, 1e-45], np.float32),
    "sliced": np.arange(40, dtype=np.float32).reshape(2, 4, 5),
    "empty": np.zeros((0, 3), np.float32),
    "text": "señal 🍄",
    "no text": "",
    "权重": np.array([-1], np.int32),
}


def describe(values):
    """Each value as its name, dtype, shape and bytes, so that comparing is exact even for NaN."""
    arrays = {name: value.asnumpy() if hasattr(value, "asnumpy") else value for name, value in values.items()}
    return [
        [name, value]
        if isinstance(value, str)
        else [name, value.dtype.name, list(value.shape), value.tobytes().hex()]
        for name, value in arrays.items()
    ]
