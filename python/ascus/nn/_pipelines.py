"""Cells that run a network on micro-batches, and sum what it returns."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ascus import _arguments
from ascus._parameter import Parameter
from ascus._sharding.micro_batches import summed_over_micro_batches
from ascus._tensor import Tensor
from ascus.nn._cell import Cell


class _MicroBatched(Cell):
    def __init__(self, network: Cell, name: str, count: int) -> None:
        super().__init__(auto_prefix=False)
        self.network = _arguments.of_type(self.cls_name, "network", network, Cell)
        self._count = _arguments.integer(self.cls_name, name, count, at_least=1)
        setattr(self, name, count)

    def construct(self, *inputs: Any) -> Any:
        return summed_over_micro_batches(self.cls_name, self.network, inputs, self._count)


class GradAccumulationCell(_MicroBatched):
    """Cuts its inputs into `micro_size` batches along axis 0, and sums what `network` returns for each."""

    def __init__(self, network: Cell, micro_size: int) -> None:
        super().__init__(network, "micro_size", micro_size)


class MicroBatchInterleaved(_MicroBatched):
    """Cuts its inputs into `interleave_num` batches along axis 0, and sums `network`'s outputs for them."""

    def __init__(self, network: Cell, interleave_num: int = 2) -> None:
        super().__init__(network, "interleave_num", interleave_num)


class PipelineCell(_MicroBatched):
    """`GradAccumulationCell` for Cells in pipeline stages, which work on different micro-batches.

    `stage_config` maps the paths of Cells to stages, as an alternative to setting their `pipeline_stage`.
    """

    def __init__(
        self,
        network: Cell,
        micro_size: int,
        stage_config: Mapping[str, int] | None = None,
        segment_config: Mapping[str, int] | None = None,
    ) -> None:
        super().__init__(network, "micro_size", micro_size)
        cells = dict(network.cells_and_names()) | dict(network.cells_and_names(name_prefix="network"))
        for attribute, config in (("pipeline_stage", stage_config), ("pipeline_segment", segment_config)):
            for path, number in (
                _arguments.of_type(self.cls_name, "a config", config, dict, type(None)) or {}
            ).items():
                if path not in cells:
                    known = ", ".join(name for name, _ in network.cells_and_names() if name)
                    raise KeyError(
                        f"{self.cls_name}: the network has no Cell at {path!r}. Its Cells are: {known}"
                    )
                setattr(cells[path], attribute, number)


class PipelineGradReducer(Cell):
    """Divides a pipeline's gradients by `scale_sense`. They are whole already: the plan has summed them."""

    def __init__(
        self, parameters: Sequence[Parameter], scale_sense: float = 1.0, opt_shard: bool | None = None
    ) -> None:
        super().__init__(auto_prefix=False)
        self._count = len(parameters)
        self.scale_sense = _arguments.number(self.cls_name, "scale_sense", scale_sense, "(0, inf)")
        self.opt_shard = _arguments.of_type(self.cls_name, "opt_shard", opt_shard, bool, type(None))

    def construct(self, grads: Sequence[Tensor]) -> tuple[Tensor, ...]:
        if len(grads) != self._count:
            raise ValueError(f"{self.cls_name}: got {len(grads)} gradients for {self._count} parameters")
        return tuple(grads) if self.scale_sense == 1 else tuple(grad / self.scale_sense for grad in grads)
