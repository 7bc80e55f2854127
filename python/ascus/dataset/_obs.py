"""`OBSMindDataset`."""

import os
import tempfile

from ascus import _data
from ascus._arguments import flag, of_type
from ascus.dataset import _checks as check
from ascus.dataset._mind import MindDataset
from ascus.dataset._obs_client import Client, split_url
from ascus.dataset._planner import Planner
from ascus.dataset._samplers import Shuffle, shuffle_level
from ascus.dataset._source import Source
from ascus.mindrecord._drafts import Drafts


class OBSMindDataset(Source):
    """MindRecord files in Huawei Cloud's OBS, which are downloaded to a temporary folder when first used.

    `ak` and `sk` are the access key and the secret key. Without `shard_equal_rows`, a shard gets, and
    downloads, only every `num_shards`th file. No shard waits for another, so `sync_obs_path` is unused.
    """

    def __init__(
        self,
        dataset_files: list[str],
        server: str,
        ak: str,
        sk: str,
        sync_obs_path: str,
        columns_list: list[str] | None = None,
        shuffle: bool | Shuffle = Shuffle.GLOBAL,
        num_shards: int | None = None,
        shard_id: int | None = None,
        shard_equal_rows: bool = True,
    ) -> None:
        super().__init__(None, None, num_shards, shard_id, None)
        of_type(self._name, "dataset_files", dataset_files, list, tuple)
        self.dataset_files = check.names(self._name, "dataset_files", dataset_files)
        for url in self.dataset_files:
            split_url(url)
        for name, value in {"server": server, "ak": ak, "sk": sk, "sync_obs_path": sync_obs_path}.items():
            of_type(self._name, name, value, str)
        self._client = Client(server, ak, sk)
        self.server, self.sync_obs_path = server, sync_obs_path
        self.columns_list = check.names(self._name, "columns_list", columns_list) if columns_list else None
        self.shuffle_flag = shuffle_level(self._name, shuffle)
        self.shard_equal_rows = flag(self._name, "shard_equal_rows", shard_equal_rows)
        if not shard_equal_rows and len(dataset_files) < (num_shards or 1):
            raise ValueError(
                f"{self._name}: {len(dataset_files)} files are too few for {num_shards} shards of whole files"
            )

    def is_shuffled(self) -> bool:
        """Whether its rows have a random order."""
        return self.shuffle_flag is not Shuffle.FALSE

    def is_sharded(self) -> bool:
        """Whether it gives one of several shards."""
        return (self.num_shards or 1) > 1

    def _read(self, planner: Planner) -> _data.Plan:
        local, drafts = self._learn(self._download)
        # The files must outlive this dataset for as long as an iterator reads them.
        planner.on_stop.append(lambda: drafts)
        return local._plan(planner)

    def _download(self) -> tuple[MindDataset, Drafts]:
        urls, num_shards, shard_id = self.dataset_files, self.num_shards, self.shard_id
        if not self.shard_equal_rows:
            urls, num_shards, shard_id = urls[shard_id or 0 :: num_shards or 1], None, None
        scratch = Drafts(tempfile.gettempdir())
        # A shard must keep its name, which one in another folder of the bucket may share.
        paths = [os.path.join(scratch.new_folder(), url.rpartition("/")[2]) for url in urls]
        for url, path in zip(urls, paths, strict=True):
            for suffix in ("", ".db"):
                self._client.download(url + suffix, path + suffix)
        return MindDataset(paths, self.columns_list, None, self.shuffle_flag, num_shards, shard_id), scratch
