"""`DatasetCache`: a handle on a session of the cache server."""

from typing import Any, NamedTuple, Self

from ascus._arguments import flag, of_type
from ascus.dataset import _cache_address as address
from ascus.dataset._checks import bounded

_OWNER = "DatasetCache"


class CacheStat(NamedTuple):
    """The mean bytes of a cached row, and how many rows are in memory and on disk."""

    avg_cache_sz: int
    num_mem_cached: int
    num_disk_cached: int


class DatasetCache:
    """Given as `cache=` to a source or a `map`, keeps its rows in a server that processes share.

    `dataset-cache --start` runs the server, and `dataset-cache -g` makes a `session_id`. `size` is in
    megabytes (0: up to 80% of memory); with `spilling`, further rows go to disk.
    """

    def __init__(
        self,
        session_id: int,
        size: int = 0,
        spilling: bool = False,
        hostname: str | None = None,
        port: int | None = None,
        num_connections: int | None = None,
        prefetch_size: int | None = None,
    ) -> None:
        self.session_id = bounded(_OWNER, "session_id", session_id, 1, 2**32 - 1)
        self.size = bounded(_OWNER, "size", size, 0, 2**63 - 1)
        self.spilling = flag(_OWNER, "spilling", spilling)
        self.hostname = None if hostname is None else of_type(_OWNER, "hostname", hostname, str)
        self.port = _optional("port", port, address.LOWEST_PORT, address.HIGHEST_PORT)
        self.num_connections = _optional("num_connections", num_connections, 1)
        self.prefetch_size = _optional("prefetch_size", prefetch_size, 1)
        address.chosen_host(self.hostname)
        self._port = address.chosen_port(self.port)
        self._key: int | None = None

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self  # So that `get_stat` sees what a copy of the pipeline has cached.

    def get_stat(self) -> CacheStat:
        """The counts of the cache of the pipeline that last used this object; zeros before any has."""
        from ascus.dataset._cache_requests import list_caches

        caches = [cache for cache in list_caches(self._port) if cache[0] == self.session_id]
        if not caches:
            raise RuntimeError(f"Session id {self.session_id} not found (cache server on port {self._port})")
        for _, key, in_memory, on_disk, mean_size in caches:
            if key == self._key:
                return CacheStat(mean_size, in_memory, on_disk)
        return CacheStat(0, 0, 0)


def checked_cache(owner: str, cache: DatasetCache | None) -> DatasetCache | None:
    """The argument `cache`."""
    return None if cache is None else of_type(owner, "cache", cache, DatasetCache)


def _optional(name: str, value: int | None, *limits: int) -> int | None:
    return None if value is None else bounded(_OWNER, name, value, *limits)
