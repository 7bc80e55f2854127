"""Settings of all dataset pipelines. An iterator takes the values that hold when it is created."""

import dataclasses
import enum
import os
import weakref
from collections.abc import Callable
from typing import Any

from ascus import _data, _seed, log
from ascus._arguments import flag, of_type, one_of
from ascus._text_files import read_json
from ascus.dataset._checks import bounded
from ascus.dataset.debug import DebugHook, PrintMetaDataHook

__all__ = [
    "ErrorSamplesMode",
    "get_auto_num_workers",
    "get_auto_offload",
    "get_autotune_interval",
    "get_callback_timeout",
    "get_debug_mode",
    "get_enable_autotune",
    "get_enable_shared_mem",
    "get_enable_watchdog",
    "get_error_samples_mode",
    "get_fast_recovery",
    "get_iterator_mode",
    "get_monitor_sampling_interval",
    "get_multiprocessing_start_method",
    "get_multiprocessing_timeout_interval",
    "get_num_parallel_workers",
    "get_numa_enable",
    "get_prefetch_size",
    "get_seed",
    "get_video_backend",
    "load",
    "set_auto_num_workers",
    "set_auto_offload",
    "set_autotune_interval",
    "set_callback_timeout",
    "set_debug_mode",
    "set_enable_autotune",
    "set_enable_shared_mem",
    "set_enable_watchdog",
    "set_error_samples_mode",
    "set_fast_recovery",
    "set_iterator_mode",
    "set_monitor_sampling_interval",
    "set_multiprocessing_start_method",
    "set_multiprocessing_timeout_interval",
    "set_num_parallel_workers",
    "set_numa_enable",
    "set_prefetch_size",
    "set_seed",
    "set_sending_batches",
    "set_video_backend",
]

_DEFAULT_SEED = 5489
_DEBUG_SEED = 1
_MOST_DEFAULT_WORKERS = 8


class ErrorSamplesMode(enum.IntEnum):
    """What `map` does with a row on which a transform fails: raises, repeats a good row, or leaves it out."""

    RETURN = 0
    REPLACE = 1
    SKIP = 2


def _cores() -> int:
    return len(os.sched_getaffinity(0))


@dataclasses.dataclass
class _Settings:
    seed: int | None = None
    #: For each dataset, since the seed was set.
    iterators_made: weakref.WeakKeyDictionary[Any, int] = dataclasses.field(
        default_factory=weakref.WeakKeyDictionary
    )
    workers: int = min(_MOST_DEFAULT_WORKERS, _cores())
    auto_num_workers: bool = False
    prefetch_size: int = 16
    callback_timeout: int = 60
    error_samples_mode: ErrorSamplesMode = ErrorSamplesMode.RETURN
    #: None outside debug mode.
    debug_hooks: list[DebugHook] | None = None
    shared_memory: bool = True
    start_method: str = "fork"
    process_timeout: int = 300
    # These are only read back.
    do_copy: bool = False
    parallel_convert: bool = False
    watchdog: bool = True
    fast_recovery: bool = True
    numa: bool = False
    auto_offload: bool = False
    autotune: bool = False
    autotune_interval: int = 0
    monitor_interval: int = 1000


_settings = _Settings()


def set_seed(seed: int) -> None:
    """Makes every random order a function of `seed` and the epoch. `ascus.set_seed` sets it too."""
    _settings.seed = bounded("set_seed", "seed", seed, 0, 2**32 - 1)
    _settings.iterators_made.clear()
    _data.seed_random(_settings.seed)  # For transforms that this thread calls itself.


def get_seed() -> int:
    """The seed that was set, or 5489."""
    return _DEFAULT_SEED if _settings.seed is None else _settings.seed


def set_num_parallel_workers(num: int) -> None:
    """Sets how many threads run a source or a `map` of built-in transforms that names no number itself."""
    _settings.workers = bounded("set_num_parallel_workers", "num", num, 1)


def get_num_parallel_workers() -> int:
    """The default number of threads of a stage: at first, the number of cores up to 8."""
    return _settings.workers


def set_auto_num_workers(enable: bool) -> None:
    """Makes the default number of threads that of the cores, overriding `set_num_parallel_workers`."""
    _settings.auto_num_workers = flag("set_auto_num_workers", "enable", enable)


def get_auto_num_workers() -> bool:
    """Whether stages use all cores by default: at first, False."""
    return _settings.auto_num_workers


