"""Transforms that change each string of a column by itself."""

import enum
from typing import Any

import numpy as np

from ascus import _data, _text
from ascus._arguments import flag, of_type
from ascus.dataset._columns import Array
from ascus.dataset.text._common import TextTransform, number_type

#: The engine's number for NFKC with case folding, which follows those of `NormalizeForm`.
_FOLDED = 5


class NormalizeForm(enum.IntEnum):
    """Unicode's normalisation forms."""

    NONE = 0
    NFC = 1
    NFKC = 2
    NFD = 3
    NFKD = 4


class NormalizeUTF8(TextTransform):
    """Puts each string in a normalisation form of Unicode."""

    def __init__(self, normalize_form: NormalizeForm = NormalizeForm.NFKC) -> None:
        self.normalize_form = of_type(self._name, "normalize_form", normalize_form, NormalizeForm)

    def _make(self) -> _data.Transform:
        return _text.normalize(self._name, self.normalize_form.value)


class CaseFold(TextTransform):
    """Removes distinctions of case and of compatibility forms: "Straße" becomes "strasse"."""

    def _make(self) -> _data.Transform:
        return _text.normalize(self._name, _FOLDED)


class RegexReplace(TextTransform):
    """Replaces each match, or the first, of an ICU regular expression. In `replace`, $1 is group 1."""

    def __init__(self, pattern: str, replace: str, replace_all: bool = True) -> None:
        self.pattern = of_type(self._name, "pattern", pattern, str)
        self.replace = of_type(self._name, "replace", replace, str)
        self.replace_all = flag(self._name, "replace_all", replace_all)

    def _make(self) -> _data.Transform:
        return _text.regex_replace(self.pattern, self.replace, self.replace_all)


class FilterWikipediaXML(TextTransform):
    """Drops the tags and redirects of a Wikipedia dump, spells digits, and keeps a to z and single spaces."""

    def _make(self) -> _data.Transform:
        return _text.filter_wikipedia()


class ToNumber(TextTransform):
    """Reads each string as a number. One that is none, or that `data_type` cannot hold, is an error."""

    def __init__(self, data_type: Any) -> None:
        self._type = number_type(self._name, data_type, "iuf")
        self.data_type = data_type

    def _make(self) -> _data.Transform:
        return _text.to_number(self._type)


def to_str(array: Array, encoding: str = "utf8") -> Array:
    """An array of bytes, decoded. An array of text stays as it is."""
    return array if _is_text("to_str", array) else np.char.decode(array, encoding)


def to_bytes(array: Array, encoding: str = "utf8") -> Array:
    """An array of text, encoded. An array of bytes stays as it is."""
    return np.char.encode(array, encoding) if _is_text("to_bytes", array) else array


def _is_text(owner: str, array: Array) -> bool:
    if not isinstance(array, np.ndarray):
        raise TypeError(f"{owner}: array must be a NumPy array, but got {type(array).__name__}")
    if array.dtype.kind not in "US":
        raise TypeError(f"{owner}: array must hold text or bytes, but has the type {array.dtype}")
    return bool(array.dtype.kind == "U")
