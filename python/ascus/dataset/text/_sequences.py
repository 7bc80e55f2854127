"""Transforms of sequences of tokens."""

from collections.abc import Sequence

from ascus import _data, _text
from ascus._arguments import flag, integer, of_type
from ascus.dataset._checks import bounded
from ascus.dataset.text._common import TextTransform


class AddToken(TextTransform):
    """Puts `token` before or, without `begin`, after a sequence of strings, or each row of a matrix."""

    def __init__(self, token: str, begin: bool = True) -> None:
        self.token = of_type(self._name, "token", token, str)
        self.begin = flag(self._name, "begin", begin)

    def _make(self) -> _data.Transform:
        return _text.add_token(self.token, self.begin)


class Ngram(TextTransform):
    """All runs of `n` tokens, joined by `separator`; for a list, of each size in turn.

    A padding is a token and the most times that it is repeated. A sequence that is too short gives "".
    """

    def __init__(
        self,
        n: int | Sequence[int],
        left_pad: tuple[str, int] = ("", 0),
        right_pad: tuple[str, int] = ("", 0),
        separator: str = " ",
    ) -> None:
        sizes = n if isinstance(n, Sequence) else [n]
        self.n = [bounded(self._name, "n", size, 1) for size in sizes]
        if not self.n:
            raise ValueError(f"{self._name}: n must not be empty")
        self.left_pad = self._padding("left_pad", left_pad)
        self.right_pad = self._padding("right_pad", right_pad)
        self.separator = of_type(self._name, "separator", separator, str)

    def _padding(self, name: str, pad: tuple[str, int]) -> tuple[str, int]:
        if not isinstance(pad, tuple | list) or len(pad) != 2 or not isinstance(pad[0], str):
            raise ValueError(f"{self._name}: {name} must be a token and a count, but got {pad!r}")
        return pad[0], bounded(self._name, f"{name}[1]", pad[1], 0)

    def _make(self) -> _data.Transform:
        return _text.ngram(self.n, self.left_pad, self.right_pad, self.separator)


class SlidingWindow(TextTransform):
    """A matrix of all runs of `width` elements of a sequence. One that is too short gives an empty vector."""

    def __init__(self, width: int, axis: int = 0) -> None:
        self.width = bounded(self._name, "width", width, 1)
        self.axis = integer(self._name, "axis", axis)

    def _make(self) -> _data.Transform:
        if self.axis not in (0, -1):
            raise RuntimeError(f"{self._name}: a sequence has the axis 0 or -1, but axis is {self.axis}")
        return _text.sliding_window(self.width)


class Truncate(TextTransform):
    """The first `max_seq_len` elements of a sequence, or of each row of a matrix."""

    def __init__(self, max_seq_len: int) -> None:
        self.max_seq_len = bounded(self._name, "max_seq_len", max_seq_len, 1)

    def _make(self) -> _data.Transform:
        return _text.truncate(self.max_seq_len)


class TruncateSequencePair(TextTransform):
    """Shortens the longer of two sequences, on a tie the second, until they have `max_length` together."""

    def __init__(self, max_length: int) -> None:
        self.max_length = bounded(self._name, "max_length", max_length, 0)

    def _make(self) -> _data.Transform:
        return _text.truncate_pair(self.max_length)
