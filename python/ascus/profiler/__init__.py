"""Where a run's time and memory go."""

from ascus import compat as _compat
from ascus.profiler._marks import mstx
from ascus.profiler._output import analyse
from ascus.profiler._profile import Profiler, profile, tensorboard_trace_handler
from ascus.profiler._settings import (
    AicoreMetrics,
    ExportType,
    HostSystem,
    ProfilerAction,
    ProfilerActivity,
    ProfilerLevel,
    _ExperimentalConfig,
    schedule,
)
from ascus.profiler._unattended import DynamicProfilerMonitor, EnvProfiler

__all__ = [
    "AicoreMetrics",
    "DynamicProfilerMonitor",
    "EnvProfiler",
    "ExportType",
    "HostSystem",
    "Profiler",
    "ProfilerAction",
    "ProfilerActivity",
    "ProfilerLevel",
    "_ExperimentalConfig",
    "analyse",
    "mstx",
    "profile",
    "schedule",
    "tensorboard_trace_handler",
]

_compat.add_historical_names(__name__)
