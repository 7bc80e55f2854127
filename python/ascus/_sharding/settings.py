"""How a job's ranks share the work: the process-wide context, or an `AutoParallel`'s own."""

from __future__ import annotations

import copy
import dataclasses
import os
from collections.abc import Callable
from typing import Any

from ascus import _arguments, _core, context
from ascus.context import ParallelMode

MEGABYTE = 2**20
SEARCH_MODES = ("recursive_programming", "dynamic_programming", "sharding_propagation")
SCHEDULERS = ("1f1b", "gpipe", "seqpipe", "seqvpp", "seqsmartvpp")
_FUSED = ("allreduce", "allgather", "reducescatter")
_OWNER = "set_auto_parallel_context"


def _fusion_by_size() -> dict[str, Any]:
    return {"openstate": True} | {name: {"mode": "auto", "config": None} for name in _FUSED}


@dataclasses.dataclass
class Settings:
    """The fields have the names of the context's keys. Those that are None follow the job."""

    device_num: int | None = None
    global_rank: int | None = None
    parallel_mode: str = ParallelMode.STAND_ALONE
    search_mode: str = "recursive_programming"
    #: Overrides `search_mode`.
    sharding_propagation: bool = False
    gradients_mean: bool = False
    parameter_broadcast: bool = False
    dataset_strategy: Any = "data_parallel"
    comm_fusion: dict[str, Any] = dataclasses.field(default_factory=_fusion_by_size)
    all_reduce_fusion_config: list[int] = dataclasses.field(default_factory=list)

    enable_parallel_optimizer: bool = False
    optimizer_level: str = "level1"
    parallel_optimizer_threshold: int = 64
    optimizer_weight_shard_size: int = -1

    pipeline_stages: int = 1
    pipeline_scheduler: str = "1f1b"

    strategy_ckpt_load_file: str = ""
    strategy_ckpt_save_file: str = ""
    only_trainable_params: bool = True
    operator_strategy_load_file: str = ""
    operator_strategy_save_file: str = ""
    group_ckpt_save_file: str = ""

    dump_local_norm: bool = False
    dump_local_norm_path: str = ""
    dump_device_local_norm: bool = False

    # Ascus meets these whatever their value. Sums of halves are made in float32, every rank gets the results,
    # stages interleave if their Cells do, any exchange may be all-to-all, and compiling fills no Parameter.
    gradient_fp32_sync: bool = True
    force_fp32_communication: bool = False
    pipeline_result_broadcast: bool = False
    pipeline_interleave: bool = False
    pipeline_segments: int = 1
    enable_alltoall: bool = False
    init_param_in_compile: bool = True
    optimizer_weight_shard_aggregated_save: bool = False
    communi_parallel_mode: str = "all_group_parallel"
    # These take no other value.
    loss_repeated_mean: bool = True
    grad_accumulation_step: int = 1
    auto_pipeline: bool = False

    #: The Parameters that plans with these settings have placed, by name, and whether each is trained.
    _placed: dict[str, tuple[Any, bool]] = dataclasses.field(default_factory=dict, compare=False, repr=False)

    @property
    def is_automatic(self) -> bool:
        """Whether compiled functions are divided among the ranks."""
        return self.parallel_mode in (ParallelMode.SEMI_AUTO_PARALLEL, ParallelMode.AUTO_PARALLEL)

    @property
    def is_data_parallel(self) -> bool:
        """Whether each rank runs the whole program, and gradients are summed afterwards."""
        return self.parallel_mode in (ParallelMode.DATA_PARALLEL, ParallelMode.HYBRID_PARALLEL)

    @property
    def search(self) -> _core.Search:
        if self.parallel_mode != ParallelMode.AUTO_PARALLEL:
            return _core.Search.wishes
        return _core.Search.propagation if self.get("sharding_propagation") else _core.Search.everything

    @property
    def bucket_bytes(self) -> int:
        """Small enough for most sums to be under way before the backward pass ends."""
        chosen = self.comm_fusion["allreduce"]
        size = chosen["config"] * MEGABYTE if chosen["mode"] == "size" else 4 * MEGABYTE
        return int(size) if self.comm_fusion["openstate"] else 0

    @property
    def bucket_starts(self) -> list[int]:
        """The positions of the gradients that the user wants to begin buckets."""
        chosen = self.comm_fusion["allreduce"]
        return list(chosen["config"]) if chosen["mode"] == "index" else self.all_reduce_fusion_config

    def get(self, key: str) -> Any:
        from ascus.communication import _world

        derived: dict[str, Callable[[], Any]] = {
            "device_num": lambda: (
                self.device_num or (_world.get_group_size() if _world.GlobalComm.INITED else 1)
            ),
            "global_rank": lambda: (
                self.global_rank
                if self.global_rank is not None
                else _world.get_rank()
                if _world.GlobalComm.INITED
                else 0
            ),
            "auto_parallel_search_mode": lambda: self.search_mode,
            "sharding_propagation": lambda: (
                self.sharding_propagation or self.search_mode == "sharding_propagation"
            ),
            "full_batch": lambda: self.dataset_strategy == "full_batch",
            **{
                name: lambda keys=keys: {part: self.get(field) for part, field in keys.items()}
                for name, keys in _DICTS.items()
            },
        }
        if key not in derived and (key not in vars(self) or key.startswith("_")):
            raise ValueError(f"get_auto_parallel_context: unknown key {key!r}")
        return derived[key]() if key in derived else copy.deepcopy(getattr(self, key))

    def set(self, owner: str, key: str, value: Any) -> None:
        if key in _DICTS:
            for part, item in _arguments.of_type(owner, key, value, dict).items():
                if part == "gradient_accumulation_shard" and key == "parallel_optimizer_config":
                    self.optimizer_level = max(self.optimizer_level, "level2" if item else "level1")
                else:
                    self.set(
                        owner,
                        _DICTS[key][_arguments.one_of(owner, f"each key of {key}", part, *_DICTS[key])],
                        item,
                    )
        elif key == "auto_parallel_search_mode":
            self.set(owner, "search_mode", value)
        elif key == "full_batch":
            if _arguments.flag(owner, key, value):
                self.dataset_strategy = key
            elif self.dataset_strategy == key:
                self.dataset_strategy = "data_parallel"
        elif key == "comm_fusion":
            self.comm_fusion = self.comm_fusion | _checked_fusion(owner, value)
        elif key in vars(self) and not key.startswith("_"):
            setattr(self, key, _checked(owner, key, value))
        else:
            raise ValueError(f"{owner}: unknown key {key!r}")


