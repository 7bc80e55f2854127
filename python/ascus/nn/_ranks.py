"""Cells that join the work of a job's ranks."""

import itertools
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from ascus import _arguments, _core
from ascus import dtype as dtypes
from ascus._compile._state import sharding_session
from ascus._parameter import Parameter
from ascus._sharding import settings
from ascus._tensor import Tensor
from ascus.communication import _world
from ascus.communication._collectives import Meeting, gathered
from ascus.communication._gradient_sums import Round, plan_buckets
from ascus.initializer import Init
from ascus.nn._cell import Cell
from ascus.nn._normalization import _BatchNorm
from ascus.nn._optimizer import Optimizer
from ascus.ops._sparse._tensors import RowTensor


class DistributedGradReducer(Cell):
    """Sums each gradient over the ranks of `group`, and with `mean` divides it by `degree`, or their number.

    By default `mean` is the context's `gradients_mean`. The gradients of Parameters that are
    `layerwise_parallel`, or that a server keeps, stay each rank's own. In a compiled step, sums travel during
    the backward pass.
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
        self.group, self._ranks = group, _world.ranks_of(self.cls_name, group)
        self.degree = (
            len(self._ranks)
            if degree is None
            else _arguments.integer(self.cls_name, "degree", degree, at_least=1)
        )
        self.mean = settings.current.gradients_mean if mean is None else bool(mean)
        is_fused = _arguments.integer(self.cls_name, "fusion_type", fusion_type) != 0
        self._weights = list(parameters)
        size = settings.current.bucket_bytes if is_fused else 0
        self._buckets = plan_buckets(self._weights, size, settings.current.bucket_starts)

    @property
    def allreduce_filter(self) -> tuple[bool, ...]:
        """Whether each gradient is summed."""
        return tuple(not weight.layerwise_parallel and weight._part is None for weight in self._weights)

    def construct(self, grads: Sequence[Any]) -> tuple[Any, ...]:
        if len(grads) != len(self._weights):
            raise ValueError(
                f"{self.cls_name}: got {len(grads)} gradients for {len(self._weights)} parameters"
            )
        if sharding_session() is not None:
            # They are those of the whole batch already.
            return tuple(grads)
        shared = {
            p: g
            for p, (g, is_shared) in enumerate(zip(grads, self.allreduce_filter, strict=True))
            if is_shared
        }
        sums = self._new_round().finish({p: g for p, g in shared.items() if isinstance(g, Tensor)})
        sums |= {p: self._rows_of_all(g) for p, g in shared.items() if not isinstance(g, Tensor)}
        return tuple(sums.get(position, gradient) for position, gradient in enumerate(grads))

    def _new_round(self) -> Round:
        is_shared = self.allreduce_filter
        buckets = [[position for position in bucket if is_shared[position]] for bucket in self._buckets]
        return Round(self._ranks, buckets, self.degree if self.mean else 1)

    def _rows_of_all(self, gradient: Any) -> Any:
        meeting = Meeting(self.cls_name, self._ranks)
        values = meeting.all_gather(
            _arguments.of_type(self.cls_name, "a gradient", gradient, RowTensor).values
        )
        return RowTensor(
            meeting.all_gather(gradient.indices),
            values / self.degree if self.mean else values,
            gradient.shape,
        )

    def _is_for(self, weights: Sequence[Parameter]) -> bool:
        """Whether these are its weights, and nothing else collects their gradients."""
        return list(map(id, weights)) == list(map(id, self._weights)) and not any(
            weight._collector for weight in weights
        )

    @contextmanager
    def _during_backward(self) -> Iterator[None]:
        """Meanwhile the weights' gradients come out reduced, each sum having started as soon as it could."""
        shared = list(itertools.compress(enumerate(self._weights), self.allreduce_filter))
        collector = self._new_round()
        for position, weight in shared:
            weight._collect_by(collector, position)
        try:
            yield
        finally:
            for _, weight in shared:
                weight._collect_by(None)


class OptTFTWrapper(Cell):
    """`opt` as it is.

    No weight changes before all of a step's collectives are through, so none needs guarding.
    """

    def __init__(self, opt: Optimizer, **kwargs: Any) -> None:
        super().__init__(auto_prefix=False)
        self.opt = _arguments.of_type(self.cls_name, "opt", opt, Optimizer)
        self.parameters = opt.parameters

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or "opt" not in vars(self):
            raise AttributeError(f"{type(self).__name__} has no attribute {name!r}")
        return getattr(self.opt, name)

    def construct(self, gradients: Sequence[Tensor]) -> Any:
        return self.opt(gradients)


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
        return self.optimizer(tuple(adaptive_sum(gathered(gradient)) for gradient in grads))


class AdaSumByDeltaWeightWrapCell(_AdaSumWrapper):
    """An optimizer that moves the weights by the adaptive sum of the steps of each rank's `optimizer`."""

    def construct(self, grads: Sequence[Tensor]) -> Any:
        before = tuple(map(_core.copy, self.parameters))
        result = self.optimizer(grads)
        for weight, old in zip(self.parameters, before, strict=True):
            weight._write(old + adaptive_sum(gathered(weight - old)))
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
        world, own = _world.ranks_of(self.cls_name, None), _world.get_rank()
        groups = [
            tuple(_world.member_at(self.cls_name, world, rank) for rank in group)
            for group in process_groups or [list(world)]
        ]
        if len({rank for group in groups for rank in group}) < sum(map(len, groups)):
            raise ValueError(f"{self.cls_name}: a rank appears twice in process_groups: {process_groups}")
        self._peers = next((group for group in groups if own in group), ())


class GlobalBatchNorm(SyncBatchNorm):
    """MindSpore 1's `SyncBatchNorm`, whose groups are runs of `device_num_each_group` ranks."""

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
        device_num_each_group: int = 2,
    ) -> None:
        size = _arguments.integer(
            "GlobalBatchNorm", "device_num_each_group", device_num_each_group, at_least=2
        )
        ranks = list(_world.ranks_of("GlobalBatchNorm", None))
        groups = [ranks[first : first + size] for first in range(0, len(ranks), size)]
        inits = gamma_init, beta_init, moving_mean_init, moving_var_init
        super().__init__(num_features, eps, momentum, affine, *inits, use_batch_statistics, groups)
