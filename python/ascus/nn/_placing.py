"""What a Cell is told about the ranks that are to share it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar

from ascus import _arguments, context
from ascus._parameter import Parameter
from ascus._sharding.session import Wishes
from ascus.nn._state import Stateful

if TYPE_CHECKING:
    from ascus._sharding.layouts import ParameterLayout
    from ascus.nn._cell import Cell


class Placed(Stateful):
    """A base of Cell."""

    _wishes: Wishes | None = None
    _pipeline_stage: int | None = None
    #: Which of its stage's turns it takes. That follows from the order of the calls, so this is only kept.
    pipeline_segment = 0
    _is_parallel = False
    #: A layer may have operators that users shard, though it computes without them. For each, its operands:
    #: "input", "output", the name of a Parameter, or None for one that has no counterpart.
    _OPERANDS: ClassVar[Mapping[str, tuple[str | None, ...]]] = {}

    def shard(
        self,
        in_strategy: tuple[Any, ...],
        out_strategy: tuple[Any, ...] | None = None,
        parameter_plan: Mapping[str, Any] | None = None,
    ) -> Callable[..., Any]:
        """Says how this Cell's inputs, outputs and Parameters are cut, as for `parallel.shard`.

        Returns its call.
        """
        self._wishes = Wishes.of_block(
            f"{self._as_cell.cls_name}.shard", self, in_strategy, out_strategy, parameter_plan
        )
        self._as_cell._note_change()
        return self._as_cell.__call__

    def _operator_wishes(self, rank_count: int, args: tuple[Any, ...]) -> Wishes | None:
        found: dict[str | None, Any] = {}
        for name, operands in self._OPERANDS.items():
            attrs = vars(self)[name].attrs if name in vars(self) else {}
            found = dict(zip(operands, attrs.get("in_strategy", ()), strict=False)) | found
            found |= dict(zip(["output"], attrs.get("out_strategy", ()), strict=False))
        if not found or len(args) != 1:
            return None
        weights = tuple(
            (x, wish)
            for name, wish in found.items()
            if isinstance(x := vars(self).get(name or ""), Parameter)
        )
        return Wishes(
            self._fitted(found.get("input"), args[0]), self._fitted(found.get("output"), args[0]), weights
        )

    def _fitted(self, wish: Any, x: Any) -> tuple[Any] | None:
        """The wish for an operator's input or output, as that for the layer's, whose input is `x`."""
        return None if wish is None else (wish,)

    @property
    def pipeline_stage(self) -> int | None:
        """The stage of a pipeline that computes this Cell, and keeps its Parameters."""
        return self._pipeline_stage

    @pipeline_stage.setter
    def pipeline_stage(self, stage: int) -> None:
        self._pipeline_stage = _arguments.integer(self._as_cell.cls_name, "pipeline_stage", stage, at_least=0)
        self._as_cell._note_change()

    def infer_param_pipeline_stage(self) -> list[Parameter]:
        """The Parameters for a pipeline's optimizer: all trained ones, as each rank plans the whole step."""
        return self._as_cell.trainable_params()

    def _is_divided(self) -> bool:
        """Whether compiling this Cell divides it among ranks."""
        return context._is_sharding or any(cell._is_parallel for _, cell in self._as_cell.cells_and_names())

    @property
    def parameter_layout_dict(self) -> dict[str, ParameterLayout]:
        """By name, how compiling has cut each Parameter."""
        from ascus._sharding.slices import slice_of

        return {x.name: part.described() for x in self._as_cell.get_parameters() if (part := slice_of(x))}

    def remove_redundant_parameters(self) -> None:
        """Has nothing to remove: compiling leaves a rank no elements of other stages' Parameters."""

    def flatten_weights(self, fusion_size: int = 0) -> None:
        """Has nothing to gain: an optimizer updates all its weights in one launch, wherever they lie."""
        _arguments.integer("flatten_weights", "fusion_size", fusion_size, at_least=0)

    def set_comm_fusion(self, fusion_type: int, recurse: bool = True) -> Cell:
        """Sets `comm_fusion` of the trainable Parameters."""
        for parameter in self._as_cell.trainable_params(recurse):
            parameter.comm_fusion = _arguments.integer(
                "set_comm_fusion", "fusion_type", fusion_type, at_least=0
            )
        return self._as_cell

    def set_auto_parallel(self) -> None:
        """Only sets a flag: under an automatic `parallel_mode`, every Cell that is compiled is divided."""
        self._as_cell.add_flags(auto_parallel=True)

    def set_data_parallel(self) -> None:
        """Has the planner leave the Parameters of this Cell, and of all below it, whole."""
        self._as_cell.add_flags_recursive(data_parallel=True)

    def set_param_ps(self, recurse: bool = True, init_in_server: bool = False) -> None:
        """Moves the trainable Parameters to parameter servers."""
        for parameter in self._as_cell.trainable_params(recurse):
            parameter.set_param_ps(init_in_server)

    def place(self, role: str, rank_id: int) -> None:
        """Records the process that it would rather run on. Every worker that calls it runs it."""
        _arguments.one_of("place", "role", role, "MS_WORKER")
        self._as_cell.add_flags(
            ms_role=role, rank_id=_arguments.integer("place", "rank_id", rank_id, at_least=0)
        )
