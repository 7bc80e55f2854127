"""Cells that hold a sequence or a dictionary of Cells."""

from __future__ import annotations

import operator
import sys
from collections import OrderedDict
from collections.abc import ItemsView, Iterable, Iterator, KeysView, Mapping, Sequence, ValuesView
from typing import Any, Self, overload

from ascus import _arguments
from ascus.nn._cell import Cell


class _Container(Cell):
    def __len__(self) -> int:
        return len(self._child_cells)

    def _prefix(self) -> str:
        """What this container's parents have put before the paths of its Parameters."""
        for path, parameter in self.parameters_and_names():
            return parameter.name.removesuffix(path) if parameter.name.endswith(f".{path}") else ""
        return ""

    def _put(self, name: str, cell: Cell, prefix: str) -> None:
        name = sys.intern(name)  # Python's cache of attribute lookups would keep thousands of copies alive.
        self.insert_child_to_cell(name, _arguments.of_type(self.cls_name, "each item", cell, Cell))
        if self._auto_prefix:
            cell.update_parameters_name(f"{prefix}{name}.")


class _Sequence(_Container):
    """Children in order. Each is named by its position, unless it was given a name."""

    def __iter__(self) -> Iterator[Cell]:
        return iter(self._child_cells.values())

    @overload
    def __getitem__(self, index: int) -> Cell: ...
    @overload
    def __getitem__(self, index: slice) -> _Sequence: ...
    def __getitem__(self, index: int | slice) -> Cell:
        items = self._items()
        if not isinstance(index, slice):
            return items[self._position(index)][1]
        # The part shares its Cells with the whole, so it must not rename their Parameters.
        part = SequentialCell() if isinstance(self, SequentialCell) else CellList()
        for position, (name, cell) in enumerate(items[index]):
            part.insert_child_to_cell(name if isinstance(part, SequentialCell) else str(position), cell)
        part.training = self.training
        return part

    def __setitem__(self, index: int, cell: Cell) -> None:
        self._put(self._items()[self._position(index)][0], cell, self._prefix())

    def __delitem__(self, index: int | slice) -> None:
        items = self._items()
        del items[index if isinstance(index, slice) else self._position(index)]
        self._refill(items)

    def append(self, cell: Cell) -> None:
        """Adds `cell` at the end."""
        self._add([cell])

    def _add(self, cells: list[Cell]) -> None:
        prefix, position = self._appended_prefix(), len(self)
        for cell in cells:
            while str(position) in self._child_cells:
                position += 1
            self._put(str(position), cell, prefix)

    def _appended_prefix(self) -> str:
        """What MindSpore, and so its checkpoints, put before the paths of an appended Cell's Parameters.

        That is the first Parameter's name up to the last mention of its Cell's position. It is longer than
        `_prefix` where that Cell holds a container too: after `0.a.0.weight` comes `0.a.1.a.0.weight`.
        """
        for position, cell in enumerate(self):
            for parameter in cell.get_parameters():
                head, mention, _ = f".{parameter.name}".rpartition(f".{position}.")
                return f"{head}."[1:] if mention else self._prefix()
        return ""

    def _items(self) -> list[tuple[str, Cell]]:
        return list(self._child_cells.items())

    def _position(self, index: int) -> int:
        position = operator.index(index)
        if not -len(self) <= position < len(self):
            raise IndexError(f"{self.cls_name}: index {position} is out of range for {len(self)} Cells")
        return position

    def _refill(self, items: list[tuple[str, Cell]]) -> None:
        """Holds just `items`, with those that are named by position renumbered."""
        prefix = self._prefix()
        for name in self._child_cells:
            delattr(self, name)
        for position, (name, cell) in enumerate(items):
            self._put(str(position) if name.isdigit() else name, cell, prefix)


class SequentialCell(_Sequence):
    """Applies Cells one after another. They are given one by one, as a list, or as a dict by name."""

    def __init__(self, *args: Cell | Sequence[Cell] | Mapping[str, Cell]) -> None:
        super().__init__()
        cells: Any = args[0] if len(args) == 1 and isinstance(args[0], list | tuple | Mapping) else args
        for name, cell in cells.items() if isinstance(cells, Mapping) else enumerate(cells):
            self._put(str(name), cell, prefix="")

    @property
    def cell_list(self) -> list[Cell]:
        """The Cells, in order."""
        return list(self)

    @cell_list.setter
    def cell_list(self, cells: Iterable[Cell]) -> None:
        # Code that edits `_cells` refreshes this list afterwards, and then it already agrees.
        if (cells := list(cells)) != self.cell_list:
            self._refill([(str(position), cell) for position, cell in enumerate(cells)])

    def construct(self, input_data: Any) -> Any:
        for cell in self._child_cells.values():
            input_data = cell(input_data)
        return input_data


class CellList(_Sequence):
    """A list whose Cells are members of its owner, which those of a plain list are not."""

    def __init__(self, cells: Iterable[Cell] | None = None, *, auto_prefix: bool = True) -> None:
        super().__init__(auto_prefix)
        self.extend(() if cells is None else cells)

    def extend(self, cells: Iterable[Cell]) -> Self:
        """Adds `cells` at the end."""
        self._add(list(cells))
        return self

    def __iadd__(self, cells: Iterable[Cell]) -> Self:
        return self.extend(cells)

    def insert(self, index: int, cell: Cell) -> None:
        """Adds `cell` before position `index`."""
        _arguments.of_type(self.cls_name, "each item", cell, Cell)
        items = self._items()
        items.insert(index, (str(len(items)), cell))
        self._refill(items)

    def construct(self, *inputs: Any) -> Any:
        raise NotImplementedError("a CellList cannot be called: loop over it, or use SequentialCell")


class CellDict(_Container):
    """A dictionary whose Cells are members of its owner. It is made from a mapping or from pairs."""

    def __init__(self, cells: NamedCells | None = None, *, auto_prefix: bool = True) -> None:
        super().__init__(auto_prefix)
        self.update(() if cells is None else cells)

    def __getitem__(self, key: str) -> Cell:
        return self._child_cells[key]

    def __setitem__(self, key: str, cell: Cell) -> None:
        self._put(key, cell, self._prefix())

    def __delitem__(self, key: str) -> None:
        self.pop(key)

    def __iter__(self) -> Iterator[str]:
        return iter(self._child_cells)

    def __contains__(self, key: object) -> bool:
        return key in self._child_cells

    def keys(self) -> KeysView[str]:
        """The names, in the order of insertion."""
        return OrderedDict(self._child_cells).keys()

    def values(self) -> ValuesView[Cell]:
        """The Cells, in the order of insertion."""
        return OrderedDict(self._child_cells).values()

    def items(self) -> ItemsView[str, Cell]:
        """The pairs of name and Cell."""
        return OrderedDict(self._child_cells).items()

    def update(self, cells: NamedCells) -> None:
        """Adds `cells`, in place of any that have their names."""
        for key, cell in list(cells.items() if isinstance(cells, Mapping | CellDict) else cells):
            self[key] = cell

    def pop(self, key: str) -> Cell:
        """Removes and returns a Cell."""
        cell = self[key]
        delattr(self, key)
        return cell

    def clear(self) -> None:
        """Removes all the Cells."""
        for key in self._child_cells:
            delattr(self, key)

    def construct(self, *inputs: Any) -> Any:
        raise NotImplementedError("a CellDict cannot be called: call one of its Cells")


NamedCells = Mapping[str, Cell] | Iterable[tuple[str, Cell]] | CellDict
