"""Like Cells as one function of their stacked weights, which is how `vmap` takes a CellList."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

from ascus import _core, _tree
from ascus._autodiff._custom import lent
from ascus._parameter import Parameter
from ascus._tensor import Tensor

if TYPE_CHECKING:
    from ascus.nn import Cell


def _attributes(cell: Cell) -> list[Any]:
    parts = [part for _, part in cell.cells_and_names()]
    return [
        leaf
        for part in parts
        for name, value in vars(part).items()
        if name[0] != "_"
        for leaf in _tree.leaves(value)
    ]


def _tensors_of(cell: Cell) -> list[Tensor]:
    """All that may differ from Cell to Cell."""
    plain = [x for x in _attributes(cell) if isinstance(x, Tensor) and not isinstance(x, Parameter)]
    return [*cell.get_parameters(), *plain]


def _make_of(cell: Cell) -> list[Any]:
    """All that may not. Names are left out, as they tell Parameters apart."""
    settings = [x for x in _attributes(cell) if isinstance(x, int | float | str | None)]
    kinds = [type(part) for _, part in cell.cells_and_names()]
    return [kinds, settings, [(x.shape, x.dtype) for x in _tensors_of(cell)]]


class Ensemble:
    """Runs the first Cell with the tensors of any."""

    def __init__(self, cells: Iterable[Cell]) -> None:
        self._cells = list(cells)
        if not self._cells or any(_make_of(cell) != _make_of(self._cells[0]) for cell in self._cells):
            raise RuntimeError(
                "vmap: a CellList must hold Cells that differ in nothing but their tensors' elements"
            )
        self._places = _tensors_of(self._cells[0])

    def __len__(self) -> int:
        return len(self._cells)

    def of_slice(self, tensors: Sequence[Tensor], args: Sequence[Any], /, **kwargs: Any) -> Any:
        """Calls the Cell whose tensors these are, and passes on its writes to them."""
        with lent(self._places, tensors):
            result = _tree.map_tensors(_core.value_of, self._cells[0](*args, **kwargs))
            for place, tensor in zip(self._places, tensors, strict=True):
                if _core.stamp(place) != _core.stamp(tensor):
                    tensor._write(place)
        return result

    def with_stacks(self, function: Callable[[list[Tensor]], Any]) -> Any:
        """Calls `function` with each tensor stacked over the Cells, and hands back what it writes."""
        groups = list(zip(*map(_tensors_of, self._cells), strict=True))
        stacks = [_core.stack(group, 0) for group in groups]
        stamps = [_core.stamp(stack) for stack in stacks]
        result = function(stacks)
        for group, stack, stamp in zip(groups, stacks, stamps, strict=True):
            if _core.stamp(stack) != stamp:
                for tensor, value in zip(group, _core.unstack(stack, 0), strict=True):
                    tensor._write(value)
        return result
