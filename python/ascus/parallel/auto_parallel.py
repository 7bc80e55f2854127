"""Dividing one network or function among the ranks, with settings of its own."""

from collections.abc import Callable
from typing import Any

from ascus import _arguments, log
from ascus._compile._function import Options
from ascus._compile._signals import Restart
from ascus._compile._state import thread, unplanned
from ascus._sharding import settings as _context
from ascus._sharding.settings import Settings
from ascus.context import ParallelMode
from ascus.nn import Cell

__all__ = ["AutoParallel"]


class AutoParallel(Cell):
    """`network`, compiled as one program on whole tensors, and divided among the ranks.

    The results are the same. With `"semi_auto"`, ops that were not sharded are data parallel.
    `"sharding_propagation"` spreads the given strategies, and `"recursive_programming"` searches for all. A
    compiled function that calls this Cell, such as a training step, is divided as a whole.
    """

    _is_parallel = True
    _jit_options = Options()

    def __init__(self, network: Callable[..., Any], parallel_mode: str = "semi_auto") -> None:
        super().__init__(auto_prefix=False)
        self.network = _arguments.function("AutoParallel", "network", network)
        _arguments.one_of("AutoParallel", "parallel_mode", parallel_mode, "semi_auto", *_context.SEARCH_MODES)
        self._settings = Settings(_context.current.device_num, _context.current.global_rank)
        unplanned.add(self)
        if parallel_mode == "semi_auto":
            self._set(parallel_mode=ParallelMode.SEMI_AUTO_PARALLEL)
        else:
            self._set(parallel_mode=ParallelMode.AUTO_PARALLEL, search_mode=parallel_mode)

    def construct(self, *args: Any, **kwargs: Any) -> Any:
        if (attempt := thread.attempt) is not None and attempt.lessons.sharding is not self._settings:
            if attempt.lessons.sharding is None:
                attempt.lessons.sharding = self._settings
                raise attempt.end(Restart())
            raise RuntimeError("AutoParallel: a compiled function can contain only one")
        if attempt is None:
            raise RuntimeError("AutoParallel: a function is divided among ranks only when it is compiled")
        unplanned.discard(self)
        return self.network(*args, **kwargs)

    def _set(self, **values: Any) -> None:
        for key, value in values.items():
            self._settings.set("AutoParallel", key, value)
        self._note_change()

    def dataset_strategy(self, config: str | tuple[Any, ...]) -> None:
        """Says what a rank gets: its rows ("data_parallel", the default), all ("full_batch"), or slices."""
        self._set(dataset_strategy=config)

    def hsdp(self, shard_size: int = -1, threshold: int = 64, optimizer_level: str = "level1") -> None:
        """Shards weights of at least `threshold` KB, and their state, among `shard_size` ranks or all.

        "level2" also shards the sum of micro-batches' gradients, and "level3" keeps no gathered weight.
        """
        self._set(
            enable_parallel_optimizer=True,
            optimizer_weight_shard_size=shard_size,
            parallel_optimizer_threshold=threshold,
            optimizer_level=optimizer_level,
        )

    def pipeline(
        self,
        stages: int = 1,
        output_broadcast: bool = False,
        interleave: bool = False,
        scheduler: str = "1f1b",
    ) -> None:
        """Divides the ranks into `stages`.

        All get the results, and stages interleave wherever their Cells do.
        """
        self._set(
            pipeline_stages=stages,
            pipeline_result_broadcast=output_broadcast,
            pipeline_interleave=interleave,
            pipeline_scheduler=scheduler,
        )

    def comm_fusion(self, config: dict[str, Any]) -> None:
        """Sets the size of gradients' buckets: `{"allreduce": {"mode": "size", "config": megabytes}}`."""
        self._set(comm_fusion=config)

    def save_param_strategy_file(self, file_path: str) -> None:
        """Has compiling write how every Parameter is cut; as JSON, if the name ends in .json."""
        self._set(strategy_ckpt_save_file=file_path)

    def load_param_strategy_file(self, file_path: str) -> None:
        """Has Parameters cut as that file says, if it is of as many devices."""
        self._set(strategy_ckpt_load_file=file_path)

    def disable_strategy_file_only_for_trainable_params(self) -> None:
        """Has the strategy file list even the Parameters that are neither trained nor cut."""
        self._set(only_trainable_params=False)

    def save_operator_strategy_file(self, file_path: str) -> None:
        """Has compiling write the planner's choice for every op, as JSON."""
        self._set(operator_strategy_save_file=file_path)

    def load_operator_strategy_file(self, file_path: str) -> None:
        """Takes the choices that were saved for this very function, in place of a search."""
        self._set(operator_strategy_load_file=file_path)

    def set_group_ckpt_save_file(self, file_path: str) -> None:
        """Has compiling write which ranks have the same slices as this one, for `restore_group_info_list`."""
        self._set(group_ckpt_save_file=file_path)

    def print_local_norm(self) -> None:
        """Prints the norm of this rank's term of each gradient, before the ranks add up theirs."""
        self._set(dump_local_norm=True)

    def dump_local_norm(self, file_path: str) -> None:
        """Saves those norms as .npy files under that folder, in place of printing them."""
        self._set(dump_local_norm_path=file_path)

    def enable_device_local_norm(self) -> None:
        """Reports the norm of all this rank's terms together."""
        self._set(dump_device_local_norm=True)

    def enable_gradients_mean(self) -> None:
        """Changes nothing: the gradient is of the whole batch's loss, so it is a mean if the loss is."""
        self._set(gradients_mean=True)

    def disable_loss_repeated_mean(self) -> None:
        """Is refused: it would multiply the gradients by the number of ranks that compute the loss."""
        self._set(loss_repeated_mean=False)

    def enable_fp32_communication(self) -> None:
        """Changes nothing: the ranks' halves are always added up in float32."""
        self._set(force_fp32_communication=True)

    def disable_gradient_fp32_sync(self) -> None:
        """Changes nothing: a gradient travels in the dtype of its weight."""
        self._set(gradient_fp32_sync=False)

    def no_init_parameters_in_compile(self) -> None:
        """Changes nothing: Parameters are filled at the first call, so loading spares their initializers."""
        self._set(init_param_in_compile=False)

    def transformer_opt(self, file_path: str) -> None:
        """Warns that these switches of MindSpore's for Ascend have no effect."""
        log.warning(f"AutoParallel: transformer_opt({file_path!r}) has no effect in Ascus")
