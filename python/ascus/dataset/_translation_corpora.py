"""The named corpora of sentences and their translations, which lie in a file for each language."""

import os
from collections.abc import Sequence
from itertools import permutations
from typing import Any, ClassVar

from ascus import _sources, _text
from ascus._arguments import of_type
from ascus.dataset._folders import PathName
from ascus.dataset._samplers import Shuffle
from ascus.dataset._text_corpora import Corpus


class _Translations(Corpus):
    """The columns "text" and "translation"."""

    _usages = ("train", "valid", "test")
    _from_talks: ClassVar[bool] = True
    #: The default comes first.
    _pairs: ClassVar[Sequence[tuple[str, ...]]]
    language_pair: list[str]

    def _choose_pair(self, pair: Sequence[str] | None) -> None:
        chosen = self._pairs[0] if pair is None else of_type(self._name, "language_pair", pair, list, tuple)
        if tuple(chosen) not in self._pairs:
            offered = ", ".join(sorted(set(map("-".join, self._pairs))))
            raise ValueError(f"{self._name}: language_pair must be one of {offered}, but got {pair!r}")
        self.language_pair = list(chosen)

    def _side(self, usage: str, language: str) -> str:
        """The path of a usage's file in one language."""
        raise NotImplementedError

    def _path(self, usage: str) -> str:
        return self._side(usage, self.language_pair[0])

    def _reader(self) -> _sources.FileReader:
        pairs = [
            (os.fsencode(self._path(usage)), os.fsencode(self._side(usage, self.language_pair[1])))
            for usage in self._chosen()
        ]
        return _text.translation_reader(pairs, self._from_talks)


class Multi30kDataset(_Translations):
    """Captions in English and German: "text" and "translation". The default pair is ["en", "de"]."""

    _from_talks = False
    _pairs = (("en", "de"), ("de", "en"))

    def __init__(
        self,
        dataset_dir: PathName,
        usage: str | None = None,
        language_pair: Sequence[str] | None = None,
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool | Shuffle | None = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
        cache: Any = None,
    ) -> None:
        super().__init__(
            dataset_dir, usage, num_samples, num_parallel_workers, shuffle, num_shards, shard_id, cache
        )
        self._choose_pair(language_pair)

    def _side(self, usage: str, language: str) -> str:
        stem = {"train": "training/train", "valid": "validation/val", "test": "mmt16_task1_test/test"}[usage]
        return self._existing(f"{stem}.{language}", f"{os.path.basename(stem)}.{language}")


class _Talks(_Translations):
    """The subtitles of TED talks."""

    _by_name = False
    _year: ClassVar[int]
    #: Where the archive puts the files of a source and a target language.
    _place: ClassVar[str]
    valid_set = "dev2010"
    test_set = "tst2010"

    def _side(self, usage: str, language: str) -> str:
        pair = "-".join(self.language_pair)
        name = f"train.tags.{pair}.{language}"
        if usage != "train":
            talks = self.valid_set if usage == "valid" else self.test_set
            name = f"IWSLT{self._year}.TED.{talks}.{pair}.{language}.xml"
        return self._existing(f"{self._place.format(*self.language_pair)}/{name}", name)


class IWSLT2016Dataset(_Talks):
    """Talks to or from English: "text" and "translation". `language_pair` is ["de", "en"] by default.

    `valid_set` ("tst2013") and `test_set` ("tst2014") are "dev2010" or one of "tst2010" to "tst2014".
    """

    _year = 16
    _place = "texts/{0}/{1}/{0}-{1}"
    _pairs = tuple(pair for other in ("de", "ar", "fr", "cs") for pair in permutations((other, "en")))

    def __init__(
        self,
        dataset_dir: PathName,
        usage: str | None = None,
        language_pair: Sequence[str] | None = None,
        valid_set: str | None = None,
        test_set: str | None = None,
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
        self._choose_pair(language_pair)
        earlier = ("dev2010", "tst2010", "tst2011", "tst2012")
        self.valid_set = self._choice("valid_set", valid_set, "tst2013", "tst2014", *earlier)
        self.test_set = self._choice("test_set", test_set, "tst2014", "tst2013", *earlier)


class IWSLT2017Dataset(_Talks):
    """Talks in two of de, en, it, nl and ro: "text" and "translation". The default is ["de", "en"]."""

    _year = 17
    _place = "texts/DeEnItNlRo/DeEnItNlRo/DeEnItNlRo-DeEnItNlRo"
    _pairs = tuple(permutations(("de", "en", "it", "nl", "ro"), 2))

    def __init__(
        self,
        dataset_dir: PathName,
        usage: str | None = None,
        language_pair: Sequence[str] | None = None,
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
        self._choose_pair(language_pair)
