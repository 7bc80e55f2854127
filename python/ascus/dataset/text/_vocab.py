"""`Vocab`, which numbers words, and `Lookup`, which applies it."""

from __future__ import annotations

import os
from collections import Counter, deque
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from ascus import _data, _text, dtype
from ascus._arguments import flag, of_type
from ascus.dataset import _checks as check
from ascus.dataset._columns import Array
from ascus.dataset._dataset import Dataset
from ascus.dataset._folders import PathName
from ascus.dataset.text._common import (
    NO_LIMIT,
    HasNative,
    TextTransform,
    existing_file,
    finite_columns,
    number_type,
    strings,
)

_ROWS_BETWEEN_RETURNS_TO_PYTHON = 1024


class Vocab(HasNative):
    """Words and their ids. `special_tokens` come before the words or, without `special_first`, after them."""

    def __init__(self) -> None:
        self._ids: dict[str, int] = {}

    @classmethod
    def from_dict(cls, word_dict: Mapping[str, int]) -> Vocab:
        """Takes each word's id from `word_dict`."""
        owner = "Vocab.from_dict"
        vocab = cls()
        for word, number in of_type(owner, "word_dict", word_dict, Mapping).items():
            vocab._ids[of_type(owner, "each word", word, str)] = check.bounded(owner, "each id", number, 0)
        return vocab

    @classmethod
    def from_list(
        cls, word_list: Sequence[str], special_tokens: Sequence[str] | None = None, special_first: bool = True
    ) -> Vocab:
        """Numbers distinct words from 0."""
        owner = "Vocab.from_list"
        words = strings(owner, "word_list", word_list)
        return cls._numbered(owner, words, _specials(owner, special_tokens, special_first), special_first)

    @classmethod
    def from_file(
        cls,
        file_path: PathName,
        delimiter: str = "",
        vocab_size: int | None = None,
        special_tokens: Sequence[str] | None = None,
        special_first: bool = True,
    ) -> Vocab:
        """Numbers the first `vocab_size` lines, each up to the first of the characters in `delimiter`."""
        owner = "Vocab.from_file"
        specials = _specials(owner, special_tokens, special_first)
        size = None if vocab_size is None else check.count_or_endless(owner, "vocab_size", vocab_size)
        words = _text.read_words(
            os.fsencode(existing_file(owner, "file_path", file_path, RuntimeError)),
            "" if delimiter is None else of_type(owner, "delimiter", delimiter, str),
            size or NO_LIMIT,
        )
        return cls._numbered(owner, words, specials, special_first, RuntimeError)

    @classmethod
    def from_dataset(
        cls,
        dataset: Dataset,
        columns: str | Sequence[str] | None = None,
        freq_range: tuple[int | None, int | None] | None = None,
        top_k: int | None = None,
        special_tokens: Sequence[str] | None = None,
        special_first: bool = True,
    ) -> Vocab:
        """Numbers the `top_k` commonest strings of `columns`, of those whose count is within `freq_range`.

        The commonest comes first, and ties are in the order of their bytes.
        """
        owner = "Vocab.from_dataset"
        specials = _specials(owner, special_tokens, special_first)
        least, most = _count_range(owner, freq_range)
        limit = NO_LIMIT if top_k is None else check.bounded(owner, "top_k", top_k, 1, NO_LIMIT)
        rows = finite_columns(owner, dataset, columns)
        counts = _text.WordCounts()
        counted = rows.map(counts.counting(), rows.get_col_names(), "counted", num_parallel_workers=1)
        batches = counted.batch(_ROWS_BETWEEN_RETURNS_TO_PYTHON)
        deque(batches.create_tuple_iterator(num_epochs=1, output_numpy=True), maxlen=0)
        commonest = counts.commonest(least, most, min(limit + len(specials), NO_LIMIT))
        reserved = set(specials)
        words = [word for word in commonest if word not in reserved][:limit]
        return cls._numbered(owner, words, specials, special_first)

    @classmethod
    def _numbered(
        cls,
        owner: str,
        words: list[str],
        specials: list[str],
        first: bool,
        error: type[Exception] = ValueError,
    ) -> Vocab:
        ordered = specials + words if first else words + specials
        vocab = cls()
        vocab._ids = {word: number for number, word in enumerate(ordered)}
        if len(vocab._ids) < len(ordered):
            [(word, _)] = Counter(ordered).most_common(1)
            raise error(f"{owner}: {word!r} is a duplicate among the words and the special tokens")
        return vocab

    @cached_property
    def _native(self) -> _text.Vocab:
        return _text.Vocab(list(self._ids), list(self._ids.values()))

    def vocab(self) -> dict[str, int]:
        """The id of each word."""
        return dict(self._ids)

    def tokens_to_ids(self, tokens: str | Sequence[str] | Array) -> int | list[int]:
        """The id of each token, or -1 for an unknown one. A single id is not in a list."""
        items = _as_list("tokens_to_ids", "tokens", tokens, str)
        ids = [self._native.id(token) for token in strings("tokens_to_ids", "tokens", items)]
        return ids[0] if len(ids) == 1 else ids

    def ids_to_tokens(self, ids: int | Sequence[int] | Array) -> str | list[str]:
        """The word of each id, or "" for an unknown one. A single word is not in a list."""
        items = _as_list("ids_to_tokens", "ids", ids, int)
        words = [self._native.word(check.bounded("ids_to_tokens", "each id", item, 0)) for item in items]
        return words[0] if len(words) == 1 else words


class Lookup(TextTransform):
    """Each word's id in `vocab`. An unknown word has that of `unknown_token`, or else is an error."""

    def __init__(self, vocab: Vocab, unknown_token: str | None = None, data_type: Any = dtype.int32) -> None:
        self.vocab = of_type(self._name, "vocab", vocab, Vocab)
        if unknown_token is not None:
            of_type(self._name, "unknown_token", unknown_token, str)
        self.unknown_token = unknown_token
        self._type = number_type(self._name, data_type, "biuf")
        self.data_type = data_type

    def _make(self) -> _data.Transform:
        unknown = -1 if self.unknown_token is None else self.vocab._native.id(self.unknown_token)
        if self.unknown_token is not None and unknown == -1:
            raise RuntimeError(f"Lookup: the unknown_token {self.unknown_token!r} is not in the vocabulary")
        return self.vocab._native.lookup(unknown, self._type)


def _specials(owner: str, special_tokens: Sequence[str] | None, special_first: bool) -> list[str]:
    flag(owner, "special_first", special_first)
    return [] if special_tokens is None else strings(owner, "special_tokens", special_tokens)


def _count_range(owner: str, freq_range: tuple[int | None, int | None] | None) -> tuple[int, int]:
    ends = (None, None) if freq_range is None else of_type(owner, "freq_range", freq_range, tuple, list)
    if len(ends) != 2:
        raise ValueError(f"{owner}: freq_range must be (least, most), but got {freq_range}")
    least = 0 if ends[0] is None else check.bounded(owner, "freq_range[0]", ends[0], 0, NO_LIMIT)
    most = NO_LIMIT if ends[1] is None else check.bounded(owner, "freq_range[1]", ends[1], least, NO_LIMIT)
    return least, most


def _as_list(owner: str, name: str, values: Any, single: type) -> list[Any]:
    plain = values.tolist() if isinstance(values, np.ndarray | np.generic) else values
    of_type(owner, name, plain, single, list, tuple)
    return list(plain) if isinstance(plain, list | tuple) else [plain]
