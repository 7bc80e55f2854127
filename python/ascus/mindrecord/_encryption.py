"""The key and the ciphers with which this process writes and reads MindRecord files."""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import BinaryIO, TypeAlias

from ascus import _records

#: Called with the file to read, the number of its bytes to take, the file to write, and the key.
Cipher: TypeAlias = Callable[[BinaryIO, int, BinaryIO, str], object]

_GCM = "AES-GCM"
_MARK = b"ENCRYPT"
_GCM_TRAILER = bytes(4) + _GCM.encode() + _MARK
_CUSTOM_TRAILER = bytes(4) + b"UDF-ENC" + _MARK


@dataclass(frozen=True)
class Settings:
    """A cipher of None is AES-GCM."""

    key: str = field(default="", repr=False)
    encryptor: Cipher | None = None
    decryptor: Cipher | None = None

    def encrypt(self, source: str, target: str) -> str:
        """Fills the empty file `target`, and returns its path."""
        if self.encryptor is None:
            _records.encrypt_file(os.fsencode(source), os.fsencode(target), self.key.encode())
            return target
        with open(source, "rb") as plain, open(target, "wb") as encrypted:
            self.encryptor(plain, os.path.getsize(source), encrypted, self.key)
            encrypted.write(_CUSTOM_TRAILER)
        return target

    @contextmanager
    def readable(self, shard: str) -> Iterator[tuple[str, bytes]]:
        """A path and a key with which the engine can open a shard and its index, until the block ends."""
        trailer = _trailer(shard)
        if not trailer.endswith(_MARK) or not trailer.startswith(bytes(4)):
            if self.key:
                raise RuntimeError(
                    f"'{shard}' is not encrypted, or is truncated; a plain file needs set_enc_key(None)"
                )
            yield shard, b""
        elif not self.key:
            raise RuntimeError(f"'{shard}' is encrypted: give its key to mindrecord.set_enc_key")
        elif trailer == _GCM_TRAILER:
            yield shard, self.key.encode()
        elif trailer != _CUSTOM_TRAILER:
            raise RuntimeError(f"'{shard}' is encrypted with {trailer[4:11]!r}, but only {_GCM} is supported")
        elif self.decryptor is None:
            raise RuntimeError(f"'{shard}' was encrypted by a function: give its inverse to set_dec_mode")
        else:
            with tempfile.TemporaryDirectory() as folder:
                copy = os.path.join(folder, os.path.basename(shard))
                for suffix in ("", ".db"):
                    with open(shard + suffix, "rb") as encrypted, open(copy + suffix, "wb") as plain:
                        # As in MindSpore, this counts the trailer's zero length and the cipher's name.
                        size = os.path.getsize(shard + suffix) - len(_MARK)
                        self.decryptor(encrypted, size, plain, self.key)
                yield copy, b""


def _trailer(path: str) -> bytes:
    with open(path, "rb") as file:
        file.seek(max(os.path.getsize(path) - len(_GCM_TRAILER), 0))
        return file.read()


_settings = Settings()


def current() -> Settings:
    """What is set now. A reader keeps that, whatever is set later."""
    return _settings


def set_enc_key(enc_key: str | None) -> None:
    """Encrypts the files committed from now on, and decrypts those opened. None turns that off.

    The key has 16, 24 or 32 bytes in UTF-8.
    """
    global _settings
    if enc_key is not None and not isinstance(enc_key, str):
        raise ValueError(f"set_enc_key: enc_key must be a str or None, but got {type(enc_key).__name__}")
    if enc_key is not None and (size := len(enc_key.encode())) not in (16, 24, 32):
        raise ValueError(f"set_enc_key: enc_key must have a length of 16, 24 or 32 bytes, but got {size}")
    _settings = replace(_settings, key=enc_key or "")


def set_enc_mode(enc_mode: str | Cipher = _GCM) -> None:
    """Chooses "AES-GCM", or a function of (plain file, its size, file to write, key) that encrypts."""
    global _settings
    _settings = replace(_settings, encryptor=_cipher("set_enc_mode", enc_mode))


def set_dec_mode(dec_mode: str | Cipher | None = _GCM) -> None:
    """Gives the inverse of a function given to `set_enc_mode`. Files of "AES-GCM" need no such call."""
    global _settings
    _settings = replace(_settings, decryptor=None if dec_mode is None else _cipher("set_dec_mode", dec_mode))


def _cipher(owner: str, mode: str | Cipher) -> Cipher | None:
    if callable(mode):
        return mode
    if mode != _GCM:
        raise ValueError(f"{owner}: the mode must be {_GCM!r} or a function, but got {mode!r}")
    return None
