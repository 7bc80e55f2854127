"""Rows with every kind of field, and TFRecord files made without Ascus."""

import struct

import numpy as np

from ascus.mindrecord import FileReader, FileWriter

SCHEMA = {
    "n": {"type": "int32"},
    "label": {"type": "int64"},
    "score": {"type": "float64"},
    "name": {"type": "string"},
    "data": {"type": "bytes"},
    "pairs": {"type": "int64", "shape": [-1, 2]},
    "point": {"type": "float32", "shape": [2]},
}


def make_rows(numbers):
    return [
        {
            "n": n,
            "label": n % 3,
            "score": n / 4,
            "name": f"né{n % 2}",
            "data": bytes([n % 256, 0]),
            "pairs": np.array([[n, -200], [2**20, -(2**63)]][: n % 2 + 1], np.int64),
            "point": np.array([n, 0.5], np.float32),
        }
        for n in numbers
    ]


def small_writer(path, schema=SCHEMA, shards=1, **options):
    writer = FileWriter(path, shards, **options)
    writer.set_header_size(1 << 14)
    writer.set_page_size(1 << 15)
    writer.add_schema(schema, "for a test")
    return writer


def write(path, rows, schema=SCHEMA, shards=1, **options):
    """Returns the path of the first shard."""
    writer = small_writer(path, schema, shards, **options)
    writer.write_raw_data(rows)
    writer.commit()
    return f"{path}{'0' * len(str(shards - 1)) if shards > 1 else ''}"


def read(path, **options):
    return list(FileReader(path, **options).get_next())


def plain(rows):
    """In a form that `==` compares exactly, with the types of arrays."""
    return [
        {
            name: (v.dtype.name, v.shape, v.tolist()) if isinstance(v, np.ndarray) else v
            for name, v in row.items()
        }
        for row in rows
    ]


def dicts(dataset):
    return list(dataset.create_dict_iterator(num_epochs=1, output_numpy=True))


def column(dataset, name="n"):
    return [row[name].item() for row in dicts(dataset)]


def _varint(number):
    number &= 2**64 - 1
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)


def _field(tag, content):
    return bytes([tag << 3 | 2]) + _varint(len(content)) + content


def _feature(values):
    if isinstance(values[0], bytes):
        return _field(1, b"".join(_field(1, value) for value in values))
    if isinstance(values[0], float):
        return _field(2, _field(1, struct.pack(f"<{len(values)}f", *values)))
    return _field(3, _field(1, b"".join(map(_varint, values))))


def _checked(content):
    crc = 0xFFFFFFFF
    for byte in content:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0x82F63B78 * (crc & 1)
    crc ^= 0xFFFFFFFF
    return content + struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)


def framed(record):
    return _checked(struct.pack("<Q", len(record))) + _checked(record)


def example(features):
    entries = (_field(1, name.encode()) + _field(2, _feature(values)) for name, values in features.items())
    return _field(1, b"".join(_field(1, entry) for entry in entries))


def tfrecords(examples):
    return b"".join(framed(example(features)) for features in examples)
