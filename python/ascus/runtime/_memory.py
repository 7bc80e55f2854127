"""The memory of the device that computes. On the CPU, that is what tensors hold of the host's."""

from __future__ import annotations

import contextlib
import csv
import io
import os
from collections.abc import Iterator
from typing import Any

from ascus import _arguments, _core, _devices, context
from ascus._text_files import read_text


def _pool(device_target: str | None) -> Any:
    """The GPU, or the extension module, which has the same functions for the host's memory."""
    if device_target is None:
        return _devices.active_gpu() or _core
    if _arguments.one_of("memory", "device_target", device_target, *_devices.TARGETS) == "CPU":
        return _core
    if _devices.choose(device_target, context.get_current_device()[1]).driver and _devices.gpu is None:
        raise RuntimeError("the GPU has no memory figures until it is chosen, with set_device('GPU')")
    return _devices.gpu or _core


def _stats(device_target: str | None = None) -> _core.MemoryStats:
    stats: _core.MemoryStats = _pool(device_target).memory_stats()
    return stats


def _figure(name: str) -> int:
    return int(figures_of(None)[name])


def reset_peaks_of(device_target: str | None, live: bool, reserved: bool) -> None:
    """Starts the chosen peaks again from the present figures."""
    _pool(device_target).reset_memory_peaks(live, reserved)


def set_memory(
    init_size: str = "2GB",
    increase_size: str = "2GB",
    max_size: str = "1024GB",
    optimize_level: str = "O0",
    huge_page_reserve_size: str = "0GB",
) -> None:
    """Bounds the memory of tensors by `max_size`; an allocation beyond it is a MemoryError.

    The other arguments are only checked: the pool grows as needed, and graphs always plan their memory.
    """
    sizes = {
        "init_size": init_size,
        "increase_size": increase_size,
        "huge_page_reserve_size": huge_page_reserve_size,
    }
    for name, size in sizes.items():
        _devices.gigabytes("set_memory", name, size)
    _devices.gigabytes("set_memory", "max_size", max_size)
    _arguments.one_of("set_memory", "optimize_level", optimize_level, "O0", "O1")
    context.set_context(max_device_memory=max_size, memory_optimize_level=optimize_level)


def memory_allocated() -> int:
    """The bytes that tensors and running graphs hold."""
    return _figure("total_allocated_memory")


def max_memory_allocated() -> int:
    """The peak of `memory_allocated`."""
    return _figure("max_allocated_memory")


def memory_reserved() -> int:
    """The bytes that are allocated, or kept to be used again."""
    return _figure("total_reserved_memory")


def max_memory_reserved() -> int:
    """The peak of `memory_reserved`."""
    return _figure("max_reserved_memory")


def reset_max_memory_allocated() -> None:
    """Starts that peak again from the present figure."""
    reset_peaks_of(None, live=True, reserved=False)


def reset_max_memory_reserved() -> None:
    """Starts that peak again from the present figure."""
    reset_peaks_of(None, live=False, reserved=True)


def reset_peak_memory_stats() -> None:
    """Starts both peaks again from the present figures."""
    reset_peaks_of(None, live=True, reserved=True)


def empty_cache() -> int:
    """Gives back the memory that is reserved but not allocated, and returns how many bytes that was."""
    cached = _stats().cached_bytes
    _pool(None).release_cached_memory()
    return cached - _stats().cached_bytes


def memory_stats() -> dict[str, Any]:
    """All the figures, in bytes. Ascus has no pools of fixed blocks, so those two entries are empty."""
    return figures_of(None)


def figures_of(device_target: str | None) -> dict[str, Any]:
    """`memory_stats` for any device."""
    stats = _stats(device_target)
    pools = ("commom_mem_pool_stats", "persistent_mem_pool_stats")  # So spelt in MindSpore.
    return {
        "total_reserved_memory": stats.live_bytes + stats.cached_bytes,
        "total_allocated_memory": stats.live_bytes,
        "total_idle_memory": stats.cached_bytes,
        "total_eager_free_memory": 0,
        "max_reserved_memory": stats.peak_reserved_bytes,
        "max_allocated_memory": stats.peak_bytes,
    } | {pool: {"block_unit_size": 0, "block_counts": 0, "blocks_info": {}} for pool in pools}


