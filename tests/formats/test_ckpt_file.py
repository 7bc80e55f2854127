"""The bytes of a .ckpt file, against an encoder of the tests' own."""

import gzip
import io
import os
import pickle
import random
import resource
import signal
import stat
import subprocess
import sys
import tarfile
import zlib

import numpy as np
import pytest

from ascus import _io
from tests.formats import sample
from tests.formats.sample import describe


def varint(number):
    number %= 1 << 64
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + varint(number >> 7)


def field(number, value):
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def record(name=b"w", dims=(2,), kind=b"Float32", content=bytes(8)):
    value = b"".join(field(1, size) for size in dims) + field(2, kind) + field(3, content)
    return field(1, field(1, name) + field(2, value))


def floats(*values):
    return np.array(values, np.float32).tobytes()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.ckpt"


@pytest.fixture
def read(path):
    def read(data, wanted=lambda name: True, verify=False):
        path.unlink(missing_ok=True)
        path.write_bytes(data)
        return _io.read_checkpoint(str(path), wanted, verify)[0]

    return read


@pytest.fixture
def write(path):
    def write(entries, **options):
        _io.write_checkpoint(str(path), entries.items(), **options)
        return path.read_bytes()

    return write


def test_the_committed_sample_is_read_and_written_exactly(read, write):
    data = sample.PATH.read_bytes()
    assert describe(read(data, verify=True)) == describe(sample.ENTRIES)
    assert write(sample.ENTRIES, checksum=True, slice_bytes=sample.SLICE_BYTES) == data


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (np.array([[1, 2]], np.float32), record(dims=[1, 2], content=floats(1, 2))),
        (np.array(7, np.int16), record(dims=[], kind=b"Int16", content=b"\x07\x00")),
        (np.zeros(0, np.float32), record(dims=[0], content=b"")),
        (np.array([1 + 2j], np.complex64), record(dims=[1], kind=b"Complex64", content=floats(1, 2))),
        (np.arange(4, dtype=np.float32).reshape(2, 2).T, record(dims=[2, 2], content=floats(0, 2, 1, 3))),
        (np.broadcast_to(np.float32(3), 2), record(content=floats(3, 3))),
        ("é", record(dims=[0], kind=b"str", content=b"\xe9\0\0\0")),
        ("", record(dims=[0], kind=b"str", content=bytes(4))),
    ],
    ids=["matrix", "scalar", "empty", "complex", "transposed", "broadcast", "text", "no text"],
)
def test_each_kind_of_value_has_its_encoding(value, expected, read, write):
    assert write({"w": value}) == expected
    assert describe(read(expected)) == describe({"w": value})


@pytest.mark.parametrize(
    ("limit", "cuts"), [(8, [[0, 1], [2, 3], [4]]), (15, [[0, 1, 2], [3, 4]]), (20, [range(5)])]
)
def test_a_large_tensor_is_sliced_between_elements(limit, cuts, read, write):
    data = write({"w": np.arange(5, dtype=np.float32)}, slice_bytes=limit)
    assert data == b"".join(record(dims=[5], content=floats(*cut)) for cut in cuts)
    assert read(data)["w"].tolist() == [0, 1, 2, 3, 4]


def test_an_old_scalar_has_the_dims_zero(read):
    assert describe(read(record(dims=[0], content=floats(5)))) == describe({"w": np.array(5, np.float32)})


def test_packed_dims_unknown_fields_and_any_order_are_accepted(read):
    unknown = field(9, 300) + field(10, b"note") + b"\x5d" + bytes(4) + b"\x61" + bytes(8)
    value = field(3, bytes(range(200))) + unknown + field(1, varint(1) + varint(200)) + field(2, b"UInt8")
    data = unknown + field(1, field(2, value) + unknown + field(1, b"w")) + unknown
    assert read(data)["w"].tolist() == [list(range(200))]


def test_any_nonzero_byte_is_true(read):
    assert read(record(kind=b"Bool", content=b"\x00\x07"))["w"].tobytes() == b"\x00\x01"


def test_the_checksum_is_verified_only_on_request(read, write):
    plain = record(content=floats(1, 2))
    data = write({"w": np.array([1, 2], np.float32)}, checksum=True)
    assert data == plain + b"crc_num" + zlib.crc32(plain).to_bytes(10, "big")
    changed = data.replace(floats(2), floats(3))
    assert read(changed)["w"].tolist() == [1, 3]
    with pytest.raises(ValueError, match="do not match its CRC-32"):
        read(changed, verify=True)


def test_contents_that_look_like_a_checksum_are_contents(read):
    content = b"crc_num" + bytes(10)
    assert read(record(dims=[17], kind=b"UInt8", content=content), verify=True)["w"].tobytes() == content