def set_prefetch_size(size: int) -> None:
    """Sets how many finished rows (batches, after `batch`) a pipeline keeps ready for its iterator."""
    _settings.prefetch_size = bounded("set_prefetch_size", "size", size, 1)


def get_prefetch_size() -> int:
    """How many finished rows a pipeline keeps ready: at first, 16."""
    return _settings.prefetch_size


def set_callback_timeout(timeout: int) -> None:
    """Sets after how many seconds `sync_wait` and `WaitedDSCallback` give up on a waiting consumer."""
    _settings.callback_timeout = bounded("set_callback_timeout", "timeout", timeout, 1)


def get_callback_timeout() -> int:
    """How many seconds a pipeline waits for its consumer: at first, 60."""
    return _settings.callback_timeout


def set_error_samples_mode(error_samples_mode: ErrorSamplesMode) -> None:
    """Sets what `map` does with a row on which a transform fails. Each tolerated error is logged."""
    _settings.error_samples_mode = of_type(
        "set_error_samples_mode", "error_samples_mode", error_samples_mode, ErrorSamplesMode
    )


def get_error_samples_mode() -> ErrorSamplesMode:
    """What `map` does with a row on which a transform fails: at first, it raises."""
    return _settings.error_samples_mode


def set_debug_mode(debug_mode_flag: bool, debug_hook_list: list[DebugHook] | None = None) -> None:
    """Runs pipelines on the thread that iterates, with the hooks called around each transform of a `map`.

    Without hooks, shapes and dtypes are printed. No error is tolerated. If no seed is set, it becomes 1.
    """
    flag("set_debug_mode", "debug_mode_flag", debug_mode_flag)
    for hook in of_type("set_debug_mode", "debug_hook_list", debug_hook_list or [], list):
        of_type("set_debug_mode", "each of debug_hook_list", hook, DebugHook)
    _settings.debug_hooks = list(debug_hook_list or [PrintMetaDataHook()]) if debug_mode_flag else None
    if debug_mode_flag and _settings.seed is None:
        set_seed(_DEBUG_SEED)


def get_debug_mode() -> bool:
    """Whether debug mode is on."""
    return _settings.debug_hooks is not None


def set_enable_shared_mem(enable: bool) -> None:
    """Sets whether rows pass to and from worker processes through shared memory, or through sockets."""
    _settings.shared_memory = flag("set_enable_shared_mem", "enable", enable)


def get_enable_shared_mem() -> bool:
    """Whether worker processes use shared memory: at first, True."""
    return _settings.shared_memory


def set_multiprocessing_start_method(start_method: str = "fork") -> None:
    """Sets how worker processes start: "fork" or "spawn"."""
    owner = "set_multiprocessing_start_method"
    _settings.start_method = one_of(
        owner, "start_method", of_type(owner, "start_method", start_method, str), "fork", "spawn"
    )


def get_multiprocessing_start_method() -> str:
    """How worker processes start: at first, "fork"."""
    return _settings.start_method


def set_multiprocessing_timeout_interval(interval: int) -> None:
    """Sets after how many seconds on one row a worker process is reported as slow."""
    _settings.process_timeout = bounded("set_multiprocessing_timeout_interval", "interval", interval, 1)


def get_multiprocessing_timeout_interval() -> int:
    """After how many seconds on one row a worker process is reported: at first, 300."""
    return _settings.process_timeout


def set_enable_watchdog(enable: bool) -> None:
    """Changes nothing: the death of a worker process is always noticed, with no thread to watch for it."""
    _settings.watchdog = flag("set_enable_watchdog", "enable", enable)


def get_enable_watchdog() -> bool:
    """What `set_enable_watchdog` was given: at first, True."""
    return _settings.watchdog


def set_fast_recovery(fast_recovery: bool) -> None:
    """Changes nothing: with a seed, a resumed epoch always has its own order and augmentation."""
    _settings.fast_recovery = flag("set_fast_recovery", "fast_recovery", fast_recovery)


def get_fast_recovery() -> bool:
    """What `set_fast_recovery` was given: at first, True."""
    return _settings.fast_recovery


def set_iterator_mode(do_copy: bool = False, parallel_convert: bool = False) -> None:
    """Changes nothing: a row is always its consumer's own, and becomes Tensors without a copy."""
    _settings.do_copy = flag("set_iterator_mode", "do_copy", do_copy)
    _settings.parallel_convert = flag("set_iterator_mode", "parallel_convert", parallel_convert)


