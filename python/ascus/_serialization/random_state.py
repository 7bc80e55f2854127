"""The state of the random ops, as one entry of a checkpoint, so that a resumed run draws the same numbers."""

import json

from ascus import _seed
from ascus import dtype as dtypes
from ascus._generator import default_generator
from ascus._tensor import Tensor
from ascus._text_files import parse_json

RANDOM_STATE = "random_state"


def random_state() -> str:
    """JSON: the default generator's bytes, and `[op, op seed, key]` for each stream that has been used."""
    streams = [[*name, stream.key.tolist()] for name, stream in _seed.op_streams.used().items()]  # type: ignore[misc]
    return json.dumps({"generator": default_generator.get_state().tolist(), "streams": streams})


def _parsed(entry: object) -> tuple[Tensor, dict[tuple[str, int | None], Tensor]] | None:
    """The generator's state and the streams' keys, or None for an entry of someone else's by that name."""
    try:
        state = parse_json(entry, RANDOM_STATE) if isinstance(entry, str) else {}
        keys = {(op, seed): Tensor(key, dtypes.int64).reshape(2) for op, seed, key in state["streams"]}
        return Tensor(state["generator"], dtypes.uint8).reshape(16), keys
    except (KeyError, TypeError, ValueError):
        return None


def restore_random_state(entry: object) -> None:
    """Goes back to what `random_state` gave."""
    if (state := _parsed(entry)) is not None:
        default_generator.set_state(state[0])
        _seed.op_streams.go_back(state[1])
