"""Process-wide settings: the execution mode, the device and their options."""

from __future__ import annotations

import gc
import os
from typing import Any, ClassVar, NamedTuple

from ascus import _arguments, _core, _devices, compat

__all__ = [
    "COMPATIBLE",
    "DEBUG",
    "GRAPH_MODE",
    "LAX",
    "PYNATIVE_MODE",
    "RELEASE",
    "STRICT",
    "ParallelMode",
    "get_context",
    "get_current_device",
    "get_offload_context",
    "ms_memory_recycle",
    "set_context",
    "set_deterministic",
    "set_device",
    "set_offload_context",
    "set_recursion_limit",
]

GRAPH_MODE, PYNATIVE_MODE = range(2)
STRICT, COMPATIBLE, LAX = range(3)
RELEASE, DEBUG = range(2)


class ParallelMode:
    """The ways in which the ranks of a job can share training."""

    STAND_ALONE = "stand_alone"
    DATA_PARALLEL = "data_parallel"
    HYBRID_PARALLEL = "hybrid_parallel"
    SEMI_AUTO_PARALLEL = "semi_auto_parallel"
    AUTO_PARALLEL = "auto_parallel"
    MODE_LIST: ClassVar = [STAND_ALONE, DATA_PARALLEL, HYBRID_PARALLEL, SEMI_AUTO_PARALLEL, AUTO_PARALLEL]


# Every call of a Cell reads the first. Only what is compiled can be sharded.
_compiles_cells = _is_sharding = False


def _choose_compiling(is_sharding: bool) -> None:
    global _compiles_cells, _is_sharding
    _compiles_cells, _is_sharding = is_sharding or get_context("mode") == GRAPH_MODE, is_sharding


class _Setting:
    """A key's current value and the values that it takes. Unless a subclass acts on it, it is only kept."""

    def __init__(self, default: object, *types: type, choices: tuple[object, ...] = ()) -> None:
        self.value = default
        self.types = types or (type(default),)
        self.choices = choices

    def check(self, key: str, value: Any) -> None:
        _arguments.of_type("set_context", key, value, *self.types)
        if self.choices:
            _arguments.one_of("set_context", key, value, *self.choices)

    def set(self, value: Any) -> None:
        self.value = value

    def get(self) -> object:
        return self.value


class _Mode(_Setting):
    def set(self, value: int) -> None:
        super().set(value)
        _choose_compiling(_is_sharding)


class _Deterministic(_Setting):
    def set(self, value: str) -> None:
        super().set(value)
        _devices.settings.is_deterministic = value == "ON"
        _devices.configure()


class _Blocking(_Setting):
    def set(self, value: bool) -> None:
        super().set(value)
        _devices.is_blocking = value
        _devices.configure()


class _MemoryLimit(_Setting):
    def check(self, key: str, value: Any) -> None:
        _devices.gigabytes("set_context", key, value)

    def set(self, value: str) -> None:
        super().set(value)
        _devices.limit_memory(_devices.gigabytes("set_context", "max_device_memory", value))


class _Count(_Setting):
    def __init__(self, default: int, at_least: int, at_most: int | None = None) -> None:
        super().__init__(default)
        self.at_least, self.at_most = at_least, at_most

    def check(self, key: str, value: Any) -> None:
        _arguments.integer("set_context", key, value, self.at_least, self.at_most)


class _Threads(_Count):
    def set(self, value: int) -> None:
        # Zero asks for no pool, which leaves the calling thread.
        _core.set_thread_count(max(value, 1))

    def get(self) -> int:
        return _core.thread_count()


class _CheckNan(_Setting):
    def set(self, value: bool) -> None:
        from ascus._observing import inspectors, nans

        super().set(value)
        inspectors.switch(nans.check, value)


class _PrintFile(_Setting):
    def check(self, key: str, value: Any) -> None:
        super().check(key, value)
        if value and os.path.isdir(value):
            raise IsADirectoryError(f"set_context: {key} must name a file, but {value!r} is a folder")

    def set(self, value: str) -> None:
        from ascus._observing import print_file

        super().set(value and print_file.unused_path(value))


class _RecorderFile(_Setting):
    def check(self, key: str, value: Any) -> None:
        from ascus._observing import recorder

        super().check(key, value)
        recorder.folder_for(value)

    def set(self, value: str) -> None:
        from ascus._observing import recorder

        recorder.configure(value)
        super().set(value)


class _ProfilingOptions(_Setting):
    def check(self, key: str, value: Any) -> None:
        from ascus.profiler._unattended import result_path

        super().check(key, value)
        result_path(value)


class _Unused(_Setting):
    """An option whose effect the user would look for in vain, so that setting it earns a warning."""

    def check(self, key: str, value: Any) -> None:
        super().check(key, value)
        if value and value != self.value:
            from ascus import log

            log.warning(f"set_context: {key} has no effect in Ascus")


