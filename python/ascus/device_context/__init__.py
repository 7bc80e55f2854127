"""The settings of each kind of device."""

from ascus.device_context import ascend, cpu, gpu

__all__ = ["ascend", "cpu", "gpu"]
