"""The global seed, and the keys from which random ops draw."""

from __future__ import annotations

import os
from collections.abc import Callable

import numpy as np

from ascus import _arguments, _core
from ascus._tensor import Tensor

_global_seed: int | None = None
_listeners: list[Callable[[int], object]] = []
# The next key of each op and op seed. Compiled functions hold on to these tensors.
_streams: dict[tuple[str, int | None], Tensor] = {}


def set_seed(seed: int) -> None:
    """Makes random ops, initializers, datasets and NumPy's global generator repeat from run to run."""
    global _global_seed
    _global_seed = _arguments.integer("set_seed", "seed", seed, at_least=0)
    # NumPy takes a wider seed only as an array of 32-bit words.
    words = [_global_seed >> shift & 0xFFFFFFFF for shift in range(0, _global_seed.bit_length(), 32)]
    np.random.seed(words if len(words) > 1 else _global_seed)
    for (op, op_seed), stream in _streams.items():
        stream._replace(_first_key(op, op_seed))
    for listener in _listeners:
        listener(_global_seed)


def get_seed() -> int | None:
    """The seed last given to `set_seed`, or None."""
    return _global_seed


def on_set_seed(listener: Callable[[int], object]) -> None:
    """Has `listener` called with the seed at each later `set_seed`."""
    _listeners.append(listener)


def key_from(seed: int) -> Tensor:
    """The first key of a seed's stream."""
    return Tensor(np.array([seed % 2**64, 0], np.uint64).view(np.int64))


def _first_key(op: str, op_seed: int | None) -> Tensor:
    if _global_seed is None and op_seed is None:
        return key_from(int.from_bytes(os.urandom(8)))
    import hashlib

    identity = f"{_global_seed} {op} {op_seed}".encode()
    return key_from(int.from_bytes(hashlib.blake2b(identity, digest_size=8).digest()))


def next_key(op: str, seed: int | None = None) -> Tensor:
    """A key not used before, from the stream of this op and op seed. It advances in compiled code too."""
    if seed is not None:
        seed = _arguments.integer(op, "seed", seed, at_least=0)
    stream = _streams.get((op, seed))
    if stream is None:
        stream = _streams[op, seed] = _first_key(op, seed)
        stream._mark_as_state()
    key = _core.copy(stream)
    stream._write(_core.advance_key(key))
    return key
