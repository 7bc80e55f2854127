"""Calls the ops of the table with one argument spoiled, and prints each call that ends badly.

`python -m tests.ops.bad_arguments [FAMILY...]`. The calls run in a child, so that a crash or a hang costs
only its own row. A result is as good as a refusal: some of the spoiled arguments are valid.
"""

import mmap
import os
import resource
import signal
import sys
import warnings

import numpy as np

import ascus
from ascus import Tensor
from tests.ops.laws import tensors, usual_dtype
from tests.ops.row import substitute
from tests.ops.table import FAMILIES, listed, ops_of

# As an axis, a size, a count or a position. The large ones fit no memory, and their products wrap around.
BAD_INTEGERS = (0, -1, 17, -17, 2**45 + 1, 2**62, 2**63 - 1, -(2**63), 2**64)
# As a coordinate, a scale or a rate.
BAD_FLOATS = (0.0, -1e30, 1e30, np.inf, np.nan)
REFUSALS = (TypeError, ValueError, IndexError, RuntimeError, MemoryError, OverflowError)
CPU_SECONDS = 5
MEMORY_BYTES = 4 << 30
SETTINGS = {}


def spoiled_tensors(x):
    array = x.asnumpy()
    if array.dtype.kind == "i":
        limits = np.iinfo(array.dtype)
        for value in (0, -1, 99, -99, limits.max, limits.min):
            yield f"full of {value}", np.full_like(array, value)
    if array.dtype.kind == "f":
        yield from ((f"full of {value}", np.full_like(array, value)) for value in BAD_FLOATS)
    if array.size:
        yield "of rank 0", array.ravel()[0]
    yield "with another axis", np.stack([array, array])
    for axis in {0, array.ndim - 1} if array.ndim else ():
        yield f"empty along {axis}", array.take([], axis)
        yield f"longer along {axis}", np.concatenate([array, array], axis)


def spoiled(value):
    """Each way to spoil one thing inside `value`, with its description."""
    if isinstance(value, Tensor):
        kind = ascus.Parameter if isinstance(value, ascus.Parameter) else Tensor
        yield from ((note, kind(Tensor(array))) for note, array in spoiled_tensors(value))
    elif isinstance(value, int) and not isinstance(value, bool):
        yield from ((f"= {bad}", bad) for bad in BAD_INTEGERS)
    elif isinstance(value, float):
        yield from ((f"= {bad}", bad) for bad in BAD_FLOATS)
    elif isinstance(value, dict):
        for name, item in value.items():
            yield from ((f"[{name!r}]{note}", value | {name: bad}) for note, bad in spoiled(item))
    elif isinstance(value, (tuple, list)):
        for i, item in enumerate(value):
            for note, bad in spoiled(item):
                yield f"[{i}]{note}", type(value)([*value[:i], bad, *value[i + 1 :]])


def remember_settings():
    """Has each operator that the table builds keep its constructor's arguments, to be built again."""

    def new(cls, *arguments, **keywords):
        op = object.__new__(cls)
        SETTINGS[id(op)] = op, {"settings": list(arguments), **keywords}
        return op

    ascus.ops.Primitive.__new__ = new


def valid_call(row):
    inputs = tensors(row.draw(usual_dtype(row)))
    supply = iter([row.prepare(inputs[0]), *inputs[1:]] if row.prepare else inputs)
    return row.op, *substitute(row.arguments, lambda _: next(supply))


def valid_calls(family):
    yield from map(valid_call, ops_of(family))
    for op, arguments, *_ in listed("DRAWS", [family]) + listed("SELECTIONS", [family]):
        yield op, list(arguments), {}


def rebuilt(op, /, settings, **keywords):
    return type(op)(*settings, **keywords)


def try_spoiled(op, arguments, keywords, announce):
    _, built_with = SETTINGS.get(id(op), (op, None))
    for note, (positional, named, settings) in spoiled([arguments, keywords, built_with]):
        description = f"{getattr(op, '__name__', type(op).__name__)}: argument {note[3:]}"
        announce(description)
        signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
        try:
            (op if settings is built_with else rebuilt(op, **settings))(*positional, **named)
        except Exception as error:
            if not isinstance(error, REFUSALS) or "internal error" in str(error).lower() or not str(error):
                print(f"{description}: {error!r:.120}", flush=True)
                return


def sweep(calls):
    """A child works through the calls, noting in shared memory where it is. If it dies, another goes on."""
    progress = mmap.mmap(-1, 1024)
    first = 0
    while first < len(calls):
        if (child := os.fork()) == 0:
            resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            for position in range(first, len(calls)):

                def announce(description, position=position):
                    progress[:] = f"{position} {description}".ljust(len(progress)).encode()

                try_spoiled(*calls[position], announce)
            os._exit(0)
        if (status := os.waitpid(child, 0)[1]) == 0:
            return
        position, description = progress[:].decode().strip().split(" ", 1)
        ending = "hangs" if os.WTERMSIG(status) == signal.SIGPROF else f"ends with status {status}"
        print(f"{description}: {ending}", flush=True)
        first = max(int(position), first) + 1


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    remember_settings()
    for family in sys.argv[1:] or FAMILIES:
        sweep(list(valid_calls(family)))
