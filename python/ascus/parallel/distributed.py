"""Data parallelism for eager training loops."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from ascus import _arguments, _core
from ascus._compile._signals import Fallback
from ascus._compile._state import thread
from ascus._sharding.settings import MEGABYTE
from ascus._tensor import Tensor
from ascus.communication._collectives import Meeting
from ascus.communication._gradient_sums import Round, plan_buckets
from ascus.nn import Cell

__all__ = ["DistributedDataParallel"]


class DistributedDataParallel(Cell):
    """`module`, whose weights' gradients are averaged over the ranks while they are being taken.

    With `init_sync`, all ranks start from the first one's Parameters. Gradients add up from call to call
    until `zero_grad`. A weight that a step does not use simply has a gradient of zero.
    """

    def __init__(
        self,
        module: Cell,
        init_sync: bool = True,
        process_group: str | None = None,
        bucket_cap_mb: int | None = None,
        find_unused_parameters: bool = False,
        average_in_collective: bool = False,
        static_graph: bool = False,
        reducer_mode: str = "CppReducer",
    ) -> None:
        super().__init__(auto_prefix=False)
        owner = self.cls_name
        self.module = _arguments.of_type(owner, "module", module, Cell)
        _arguments.flags(
            owner,
            init_sync=init_sync,
            find_unused_parameters=find_unused_parameters,
            average_in_collective=average_in_collective,
            static_graph=static_graph,
        )
        _arguments.one_of(owner, "reducer_mode", reducer_mode, "CppReducer", "PythonReducer")
        megabytes = _arguments.number(
            owner, "bucket_cap_mb", 25 if bucket_cap_mb is None else bucket_cap_mb, "[0, inf)"
        )
        meeting = Meeting(owner, process_group)
        for parameter in module.get_parameters() if init_sync else ():
            parameter._write(meeting.broadcast(parameter, meeting.ranks[0]))
        weights = module.trainable_params()
        self._averages = _Averages(meeting.ranks, plan_buckets(weights, int(megabytes * MEGABYTE)))
        for position, weight in enumerate(weights):
            weight._collect_by(self._averages, position)

    def construct(self, *args: Any, **kwargs: Any) -> Any:
        return self.module(*args, **kwargs)

    def zero_grad(self) -> None:
        """Forgets the gradients so far."""
        self._averages.held.clear()

    @contextmanager
    def no_sync(self) -> Iterator[None]:
        """Meanwhile gradients add up on each rank, to be averaged with the first one taken afterwards."""
        before, self._averages.is_local = self._averages.is_local, True
        try:
            yield
        finally:
            self._averages.is_local = before


class _Averages:
    """The `Collector` of the weights."""

    def __init__(self, ranks: tuple[int, ...], buckets: list[list[int]]) -> None:
        self._ranks, self._buckets = ranks, buckets
        self.held: dict[int, Tensor] = {}
        self.is_local = False
        self._round: Round | None = None

    def begin(self) -> None:
        if thread.attempt is not None:
            raise thread.attempt.end(Fallback("DistributedDataParallel keeps gradients from call to call"))
        self._round = None if self.is_local else Round(self._ranks, self._buckets, len(self._ranks))

    def _added(self, position: int, gradient: Tensor) -> Tensor:
        return gradient + self.held[position] if position in self.held else gradient

    def offer(self, position: int, gradient: Tensor) -> None:
        if self._round is not None:
            self._round.offer(position, self._added(position, gradient))

    def finish(self, gradients: Mapping[int, Tensor]) -> Mapping[int, Tensor]:
        totals = {position: self._added(position, gradient) for position, gradient in gradients.items()}
        finishing, self._round = self._round, None
        self.held.update(finishing.finish(totals) if finishing else totals)
        return {position: _core.value_of(self.held[position]) for position in gradients}