_SETTINGS = {
    "mode": _Mode(PYNATIVE_MODE, choices=(GRAPH_MODE, PYNATIVE_MODE)),
    "device_target": _Setting("CPU", choices=(*_devices.TARGETS, "Davinci")),
    "device_id": _Count(0, at_least=0, at_most=4095),
    "deterministic": _Deterministic("OFF", choices=("ON", "OFF")),
    "max_device_memory": _MemoryLimit("1024GB"),
    "pynative_synchronize": _Blocking(False),
    # The engine's own limit, checked here too so that a refusal comes before any setting has changed.
    "runtime_num_threads": _Threads(0, at_least=0, at_most=4096),
    "grad_for_scalar": _Setting(False),
    "check_nan": _CheckNan(False),
    "env_config_path": _RecorderFile(""),
    "print_file_path": _PrintFile(""),
    "enable_profiling": _Setting(False),
    "profiling_options": _ProfilingOptions(""),
    # The compiler reads these.
    "compile_cache_path": _Setting(""),
    "enable_compile_cache": _Setting(None, bool),
    "jit_syntax_level": _Setting(LAX, choices=(STRICT, COMPATIBLE, LAX)),
    "precompile_only": _Setting(False),
    "save_graphs": _Setting(0, bool, int, choices=(0, 1, 2, 3)),
    "save_graphs_path": _Setting("."),
    # Ascus meets these whatever their value: it takes all of Python in a graph, and always fuses and plans
    # memory.
    "check_bprop": _Setting(False),
    "debug_level": _Setting(RELEASE, choices=(RELEASE, DEBUG)),
    "disable_format_transform": _Setting(False),
    "enable_graph_kernel": _Setting(False),
    "enable_reduce_precision": _Setting(True),
    "exec_order": _Setting("bfs", choices=("bfs", "dfs", "gpto")),
    "graph_kernel_flags": _Setting(""),
    "inter_op_parallel_num": _Count(0, at_least=0),
    "jit_config": _Setting({}),
    "max_call_depth": _Count(1000, at_least=1),
    "memory_optimize_level": _Setting("O0", choices=("O0", "O1")),
    "reserve_class_name_in_scope": _Setting(True),
    # For MindSpore's own tools, or for other devices.
    "aoe_config": _Unused({}),
    "aoe_tune_mode": _Unused(""),
    "ascend_config": _Unused({}),
    "auto_tune_mode": _Unused(""),
    "enable_auto_mixed_precision": _Unused(False),
    "enable_sparse": _Unused(False),
    "gpu_config": _Unused({}),
    "mempool_block_size": _Unused("1GB"),
    "offload_config": _Unused({}),
    "op_timeout": _Unused(900),
    "variable_memory_max_size": _Unused("0"),
}


def _setting(function: str, key: str) -> _Setting:
    if key not in _SETTINGS:
        raise ValueError(f"{function}: unknown key {key!r}. The keys are: {', '.join(sorted(_SETTINGS))}")
    return _SETTINGS[key]


def set_context(**kwargs: Any) -> None:
    """Changes settings, such as `mode=GRAPH_MODE`. If one is refused, none changes."""
    for key, value in kwargs.items():
        _setting("set_context", key).check(key, value)
    if "device_target" in kwargs or "device_id" in kwargs:
        target, number = (kwargs.get(key, get_context(key)) for key in ("device_target", "device_id"))
        choice = _devices.choose(target, number)
        _devices.activate(choice)
        kwargs["device_target"] = choice.target
    for key, value in kwargs.items():
        _SETTINGS[key].set(value)
    if "enable_profiling" in kwargs or "profiling_options" in kwargs:
        from ascus.profiler._unattended import ContextProfiler

        ContextProfiler.follow(get_context("enable_profiling"), get_context("profiling_options"))


def get_context(attr_key: str) -> Any:
    """The current value of a key of `set_context`."""
    return _setting("get_context", attr_key).get()


def set_device(device_target: str, device_id: int | None = None) -> None:
    """Chooses the device. The variable `ASCUS_DEVICE` says what stands in for any but `"CPU"`."""
    set_context(device_target=device_target, device_id=0 if device_id is None else device_id)


class _Device(NamedTuple):
    device_target: str
    device_id: int

    def __repr__(self) -> str:
        return repr(tuple(self))


def get_current_device() -> _Device:
    """The device's kind and number."""
    return _Device(get_context("device_target"), get_context("device_id"))


def set_offload_context(offload_config: dict[str, Any]) -> None:
    """Keeps the settings, and warns that they have no effect: only `move_to` moves a tensor."""
    _SETTINGS["offload_config"].check("offload_config", offload_config)
    _SETTINGS["offload_config"].set(get_offload_context() | offload_config)


def get_offload_context() -> dict[str, Any]:
    """What `set_offload_context` was given."""
    return dict(get_context("offload_config"))


def set_deterministic(deterministic: bool) -> None:
    """Asks for results that repeat from run to run, as they do anyway except in cuDNN."""
    _arguments.flag("set_deterministic", "deterministic", deterministic)
    set_context(deterministic="ON" if deterministic else "OFF")


def ms_memory_recycle() -> None:
    """Gives back to the system the memory of tensors and graphs that are no longer in use."""
    gc.collect()
    _core.release_cached_memory()
    if gpu := _devices.active_gpu():
        gpu.release_cached_memory()


def set_recursion_limit(recursion_limit: int = 1000) -> None:
    """Sets `max_call_depth`. Ascus captures graphs by running Python, so only Python's own limit binds."""
    set_context(max_call_depth=recursion_limit)


compat.add_historical_names(__name__)