#: Keys whose value is a dict, with the field for each of its own keys.
_DICTS = {
    "strategy_ckpt_config": {
        "load_file": "strategy_ckpt_load_file",
        "save_file": "strategy_ckpt_save_file",
        "only_trainable_params": "only_trainable_params",
    },
    "pipeline_config": {name: name for name in ("pipeline_interleave", "pipeline_scheduler")},
    "parallel_optimizer_config": {
        name: name
        for name in ("parallel_optimizer_threshold", "optimizer_weight_shard_size", "optimizer_level")
    },
}
_CHOICES: dict[str, tuple[Any, ...]] = {
    "parallel_mode": tuple(ParallelMode.MODE_LIST),
    "search_mode": SEARCH_MODES,
    "optimizer_level": ("level1", "level2", "level3"),
    "pipeline_scheduler": SCHEDULERS,
    "communi_parallel_mode": ("all_group_parallel", "same_server_group_parallel", "no_group_parallel"),
    "loss_repeated_mean": (True,),
    "grad_accumulation_step": (1,),
    "auto_pipeline": (False,),
}
_RANGES = {
    "device_num": "[1, 4096]",
    "global_rank": "[0, 4095]",
    "pipeline_stages": "[1, 4096]",
    "pipeline_segments": "[1, inf)",
    "parallel_optimizer_threshold": "[0, inf)",
    "optimizer_weight_shard_size": "[-1, inf)",
}


