"""What a trace that will be divided among ranks does besides tracing: it marks wishes and pipeline stages."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING, Any, NamedTuple

from ascus import _arguments, _core, _tree
from ascus._sharding.layouts import Layout, Wish, checked_wish, checked_wishes
from ascus._tensor import Tensor

if TYPE_CHECKING:
    from ascus._parameter import Parameter
    from ascus._sharding.settings import Settings
    from ascus.nn import Cell

Args = tuple[Any, ...]
_NONE = -1


class Wishes(NamedTuple):
    """How the tensors of one call are to be cut."""

    inputs: tuple[Wish, ...] | None = None
    outputs: tuple[Wish, ...] | None = None
    #: Pairs of a Parameter and a wish.
    weights: tuple[tuple[Any, Wish], ...] = ()
    #: An operator computes on its inputs as they are cut. In a Cell or a function, the planner chooses.
    is_binding: bool = True

    @classmethod
    def of_block(
        cls, owner: str, block: Any, inputs: Any, outputs: Any, plan: Mapping[str, Any] | None
    ) -> Wishes:
        """From the arguments of `shard` for a Cell or a function."""
        named: dict[str, Parameter] = {}
        if _arguments.of_type(owner, "parameter_plan", plan, dict, type(None)):
            if not hasattr(block, "parameters_and_names"):
                raise ValueError(f"{owner}: a parameter_plan is for a Cell, but got {type(block).__name__}")
            named = {
                name: weight for path, weight in block.parameters_and_names() for name in (weight.name, path)
            }
        weights = []
        for name, wish in (plan or {}).items():
            # The name may be a path from a Cell further out.
            paths = [name.split(".", skipped)[-1] for skipped in range(name.count(".") + 1)]
            if (weight := next((named[path] for path in paths if path in named), None)) is None:
                raise ValueError(f"{owner}: {block.cls_name} has no Parameter named {name!r}")
            weights.append((weight, checked_wish(owner, "parameter_plan", wish)))
        wished = None if outputs is None else checked_wishes(owner, "out_strategy", outputs)
        return cls(checked_wishes(owner, "in_strategy", inputs), wished, tuple(weights), is_binding=False)


class Session:
    """The state of one such trace."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        devices, stages = settings.get("device_num"), settings.pipeline_stages
        if devices % stages:
            raise ValueError(f"{devices} device(s) cannot be divided into {stages} pipeline stages")
        self.stage_size: int = devices // stages
        #: Whether a Cell or a function has been sharded, whose wishes must spread to its ops.
        self.has_blocks = False
        #: The Parameters, by id, that are to stay whole.
        self.kept_whole: set[int] = set()
        #: Lists of what derivatives may need of the trace, which are emptied as it ends.
        self.passes: list[list[Any]] = []
        self._stage = self._micro_batch = self._latest_stage = _NONE
        self._leg = 0

    # Wishes

    def wished(
        self, x: Tensor, strategy: _core.Strategy, owner: str, wish: Wish, is_binding: bool = False
    ) -> Tensor:
        if isinstance(wish, Layout):
            return _core.wished(
                x, strategy, None, wish._on(owner, self.stage_size), is_binding, self.stage_size
            )
        return _core.wished(x, strategy, wish, None, is_binding, self.stage_size)

    def call(
        self, owner: str, function: Callable[..., Any], wishes: Wishes, args: Args, kwargs: dict[str, Any]
    ) -> Any:
        """`function(*args, **kwargs)`, with marks on all that goes in and comes out."""
        from ascus._autodiff._custom import lent

        strategy = _core.Strategy(owner)
        self.has_blocks |= not wishes.is_binding

        def marked(value: Any, wanted: Sequence[Wish] | None, what: str, is_binding: bool) -> Any:
            tensors = _tree.tensors(value)
            wanted = [None] * len(tensors) if wanted is None else _one_for_each(owner, what, wanted, tensors)
            return [
                self.wished(x, strategy, owner, wish, is_binding)
                for x, wish in zip(tensors, wanted, strict=True)
            ]

        given = _tree.tensors((args, kwargs))
        inputs = marked((args, kwargs), wishes.inputs, "input", wishes.is_binding)
        weights = [weight for weight, _ in wishes.weights]
        with lent(weights, marked(weights, [wish for _, wish in wishes.weights], "weight", True)):
            before = list(map(_core.stamp, inputs))
            args, kwargs = _tree.with_tensors((args, kwargs), inputs)
            result = function(*args, **kwargs)
        for original, stand_in, stamp in zip(given, inputs, before, strict=True):
            if _core.stamp(stand_in) != stamp:
                original._write(stand_in)
        return _tree.with_tensors(result, marked(result, wishes.outputs, "output", False))

    def run_cell(self, cell: Cell, run: Callable[..., Any], args: Args, kwargs: dict[str, Any]) -> Any:
        """`run(cell, args, kwargs)`, in the Cell's stage and with its wishes."""
        if cell.get_flags().get("data_parallel"):
            self.kept_whole.update(map(id, cell.get_parameters(expand=False)))
        with self.in_stage(cell.cls_name, cell._pipeline_stage):
            if (wishes := cell._wishes or cell._operator_wishes(self.stage_size, args)) is None:
                return run(cell, args, kwargs)
            return self.call(cell.cls_name, lambda *a, **k: run(cell, a, k), wishes, args, kwargs)

    # Pipelines

    def in_stage(self, owner: str, stage: int | None) -> Any:
        """A context for the ops that belong to `stage`, if that is not None."""
        if stage is None or (count := self.settings.pipeline_stages) == 1:
            return nullcontext()
        if stage >= count:
            raise ValueError(f"{owner} is in pipeline stage {stage}, but there are only {count} stages")
        return self._in_stage(stage)

    @contextmanager
    def _in_stage(self, stage: int) -> Iterator[None]:
        outer = self._stage
        self._move_to(stage)
        try:
            yield
        finally:
            self._move_to(outer)

    def _move_to(self, stage: int) -> None:
        if stage != _NONE:
            self._leg += self._latest_stage not in (_NONE, stage)
            self._latest_stage = stage
        self._stage = stage
        _core.set_phase(stage, self._micro_batch, self._leg)

    @contextmanager
    def in_micro_batch(self, number: int) -> Iterator[None]:
        """One that lies within another belongs to that one."""
        if self._micro_batch != _NONE:
            yield
            return
        self._micro_batch, self._leg, self._latest_stage = number, 0, _NONE
        self._move_to(self._stage)
        try:
            yield
        finally:
            self._micro_batch = _NONE
            self._move_to(self._stage)


def _one_for_each(owner: str, what: str, wishes: Sequence[Wish], tensors: Sequence[Tensor]) -> Sequence[Wish]:
    """An operand that is a number may have `()` for a wish, or none."""
    if len(wishes) == len(tensors):
        return wishes
    shaped = [wish for wish in wishes if wish != ()]
    if len(shaped) != sum(x.ndim > 0 for x in tensors):
        raise ValueError(
            f"{owner}: the strategy is for {len(wishes)} {what}(s), but there are {len(tensors)}"
        )
    rest = iter(shaped)
    return [next(rest) if x.ndim else None for x in tensors]
