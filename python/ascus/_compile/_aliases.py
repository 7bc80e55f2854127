"""A result of a branch or a loop is a tensor of its own, though eagerly it may be the very tensor that
another name has, or a view of it. The two differ only if one is written while the other is alive.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from typing import Generic, TypeVar

from ascus import _core
from ascus._tensor import Tensor

Site = TypeVar("Site")


class Aliases(Generic[Site]):
    """The tensors of one trace that may share memory, by the sites that made it so."""

    def __init__(self) -> None:
        self._partners: dict[int, dict[int, tuple[_core.Memory, Site]]] = defaultdict(dict)

    def link(self, site: Site, pairs: Iterable[tuple[Tensor, Tensor]], began: int) -> None:
        """Takes each result of one outcome, with the tensor that it stands for.

        Of the latter, those made since the serial number `began` have no other name.
        """
        groups: dict[int, list[_core.Memory]] = {}
        for result, source in pairs:
            memory = _core.Memory(source)
            if memory.serial not in groups:
                inherited = [partner for partner, _ in self._partners[memory.serial].values()]
                groups[memory.serial] = [other for other in (memory, *inherited) if other.serial < began]
            groups[memory.serial].append(mine := _core.Memory(result))
            for other in groups[memory.serial]:
                if other.serial != mine.serial:
                    self._partners[mine.serial][other.serial] = other, site
                    self._partners[other.serial][mine.serial] = mine, site

    def broken_by_write(self, serial: int) -> set[Site]:
        """The sites whose results a write to this memory should reach, and will not."""
        return {site for partner, site in self._partners.get(serial, {}).values() if partner.is_alive}
