"""Requests about a cache server and its sessions."""

import os

from ascus import _sharing
from ascus.dataset._cache_address import private_folder


def ask(port: int, request: _sharing.CacheRequest, value: int = 0) -> tuple[int, bytes]:
    """The value and the body of the server's reply."""
    return _sharing.ask_cache(os.fsencode(private_folder()), port, request, value)


def list_caches(port: int) -> list[list[int]]:
    """Each cache's session, key, rows in memory, rows on disk and bytes a row. An empty session has key 0."""
    numbers = memoryview(ask(port, _sharing.CacheRequest.List)[1]).cast("q").tolist()
    return [numbers[start : start + 5] for start in range(0, len(numbers), 5)]
