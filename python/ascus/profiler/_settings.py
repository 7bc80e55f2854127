"""When the profiler records, and what."""

from __future__ import annotations

import dataclasses
import enum
from typing import Any

from ascus import _arguments, log


class ProfilerActivity(enum.Enum):
    """Where to look. Kernels are recorded on whichever device computes."""

    NPU, GPU, CPU = "NPU", "GPU", "CPU"


class ProfilerLevel(enum.Enum):
    """`LevelNone` leaves kernels out. The others are alike."""

    LevelNone, Level0, Level1, Level2 = "LevelNone", "Level0", "Level1", "Level2"


class AicoreMetrics(enum.Enum):
    """The counters of an Ascend core. None is collected."""

    PipeUtilization, ArithmeticUtilization = "PipeUtilization", "ArithmeticUtilization"
    Memory, MemoryL0, MemoryUB, MemoryAccess = "Memory", "MemoryL0", "MemoryUB", "MemoryAccess"
    ResourceConflictRatio, L2Cache, AiCoreNone = "ResourceConflictRatio", "L2Cache", "None"


class ExportType(enum.Enum):
    """`Db` adds the tables as an SQLite file."""

    Db, Text = "db", "text"


class HostSystem(enum.Enum):
    """The counters of a host. None is collected."""

    CPU, MEM, DISK, NETWORK, OSRT = "cpu", "mem", "disk", "network", "osrt"


class ProfilerAction(enum.Enum):
    """What a schedule says of a step."""

    NONE, WARM_UP, RECORD, RECORD_AND_SAVE = range(4)


class schedule:
    """After `skip_first` steps, cycles of `wait`, `warmup` and `active` ones: `repeat` times, 0 for ever."""

    def __init__(
        self, *, wait: int, active: int, warmup: int = 0, repeat: int = 0, skip_first: int = 0
    ) -> None:
        self.wait = _arguments.integer("schedule", "wait", wait, at_least=0)
        self.active = _arguments.integer("schedule", "active", active, at_least=1)
        self.warmup = _arguments.integer("schedule", "warmup", warmup, at_least=0)
        self.repeat = _arguments.integer("schedule", "repeat", repeat, at_least=0)
        self.skip_first = _arguments.integer("schedule", "skip_first", skip_first, at_least=0)

    def __call__(self, step: int) -> ProfilerAction:
        length = self.wait + self.warmup + self.active
        cycle, position = divmod(
            _arguments.integer("schedule", "step", step, at_least=0) - self.skip_first, length
        )
        if cycle < 0 or 0 < self.repeat <= cycle or position < self.wait:
            return ProfilerAction.NONE
        if position < self.wait + self.warmup:
            return ProfilerAction.WARM_UP
        return ProfilerAction.RECORD_AND_SAVE if position == length - 1 else ProfilerAction.RECORD

    def to_dict(self) -> dict[str, int]:
        """Its arguments."""
        return dict(vars(self))


def warn_of_counters(**wanted: object) -> None:
    if names := [name for name, value in wanted.items() if value and value is not AicoreMetrics.AiCoreNone]:
        log.warning(f"The profiler has no hardware counters, so {', '.join(names)} will add nothing.")


@dataclasses.dataclass
class _ExperimentalConfig:
    """More settings. Marks are always kept, unless their domain is left out."""

    profiler_level: ProfilerLevel = ProfilerLevel.Level0
    aic_metrics: AicoreMetrics = AicoreMetrics.AiCoreNone
    l2_cache: bool = False
    mstx: bool = False
    data_simplification: bool = True
    export_type: list[Any] | None = None
    mstx_domain_include: list[str] | None = None
    mstx_domain_exclude: list[str] | None = None
    sys_io: bool = False
    sys_interconnection: bool = False
    host_sys: list[Any] | None = None

    def __post_init__(self) -> None:
        self.profiler_level = ProfilerLevel(self.profiler_level)
        self.export_type = list(map(ExportType, self.export_type or [ExportType.Text]))
        for name in ("mstx_domain_include", "mstx_domain_exclude"):
            _arguments.of_type("_ExperimentalConfig", name, getattr(self, name), list, tuple, type(None))
        counters = "aic_metrics", "l2_cache", "sys_io", "sys_interconnection", "host_sys"
        warn_of_counters(**{name: getattr(self, name) for name in counters})

    def _keeps(self, domain: str) -> bool:
        if self.mstx_domain_include:
            return domain in self.mstx_domain_include
        return domain not in (self.mstx_domain_exclude or ())
