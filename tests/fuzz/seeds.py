"""Writes the files that the fuzzers start from: `python -m tests.fuzz.seeds FOLDER [PARSER...]`.

Each function here is named after a file in `parsers`, whose comments give the form of its input.
"""

import contextlib
import gzip
import io
import struct
import sys
import tempfile
import wave
import zlib
from pathlib import Path

import numpy as np
from PIL import Image

import ascus
from ascus import _io
from tests.export.exported import exported
from tests.formats import sample
from tests.mindrecord import helpers as records
from tests.ops.laws import tensors, usual_dtype
from tests.ops.table import FAMILIES, ops_of

PARSERS = sorted(path.stem for path in Path(__file__).with_name("parsers").glob("*.cpp"))
TESTS = Path(__file__).parent.parent


def checkpoint():
    yield sample.PATH.read_bytes()
    few = {name: sample.ENTRIES[name] for name in ("bool", "scalar", "text")}
    ciphers = [
        {"enc_key": b"0123456789abcdef", "enc_mode": mode} for mode in ("AES-GCM", "AES-CBC", "SM4-CBC")
    ]
    for options in ({}, {"crc_check": True}, *ciphers):
        ascus.save_checkpoint(few, "input.ckpt", **options)
        yield Path("input.ckpt").read_bytes()


def safetensors():
    arrays = {name: value for name, value in sample.ENTRIES.items() if not isinstance(value, str)}
    for entries, crc_check in ((arrays, False), ({"scalar": arrays["scalar"]}, True)):
        ascus.save_checkpoint(entries, "input.safetensors", format="safetensors", crc_check=crc_check)
        stored = Path("input.safetensors").read_bytes()
        end = 8 + int.from_bytes(stored[:8], "little")
        yield stored[8:end] + b"\0" + stored[end:]


def mindir():
    yield (TESTS / "export/sample.mindir").read_bytes()
    for family in FAMILIES:
        for op in ops_of(family):
            inputs = tensors(op.draw(usual_dtype(op)))
            yield exported(Path(), "MINDIR", lambda *inputs, op=op: op(*inputs), *inputs).read_bytes()


def mindrecord():
    header_size, page_size = 1 << 14, 1 << 15
    for schema in (records.SCHEMA, {name: records.SCHEMA[name] for name in ("n", "pairs")}):
        records.write("input", records.make_rows(range(3)), schema, overwrite=True)
        stored = Path("input").read_bytes()
        header, first, second = np.split(
            np.frombuffer(stored, np.uint8), [header_size, header_size + page_size]
        )
        parts = [header[8:].tobytes().rstrip(b"\0"), first.tobytes().rstrip(b"\0"), second[:1024].tobytes()]
        yield b"<part>".join([*parts, Path("input.db").read_bytes()])


def tfrecord():
    features = {"label": [3, -1], "weights": [0.5, 2.0], "names": [b"one", b"three"]}
    as_stored, framing = 0xF8, 1
    whole = records.tfrecords([features, features])
    for stored in (whole, gzip.compress(whole), zlib.compress(whole)):
        yield bytes([as_stored]) + stored
    for name, values in features.items():
        yield bytes([as_stored | framing]) + records.example({name: values})
    yield bytes([as_stored | framing]) + records.example(features)


def csv():
    table = 'n,x,name\n1,2.5e3,"a ""quoted"",\nname"\n-7,nan,señal\n'
    for options in (0, 4, 4 | 8 | 16):
        yield bytes([options]) + table.encode()
    yield b"\1" + table.replace(",", ";").replace("\n", "\r\n").encode("utf-8-sig")
    yield b"\2" + table.replace(",", "\t").encode("utf-16")


def idx():
    images = struct.pack(">4I", 0x803, 2, 2, 3) + bytes(range(12))
    yield b"\3" + images
    yield b"\3" + gzip.compress(images)
    yield b"\6" + struct.pack(">5I", 0xC02, 2, 1, 7, 8)


def strategy():
    yield (TESTS / "formats/sample-strategy.ckpt").read_bytes()
    yield _io.serialize_group_file([0, 2, 300])


def rendezvous():
    def framed(content):
        return struct.pack("<I", len(content)) + content

    def said(connection, *requests):
        messages = [framed(b"".join(map(framed, request.encode().split(b" ")))) for request in requests]
        return b"".join(bytes([len(message) << 2 | connection]) + message for message in messages)

    greeting = "ascus-store-1 token"
    yield said(0, greeting, "set a 1", "add a 2", "get a", "claim b c", "delete a")
    first, second = (said(rank, greeting, f"attend job {rank} name 1000") for rank in range(2))
    yield first + second + said(0, "beat 1 sum") + said(1, "beat 0 sum", "leave")


def media():
    pixels = np.arange(45, dtype=np.uint8).reshape(3, 5, 3)
    for mode in ("1", "L", "P", "RGB", "RGBA"):
        Image.fromarray(pixels).convert(mode).save(stored := io.BytesIO(), "BMP")
        yield stored.getvalue()
    for width in (1, 2, 3, 4):
        with wave.open(stored := io.BytesIO(), "wb") as sound:
            sound.setparams((2, width, 8000, 0, "NONE", ""))
            sound.writeframes(bytes(range(24)))
        yield stored.getvalue()


def write_seeds(folder, parser):
    folder = Path(folder, parser).absolute()
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        for number, seed in enumerate(globals()[parser]()):
            (folder / f"seed-{number}").write_bytes(seed)


if __name__ == "__main__":
    for name in sys.argv[2:] or PARSERS:
        write_seeds(sys.argv[1], name)
