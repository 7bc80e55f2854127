"""The named corpora of text in one language: where their files are, and which reader reads them."""

import os
from typing import Any, ClassVar

import numpy as np

from ascus import _sources, _text
from ascus.dataset._folders import PathName, files_in
from ascus.dataset._listing import Dense, Listing, Text
from ascus.dataset._samplers import Shuffle
from ascus.dataset._source import ListedSource, StreamedSource


class Corpus(StreamedSource):
    """A folder with one file for each usage."""

    _usages: ClassVar[tuple[str, ...]] = ("train", "test")
    #: Whether "all" reads the files in the order of their names, rather than that of `_usages`.
    _by_name: ClassVar[bool] = True
    #: The name of a usage's file.
    _pattern: ClassVar[str]

    def __init__(
        self,
        dataset_dir: PathName,
        usage: str | None = None,
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool | Shuffle | None = Shuffle.GLOBAL,
        num_shards: int | None = None,
        shard_id: int | None = None,
        cache: Any = None,
    ) -> None:
        super().__init__(num_samples, num_parallel_workers, shuffle, num_shards, shard_id, cache)
        self.dataset_dir = self._folder(dataset_dir)
        self.usage = self._choice("usage", usage, *self._choices())

    def _choices(self) -> tuple[str, ...]:
        """The default comes first."""
        return ("all", *self._usages)

    def _path(self, usage: str) -> str:
        return self._existing(self._pattern.format(usage))

    def _existing(self, *names: str) -> str:
        """The path of the first of these files that the folder has."""
        for name in names:
            if os.path.isfile(path := os.path.join(self.dataset_dir, name)):
                return path
        raise ValueError(f"'{self.dataset_dir}' has no file {' or '.join(map(repr, names))}")

    def _chosen(self) -> tuple[str, ...]:
        return self._usages if self.usage == "all" else (self.usage,)

    def _files(self) -> list[str]:
        paths = list(map(self._path, self._chosen()))
        return sorted(paths) if self._by_name else paths


class _WorkersLast(Corpus):
    """The same arguments, in the order that some corpora have them in."""

    def __init__(
        self,
        dataset_dir: PathName,
        usage: str | None = None,
        num_samples: int | None = None,
        shuffle: bool | Shuffle = Shuffle.GLOBAL,
        num_shards: int | None = None,
        shard_id: int | None = None,
        num_parallel_workers: int | None = None,
        cache: Any = None,
    ) -> None:
        super().__init__(
            dataset_dir, usage, num_samples, num_parallel_workers, shuffle, num_shards, shard_id, cache
        )


class _Table(Corpus):
    """CSV files without a header, all of whose fields are text."""

    _pattern = "{}.csv"
    _fields: ClassVar[str]

    def _reader(self) -> _sources.FileReader:
        return _text.table_reader(",", self._fields.split(), False, 0)


class AGNewsDataset(_Table):
    """News in four topics, from train.csv and test.csv: "index", "title" and "description"."""

    _fields = "index title description"


class AmazonReviewDataset(_Table):
    """Product reviews, from train.csv and test.csv: "label", "title" and "content"."""

    _fields = "label title content"


class DBpediaDataset(_Table):
    """Abstracts of articles in 14 classes, from train.csv and test.csv: "class", "title" and "content"."""

    _fields = "class title content"


class SogouNewsDataset(_Table, _WorkersLast):
    """Chinese news in pinyin, from train.csv and test.csv: "index", "title" and "content"."""

    _by_name = False
    _fields = "index title content"


class YahooAnswersDataset(_Table):
    """Questions in ten topics, from train.csv and test.csv: "class", "title", "content" and "answer"."""

    _fields = "class title content answer"


class YelpReviewDataset(_Table, _WorkersLast):
    """Reviews of businesses, from train.csv and test.csv: "label" and "text"."""

    _by_name = False
    _fields = "label text"


