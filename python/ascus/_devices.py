"""Which devices the machine has, and which of them computes."""

from __future__ import annotations

import atexit
import os
import sys
import warnings
from typing import NamedTuple

from ascus import _core

TARGETS = ("CPU", "GPU", "Ascend")

#: The process's GPU, once it has been opened. It stays open when the CPU is chosen again.
gpu: _core.Gpu | None = None
is_gpu_active = False
has_streams = False

# What the user has asked of the GPU, perhaps before it was opened. `configure` applies them.
settings = _core.GpuSettings()
memory_limit = sys.maxsize
is_blocking = False
is_recording = True


class HostFallbackWarning(RuntimeWarning):
    """An op has no GPU kernel, so its operands travel to the host and its results back."""


def warn_of_fallback(op: str) -> None:
    """The back end calls this once for each such op."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("ascus."):
        frame, level = frame.f_back, level + 1
    warnings.warn(f"{op} has no GPU kernel, and runs on the host", HostFallbackWarning, stacklevel=level)


class Choice(NamedTuple):
    """A device. The CPU has no `driver`."""

    driver: str = ""
    number: int = 0

    @property
    def target(self) -> str:
        return "GPU" if self.driver else "CPU"


_opened = Choice()


def _override() -> str:
    value = os.environ.get("ASCUS_DEVICE", "").strip().lower()
    if value not in ("", "cpu", "gpu", "cuda", "opencl"):
        raise RuntimeError(
            f"ASCUS_DEVICE={value} names a device that is not available. It takes cpu, gpu, cuda or opencl."
        )
    return value


def find_cuda_libraries() -> None:
    """Tells the CUDA driver where NVIDIA's wheels keep their libraries."""
    import glob

    patterns = (os.path.join(glob.escape(folder), "nvidia", "*", "lib") for folder in sys.path)
    _core.set_cuda_library_folders([folder for pattern in patterns for folder in sorted(glob.glob(pattern))])


def gpus() -> tuple[list[_core.GpuProperties], str]:
    """The devices that "GPU" stands for; and, if there are none, what each driver lacks."""
    override, lacks = _override(), ""
    if override != "opencl":
        try:
            find_cuda_libraries()
            return _core.cuda_devices(), ""
        except RuntimeError as error:
            lacks += f"\n  CUDA: {error}"
    if override != "cuda":
        try:
            return _core.opencl_devices(any_kind=override == "opencl"), ""
        except RuntimeError as error:
            lacks += f"\n  OpenCL: {error}"
    return [], lacks


def choose(target: str, number: int = 0) -> Choice:
    """The device for a program that asks for `target`. `ASCUS_DEVICE` stands in for any but the CPU."""
    if target == "CPU" or (override := _override()) == "cpu":
        return Choice()
    found, lacks = gpus()
    if not found or not (target == "GPU" or override):
        present = ", ".join(["CPU", *(f"GPU ({device.name})" for device in found)])
        asked = f"ASCUS_DEVICE={override} names a device that" if override else f"device_target {target!r}"
        raise RuntimeError(
            f"{asked} is not available. The devices present are: {present}. To run this program unchanged, "
            f"set the environment variable ASCUS_DEVICE={'gpu' if found else 'cpu'}."
            + (lacks if override or target == "GPU" else "")
        )
    if number >= len(found):
        raise ValueError(f"device_id is {number}, but the GPUs are numbered from 0 to {len(found) - 1}")
    choice = Choice(found[0].driver, number)
    # Scripts often name the target first and the number later, before anything has run.
    if choice != _opened and is_gpu_used():
        raise RuntimeError(
            f"a process has one GPU, and this one already uses {_opened.driver} device {_opened.number}"
        )
    return choice


def is_gpu_used() -> bool:
    """Whether it is too late to choose another GPU."""
    return gpu is not None and bool(has_streams or gpu.memory_stats().system_allocations)


def kernel_folder() -> str:
    """Where compiled kernels are kept from one run to the next."""
    if folder := os.environ.get("MS_COMPILER_CACHE_PATH"):
        return os.path.abspath(os.path.join(folder, "kernel_meta"))
    return os.path.join(
        os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "ascus", "kernels"
    )


def activate(choice: Choice) -> None:
    """Has every op from now on run on that device. Tensors follow when they are used."""
    global gpu, is_gpu_active, _opened
    if choice.driver and choice != _opened:
        _core.activate_cpu()
        is_gpu_active = False
        if choice.driver == "cuda":
            gpu = _core.open_cuda(choice.number, kernel_folder())
        else:
            gpu = _core.open_opencl(choice.number, _override() == "opencl", kernel_folder())
        _opened = choice
    if is_gpu_active != bool(choice.driver):
        is_gpu_active = bool(choice.driver)
        configure()
        if not is_gpu_active:
            _core.activate_cpu()


def _leave_gpu() -> None:
    global is_gpu_active
    is_gpu_active = False


os.register_at_fork(after_in_child=_leave_gpu)


@atexit.register  # A driver's threads crash if its library is taken down under them.
def synchronize() -> None:
    """Waits until every stream's work is done."""
    if gpu is not None:
        gpu.synchronize()


def active_gpu() -> _core.Gpu | None:
    """The GPU, if it is what computes."""
    return gpu if is_gpu_active else None


def configure() -> None:
    """Applies this module's settings. On a GPU, each kernel is chosen anew at its next use."""
    if (active := active_gpu()) is None:
        _core.limit_memory(memory_limit)
        return
    _core.limit_memory(sys.maxsize)
    active.limit_memory(memory_limit)
    active.set_launching(is_blocking, is_recording)
    active.activate(settings)


def gigabytes(owner: str, name: str, size: str) -> int:
    """The bytes in a size such as "1.5GB"."""
    import re

    from ascus import _arguments

    _arguments.of_type(owner, name, size, str)
    if not re.fullmatch(r"(\d+\.?\d*|\.\d+)GB", size, re.ASCII):
        raise ValueError(f"{owner}: {name} must be a size such as '2GB' or '0.5GB', but got {size!r}")
    return int(min(float(size[:-2]) * 2**30, sys.maxsize))


def limit_memory(size: int) -> None:
    """Bounds what tensors may hold on whichever device computes. Zero lifts the bound."""
    global memory_limit
    memory_limit = size or sys.maxsize
    configure()
