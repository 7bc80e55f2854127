import os
from pathlib import Path

import pytest

from ascus.dataset import MindDataset
from ascus.mindrecord import FileWriter, set_dec_mode, set_enc_key, set_enc_mode
from tests.mindrecord.helpers import column, make_rows, plain, read, write

KEY = "0123456789abcdef"


@pytest.mark.parametrize("key", [KEY, KEY + KEY[:8], KEY * 2])
def test_files_are_unreadable_without_their_key(tmp_path, key):
    set_enc_key(key)
    # A text of a few bytes would turn up in the ciphertext by chance.
    secret = "the name in every row"
    rows = [row | {"name": secret} for row in make_rows(range(5))]
    first = write(tmp_path / "a", rows, shards=2)
    assert not any(secret.encode() in file.read_bytes() for file in tmp_path.iterdir())
    assert plain(read(first)) == plain(rows)
    dataset = MindDataset(first, shuffle=False)
    set_enc_key("x" * 16)
    with pytest.raises(RuntimeError, match=r"a0.*key is wrong"):
        read(first)
    set_enc_key(None)
    with pytest.raises(RuntimeError, match=r"a0.*set_enc_key"):
        read(first)
    assert column(dataset) == list(range(5))


def test_append(tmp_path):
    set_enc_key(KEY)
    writer = FileWriter.open_for_append(write(tmp_path / "a", make_rows([1])))
    writer.write_raw_data(make_rows([2]))
    set_enc_key(None)
    writer.commit()
    set_enc_key(KEY)
    assert plain(read(tmp_path / "a")) == plain(make_rows([1, 2]))


def test_a_row_that_spans_two_encrypted_pieces(tmp_path):
    set_enc_key(KEY)
    writer = FileWriter(tmp_path / "a")
    writer.set_header_size(2**26 - 500)
    writer.set_page_size(2**15)
    writer.add_schema({"data": {"type": "bytes"}})
    rows = [{"data": os.urandom(333)} for _ in range(3)]
    writer.write_raw_data(rows)
    writer.commit()
    assert read(tmp_path / "a") == rows


def test_altered_and_plain_files_are_refused(tmp_path):
    unencrypted = write(tmp_path / "plain", make_rows([1]))
    set_enc_key(KEY)
    with pytest.raises(RuntimeError, match="plain' is not encrypted"):
        read(unencrypted)
    path = Path(write(tmp_path / "a", make_rows([1])))
    content = bytearray(path.read_bytes())
    content[-40] ^= 1
    path.write_bytes(content)
    with pytest.raises(RuntimeError, match="damaged"):
        read(path)


def test_a_cipher_of_the_user(tmp_path):
    def invert(source, size, target, key):
        assert key == KEY
        target.write(source.read(size).translate(bytes(range(255, -1, -1))))

    set_enc_key(KEY)
    set_enc_mode(invert)
    first = write(tmp_path / "a", make_rows(range(3)), shards=2)
    with pytest.raises(RuntimeError, match="set_dec_mode"):
        read(first)
    set_dec_mode(invert)
    assert plain(read(first)) == plain(make_rows(range(3)))


@pytest.mark.parametrize(
    ("setter", "value"),
    [(set_enc_key, "short"), (set_enc_key, 16), (set_enc_mode, "ROT13"), (set_dec_mode, 1)],
)
def test_bad_settings(setter, value):
    with pytest.raises(ValueError, match=setter.__name__):
        setter(value)
