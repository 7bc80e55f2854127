"""Small datasets and files, and ways to read them."""

import gzip
import struct

import numpy as np

from ascus import dataset as ds


def numbers(count=10, **options):
    """The column "n", holding 0 to count - 1: in order, unless the options choose a sampler."""
    return ds.GeneratorDataset(range(count), "n", **(options or {"shuffle": False}))


class Calls:
    """A source whose item at an index is `function(index)`."""

    def __init__(self, function, count):
        self.function, self.count = function, count

    def __len__(self):
        return self.count

    def __getitem__(self, index):
        return (self.function(index),)


def arrays(dataset, epochs=1):
    return dataset.create_tuple_iterator(num_epochs=epochs, output_numpy=True)


def epochs(dataset, count):
    """The last column of each epoch of one iterator, as lists."""
    iterator = arrays(dataset, count)
    return [[row[-1].tolist() for row in iterator] for _ in range(count)]


def values(dataset):
    return epochs(dataset, 1)[0]


def table(dataset):
    """Every column of every row, as lists."""
    return [[column.tolist() for column in row] for row in arrays(dataset)]


def idx_bytes(array):
    return (
        struct.pack(f">4B{array.ndim}I", 0, 0, 8, array.ndim, *array.shape) + array.astype(np.uint8).tobytes()
    )


def write_idx(path, array):
    data = idx_bytes(array)
    path.write_bytes(gzip.compress(data) if path.suffix.lower() == ".gz" else data)


def pictures(labels):
    """A different 28 x 28 image for each label."""
    return ((np.arange(784).reshape(28, 28) * 7 + np.asarray(labels)[:, None, None]) % 256).astype(np.uint8)


def write_mnist(folder, labels, image_name="train-images-idx3-ubyte", label_name="train-labels-idx1-ubyte"):
    write_idx(folder / image_name, pictures(labels))
    write_idx(folder / label_name, np.asarray(labels))
