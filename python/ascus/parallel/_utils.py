"""Questions about the parallel context, under the names that programs written for MindSpore import."""

from ascus._sharding.settings import get_auto_parallel_context as _get


def _get_device_num() -> int:
    return int(_get("device_num"))


def _get_global_rank() -> int:
    return int(_get("global_rank"))


def _get_gradients_mean() -> bool:
    return bool(_get("gradients_mean"))


def _get_parallel_mode() -> str:
    return str(_get("parallel_mode"))


def _get_pipeline_stages() -> int:
    return int(_get("pipeline_stages"))


def _get_full_batch() -> bool:
    return bool(_get("full_batch"))


def _get_enable_parallel_optimizer() -> bool:
    return bool(_get("enable_parallel_optimizer"))


def _is_sharding_propagation() -> bool:
    return bool(_get("sharding_propagation"))