def memory_summary() -> str:
    """The figures as a table."""
    return summary_of(None)


def summary_of(target: str | None) -> str:
    sizes = {name.removeprefix("total_"): size for name, size in figures_of(target).items()}
    names = (
        "reserved_memory",
        "allocated_memory",
        "idle_memory",
        "max_reserved_memory",
        "max_allocated_memory",
    )
    lines = (f"  {name.replace('_', ' ').capitalize():22}{sizes[name] / 2**20:12,.1f} MB\n" for name in names)
    return f"Memory summary of the {target or context.get_current_device()[0]}\n{''.join(lines)}"


def _blocks_in(path: str) -> Iterator[tuple[float, float, int]]:
    """The start, the end and the size of each block that a file lists."""
    columns = ("start_time_stamp", "end_time_stamp", "size")
    text = read_text(path)
    header = next((line for line in text.splitlines() if columns[0] in line.lower()), "")
    rows = csv.reader(io.StringIO(text, newline=""), delimiter=max(",;\t", key=header.count))
    names = next((row for row in rows if columns[0] in "".join(row).lower()), [])
    names = [name.strip().lower() for name in names]
    if not set(columns) <= set(names):
        raise ValueError(f"memory_replay: '{path}' needs the columns {', '.join(columns)}")
    for row in rows:
        if not "".join(row).strip():
            continue
        try:
            start, end, size = (float(row[names.index(column)]) for column in columns)
            for value in (start, end, size):
                _arguments.number("memory_replay", "a time or a size", value, "[0, inf)")
            yield start, end, int(size)
        except (IndexError, ValueError):
            raise ValueError(
                f"memory_replay: line {rows.line_num} of '{path}' is not a block: {row}"
            ) from None


def memory_replay(file_path: str) -> None:
    """Allocates and frees the blocks of a `memory_block.csv` in their order, to show what peak they make."""
    blocks = list(_blocks_in(os.fspath(file_path)))
    # A block that ends as another starts is freed first.
    starts = [(start, 1, number) for number, (start, _, _) in enumerate(blocks)]
    ends = [
        (max(start, end), 0 if end > start else 2, number) for number, (start, end, _) in enumerate(blocks)
    ]
    held = {}
    for _, action, number in sorted(starts + ends):
        if action == 1:
            held[number] = _core.reserve(blocks[number][2])
        else:
            del held[number]


class PluggableAllocator:
    """Two functions of a shared library that provide memory, of the host or of a CUDA device.

    They are `void* alloc(size_t size, int device, void* stream)` and `void free(void* address, size_t size,
    void* stream)`. The stream is null.
    """

    def __init__(self, path_to_so_file: str, alloc_fn_name: str, free_fn_name: str) -> None:
        path = os.fspath(path_to_so_file)
        self._allocator = _core.plug_allocator(
            os.path.abspath(path) if os.path.exists(path) else path, alloc_fn_name, free_fn_name
        )


class MemPool:
    """The memory of `allocator`, for `use_mem_pool`."""

    def __init__(self, allocator: PluggableAllocator) -> None:
        self.allocator = _arguments.of_type("MemPool", "allocator", allocator, PluggableAllocator)


@contextlib.contextmanager
def use_mem_pool(pool: MemPool) -> Iterator[None]:
    """A context in which this thread takes the device's memory from `pool`."""
    _arguments.of_type("use_mem_pool", "pool", pool, MemPool)
    if (gpu := _devices.active_gpu()) and gpu.properties.driver == "opencl":
        raise NotImplementedError("use_mem_pool: OpenCL's memory has no addresses for an allocator to give")
    number = context.get_current_device()[1]
    outer = _core.divert_allocations(pool.allocator._allocator, number)
    try:
        yield
    finally:
        _core.divert_allocations(outer, number)
