"""Training SentencePiece models, and tokenizing with them."""

from __future__ import annotations

import enum
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ascus import _data, _text
from ascus._arguments import number, of_type
from ascus.dataset._checks import bounded
from ascus.dataset._dataset import Dataset
from ascus.dataset._folders import PathName
from ascus.dataset.text._common import TextTransform, existing_file, finite_columns
from ascus.dataset.text._strings import to_bytes

#: The trainer's flags that arguments of their own set.
_OWN_FLAGS = {"input", "model_prefix", "vocab_size", "character_coverage", "model_type"}


class SentencePieceModel(enum.IntEnum):
    """The kinds of SentencePiece model."""

    UNIGRAM = 0
    BPE = 1
    CHAR = 2
    WORD = 3


class SPieceTokenizerOutType(enum.IntEnum):
    """Whether `SentencePieceTokenizer` gives pieces or their ids."""

    STRING = 0
    INT = 1


class SPieceTokenizerLoadType(enum.IntEnum):
    """Where a model comes from: a file, or a `SentencePieceVocab`."""

    FILE = 0
    MODEL = 1


class SentencePieceVocab:
    """A SentencePiece model of `vocab_size` pieces. `params` holds other flags of its trainer."""

    def __init__(self, model: bytes = b"") -> None:
        self._model = model

    @classmethod
    def from_file(
        cls,
        file_path: Sequence[PathName],
        vocab_size: int,
        character_coverage: float,
        model_type: SentencePieceModel,
        params: Mapping[str, Any] | None,
    ) -> SentencePieceVocab:
        """Trains on a list of files that have a sentence in each line."""
        owner = "SentencePieceVocab.from_file"
        flags = _flags(owner, vocab_size, character_coverage, model_type, params)
        paths = [
            os.fsencode(existing_file(owner, "file_path", path, RuntimeError))
            for path in of_type(owner, "file_path", file_path, list, tuple)
        ]
        return cls(_text.train_sentence_piece(paths, True, flags))

    @classmethod
    def from_dataset(
        cls,
        dataset: Dataset,
        col_names: str | Sequence[str],
        vocab_size: int,
        character_coverage: float,
        model_type: SentencePieceModel,
        params: Mapping[str, Any] | None,
    ) -> SentencePieceVocab:
        """Trains on the strings in the columns `col_names`, each of which is a sentence."""
        owner = "SentencePieceVocab.from_dataset"
        flags = _flags(owner, vocab_size, character_coverage, model_type, params)
        rows = finite_columns(owner, dataset, col_names).create_tuple_iterator(
            num_epochs=1, output_numpy=True
        )
        sentences: list[bytes] = []
        for row in rows:
            for column in row:
                if column.dtype.kind not in "US":
                    raise RuntimeError(f"{owner}: expected text, but got a column of {column.dtype}")
                sentences += to_bytes(column).ravel().tolist()
        return cls(_text.train_sentence_piece(sentences, False, flags))

    @classmethod
    def save_model(cls, vocab: SentencePieceVocab, path: PathName, filename: str) -> None:
        """Writes `vocab` as the file `filename` in the folder `path`, in SentencePiece's own format."""
        owner = "SentencePieceVocab.save_model"
        of_type(owner, "vocab", vocab, SentencePieceVocab)
        folder = Path(of_type(owner, "path", path, str, os.PathLike))
        file = folder / of_type(owner, "filename", filename, str)
        try:
            file.write_bytes(vocab._model)
        except OSError as error:
            raise RuntimeError(f"{owner}: cannot write '{file}': {error.strerror}") from error


class SentencePieceTokenizer(TextTransform):
    """Cuts one string into pieces, or their int32 ids, by a `SentencePieceVocab` or the path of a model."""

    def __init__(self, mode: SentencePieceVocab | PathName, out_type: SPieceTokenizerOutType) -> None:
        self.mode = of_type(self._name, "mode", mode, SentencePieceVocab, str, os.PathLike)
        self.out_type = of_type(self._name, "out_type", out_type, SPieceTokenizerOutType)

    def _make(self) -> _data.Transform:
        as_ids = self.out_type == SPieceTokenizerOutType.INT
        if isinstance(self.mode, SentencePieceVocab):
            return _text.sentence_piece_tokenizer(self.mode._model, as_ids)
        path = existing_file(self._name, "the model", self.mode, RuntimeError)
        try:
            return _text.sentence_piece_tokenizer(Path(path).read_bytes(), as_ids)
        except (OSError, RuntimeError) as error:
            raise RuntimeError(f"{self._name}: cannot load '{path}': {error}") from None


def _flags(
    owner: str,
    vocab_size: int,
    coverage: float,
    model_type: SentencePieceModel,
    params: Mapping[str, Any] | None,
) -> list[tuple[str, str]]:
    flags = {
        "minloglevel": "2",
        "vocab_size": str(bounded(owner, "vocab_size", vocab_size, 1)),
        "character_coverage": str(number(owner, "character_coverage", coverage, "[0.98, 1]")),
        "model_type": of_type(owner, "model_type", model_type, SentencePieceModel).name.lower(),
    }
    for key, value in ({} if params is None else of_type(owner, "params", params, Mapping)).items():
        name = of_type(owner, "each key of params", key, str).removeprefix("--")
        if name in _OWN_FLAGS:
            raise ValueError(f"{owner}: params cannot set {name}, which follows from the other arguments")
        of_type(owner, f"params[{key!r}]", value, str, int, float, bool, list, tuple)
        flags[name] = ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
    return list(flags.items())
