"""Ascend's settings, also under `op_debug`, `op_precision` and `op_tuning`.

Ascus has no back end for those chips. So that their scripts run elsewhere, each setting is checked, and then
earns a warning that it has no effect.
"""

from typing import Any

from ascus import _arguments, compat, hal, log

__all__ = [
    "aclinit_config", "aclnn_cache", "aoe_job_type", "aoe_tune_mode", "conv_allow_hf32", "debug_option",
    "device_count", "execute_timeout", "is_available", "matmul_allow_hf32", "op_compile", "op_precision_mode",
    "precision_mode",
]  # fmt: skip

_PRECISION_MODES = (
    "allow_fp32_to_bf16", "allow_fp32_to_fp16", "allow_mix_precision", "allow_mix_precision_bf16",
    "allow_mix_precision_fp16", "force_fp16", "force_fp32", "must_keep_origin_dtype",
)  # fmt: skip


def _decline(owner: str, name: str, value: object, kind: type, *choices: object) -> None:
    _arguments.of_type(owner, name, value, kind)
    if choices:
        _arguments.one_of(owner, name, value, *choices)
    log.warning(f"{owner} is for Ascend's chips, and has no effect in Ascus", stacklevel=3)


def is_available() -> bool:
    """Whether Ascus can use an Ascend device."""
    return hal.is_available("Ascend")


def device_count() -> int:
    """How many it can use."""
    return hal.device_count("Ascend")


def aclinit_config(config: dict[str, Any]) -> None:
    """Would set how Ascend's runtime starts."""
    _decline("aclinit_config", "config", config, dict)


def debug_option(option_value: str) -> None:
    """Would have kernels check their accesses to memory."""
    _decline("debug_option", "option_value", option_value, str, "oom")


def execute_timeout(op_timeout: int) -> None:
    """Would bound the seconds that a kernel may run."""
    _decline(
        "execute_timeout",
        "op_timeout",
        _arguments.integer("execute_timeout", "op_timeout", op_timeout, 0),
        int,
    )


def conv_allow_hf32(value: bool) -> None:
    """Would let convolutions round their operands."""
    _decline("conv_allow_hf32", "value", value, bool)


def matmul_allow_hf32(value: bool) -> None:
    """Would let products round their operands."""
    _decline("matmul_allow_hf32", "value", value, bool)


def op_precision_mode(path: str) -> None:
    """Would name a file with each operator's precision."""
    _decline("op_precision_mode", "path", path, str)


def precision_mode(mode: str) -> None:
    """Would choose the precision of Float32 operators. On other devices, `amp` does."""
    _decline("precision_mode", "mode", mode, str, *_PRECISION_MODES)


def aclnn_cache(enable_global_cache: bool = False, cache_queue_length: int = 10000) -> None:
    """Would size the cache of Ascend's kernels."""
    _arguments.integer("aclnn_cache", "cache_queue_length", cache_queue_length, at_least=0)
    _decline("aclnn_cache", "enable_global_cache", enable_global_cache, bool)


def aoe_job_type(config: str) -> None:
    """Would choose what Ascend's tuner works on."""
    _decline("aoe_job_type", "config", config, str, "1", "2")


def aoe_tune_mode(tune_mode: str) -> None:
    """Would choose when Ascend's tuner runs."""
    _decline("aoe_tune_mode", "tune_mode", tune_mode, str, "online", "offline")


def op_compile(value: bool) -> None:
    """Would choose between compiling kernels and loading prebuilt ones."""
    _decline("op_compile", "value", value, bool)


compat.add_historical_names(__name__)
