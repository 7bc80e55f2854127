"""Corpora of sound. Each row starts with `waveform`, float32 `(channels, time)`, and `sample_rate`."""

import os
import re
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ascus._arguments import of_type, one_of
from ascus.dataset import _gtzan_splits
from ascus.dataset._folders import PathName, files_in, folders_in, numbered_lines, read_lines
from ascus.dataset._listing import Column, Computed, Dense, Files, Listing, Text
from ascus.dataset._source import ListedSource

_SOUND = ("waveform", "sample_rate")
_SPEAKERS = (
    *("aew", "ahw", "aup", "awb", "axb", "bdl", "clb", "eey", "fem"),
    *("gka", "jmk", "ksp", "ljm", "lnh", "rms", "rxr", "slp", "slt"),
)
_LIBRI_PARTS = (
    *("dev-clean", "dev-other", "test-clean", "test-other"),
    *("train-clean-100", "train-clean-360", "train-other-500"),
)


def _stem(path: str) -> str:
    return os.path.splitext(os.path.basename(path))[0]


def _fields(path: str, pattern: str, form: str) -> list[tuple[str, ...]]:
    """The groups of `pattern` in each line of a file. `form` describes a line to whoever must mend one."""
    rows = []
    for number, line in numbered_lines(path):
        if not (match := re.fullmatch(pattern, line)):
            raise ValueError(f"line {number} of '{path}' is not of the form {form}")
        rows.append(match.groups(""))
    return rows


def _name_parts(path: str, pattern: str, form: str) -> tuple[str, ...]:
    """The groups of `pattern` in the name of a file, without its suffix."""
    if not (match := re.fullmatch(pattern, _stem(path))):
        raise ValueError(f"the name of '{path}' is not of the form {form}")
    return match.groups()


