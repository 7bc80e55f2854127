"""DIV2K."""

import os
from typing import Any

from ascus._arguments import integer, one_of
from ascus.dataset._folders import PathName, files_in
from ascus.dataset._image_source import IMAGE_SUFFIXES, ImageSource
from ascus.dataset._listing import Listing

_SCALES = {"bicubic": (2, 3, 4, 8), "unknown": (2, 3, 4), "mild": (4,), "difficult": (4,), "wild": (4,)}


def _by_number(folder: str) -> dict[str, str]:
    """Names go on after the number, as in `0001x4m.png`."""
    paths = files_in(folder, IMAGE_SUFFIXES)
    return {os.path.splitext(os.path.basename(path))[0].partition("x")[0]: path for path in paths}


class DIV2KDataset(ImageSource):
    """Photographs at two resolutions: `hr_image`, and `lr_image`, which is `scale` times smaller.

    `usage` is "train", "valid" or "all"; `downgrade` is "bicubic", "unknown", "mild", "difficult" or "wild".
    """

    def __init__(
        self,
        dataset_dir: PathName,
        usage: str = "train",
        downgrade: str = "bicubic",
        scale: int = 2,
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
        self.usage = self._choice("usage", usage, "train", "valid", "all")
        self.downgrade = self._choice("downgrade", downgrade, *_SCALES)
        name = f"with the downgrade '{self.downgrade}', scale"
        self.scale = one_of(self._name, name, integer(self._name, "scale", scale), *_SCALES[self.downgrade])

    def _list(self) -> Listing:
        kind = "x8" if self.scale == 8 else self.downgrade
        kind += f"/X{self.scale}" if kind in ("bicubic", "unknown") else ""
        large, small = [], []
        for part in ["train", "valid"] if self.usage == "all" else [self.usage]:
            partners = _by_number(folder := self._path(f"DIV2K_{part}_LR_{kind}"))
            for number, path in _by_number(self._path(f"DIV2K_{part}_HR")).items():
                if number not in partners:
                    raise ValueError(f"'{folder}' has no image for '{path}'")
                large.append(path)
                small.append(partners[number])
        return Listing({"hr_image": self._images(large), "lr_image": self._images(small)})
