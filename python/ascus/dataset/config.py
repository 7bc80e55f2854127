"""Settings of all dataset pipelines. An iterator takes the values that hold when it is created."""

import os

from ascus import _data, _seed
from ascus.dataset._checks import bounded

__all__ = [
    "get_num_parallel_workers",
    "get_prefetch_size",
    "get_seed",
    "set_num_parallel_workers",
    "set_prefetch_size",
    "set_seed",
]

_DEFAULT_SEED = 5489

_chosen_seed: int | None = None
_workers = min(8, len(os.sched_getaffinity(0)))
_prefetch_size = 16


def set_seed(seed: int) -> None:
    """Makes every random order a function of `seed` and the epoch. `ascus.set_seed` sets it too."""
    global _chosen_seed
    _chosen_seed = bounded("set_seed", "seed", seed, 0, 2**32 - 1)
    _data.seed_random(_chosen_seed)  # For transforms that this thread calls itself.


def get_seed() -> int:
    """The seed that was set, or 5489."""
    return _DEFAULT_SEED if _chosen_seed is None else _chosen_seed


def set_num_parallel_workers(num: int) -> None:
    """Sets how many threads run a `map` of built-in transforms that names no number of its own."""
    global _workers
    _workers = bounded("set_num_parallel_workers", "num", num, 1)


def get_num_parallel_workers() -> int:
    """The default number of threads of a `map`: at first, the number of cores up to 8."""
    return _workers


def set_prefetch_size(size: int) -> None:
    """Sets how many finished rows (batches, after `batch`) a pipeline keeps ready for its iterator."""
    global _prefetch_size
    _prefetch_size = bounded("set_prefetch_size", "size", size, 1)


def get_prefetch_size() -> int:
    """How many finished rows a pipeline keeps ready: at first, 16."""
    return _prefetch_size


def _seed_for_iterator() -> int:
    return int.from_bytes(os.urandom(4)) if _chosen_seed is None else _chosen_seed


def _follow_global_seed(seed: int) -> None:
    set_seed(seed % 2**32)


if (_global_seed := _seed.get_seed()) is not None:
    _follow_global_seed(_global_seed)
_seed.on_set_seed(_follow_global_seed)
