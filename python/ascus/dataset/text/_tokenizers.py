"""Transforms that cut one string into a vector of tokens by rule, or by a vocabulary of pieces."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ascus import _data, _text
from ascus._arguments import flag, function, of_type
from ascus.dataset._checks import bounded
from ascus.dataset._columns import Array
from ascus.dataset.text._common import TextTransform
from ascus.dataset.text._strings import NormalizeForm, to_str
from ascus.dataset.text._vocab import Vocab


class Tokenizer(TextTransform):
    """With `with_offsets`, two more columns give the bytes at which each token starts and ends."""

    def __init__(self, with_offsets: bool = False) -> None:
        self.with_offsets = flag(self._name, "with_offsets", with_offsets)

    def _tokenizer(self) -> _text.Tokenizer:
        raise NotImplementedError

    def _make(self) -> _data.Transform:
        return _text.tokenizing(self._name, self._tokenizer(), self.with_offsets)


class WhitespaceTokenizer(Tokenizer):
    """Cuts at Unicode's white space."""

    def _tokenizer(self) -> _text.Tokenizer:
        return _text.whitespace_tokenizer()


class UnicodeCharTokenizer(Tokenizer):
    """Makes each character a token."""

    def _tokenizer(self) -> _text.Tokenizer:
        return _text.character_tokenizer()


class UnicodeScriptTokenizer(Tokenizer):
    """Cuts where the script changes, as from Latin to Han or to punctuation."""

    def __init__(self, keep_whitespace: bool = False, with_offsets: bool = False) -> None:
        super().__init__(with_offsets)
        self.keep_whitespace = flag(self._name, "keep_whitespace", keep_whitespace)

    def _tokenizer(self) -> _text.Tokenizer:
        return _text.script_tokenizer(self.keep_whitespace)


class RegexTokenizer(Tokenizer):
    """Cuts at an ICU regular expression. A delimiter that `keep_delim_pattern` matches is a token too."""

    def __init__(self, delim_pattern: str, keep_delim_pattern: str = "", with_offsets: bool = False) -> None:
        super().__init__(with_offsets)
        self.delim_pattern = of_type(self._name, "delim_pattern", delim_pattern, str)
        self.keep_delim_pattern = of_type(self._name, "keep_delim_pattern", keep_delim_pattern, str)

    def _tokenizer(self) -> _text.Tokenizer:
        return _text.regex_tokenizer(self.delim_pattern, self.keep_delim_pattern)


class BasicTokenizer(Tokenizer):
    """Cuts at white space, and makes each punctuation mark and each Chinese character a token.

    `lower_case` folds case and drops accents, in place of `normalization_form`. `preserve_unused_token` keeps
    markers such as [CLS] and [unused1] whole. Offsets are those of the normalised text.
    """

    def __init__(
        self,
        lower_case: bool = False,
        keep_whitespace: bool = False,
        normalization_form: NormalizeForm = NormalizeForm.NONE,
        preserve_unused_token: bool = True,
        with_offsets: bool = False,
    ) -> None:
        super().__init__(with_offsets)
        self.lower_case = flag(self._name, "lower_case", lower_case)
        self.keep_whitespace = flag(self._name, "keep_whitespace", keep_whitespace)
        self.normalization_form = of_type(self._name, "normalization_form", normalization_form, NormalizeForm)
        self.preserve_unused_token = flag(self._name, "preserve_unused_token", preserve_unused_token)

    def _tokenizer(self) -> _text.Tokenizer:
        return _text.basic_tokenizer(
            self.lower_case, self.keep_whitespace, self.normalization_form.value, self.preserve_unused_token
        )


class _ByPieces(Tokenizer):
    """The arguments and the work of WordPiece."""

    def _choose_pieces(self, vocab: Vocab, suffix_indicator: str, max_bytes: int, unknown_token: str) -> None:
        self.vocab = of_type(self._name, "vocab", vocab, Vocab)
        self.suffix_indicator = of_type(self._name, "suffix_indicator", suffix_indicator, str)
        self.max_bytes_per_token = bounded(self._name, "max_bytes_per_token", max_bytes, 0, 2**32 - 1)
        self.unknown_token = of_type(self._name, "unknown_token", unknown_token, str)

    def _pieces(self) -> _text.Tokenizer:
        return _text.wordpiece_tokenizer(
            self.vocab._native, self.suffix_indicator, self.max_bytes_per_token, self.unknown_token
        )


class WordpieceTokenizer(_ByPieces):
    """Cuts a word, or each of a vector, into the longest pieces in `vocab`: "un", "##aff", "##able".

    A word that is too long or has no such pieces becomes `unknown_token`, or stays if that is "".
    """

    def __init__(
        self,
        vocab: Vocab,
        suffix_indicator: str = "##",
        max_bytes_per_token: int = 100,
        unknown_token: str = "[UNK]",
        with_offsets: bool = False,
    ) -> None:
        super().__init__(with_offsets)
        self._choose_pieces(vocab, suffix_indicator, max_bytes_per_token, unknown_token)

    def _tokenizer(self) -> _text.Tokenizer:
        return self._pieces()


class BertTokenizer(BasicTokenizer, _ByPieces):
    """`BasicTokenizer` and then `WordpieceTokenizer`, with the arguments of both."""

    def __init__(
        self,
        vocab: Vocab,
        suffix_indicator: str = "##",
        max_bytes_per_token: int = 100,
        unknown_token: str = "[UNK]",
        lower_case: bool = False,
        keep_whitespace: bool = False,
        normalization_form: NormalizeForm = NormalizeForm.NONE,
        preserve_unused_token: bool = True,
        with_offsets: bool = False,
    ) -> None:
        super().__init__(lower_case, keep_whitespace, normalization_form, preserve_unused_token, with_offsets)
        self._choose_pieces(vocab, suffix_indicator, max_bytes_per_token, unknown_token)

    def _tokenizer(self) -> _text.Tokenizer:
        return super()._tokenizer().refined(self._pieces())


class PythonTokenizer:
    """Cuts one string with `tokenizer`, a function from a str to a list of them."""

    #: A cache may keep its results.
    random = False

    def __init__(self, tokenizer: Callable[[str], Sequence[str]]) -> None:
        self.tokenizer = function("PythonTokenizer", "tokenizer", tokenizer)

    def __call__(self, in_array: Any) -> Array:
        """The tokens of a string. Those of an array of strings lie along a new last axis."""
        strings = to_str(np.asarray(in_array))
        tokens = np.array([list(self.tokenizer(string)) for string in strings.ravel().tolist()])
        return (tokens if tokens.size else tokens.astype(str)).reshape(strings.shape + tokens.shape[1:])
