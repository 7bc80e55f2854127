"""A pipeline's memory depends neither on the number of epochs nor on the number of rows."""

import subprocess
import sys

import pytest

# A row is 12 KiB after its map, so an epoch of 500 is 6 MiB, and leaking 100 bytes a row is 5 MiB in all.
PROGRAM = """
import os, sys
import numpy as np
from ascus import dataset as ds

class Pictures:
    def __init__(self, count):
        self.count = count
    def __len__(self):
        return self.count
    def __getitem__(self, index):
        return np.full((32, 32, 3), index % 256, np.uint8), index

def pipeline(count):
    data = ds.GeneratorDataset(Pictures(count), ["image", "label"]).shuffle(16)
    return data.map([ds.vision.Rescale(1 / 255, 0), ds.vision.HWC2CHW()], "image", None, 3).batch(8)

def resident():
    with open("/proc/self/statm") as file:
        return int(file.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")

def peak(epochs):
    return max(max(resident() for step, _ in enumerate(epoch) if step % 20 == 0) for epoch in epochs)

ds.config.set_prefetch_size(4)
one_iterator = pipeline(500).create_tuple_iterator()
epochs = {
    "one iterator": [one_iterator] * 100,
    "new iterators": [pipeline(500)] * 100,
    "ten times the rows": [pipeline(5000)],
}[sys.argv[1]]
before = peak([pipeline(500)] * 10)
print((peak(epochs) - before) / 2**20)
"""


@pytest.mark.measures_memory
@pytest.mark.parametrize("case", ["one iterator", "new iterators", "ten times the rows"])
def test_memory_is_flat(case):
    result = subprocess.run(
        [sys.executable, "-c", PROGRAM, case], capture_output=True, text=True, timeout=120, check=False
    )
    assert result.stderr == ""
    assert float(result.stdout) < 4
