"""Dividing a network among the ranks of a job, and the checkpoints of one that is divided."""

from ascus import compat as _compat
from ascus._sharding.layouts import Layout
from ascus._sharding.settings import (
    get_algo_parameters,
    reset_algo_parameters,
    set_algo_parameters,
    set_op_strategy_config,
)
from ascus.parallel import _auto_parallel_context as _auto_parallel_context
from ascus.parallel import _utils as _utils
from ascus.parallel import auto_parallel, distributed, function, nn, strategy
from ascus.parallel._converting import (
    convert_checkpoint_by_rank,
    convert_checkpoints,
    merge_pipeline_strategys,
    rank_list_for_convert,
    rank_list_for_transform,
    transform_checkpoint_by_rank,
    transform_checkpoints,
    unified_safetensors,
)
from ascus.parallel._copies import (
    get_ckpt_path_with_strategy,
    parameter_broadcast,
    restore_group_info_list,
    sync_pipeline_shared_parameters,
)
from ascus.parallel._loading import (
    build_searched_strategy,
    load_distributed_checkpoint,
    load_segmented_checkpoints,
    merge_sliced_parameter,
)
from ascus.parallel.function import shard

__all__ = [
    "Layout",
    "auto_parallel",
    "build_searched_strategy",
    "convert_checkpoint_by_rank",
    "convert_checkpoints",
    "distributed",
    "function",
    "get_algo_parameters",
    "get_ckpt_path_with_strategy",
    "load_distributed_checkpoint",
    "load_segmented_checkpoints",
    "merge_pipeline_strategys",
    "merge_sliced_parameter",
    "nn",
    "parameter_broadcast",
    "rank_list_for_convert",
    "rank_list_for_transform",
    "reset_algo_parameters",
    "restore_group_info_list",
    "set_algo_parameters",
    "set_op_strategy_config",
    "shard",
    "strategy",
    "sync_pipeline_shared_parameters",
    "transform_checkpoint_by_rank",
    "transform_checkpoints",
    "unified_safetensors",
]

_compat.add_historical_names(__name__)
