"""`runtime`'s memory figures, for a `device_target` that need not be the current one."""

from __future__ import annotations

from typing import Any

from ascus.runtime._memory import figures_of, reset_peaks_of, summary_of


def memory_stats(device_target: str | None = None) -> dict[str, Any]:
    """All the figures, in bytes."""
    return figures_of(device_target)


def memory_summary(device_target: str | None = None) -> str:
    """The figures as a table."""
    return summary_of(device_target)


def memory_allocated(device_target: str | None = None) -> int:
    """The bytes that tensors and running graphs hold."""
    return int(figures_of(device_target)["total_allocated_memory"])


def max_memory_allocated(device_target: str | None = None) -> int:
    """The peak of `memory_allocated`."""
    return int(figures_of(device_target)["max_allocated_memory"])


def memory_reserved(device_target: str | None = None) -> int:
    """The bytes that are allocated, or kept to be used again."""
    return int(figures_of(device_target)["total_reserved_memory"])


def max_memory_reserved(device_target: str | None = None) -> int:
    """The peak of `memory_reserved`."""
    return int(figures_of(device_target)["max_reserved_memory"])


def reset_max_memory_allocated(device_target: str | None = None) -> None:
    """Starts that peak again from the present figure."""
    reset_peaks_of(device_target, live=True, reserved=False)


def reset_max_memory_reserved(device_target: str | None = None) -> None:
    """Starts that peak again from the present figure."""
    reset_peaks_of(device_target, live=False, reserved=True)


def reset_peak_memory_stats(device_target: str | None = None) -> None:
    """Starts both peaks again from the present figures."""
    reset_peaks_of(device_target, live=True, reserved=True)