class _Recordings(ListedSource):
    """A corpus of WAV files in `dataset_dir`."""

    def __init__(
        self,
        dataset_dir: PathName,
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

    def _path(self, *parts: str) -> str:
        return os.path.join(self.dataset_dir, *parts)

    def _sounds(self, paths: Iterable[str], rate: DTypeLike, **others: Column) -> Listing:
        """`rate` is the dtype of the sample rate, which is int32 or uint32."""
        from ascus import _audio

        decode = _audio.decode_wav(np.dtype(rate) == np.uint32)
        return Listing({_SOUND: Files(paths, [decode], self.dataset_dir), **others})


class _SplitRecordings(_Recordings):
    #: The first is the default.
    _usages: tuple[str, ...] = ("all", "train", "valid", "test")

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
        super().__init__(
            dataset_dir, num_samples, num_parallel_workers, shuffle, sampler, num_shards, shard_id, cache
        )
        self.usage = self._choice("usage", usage, *self._usages)


class CMUArcticDataset(_Recordings):
    """The sentences of the speaker `name` ("aew" by default), with `transcript` and `utterance_id`."""

    def __init__(
        self,
        dataset_dir: PathName,
        name: str | None = None,
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool | None = None,
        sampler: Any = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
        cache: Any = None,
    ) -> None:
        super().__init__(
            dataset_dir, num_samples, num_parallel_workers, shuffle, sampler, num_shards, shard_id, cache
        )
        self.name = self._choice("name", name, *_SPEAKERS)

    def _list(self) -> Listing:
        folder = self._path(f"cmu_us_{self.name}_arctic")
        rows = _fields(f"{folder}/etc/txt.done.data", r'\(\s*(\S+)\s+"(.*)"\s*\)', '( arctic_a0001 "text" )')
        return self._sounds(
            (f"{folder}/wav/{name}.wav" for name, _ in rows),
            np.uint32,
            transcript=Text(text for _, text in rows),
            utterance_id=Text(name.removeprefix("arctic_") for name, _ in rows),
        )


class GTZANDataset(_SplitRecordings):
    """Music in a folder for each of ten genres, whose name is the `label`.

    `usage` is "all", or "train", "valid" or "test" of the usual fault-filtered split.
    """

    def _list(self) -> Listing:
        genres = [name for name in folders_in(self.dataset_dir) if name in _gtzan_splits.GENRES]
        rows = [(path, genre) for genre in genres for path in files_in(self._path(genre), [".wav"])]
        if self.usage != "all":
            wanted = _gtzan_splits.tracks(self.usage)
            rows = [row for row in rows if _stem(row[0]) in wanted]
        return self._sounds((path for path, _ in rows), np.uint32, label=Text(genre for _, genre in rows))


class LibriTTSDataset(_SplitRecordings):
    """Read books, with `original_text`, `normalized_text`, `speaker_id`, `chapter_id` and `utterance_id`.

    `usage` is the folder of one part, such as "dev-clean", or "all" for those that are present.
    """

    _usages = ("all", *_LIBRI_PARTS)

    def _utterances(self) -> Iterator[tuple[str, ...]]:
        present = [name for name in folders_in(self.dataset_dir) if name in _LIBRI_PARTS]
        for part in present if self.usage == "all" else [self.usage]:
            files = files_in(self._path(part), [".wav", ".trans.tsv"], recursive=True)
            sounds = {_stem(path): path for path in files if path.lower().endswith(".wav")}
            for table in (path for path in files if path.lower().endswith(".tsv")):
                pattern = r"((\d{1,9})_(\d{1,9})_[^\t]*)\t([^\t]*)\t(.*)"
                rows = _fields(table, pattern, "speaker_chapter_...<tab>text<tab>text")
                # A table may also list utterances whose sound was left out.
                yield from ((sounds[row[0]], *row) for row in rows if row[0] in sounds)

    def _list(self) -> Listing:
        rows = list(self._utterances())
        return self._sounds(
            (row[0] for row in rows),
            np.uint32,
            original_text=Text(row[4] for row in rows),
            normalized_text=Text(row[5] for row in rows),
            speaker_id=Dense([int(row[2]) for row in rows], np.uint32),
            chapter_id=Dense([int(row[3]) for row in rows], np.uint32),
            utterance_id=Text(row[1] for row in rows),
        )


class LJSpeechDataset(_Recordings):
    """The passages that `metadata.csv` lists, with `transcription` and `normalized_transcription`."""

    def _list(self) -> Listing:
        rows = _fields(self._path("metadata.csv"), r"([^|]+)\|([^|]*)\|([^|]*)", "name|text|text")
        return self._sounds(
            (f"wavs/{row[0]}.wav" for row in rows),
            np.int32,
            transcription=Text(row[1] for row in rows),
            normalized_transcription=Text(row[2] for row in rows),
        )


class SpeechCommandsDataset(_SplitRecordings):
    """Single words, with `label`, `speaker_id` and `utterance_number`.

    `usage` is "valid" or "test" for the files that two lists name, "train" for the rest, or "all".
    """

    def _listed(self, usage: str) -> set[str]:
        name = "testing_list.txt" if usage == "test" else "validation_list.txt"
        return {os.path.normpath(self._path(line)) for line in read_lines(self._path(name))}

    def _list(self) -> Listing:
        if self.usage in ("valid", "test"):
            paths = sorted(self._listed(self.usage))
        else:
            held_out = self._listed("valid") | self._listed("test") if self.usage == "train" else set()
            words = [name for name in folders_in(self.dataset_dir) if name != "_background_noise_"]
            paths = [
                path
                for word in words
                for path in files_in(self._path(word), [".wav"])
                if path not in held_out
            ]
        names = [_name_parts(path, r"(.+)_nohash_(\d{1,9})", "speaker_nohash_number.wav") for path in paths]
        return self._sounds(
            paths,
            np.int32,
            label=Text(os.path.basename(os.path.dirname(path)) for path in paths),
            speaker_id=Text(speaker for speaker, _ in names),
            utterance_number=Dense([int(number) for _, number in names], np.int32),
        )


class TedliumDataset(_Recordings):
    """Sentences cut from talks, with `transcript`, `talk_id`, `speaker_id` and `identifier`.

    `release` is "release1" or "release2", whose `usage` is "train", "test", "dev" or "all", or "release3",
    which has only "all". `extensions` is the suffix of the SPHERE files.
    """

    def __init__(
        self,
        dataset_dir: PathName,
        release: str,
        usage: str | None = None,
        extensions: str | None = None,
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool | None = None,
        sampler: Any = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
        cache: Any = None,
    ) -> None:
        super().__init__(
            dataset_dir, num_samples, num_parallel_workers, shuffle, sampler, num_shards, shard_id, cache
        )
        self.release = one_of(self._name, "release", release, "release1", "release2", "release3")
        self.usage = self._choice(
            "usage", usage, "all", *(() if release == "release3" else ("train", "test", "dev"))
        )
        self.extensions = ".sph" if extensions is None else of_type(self._name, "extensions", extensions, str)

    def _parts(self) -> list[str]:
        if self.release == "release3":
            return ["data"]
        return ["train", "test", "dev"] if self.usage == "all" else [self.usage]

    def _list(self) -> Listing:
        from ascus import _audio

        time = r"(\d+\.?\d*)"
        pattern = rf"(\S+)\s+\S+\s+(\S+)\s+{time}\s+{time}\s+(\S+)\s*(.*)|;;.*"
        talks: list[bytes] = []
        excerpts, rows = [], []
        for part in self._parts():
            for table in files_in(self._path(part, "stm"), [".stm"]):
                lines = [
                    row
                    for row in _fields(table, pattern, "talk channel speaker start end <labels> text")
                    if row[0]
                ]
                excerpts += [_audio.Excerpt(len(talks), float(row[2]), float(row[3])) for row in lines]
                talks.append(os.fsencode(self._path(part, "sph", _stem(table) + self.extensions)))
                rows += lines
        places = {"transcript": 5, "talk_id": 0, "speaker_id": 1, "identifier": 4}
        texts = {name: Text(row[place] for row in rows) for name, place in places.items()}
        return Listing({_SOUND: Computed(len(rows), _audio.read_sphere(talks, excerpts)), **texts})


class YesNoDataset(_Recordings):
    """Eight words each, whose `label` is the int32 vector in the file's name: 1 for yes, and 0 for no."""

    def _list(self) -> Listing:
        paths = files_in(self.dataset_dir, [".wav"])
        names = [_name_parts(path, "_".join([r"(\d{1,9})"] * 8), "0_1_1_0_1_0_0_1.wav") for path in paths]
        return self._sounds(paths, np.int32, label=Dense([list(map(int, name)) for name in names], np.int32))