def _checked(owner: str, key: str, value: Any) -> Any:
    if key == "dataset_strategy":
        from ascus._sharding.layouts import checked_wishes

        if isinstance(_arguments.of_type(owner, key, value, str, tuple), str):
            return _arguments.one_of(owner, key, value, "data_parallel", "full_batch")
        return checked_wishes(owner, key, value)
    if key == "all_reduce_fusion_config":
        return [
            _arguments.integer(owner, key, index, 0) for index in _arguments.of_type(owner, key, value, list)
        ]
    if key in _RANGES:
        return int(_arguments.number(owner, key, _arguments.integer(owner, key, value), _RANGES[key]))
    value = os.fspath(value) if isinstance(value, os.PathLike) else value
    _arguments.of_type(owner, key, value, type(getattr(Settings, key)))
    return _arguments.one_of(owner, key, value, *_CHOICES[key]) if key in _CHOICES else value


def _checked_fusion(owner: str, config: dict[str, Any]) -> dict[str, Any]:
    for name, chosen in _arguments.of_type(owner, "comm_fusion", config, dict).items():
        if _arguments.one_of(owner, "each key of comm_fusion", name, "openstate", *_FUSED) == "openstate":
            _arguments.flag(owner, name, chosen)
            continue
        modes = ("auto", "size", "index") if name == "allreduce" else ("auto", "size")
        mode = _arguments.one_of(
            owner, f"the mode of {name}", _arguments.of_type(owner, name, chosen, dict).get("mode"), *modes
        )
        if mode == "size":
            _arguments.number(owner, f"the size of {name}", chosen.get("config"), "[0, inf)")
        if mode == "index":
            _checked(owner, "all_reduce_fusion_config", chosen.get("config"))
    return copy.deepcopy(config)


current = Settings()


def _adopt(settings: Settings) -> None:
    from ascus._compile._state import outdate_every_graph

    global current
    if settings.is_automatic or current.is_automatic:
        outdate_every_graph()
    current = settings
    context._choose_compiling(is_sharding=settings.is_automatic)


def set_auto_parallel_context(**kwargs: Any) -> None:
    """Says how the ranks share the work, before the network is built. If one key is refused, none changes."""
    changed = copy.copy(current)
    for key, value in kwargs.items():
        changed.set(_OWNER, key, value)
    _adopt(changed)


def get_auto_parallel_context(attr_key: str) -> Any:
    """The current value of a key of `set_auto_parallel_context`."""
    return current.get(attr_key)


def reset_auto_parallel_context() -> None:
    """Gives every key of `set_auto_parallel_context` its first value."""
    _adopt(Settings())


def set_op_strategy_config(mode: str = "SAVE", path: str = "") -> None:
    """Has the strategy of every op saved to a JSON file, or with "LOAD" taken from it."""
    owner = "set_op_strategy_config"
    if not (os.path.isabs(_arguments.of_type(owner, "path", path, str)) and path.endswith(".json")):
        raise KeyError(f"{owner}: path must be absolute, and end in .json, but is {path!r}")
    key = f"operator_strategy_{_arguments.one_of(owner, 'mode', mode, 'SAVE', 'LOAD').lower()}_file"
    set_auto_parallel_context(**{key: path})


_ALGORITHM_DEFAULTS = {
    "fully_use_devices": False,
    "elementwise_op_strategy_follow": False,
    "enable_algo_approxi": False,
    "algo_approxi_epsilon": 0.1,
    "tensor_slice_align_enable": False,
    "tensor_slice_align_size": 16,
}
_algorithm = dict(_ALGORITHM_DEFAULTS)


def set_algo_parameters(**kwargs: Any) -> None:
    """Keeps the settings that trim MindSpore's search.

    Ours is quick without them, and results never differ.
    """
    for key, value in kwargs.items():
        _arguments.one_of("set_algo_parameters", "each key", key, *_algorithm)
        _arguments.of_type("set_algo_parameters", key, value, type(_ALGORITHM_DEFAULTS[key]))
    _algorithm.update(kwargs)


def get_algo_parameters(attr_key: str) -> Any:
    """The current value of a key of `set_algo_parameters`."""
    return _algorithm[_arguments.one_of("get_algo_parameters", "attr_key", attr_key, *_algorithm)]


def reset_algo_parameters() -> None:
    """Gives every key of `set_algo_parameters` its first value."""
    _algorithm.update(_ALGORITHM_DEFAULTS)
