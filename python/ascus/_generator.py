"""Generators: streams of random numbers that can be seeded, saved and restored. `set_seed` leaves them be."""

from __future__ import annotations

import os
from typing import Self

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._compile._state import is_tracing
from ascus._seed import thread
from ascus._streams import Stream, ThreadStreams, key_for, key_from
from ascus._tensor import Tensor

_BYTE_VALUES = [256**i for i in range(8)]


class Generator:
    """A seed, at first 0, and the number of draws since it was set. Together they decide the next draw."""

    def __init__(self) -> None:
        # One that is made in a compiled function starts anew at each call, as it would eagerly.
        self._stream = Stream(key_from(0), lasts=not is_tracing())

    def manual_seed(self, seed: int) -> Self:
        """Starts the stream of `seed`, which is taken modulo 2**64."""
        self._stream.key._write(key_from(_arguments.integer("manual_seed", "seed", seed)))
        return self

    def seed(self) -> int:
        """Starts the stream of an unpredictable seed, and returns that seed."""
        seed = int.from_bytes(os.urandom(4))
        self.manual_seed(seed)
        return seed

    def initial_seed(self) -> int:
        """The seed, as a signed 64-bit integer."""
        return _core.as_size(self._stream.key[0])

    def get_state(self) -> Tensor:
        """The seed and the number of draws, as 16 little-endian bytes."""
        shifted = _core.reshape(self._stream.key, (2, 1)) // Tensor(_BYTE_VALUES)
        return _core.cast(_core.reshape(shifted, (16,)), dtypes.uint8)

    def set_state(self, state: Tensor) -> None:
        """Goes back to what `get_state` gave."""
        if _arguments.of_type("set_state", "state", state, Tensor).dtype is not dtypes.uint8:
            raise TypeError(f"set_state: a state is UInt8, but got {state.dtype}")
        if state.shape != (16,):
            raise ValueError(f"set_state: a state has the shape (16,), but got {state.shape}")
        self._stream.key._write(_core.sum(_core.reshape(state, (2, 8)) * Tensor(_BYTE_VALUES), (1,)))


def _first_default_key(seed: int | None, _: object, follower: int) -> Tensor:
    if seed is None:
        return key_from(int.from_bytes(os.urandom(4)))
    return key_for(seed, follower) if follower else key_from(seed)


class _DefaultGenerator(Generator):
    """It has a stream for each thread, and for each row of a dataset."""

    def __init__(self) -> None:
        pass

    @property
    def _stream(self) -> Stream:  # type: ignore[override]
        return (
            default_streams.stream(None)
            if thread.row is None
            else thread.row.stream("default_generator", None)
        )

    def __reduce__(self) -> tuple[object, ...]:
        return Generator, (), {"_stream": self._stream}

    def manual_seed(self, seed: int) -> Self:
        """Starts the stream of `seed` here, and others from it on the threads that have set none."""
        super().manual_seed(seed)
        if thread.row is None and not is_tracing():
            default_streams.restart(int(seed))
        return self


default_streams = ThreadStreams(_first_default_key)
#: What draws that are given no generator use. It starts from an unpredictable seed.
default_generator: Generator = _DefaultGenerator()


def key_of(generator: Generator | None) -> Tensor:
    """The key for the next draw from a generator, or from the default one."""
    if generator is None:
        return default_generator._stream.take()
    return _arguments.of_type("a random op", "generator", generator, Generator)._stream.take()


def seed() -> int:
    """Gives the default generator an unpredictable seed, and returns it."""
    return default_generator.seed()


def manual_seed(seed: int) -> Generator:
    """Seeds the default generator, and returns it."""
    return default_generator.manual_seed(seed)


def initial_seed() -> int:
    """The default generator's seed."""
    return default_generator.initial_seed()


def get_rng_state() -> Tensor:
    """The default generator's state."""
    return default_generator.get_state()


def set_rng_state(state: Tensor) -> None:
    """Restores the default generator's state."""
    default_generator.set_state(state)
