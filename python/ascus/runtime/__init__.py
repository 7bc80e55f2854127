"""The device at work: its streams and events, its memory, and how kernels are launched."""

from ascus._devices import synchronize
from ascus.runtime._launching import (
    dispatch_threads_num,
    launch_blocking,
    set_cpu_affinity,
    set_kernel_launch_capture,
    set_kernel_launch_group,
)
from ascus.runtime._memory import (
    MemPool,
    PluggableAllocator,
    empty_cache,
    max_memory_allocated,
    max_memory_reserved,
    memory_allocated,
    memory_replay,
    memory_reserved,
    memory_stats,
    memory_summary,
    reset_max_memory_allocated,
    reset_max_memory_reserved,
    reset_peak_memory_stats,
    set_memory,
    use_mem_pool,
)
from ascus.runtime._streams import (
    Event,
    Stream,
    StreamCtx,
    communication_stream,
    current_stream,
    default_stream,
    set_cur_stream,
)

__all__ = [
    "Event", "MemPool", "PluggableAllocator", "Stream", "StreamCtx", "communication_stream", "current_stream",
    "default_stream", "dispatch_threads_num", "empty_cache", "launch_blocking", "max_memory_allocated",
    "max_memory_reserved", "memory_allocated", "memory_replay", "memory_reserved", "memory_stats",
    "memory_summary", "reset_max_memory_allocated", "reset_max_memory_reserved", "reset_peak_memory_stats",
    "set_cpu_affinity", "set_cur_stream", "set_kernel_launch_capture", "set_kernel_launch_group",
    "set_memory", "synchronize", "use_mem_pool",
]  # fmt: skip
