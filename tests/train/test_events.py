import io
import struct
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import ascus
from ascus import SummaryRecord, Tensor, nn


def masked_crc(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (crc & 1) * 0x82F63B78
    crc ^= 0xFFFFFFFF
    return ((crc >> 15 | crc << 17) + 0xA282EAD8) % 2**32


def varint(stream):
    byte = stream.read(1)[0]
    return byte if byte < 128 else byte - 128 + (varint(stream) << 7)


def fields(message):
    """A Protocol Buffers message, as the values of each field."""
    found, stream = defaultdict(list), io.BytesIO(message)
    readers = {
        0: lambda: varint(stream),
        1: lambda: struct.unpack("d", stream.read(8))[0],
        2: lambda: stream.read(varint(stream)),
        5: lambda: struct.unpack("f", stream.read(4))[0],
    }
    while stream.tell() < len(message):
        key = varint(stream)
        found[key >> 3].append(readers[key & 7]())
    return found


def events(path):
    stream, found = io.BytesIO(Path(path).read_bytes()), []
    while head := stream.read(8):
        assert stream.read(4) == struct.pack("I", masked_crc(head))
        event = stream.read(struct.unpack("Q", head)[0])
        assert stream.read(4) == struct.pack("I", masked_crc(event))
        found.append(fields(event))
    assert found[0][3] == [b"MindSpore.Event:1"]
    return {e[2][0]: {v[1][0].decode(): v for v in map(fields, fields(e[5][0])[1])} for e in found[1:]}


def recorded(folder, plugin, value):
    with SummaryRecord(folder) as summary:
        summary.add_value(plugin, "x", Tensor(value))
        assert summary.record(1)
    return events(summary.log_dir)[1]["x"]


def test_each_step_holds_the_values_added_before_it(tmp_path):
    weight = ascus.Parameter(Tensor(1.5))
    with SummaryRecord(tmp_path, "run", "") as summary:
        summary.add_value("scalar", "损失", weight)
        summary.add_value("histogram", "left out", weight)
        weight.set_data(Tensor(2.5))
        summary.record(3, plugin_filter=lambda plugin: plugin == "scalar")
        summary.add_value("scalar", "rate", weight)
        summary.record(4)
        found = events(summary.log_dir)
    assert Path(summary.log_dir).name.startswith("run.out.events.summary.")
    assert {step: {tag: v[3] for tag, v in tags.items()} for step, tags in found.items()} == {
        3: {"损失": [1.5]},
        4: {"rate": [2.5]},
    }


def test_a_tensor_keeps_its_shape_and_dtype_and_can_be_exported(tmp_path):
    value = np.arange(6, dtype=np.int16).reshape(2, 3)
    with SummaryRecord(tmp_path, export_options={"tensor_format": "npy"}) as summary:
        summary.add_value("tensor", "a/b", Tensor(value).T)
        summary.record(7)
    tensor = fields(events(summary.log_dir)[7]["a/b"][8][0])
    assert (tensor[1], tensor[2], tensor[3]) == ([3, 2], [3], [value.T.astype(np.float32).tobytes()])
    np.testing.assert_array_equal(np.load(next(tmp_path.glob("export_*/tensor/a_b_7.npy"))), value.T)


@pytest.mark.parametrize(("count", "buckets"), [(1, 2), (8, 3), (200, 21), (1000, 90)])
def test_a_histogram_counts_the_finite_values_in_buckets(tmp_path, count, buckets):
    finite = np.random.default_rng(0).normal(size=count)
    histogram = fields(recorded(tmp_path, "histogram", np.r_[finite, np.nan, np.inf, np.inf])[9][0])
    counts, edges = np.histogram(finite, buckets)
    assert [fields(bucket)[3][0] for bucket in histogram[1]] == counts.tolist()
    np.testing.assert_allclose([fields(bucket)[1][0] for bucket in histogram[1]], edges[:-1], atol=1e-12)
    wanted = [1, 2, 0, finite.max(), finite.min(), finite.sum(), count + 3]
    np.testing.assert_allclose([histogram[number][0] for number in range(2, 9)], wanted)


@pytest.mark.parametrize(("top", "level"), [(1.0, 255), (4.0, 204)])
def test_images_are_tiled_eight_to_a_row(tmp_path, top, level):
    image = fields(recorded(tmp_path, "image", np.full((9, 1, 2, 3), top, np.float32))[4][0])
    wanted = np.full((4, 24, 3), level)
    wanted[2:, 3:] = 0
    assert (image[1], image[2]) == ([4], [24])
    np.testing.assert_array_equal(Image.open(io.BytesIO(image[4][0])), wanted)


def test_a_full_or_closed_file_takes_no_more_records(tmp_path):
    summary = SummaryRecord(tmp_path, max_file_size=100)
    outcomes = []
    for step in (1, 2):
        summary.add_value("scalar", "x", Tensor(1.0))
        outcomes.append(summary.record(step))
    summary.close()
    assert outcomes == [True, False]
    assert list(events(summary.log_dir)) == [1]
    with SummaryRecord(tmp_path, raise_exception=True) as strict:
        pass
    with pytest.raises(RuntimeError, match="closed"):
        strict.record(1)


@pytest.mark.parametrize(
    ("action", "error", "message"),
    [
        (lambda s: s.add_value("scalar", "x", Tensor([1, 2])), ValueError, "one element"),
        (lambda s: s.add_value("image", "x", Tensor([[1.0]])), ValueError, "1 or 3"),
        (lambda s: s.add_value("sound", "x", Tensor(1)), ValueError, "plugin"),
        (lambda s: s.add_value("scalar", "x", 1.0), TypeError, "Tensor"),
        (lambda s: s.add_value("scalar", "", Tensor(1)), TypeError, "name"),
        (lambda s: s.add_value("graph", "g", nn.ReLU()), TypeError, "graph"),
    ],
)
def test_what_cannot_be_recorded_is_refused(tmp_path, action, error, message):
    with SummaryRecord(tmp_path) as summary, pytest.raises(error, match=message):
        action(summary)
