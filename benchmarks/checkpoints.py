"""Times saving and loading 2 GB beside the safetensors package. Needs `make test`'s packages."""

import argparse
import mmap
import re
import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path

import safetensors.numpy

import ascus

TOTAL_BYTES = 2 << 30


def resident(field: str) -> int:
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024


def wake_memory() -> None:
    """A virtual machine may take idle memory back, and then seconds to return it to whoever asks first."""
    with mmap.mmap(-1, 3 * TOTAL_BYTES, mmap.MAP_PRIVATE) as memory:
        memory.madvise(mmap.MADV_HUGEPAGE)
        memory[:: mmap.PAGESIZE] = bytes(len(memory) // mmap.PAGESIZE)


def measured(call: Callable[[], object]) -> tuple[float, float]:
    """Its seconds, and how far the memory's peak rose above what it returns."""
    ascus.runtime.empty_cache()
    wake_memory()
    Path("/proc/self/clear_refs").write_text("5")
    before, start = resident("VmRSS"), time.perf_counter()
    result = call()
    seconds = time.perf_counter() - start
    return seconds, (resident("VmHWM") - before) / TOTAL_BYTES - (result is not None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tensors", type=int, default=32)
    parser.add_argument("--folder", help="where to write")
    options = parser.parse_args()
    tensors = {
        f"w{i}": ascus.ops.ones(TOTAL_BYTES // 4 // options.tensors) + i for i in range(options.tensors)
    }
    arrays = {name: tensor.asnumpy() for name, tensor in tensors.items()}
    ways: dict[str, tuple[str, Callable[[Path], object], Callable[[Path], object]]] = {
        "Ascus, .ckpt": ("a.ckpt", lambda path: ascus.save_checkpoint(tensors, path), ascus.load_checkpoint),
        "Ascus, safetensors": (
            "a.safetensors",
            lambda path: ascus.save_checkpoint(tensors, path, format="safetensors"),
            ascus.load_checkpoint,
        ),
        "safetensors": (
            "b.safetensors",
            lambda path: safetensors.numpy.save_file(arrays, path),
            safetensors.numpy.load_file,
        ),
    }
    figures = defaultdict(list)
    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        # Each way goes first in turn.
        for first in range(len(ways)):
            for way in [*ways][first:] + [*ways][:first]:
                name, save, load = ways[way]
                path = Path(folder, name)
                figures[way].append([*measured(partial(save, path)), *measured(partial(load, path))])
                path.unlink()
    print(f"{'':20} {'save, s':>8} {'extra':>7} {'load, s':>8} {'extra':>7}")
    for way, rounds in figures.items():
        save_time, save_extra, load_time, load_extra = map(statistics.median, zip(*rounds, strict=True))
        print(f"{way:20} {save_time:8.2f} {save_extra:7.1%} {load_time:8.2f} {load_extra:7.1%}")


if __name__ == "__main__":
    main()
