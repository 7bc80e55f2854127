"""How kernels are launched, and on which cores."""

from __future__ import annotations

import contextlib
import os
import re

from ascus import _arguments, _core, _devices, context


def launch_blocking() -> None:
    """Has each GPU kernel waited for, so that a failure of the device is raised at the op that caused it."""
    context.set_context(pynative_synchronize=True)


def set_kernel_launch_capture(enable_capture_graph: bool, op_capture_skip: list[str] | None = None) -> None:
    """Whether a compiled function's GPU kernels are recorded, and replayed as one launch. At first they are.

    An op that cannot be recorded is left out without being listed in `op_capture_skip`.
    """
    owner = "set_kernel_launch_capture"
    _arguments.of_type(owner, "op_capture_skip", op_capture_skip, list, type(None))
    _devices.is_recording = _arguments.flag(owner, "enable_capture_graph", enable_capture_graph)
    _devices.configure()


def dispatch_threads_num(threads_num: int) -> None:
    """Only checks the number: the thread that calls an op launches its kernels."""
    _arguments.integer("dispatch_threads_num", "threads_num", threads_num, at_least=1)


def set_kernel_launch_group(thread_num: int = 2, kernel_group_num: int = 8) -> None:
    """Only checks the numbers: a replayed step is one launch, which leaves nothing to share among threads."""
    _arguments.integer("set_kernel_launch_group", "thread_num", thread_num, at_least=1)
    _arguments.integer("set_kernel_launch_group", "kernel_group_num", kernel_group_num, at_least=1)


def _cores_in(owner: str, ranges: list[str]) -> list[int]:
    cores: list[int] = []
    for text in ranges:
        ends = re.fullmatch(r"(\d{1,5})-(\d{1,5})", _arguments.of_type(owner, "a range of cores", text, str))
        if ends is None or int(ends[1]) > int(ends[2]):
            raise ValueError(f"{owner}: a range of cores is written like '0-7', but got {text!r}")
        cores += range(int(ends[1]), int(ends[2]) + 1)
    return cores


def set_cpu_affinity(
    enable_affinity: bool,
    affinity_cpu_list: list[str] | None = None,
    module_to_cpu_dict: dict[str, list[int]] | None = None,
) -> None:
    """Keeps the process's threads on the cores in `affinity_cpu_list`, such as `["0-3", "8-11"]`.

    Ascus has no threads for MindSpore's modules. `module_to_cpu_dict` lists positions among those cores, and
    the process keeps to all that it lists.
    """
    owner = "set_cpu_affinity"
    _arguments.flag(owner, "enable_affinity", enable_affinity)
    _arguments.of_type(owner, "affinity_cpu_list", affinity_cpu_list, list, type(None))
    cores = _cores_in(owner, affinity_cpu_list or [])
    modules = _arguments.of_type(owner, "module_to_cpu_dict", module_to_cpu_dict, dict, type(None)) or {}
    positions: set[int] = set()
    for module, listed in modules.items():
        _arguments.of_type(owner, "a module's name", module, str)
        for position in _arguments.of_type(owner, f"the cores of {module}", listed, list):
            if type(position) is not int or position < 0:
                raise ValueError(
                    f"{owner}: the cores of {module} must be integers from 0, but got {position!r}"
                )
            positions.add(position)
    if not enable_affinity:
        return
    allowed = os.sched_getaffinity(0)
    if missing := sorted(set(cores) - allowed):
        raise RuntimeError(f"{owner}: the cores {missing} are not among this process's, {sorted(allowed)}")
    cores = cores or sorted(allowed)
    chosen = {core for position, core in enumerate(cores) if position in positions} or set(cores)
    for thread in os.listdir("/proc/self/task"):
        with contextlib.suppress(ProcessLookupError):  # It has ended meanwhile.
            os.sched_setaffinity(int(thread), chosen)
    _core.set_thread_count(min(_core.thread_count(), len(chosen)))
