"""Chinese word segmentation."""

import enum
import os
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from ascus import _text
from ascus._arguments import of_type
from ascus.dataset._checks import bounded
from ascus.dataset._folders import PathName
from ascus.dataset.text._common import existing_file
from ascus.dataset.text._tokenizers import Tokenizer


class JiebaMode(enum.IntEnum):
    """How words are found: by the dictionary (MP), by the hidden Markov model (HMM), or by both in turn."""

    MIX = 0
    MP = 1
    HMM = 2


class JiebaTokenizer(Tokenizer):
    """Cuts Chinese into words, by the Markov model `hmm_path` and the dictionary `mp_path` of Jieba.

    `user_dict` is as for `add_dict`. It collects the added words, so that `serialize` keeps them.
    """

    def __init__(
        self,
        hmm_path: PathName,
        mp_path: PathName,
        mode: JiebaMode = JiebaMode.MIX,
        with_offsets: bool = False,
        *,
        user_dict: PathName | Mapping[str, int | None] | None = None,
    ) -> None:
        super().__init__(with_offsets)
        self.mode = of_type(self._name, "mode", mode, JiebaMode)
        self.hmm_path = existing_file(self._name, "hmm_path", hmm_path)
        self.mp_path = existing_file(self._name, "mp_path", mp_path)
        self.user_dict: dict[str, int] = {}
        if user_dict is not None:
            self.add_dict(user_dict)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "_model"}

    def add_word(self, word: str, freq: int | None = None) -> None:
        """Adds `word` to the dictionary. Its count `freq` is by default the dictionary's median."""
        of_type("add_word", "word", word, str)
        count = 0 if freq is None else bounded("add_word", "freq", freq, 0, 2**32 - 1)
        self.user_dict[word] = count
        vars(self).pop("_native", None)

    def add_dict(self, user_dict: PathName | Mapping[str, int | None]) -> None:
        """Adds words and their counts: from a dict, or from a file whose lines are "word" or "word count"."""
        of_type("add_dict", "user_dict", user_dict, str, os.PathLike, Mapping)
        if not isinstance(user_dict, Mapping):
            path = existing_file("add_dict", "user_dict", user_dict)
            user_dict = dict(_text.read_user_words(os.fsencode(path)))
        for word, freq in user_dict.items():
            self.add_word(word, freq)

    @cached_property
    def _model(self) -> _text.JiebaModel:
        return _text.JiebaModel(os.fsencode(self.hmm_path), os.fsencode(self.mp_path))

    def _tokenizer(self) -> _text.Tokenizer:
        added = list(self.user_dict.items())
        return self._model.tokenizer(added, self.mode != JiebaMode.HMM, self.mode != JiebaMode.MP)
