"""What devices there are. Where a `device_target` may be None, that stands for the current one."""

from __future__ import annotations

from typing import NamedTuple

from ascus import _arguments, _core, _devices, context


class DeviceProperties(NamedTuple):
    """A GPU. `major` and `minor` are CUDA's compute capability, or OpenCL's version."""

    name: str
    major: int
    minor: int
    multi_processor_count: int
    total_memory: int
    driver: str


def _target(owner: str, device_target: str | None) -> str:
    if device_target is None:
        return context.get_current_device()[0]
    return _arguments.one_of(owner, "device_target", device_target, *_devices.TARGETS)


def _gpu(owner: str, device_id: int, device_target: str | None) -> _core.GpuProperties | None:
    """None for the CPU."""
    _arguments.integer(owner, "device_id", device_id, at_least=0)
    target = _target(owner, device_target)
    if target == "CPU":
        return None
    found, lacks = _devices.gpus() if target == "GPU" else ([], "")
    if device_id >= len(found):
        raise ValueError(
            f"{owner}: device_id is {device_id}, but there are {len(found)} {target} devices.{lacks}"
        )
    return found[device_id]


def device_count(device_target: str | None = None) -> int:
    """How many devices of that kind there are. All cores together count as one CPU."""
    target = _target("device_count", device_target)
    return len(_devices.gpus()[0]) if target == "GPU" else int(target == "CPU")


def is_available(device_target: str) -> bool:
    """Whether there is a device of that kind."""
    return device_count(_target("is_available", device_target)) > 0


def is_initialized(device_target: str) -> bool:
    """Whether that kind of device is ready: the CPU always is, and the GPU once it has been chosen."""
    target = _target("is_initialized", device_target)
    return target == "CPU" or (target == "GPU" and _devices.gpu is not None)


def get_device_name(device_id: int, device_target: str | None = None) -> str:
    """The name that the device's driver gives it, or "CPU"."""
    gpu = _gpu("get_device_name", device_id, device_target)
    return gpu.name if gpu else "CPU"


def get_device_capability(device_id: int, device_target: str | None = None) -> tuple[int, int] | None:
    """A GPU's `major` and `minor`; None for the CPU."""
    gpu = _gpu("get_device_capability", device_id, device_target)
    return (gpu.major, gpu.minor) if gpu else None


def get_device_properties(device_id: int, device_target: str | None = None) -> DeviceProperties | None:
    """What is known of a GPU; None for the CPU."""
    gpu = _gpu("get_device_properties", device_id, device_target)
    return (
        DeviceProperties(gpu.name, gpu.major, gpu.minor, gpu.units, gpu.memory_bytes, gpu.driver)
        if gpu
        else None
    )


def get_arch_list(device_target: str | None = None) -> str | None:
    """The architectures that kernels are compiled for, which are those of the CUDA devices present."""
    if _target("get_arch_list", device_target) != "GPU":
        return None
    return " ".join(
        sorted({f"sm_{gpu.major}{gpu.minor}" for gpu in _devices.gpus()[0] if gpu.driver == "cuda"})
    )
