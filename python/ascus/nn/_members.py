"""The dictionaries through which code written for MindSpore reads and edits a Cell's members."""

from collections.abc import Iterator, MutableMapping
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from ascus.nn._cell import Cell

T = TypeVar("T")


class Members(MutableMapping[str, T]):
    """A live view of those attributes of `owner` that are instances of `kind`.

    Writing through it leaves Parameters their names, which assigning the attribute would not.
    """

    def __init__(self, owner: "Cell", kind: type[T]) -> None:
        self._owner, self._kind = owner, kind

    def _current(self) -> dict[str, T]:
        return {name: value for name, value in vars(self._owner).items() if isinstance(value, self._kind)}

    def __getitem__(self, name: str) -> T:
        return self._current()[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._current())

    def __len__(self) -> int:
        return len(self._current())

    def __setitem__(self, name: str, member: T) -> None:
        self._owner._attach_member(name, member)

    def __delitem__(self, name: str) -> None:
        delattr(self._owner, name)