def get_iterator_mode() -> dict[str, bool]:
    """What `set_iterator_mode` was given, by name."""
    return {"do_copy": _settings.do_copy, "parallel_convert": _settings.parallel_convert}


def set_numa_enable(numa_enable: bool) -> None:
    """Changes nothing: threads keep the affinity of the process, which `numactl` can set."""
    _settings.numa = flag("set_numa_enable", "numa_enable", numa_enable)


def get_numa_enable() -> bool:
    """What `set_numa_enable` was given: at first, False."""
    return _settings.numa


def set_auto_offload(offload: bool) -> None:
    """Changes nothing: transforms always run on the CPU."""
    _settings.auto_offload = flag("set_auto_offload", "offload", offload)


def get_auto_offload() -> bool:
    """What `set_auto_offload` was given: at first, False."""
    return _settings.auto_offload


def set_enable_autotune(enable: bool, filepath_prefix: str | None = None) -> None:
    """Only warns that pipelines are not tuned as they run. `Dataset.profile` says what to change."""
    _settings.autotune = flag("set_enable_autotune", "enable", enable)
    if filepath_prefix is not None:
        of_type("set_enable_autotune", "filepath_prefix", filepath_prefix, str)
    if enable:
        log.warning(
            "set_enable_autotune: Ascus does not tune pipelines, and saves no tuned one. "
            "Dataset.profile() names the slowest stage"
        )


def get_enable_autotune() -> bool:
    """What `set_enable_autotune` was given: at first, False."""
    return _settings.autotune


def set_autotune_interval(interval: int) -> None:
    """Changes nothing, as pipelines are not tuned."""
    _settings.autotune_interval = bounded("set_autotune_interval", "interval", interval, 0)


def get_autotune_interval() -> int:
    """What `set_autotune_interval` was given: at first, 0."""
    return _settings.autotune_interval


def set_monitor_sampling_interval(interval: int) -> None:
    """Changes nothing: `Dataset.profile` times every row, and takes no samples."""
    _settings.monitor_interval = bounded("set_monitor_sampling_interval", "interval", interval, 1)


def get_monitor_sampling_interval() -> int:
    """What `set_monitor_sampling_interval` was given: at first, 1000."""
    return _settings.monitor_interval


def set_sending_batches(batch_num: int) -> None:
    """Changes nothing: it limits a queue on the device, and rows always come from the host."""
    bounded("set_sending_batches", "batch_num", batch_num, 0)


def set_video_backend(backend: str) -> None:
    """Accepts only "CPU", where videos are decoded."""
    if (
        one_of(
            "set_video_backend",
            "backend",
            of_type("set_video_backend", "backend", backend, str),
            "CPU",
            "Ascend",
        )
        != "CPU"
    ):
        raise NotImplementedError("set_video_backend: Ascus decodes videos only on the CPU")


def get_video_backend() -> str:
    """Where videos are decoded: "CPU"."""
    return "CPU"


_FILE_SETTINGS: dict[str, Callable[[Any], None]] = {
    "numParallelWorkers": set_num_parallel_workers,
    "opConnectorSize": set_prefetch_size,
    "seed": set_seed,
    "monitorSamplingInterval": set_monitor_sampling_interval,
    "fast_recovery": set_fast_recovery,
    "error_samples_mode": lambda mode: set_error_samples_mode(ErrorSamplesMode(mode)),
    "debug_mode_flag": set_debug_mode,
}


def load(file: str | os.PathLike[str]) -> None:
    """Takes settings from a JSON object, such as `numParallelWorkers`, `opConnectorSize` and `seed`.

    Keys that Ascus has no use for are logged.
    """
    global _settings
    before = dataclasses.replace(_settings)
    try:
        path = os.fspath(of_type("config.load", "file", file, str, os.PathLike))
        chosen = of_type("the file", "its content", read_json(path, "the file"), dict)
        for key, apply in _FILE_SETTINGS.items():
            if key in chosen:
                apply(chosen[key])
    except (OSError, ValueError, TypeError) as error:
        _settings = before
        raise RuntimeError(f"config.load: cannot take settings from '{file}': {error}") from error
    if unused := sorted(chosen.keys() - _FILE_SETTINGS.keys()):
        log.warning(f"config.load: Ascus has no use for {', '.join(unused)} in '{file}'")


def _follow_global_seed(seed: int) -> None:
    set_seed(seed % 2**32)


if (_global_seed := _seed.get_seed()) is not None:
    _follow_global_seed(_global_seed)
_seed.on_set_seed(_follow_global_seed)
