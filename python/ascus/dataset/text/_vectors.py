"""Tables of pretrained word vectors, and `ToVectors`, which applies one."""

import os
from collections.abc import Sequence
from functools import cached_property
from numbers import Real
from typing import ClassVar, Self

from ascus import _data, _text
from ascus._arguments import flag, of_type
from ascus.dataset._checks import bounded
from ascus.dataset._folders import PathName
from ascus.dataset.text._common import NO_LIMIT, HasNative, TextTransform, existing_file


class Vectors(HasNative):
    """A vector for each word, from lines of a word and its numbers. The first line may give their counts."""

    _of_ngrams: ClassVar[bool] = False

    def __init__(self, file_path: PathName, max_vectors: int | None = None) -> None:
        owner = f"{type(self).__name__}.from_file"
        self.max_vectors = 0 if max_vectors is None else bounded(owner, "max_vectors", max_vectors, 0)
        self.file_path = existing_file(owner, "file_path", file_path, RuntimeError)
        self._width = self._native.width()

    @classmethod
    def from_file(cls, file_path: PathName, max_vectors: int | None = None) -> Self:
        """Reads the first `max_vectors` vectors of a file; with None or 0, all."""
        return cls(file_path, max_vectors)

    @cached_property
    def _native(self) -> _text.Vectors:
        return _text.Vectors(os.fsencode(self.file_path), self.max_vectors or NO_LIMIT, self._of_ngrams)


class GloVe(Vectors):
    """The vectors of a GloVe file, such as glove.6B.100d.txt."""


class FastText(Vectors):
    """The vectors of a fastText file in text form, such as wiki.en.vec."""


class CharNGram(Vectors):
    """Gives a word the mean of the vectors of its runs of 2, 3 and 4 characters."""

    _of_ngrams = True


class ToVectors(TextTransform):
    """Each word's float32 vector: a matrix for several words, and a vector for one.

    An unknown word is tried in lower case if `lower_case_backup` is set, and else gets `unk_init` or zeros.
    """

    def __init__(
        self, vectors: Vectors, unk_init: Sequence[float] | None = None, lower_case_backup: bool = False
    ) -> None:
        self.vectors = of_type(self._name, "vectors", vectors, Vectors)
        values = () if unk_init is None else of_type(self._name, "unk_init", unk_init, list, tuple)
        self.unk_init = [float(of_type(self._name, "each of unk_init", value, Real)) for value in values]
        self.lower_case_backup = flag(self._name, "lower_case_backup", lower_case_backup)

    def _make(self) -> _data.Transform:
        return self.vectors._native.lookup(
            self.unk_init or [0.0] * self.vectors._width, self.lower_case_backup
        )