def test_a_file_cut_anywhere_inside_a_tensor_or_its_checksum_is_called_truncated(read, write):
    data = write({"w": np.arange(90, dtype=np.float32)}, checksum=True, slice_bytes=160)
    for size in set(range(1, len(data))) - {len(data) - 17}:
        with pytest.raises(ValueError, match=r"model\.ckpt' is truncated"):
            read(data[:size])


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "is empty"),
        (record(dims=[1 << 40]) + record(b"v"), r"damaged: 'w' is Float32\[1099511627776\] and needs"),
        (record(dims=[1 << 62, 1 << 62]), "impossible shape"),
        (record(dims=[-2]), r"impossible shape \(-2,\)"),
        (record(dims=[1] * 100), "too many axes"),
        (record(dims=[1]), "needs 4 bytes, but has 8"),
        (record(kind=b"Float33"), "unknown type 'Float33'"),
        (record(kind=b"String"), "unknown type 'String'"),
        (record(kind=b"str", content=b"abc"), "not UTF-32"),
        (record(kind=b"str", content=b"\xff" * 4), "not UTF-32"),
        (record(name=b"\xff"), "is not UTF-8"),
        (record() + record(dims=[4]), "slices of 'w' differ"),
        (record() + bytes(100), "damaged at byte 28: no valid field"),
        (field(1, field(1, b"w")), "lacks its name or contents"),
        (field(1, field(1, b"w") + field(3, b"")), "lacks its name or contents"),
        (field(1, b"\x0a\x7fw"), "longer than the record"),
        (b"\x0a" + b"\xff" * 20, "more than 64 bits"),
        (b"\x0a" + varint(1 << 63), "truncated"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_damage_is_named(data, cause, read):
    with pytest.raises(ValueError, match=rf"model\.ckpt.*{cause}"):
        read(data)


def saved_by(save):
    buffer = io.BytesIO()
    save(buffer, np.ones(3))
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("data", "kind"),
    [
        ((0x7F3A5ED8).to_bytes(4, "little") + bytes(range(99)), "encrypted with AES-GCM"),
        ((0x7F3A5ED9).to_bytes(4, "little") + bytes(range(99)), "encrypted with AES-CBC"),
        ((0x7F3A5EDA).to_bytes(4, "little") + bytes(range(99)), "encrypted with SM4-CBC"),
        (saved_by(np.savez), "zip archive"),
        (saved_by(np.save), "NumPy array"),
        (gzip.compress(record()), "gzip"),
        (tarfile.TarInfo("model.ckpt").tobuf(), "tar archive"),
        (pickle.dumps({"w": [1.0]}), "pickle"),
        (field(1, b"0.1.1") + field(2, b"MindSpore"), "MindIR"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n", "Git LFS pointer"),
        (b"<!DOCTYPE html>\n<html>Not found</html>", "web page"),
        (b"hi", "does not begin as one does"),
        (bytes(1000), "does not begin as one does"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_foreign_file_is_named_for_what_it_is(data, kind, read):
    with pytest.raises(ValueError, match=rf"model\.ckpt' as a checkpoint: .*{kind}"):
        read(data)


@pytest.mark.parametrize(
    ("entry", "kind"),
    [(record(b"q", kind=b"Int4"), "Int4"), (field(1, field(1, b"q") + field(3, field(1, b"") * 3)), "Map")],
)
def test_an_unsupported_entry_is_refused_unless_it_is_left_out(entry, kind, read):
    with pytest.raises(NotImplementedError, match=f"'q' of type {kind}"):
        read(entry + record())
    assert list(read(entry + record(), wanted=lambda name: name != "q")) == ["w"]


def test_random_damage_gives_values_or_an_error_that_names_the_file(read):
    generator, original, errors = random.Random(0), sample.PATH.read_bytes(), []
    for _ in range(2000):
        data, position = bytearray(original), generator.randrange(len(original))
        data[position : position + generator.randrange(3)] = generator.randbytes(generator.randrange(3))
        try:
            read(data)
        except ValueError as error:
            errors.append(str(error))
    assert len(errors) > 1000
    assert all("model.ckpt" in error for error in errors)


def test_only_a_regular_file_is_read(path):
    os.mkfifo(path)
    for name, cause in [(path, "not a regular file"), (path.parent, "a directory")]:
        with pytest.raises(ValueError, match=cause):
            _io.read_checkpoint(str(name), bool)


def test_a_finished_file_is_read_only_and_can_be_replaced(path, write):
    write({"w": "old"})
    assert write({"w": np.zeros(2, np.float32)}) == record()
    assert stat.S_IMODE(path.stat().st_mode) == 0o400
    assert list(path.parent.iterdir()) == [path]


def test_ctrl_c_during_a_write_leaves_the_old_file_and_nothing_else(path, write):
    before = write({"w": "old"})

    def entries():
        yield "w", np.ones(1000)
        assert len(list(path.parent.glob("model.ckpt.*.tmp"))) == 1
        signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        _io.write_checkpoint(str(path), entries())
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


KILLED_WHILE_WRITING = """
import os, signal, sys, numpy
from ascus import _io
def entries():
    yield "w", numpy.ones(1 << 20)
    os.kill(os.getpid(), signal.SIGKILL)
_io.write_checkpoint(sys.argv[1], entries())
"""


def test_a_killed_write_leaves_the_old_file_or_none(path, write):
    def status():
        return subprocess.run([sys.executable, "-c", KILLED_WHILE_WRITING, path], check=False).returncode

    assert status() == -signal.SIGKILL
    assert not path.exists()
    before = write({"w": "old"})
    assert status() == -signal.SIGKILL
    assert path.read_bytes() == before


def test_a_name_may_be_as_long_as_the_file_system_allows(tmp_path, write):
    path = tmp_path / f"{'é' * 125}.ckpt"
    _io.write_checkpoint(str(path), [("w", "kept")])
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_bytes() == write({"w": "kept"})


def test_a_signal_is_heard_in_the_middle_of_one_large_tensor(path):
    entries = [("w", np.zeros(256 << 20, np.uint8))]
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.002)
            _io.write_checkpoint(str(path), entries)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
    assert list(path.parent.iterdir()) == []


def test_running_out_of_room_leaves_the_old_file_and_nothing_else(path, write):
    before = write({"w": "old"})
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(OSError, match=r"File too large.*model\.ckpt"):
            write({"w": np.ones(1000)})
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize(
    ("value", "error", "cause"),
    [(np.array(["a"]), TypeError, "tensor of strings"), ("a\0", ValueError, "NUL")],
)
def test_what_could_not_be_read_back_is_refused(value, error, cause, write):
    with pytest.raises(error, match=cause):
        write({"w": value})
