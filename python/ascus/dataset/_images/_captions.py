"""Flickr8k, Flickr30k and SBU: photographs with captions."""

import os
import re
from typing import Any

from ascus import log
from ascus.dataset._folders import PathName, files_in, numbered_lines, parsed_lines
from ascus.dataset._image_source import ImageSource
from ascus.dataset._listing import Listing, Ragged, Text


def _caption(line: str) -> tuple[str, str]:
    if not (match := re.fullmatch(r"([^\t]+)#\d+(?:\t(.*))?", line)):
        raise ValueError(f"expected <image>#<number>, a tab and a caption, but found {line[:60]!r}")
    return match[1], match[2] or ""


class FlickrDataset(ImageSource):
    """The photographs that `annotation_file` describes: `image`, and `annotation`, a vector of captions."""

    def __init__(
        self,
        dataset_dir: PathName,
        annotation_file: PathName,
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool | None = None,
        decode: bool | None = None,
        sampler: Any = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
        cache: Any = None,
    ) -> None:
        super().__init__(num_samples, num_parallel_workers, shuffle, sampler, num_shards, shard_id, cache)
        self.dataset_dir = self._folder(dataset_dir)
        self._set_reading(decode)
        self.annotation_file = self._file(annotation_file, "annotation_file")

    def _list(self) -> Listing:
        captions: dict[str, list[str]] = {}
        for name, caption in parsed_lines(self.annotation_file, _caption):
            captions.setdefault(name, []).append(caption)
        names = sorted(captions)
        annotations = Ragged((captions[name] for name in names), str)
        return Listing({"image": self._images(names, self.dataset_dir), "annotation": annotations})


#: The corpus's own script names each file after what follows this much of its address.
_ADDRESS_START = len("http://static.flickr.co")


class SBUDataset(ImageSource):
    """The SBU photographs that were downloaded to `sbu_images`: `image` and `caption`."""

    def __init__(
        self,
        dataset_dir: PathName,
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool | None = None,
        decode: bool = False,
        sampler: Any = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
        cache: Any = None,
    ) -> None:
        super().__init__(num_samples, num_parallel_workers, shuffle, sampler, num_shards, shard_id, cache)
        self.dataset_dir = self._folder(dataset_dir)
        self._set_reading(decode)
        self._folder(self._path("sbu_images"))

    def _list(self) -> Listing:
        files = [self._path(f"SBU_captioned_photo_dataset_{kind}.txt") for kind in ("urls", "captions")]
        addresses, captions = (list(numbered_lines(path)) for path in files)
        if len(addresses) != len(captions):
            raise ValueError(f"'{files[0]}' has {len(addresses)} lines, but '{files[1]}' has {len(captions)}")
        present = set(map(os.path.basename, files_in(folder := self._path("sbu_images"))))
        names = [address[_ADDRESS_START:].replace("/", "_") for _, address in addresses]
        rows = [
            (name, caption) for name, (_, caption) in zip(names, captions, strict=True) if name in present
        ]
        if len(rows) < len(names):
            log.warning("%s: '%s' has only %d of the %d images", self._name, folder, len(rows), len(names))
        images = self._images((name for name, _ in rows), folder)
        return Listing({"image": images, "caption": Text(caption for _, caption in rows)})
