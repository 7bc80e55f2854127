"""Calls every op with wrong arguments, and prints each call that ends badly.

A call ends well with an error that is meant for users, or with a result, since some wrong arguments are
right after all. The calls run in a child, so that a crash or a hang costs only its own row.
"""

import argparse
import contextlib
import mmap
import os
import random
import resource
import signal
import struct
import sys
import tempfile
import traceback
import warnings
from dataclasses import replace
from pathlib import Path

import ascus
from ascus import Tensor
from tests.conftest import IS_SANITIZED, ROOT
from tests.ops.table import FAMILIES
from tests.robustness.calls import guessed_calls, valid_calls
from tests.robustness.spoiling import each_spoiled, spoiled_at_random

#: The families of the op table, and the calls that are guessed from signatures.
GROUPS = [*FAMILIES, "guessed"]
REFUSALS = (TypeError, ValueError, IndexError, RuntimeError, MemoryError, OverflowError)
CPU_SECONDS = 30 if IS_SANITIZED else 5
MEMORY_BYTES = 4 << 30


def as_it_is(call):
    call()


def compiled(call):
    ascus.jit(lambda values: replace(call, arguments=call.arguments | values)())(tensors_of(call))


def differentiated(call):
    given = tensors_of(call)

    def function(*values):
        return replace(call, arguments=call.arguments | dict(zip(given, values, strict=True)))()

    ascus.grad(function, tuple(range(len(given))))(*given.values())


def tensors_of(call):
    return {key: value for key, value in call.arguments.items() if type(value) is Tensor}


def systematic_attempts(call):
    """Each wrong size, position and number, in each place."""
    for _, (arguments, settings) in each_spoiled([call.arguments, call.settings]):
        yield as_it_is, replace(call, arguments=arguments, settings=settings)


def random_attempts(call, seed, count):
    """One to three arguments with a wrong rank, dtype, size or type, or None; some under a transform."""
    chance, call = random.Random(f"{seed} {call}"), call.with_defaults()
    places = [(part, key) for part in ("arguments", "settings") for key in getattr(call, part)]
    for _ in range(count if places else 0):
        parts = {"arguments": dict(call.arguments), "settings": dict(call.settings)}
        for part, key in chance.sample(places, min(chance.choice([1, 1, 2, 3]), len(places))):
            parts[part][key] = spoiled_at_random(parts[part][key], chance)
        if call.is_of_a_method and not isinstance(parts["arguments"][0], Tensor):
            continue
        yield chance.choices([as_it_is, compiled, differentiated], [8, 1, 1])[0], replace(call, **parts)


class Progress:
    """Where the child is, and its counts, in memory that its parent shares."""

    LAYOUT = struct.Struct("3q400s")

    def __init__(self):
        self.memory = mmap.mmap(-1, self.LAYOUT.size)

    def read(self):
        position, refused, answered, description = self.LAYOUT.unpack(self.memory)
        return position, refused, answered, description.rstrip(b"\0").decode(errors="replace")

    def write(self, position, refused, answered, description):
        self.LAYOUT.pack_into(self.memory, 0, position, refused, answered, description.encode())


def is_from_the_table(error):
    """Some rows call their op through a function, which is not made for wrong arguments."""
    return Path(traceback.extract_tb(error.__traceback__)[-1].filename).is_relative_to(ROOT / "tests/ops")


def is_clear(error):
    if isinstance(error, KeyError):  # MindSpore raises one for an unknown mode; a stray one holds only a key.
        return " must be " in str(error)
    return isinstance(error, REFUSALS) and str(error) and "internal error" not in str(error).lower()


def work_through(calls, attempts_at, progress, report):
    first, refused, answered, _ = progress.read()
    for position in range(first, len(calls)):
        has_reported = False
        for way, call in attempts_at(calls[position]):
            description = f"{call}{f', {way.__name__}' * (way is not as_it_is)}"
            progress.write(position, refused, answered, description)
            signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
            try:
                way(call)
                answered += 1
            except Exception as error:
                if isinstance(error, AttributeError) and is_from_the_table(error):
                    continue
                refused += 1
                if not (is_clear(error) or has_reported):
                    print(f"{description}: {error!r:.120}", file=report, flush=True)
                    has_reported = True
    progress.write(len(calls), refused, answered, "")


def confine():
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    ascus.set_context(max_device_memory="1GB")
    if not IS_SANITIZED:  # A sanitizer reserves terabytes.
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    # Some ops print.
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def sweep(calls, attempts_at):
    """How many attempts were refused, and how many answered. If a child dies, another goes on."""
    progress = Progress()
    while True:
        if (child := os.fork()) == 0:
            report = os.fdopen(os.dup(sys.stdout.fileno()), "w")
            confine()
            work_through(calls, attempts_at, progress, report)
            os._exit(0)
        status = os.waitpid(child, 0)[1]
        position, refused, answered, description = progress.read()
        if status == 0:
            return refused, answered
        ending = "hangs" if os.WTERMSIG(status) == signal.SIGPROF else f"ends with status {status}"
        print(f"{description}: {ending}", flush=True)
        progress.write(position + 1, refused, answered, "")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", default=GROUPS, help=f"any of {', '.join(GROUPS)}")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=30, help="of random attempts at each call")
    parser.add_argument("--only", default="", help="a part of the names of the ops to call")
    options = parser.parse_args()

    def attempts_at(call):
        if group != "guessed":
            yield from systematic_attempts(call)
        yield from random_attempts(call, options.seed, options.count)

    warnings.simplefilter("ignore")
    groups = {group: list(valid_calls(group)) for group in options.groups if group != "guessed"}
    if "guessed" in options.groups:
        groups["guessed"] = list(guessed_calls())
    counts = []
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        for group in groups:
            counts.append(sweep([call for call in groups[group] if options.only in call.name], attempts_at))
    refused, answered = map(sum, zip(*counts, strict=True))
    print(f"{refused:,} calls raised an exception, and {answered:,} gave a result", file=sys.stderr)


if __name__ == "__main__":
    main()
