"""Cells that join the work of a job's ranks."""

from collections.abc import Sequence
from typing import Any

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._parameter import Parameter
from ascus._tensor import Tensor
from ascus.communication import _world
from ascus.initializer import Init
from ascus.nn._cell import Cell
from ascus.nn._normalization import _BatchNorm
from ascus.nn._optimizer import Optimizer


class DistributedGradReducer(Cell):
    """Sums each gradient over the ranks of `group`, and with `mean` divides it by `degree`, or their number.

    The gradients of Parameters that are `layerwise_parallel` stay each rank's own.
    """

    def __init__(
        self,
        parameters: Sequence[Parameter],
        mean: bool | None = None,
        degree: int | None = None,
        fusion_type: int = 1,
        group: str = _world.WORLD,
    ) -> None:
        super().__init__(auto_prefix=False)
        size = _world.get_group_size(group)
        self.degree = (
            size if degree is None else _arguments.integer(self.cls_name, "degree", degree, at_least=1)
        )
        self.mean = bool(mean)
        self.group = group
        _arguments.integer(self.cls_name, "fusion_type", fusion_type)
        self.allreduce_filter = tuple(not parameter.layerwise_parallel for parameter in parameters)

    def construct(self, grads: Sequence[Tensor]) -> tuple[Tensor, ...]:
        if len(grads) != len(self.allreduce_filter):
            raise ValueError(
                f"{self.cls_name}: got {len(grads)} gradients for {len(self.allreduce_filter)} parameters"
            )
        pairs = zip(grads, self.allreduce_filter, strict=True)
        return tuple(self._reduced(gradient) if is_shared else gradient for gradient, is_shared in pairs)

    def _reduced(self, gradient: Tensor) -> Tensor:
        first, *rest = _world.gathered(gradient, self.group)
        total = sum(rest, first)
        return total / self.degree if self.mean and self.degree > 1 else total


def adaptive_sum(updates: Sequence[Tensor]) -> Tensor:
    """Orthogonal updates add up, and parallel ones are averaged (Maleki et al., 2020).

    They are joined in pairs, each less half of its projection on the other.
    """
    if len(updates) == 1:
        return updates[0]
    half = len(updates) // 2
    a, b = adaptive_sum(updates[:half]), adaptive_sum(updates[half:])
    overlap = (a * b).sum()

    def share(update: Tensor) -> Tensor:
        square = (update * update).sum()
        return update * (1 - overlap / (2 * _core.where(square > 0, square, 1.0)))

    return share(a) + share(b)


class _AdaSumWrapper(Cell):
    def __init__(self, optimizer: Optimizer) -> None:
        super().__init__(auto_prefix=False)
        self.optimizer = _arguments.of_type(self.cls_name, "optimizer", optimizer, Cell)
        self.parameters = optimizer.parameters


class AdaSumByGradWrapCell(_AdaSumWrapper):
    """An optimizer that gives `optimizer` the adaptive sum of the ranks' gradients."""

    def construct(self, grads: Sequence[Tensor]) -> Any:
        return self.optimizer(tuple(adaptive_sum(_world.gathered(gradient)) for gradient in grads))


class AdaSumByDeltaWeightWrapCell(_AdaSumWrapper):
    """An optimizer that moves the weights by the adaptive sum of the steps of each rank's `optimizer`."""

    def construct(self, grads: Sequence[Tensor]) -> Any:
        before = tuple(map(_core.copy, self.parameters))
        result = self.optimizer(grads)
        for weight, old in zip(self.parameters, before, strict=True):
            weight._write(old + adaptive_sum(_world.gathered(weight - old)))
        return result


class SyncBatchNorm(_BatchNorm):
    """Batch normalisation of 2 or 4 axes, over the batches of all ranks or of each of `process_groups`."""

    _RANKS = (2, 4)

    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float = 0.9,
        affine: bool = True,
        gamma_init: Init = "ones",
        beta_init: Init = "zeros",
        moving_mean_init: Init = "zeros",
        moving_var_init: Init = "ones",
        use_batch_statistics: bool | None = None,
        process_groups: list[list[int]] | None = None,
        dtype: dtypes.Type = dtypes.float32,
    ) -> None:
        inits = gamma_init, beta_init, moving_mean_init, moving_var_init
        super().__init__(num_features, eps, momentum, affine, *inits, use_batch_statistics, dtype=dtype)
        self.process_groups = _arguments.of_type(
            self.cls_name, "process_groups", process_groups, list, type(None)
        )
        ranks = range(_world.get_group_size())
        for rank in (rank for group in process_groups or () for rank in group):
            _arguments.one_of(self.cls_name, "each rank of process_groups", rank, *ranks)
