"""The base of the audio transforms, and the checks of their arguments."""

from typing import Any, TypeVar

import numpy as np

from ascus import _audio
from ascus._arguments import flag, number, of_type
from ascus.dataset._checks import INT32_MAX, bounded
from ascus.dataset._transform import BuiltIn, Function

T = TypeVar("T")

# MindSpore keeps real arguments in float32, and refuses those beyond the whole numbers that it can count.
FLOAT32_WHOLE = 2**24
ANY = f"[-{FLOAT32_WHOLE}, {FLOAT32_WHOLE}]"
POSITIVE = f"(0, {FLOAT32_WHOLE}]"
NOT_NEGATIVE = f"[0, {FLOAT32_WHOLE}]"


class AudioTransform(BuiltIn):
    """A chain of stages, which works in double on one column."""

    _layout = _audio.Layout.TIME
    _yields = _audio.Yield.FLOAT
    _takes_lists = False

    def _stages(self) -> list[_audio.Stage]:
        raise NotImplementedError

    def _steps(self) -> list[Function]:
        return [_audio.chained(self._name, self._layout, self._yields, self._stages())]

    def _apply(self, columns: tuple[Any, ...]) -> tuple[Any, ...]:
        for column in columns:
            if not (isinstance(column, np.ndarray) or self._takes_lists):
                raise TypeError(f"{self._name}: expected a NumPy array, but got {type(column).__name__}")
        return super()._apply(columns)

    @property
    def _name(self) -> str:
        return type(self).__name__

    def _real(self, name: str, value: float, interval: str = ANY) -> float:
        return number(self._name, name, value, interval)

    def _whole(self, name: str, value: int, low: int = -INT32_MAX - 1, high: int = INT32_MAX) -> int:
        return bounded(self._name, name, value, low, high)

    def _not_zero(self, name: str, value: int) -> int:
        if self._whole(name, value) == 0:
            raise ValueError(f"{self._name}: {name} cannot be 0")
        return int(value)

    def _flag(self, name: str, value: bool) -> bool:
        return flag(self._name, name, value)

    def _a(self, name: str, value: T, kind: type[T]) -> T:
        return of_type(self._name, name, value, kind)

    def _options(self, name: str, given: dict[str, Any] | None, known: set[str]) -> dict[str, Any]:
        """A copy of a dict of further arguments."""
        options = {} if given is None else dict(self._a(name, given, dict))
        if unknown := options.keys() - known:
            raise ValueError(
                f"{self._name}: {name} has no key {unknown.pop()!r}; it takes {', '.join(sorted(known))}"
            )
        return options


def amplitude_of(decibels: float) -> float:
    """The ratio of amplitudes, which is infinite where it would overflow."""
    return 10 ** (decibels / 20) if decibels < 6000 else float("inf")