class SST2Dataset(Corpus):
    """Film reviews, from train.tsv, dev.tsv or test.tsv: "sentence" and, but for tests, "label"."""

    _pattern = "{}.tsv"

    def _choices(self) -> tuple[str, ...]:
        return "train", "dev", "test"

    def _reader(self) -> _sources.FileReader:
        if self.usage == "test":
            return _text.table_reader("\t", ["sentence"], True, 1)
        return _text.table_reader("\t", ["sentence", "label"], True, 0)


class _Lines(Corpus):
    """The column "text": one row for each line that is not empty."""

    _usages = ("train", "valid", "test")

    def _reader(self) -> _sources.FileReader:
        return _text.line_reader(False)


class PennTreebankDataset(_Lines):
    """The column "text": the lines of ptb.train.txt, ptb.valid.txt and ptb.test.txt."""

    _pattern = "ptb.{}.txt"


class WikiTextDataset(_Lines):
    """The column "text": the lines of wiki.train.tokens, wiki.valid.tokens and wiki.test.tokens."""

    _pattern = "wiki.{}.tokens"


class EnWik9Dataset(Corpus):
    """The column "text": every line of the file enwik9, which is the start of a dump of Wikipedia."""

    _usages = ("enwik9",)
    _pattern = "{}"

    def __init__(
        self,
        dataset_dir: PathName,
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool | Shuffle = True,
        num_shards: int | None = None,
        shard_id: int | None = None,
        cache: Any = None,
    ) -> None:
        super().__init__(
            dataset_dir, None, num_samples, num_parallel_workers, shuffle, num_shards, shard_id, cache
        )

    def _reader(self) -> _sources.FileReader:
        return _text.line_reader(True)


class CoNLL2000Dataset(_WorkersLast):
    """Chunked sentences, from train.txt and test.txt: the vectors "word", "pos_tag" and "chunk_tag"."""

    _pattern = "{}.txt"

    def _reader(self) -> _sources.FileReader:
        return _text.block_reader(["word", "pos_tag", "chunk_tag"], " ")


class UDPOSDataset(_WorkersLast):
    """Tagged text, from en-ud-tag.v2.{train,dev,test}.txt: the vectors "word", "universal", "stanford"."""

    _usages = ("train", "valid", "test")

    def _path(self, usage: str) -> str:
        return self._existing(f"en-ud-tag.v2.{'dev' if usage == 'valid' else usage}.txt")

    def _reader(self) -> _sources.FileReader:
        return _text.block_reader(["word", "universal", "stanford"], "\t")


class SQuADDataset(Corpus):
    """A row for each question: "context", "question", and its answers' "text" and "answer_start".

    The files are train-v1.1.json and dev-v1.1.json, or those of v2.0. If both are there, both are read.
    """

    _usages = ("train", "dev")

    def _files(self) -> list[str]:
        paths: list[str] = []
        for usage in self._chosen():
            versions = [f"{usage}-v1.1.json", f"{usage}-v2.0.json"]
            paths += dict.fromkeys([self._existing(*versions), self._existing(*reversed(versions))])
        return paths

    def _reader(self) -> _sources.FileReader:
        return _text.question_reader()


class IMDBDataset(ListedSource):
    """Film reviews, one to a file in {train,test}/{neg,pos}: "text", and the int32 "label" 0 or 1."""

    def __init__(
        self,
        dataset_dir: PathName,
        usage: str | None = None,
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool | None = None,
        sampler: Any = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
        cache: Any = None,
    ) -> None:
        super().__init__(num_samples, num_parallel_workers, shuffle, sampler, num_shards, shard_id, cache)
        self.dataset_dir = self._folder(dataset_dir)
        self.usage = self._choice("usage", usage, "all", "train", "test")

    def _list(self) -> Listing:
        start = os.path.join(self.dataset_dir, "")
        classes = {"pos": 1, "neg": 0}
        names, labels = [], []
        for usage in ["train", "test"] if self.usage == "all" else [self.usage]:
            for folder, label in classes.items():
                paths = files_in(os.path.join(start, usage, folder))
                names += [path.removeprefix(start) for path in paths]
                labels += [label] * len(paths)
        text = Text(names, then=[_text.whole_text(os.fsencode(start))])
        return Listing({"text": text, "label": Dense(labels, np.int32)}, labels, classes)
