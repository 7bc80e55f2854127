"""Puts a `DatasetCache` into a pipeline's plan."""

import copy
import os
from collections.abc import Iterable
from typing import Any, NoReturn

from ascus import _data, _sharing
from ascus.dataset._cache import DatasetCache
from ascus.dataset._cache_address import private_folder
from ascus.dataset._dataset import Dataset, Derived
from ascus.dataset._fingerprint import fingerprint
from ascus.dataset._mapping import Map
from ascus.dataset._operations import Operation, Project, Rename
from ascus.dataset._planner import Planner
from ascus.dataset._samplers import DistributedSampler, RandomSampler, Sampler, SequentialSampler, Shuffle
from ascus.dataset._source import MappableDataset, SampledSource, Source, StreamedSource
from ascus.dataset._transform import BuiltIn, Function
from ascus.dataset.config import ErrorSamplesMode
from ascus.dataset.debug import _name_of

_DEFAULT_PREFETCH = 20
# These choose among the rows, or how to compute them, but not what they are.
_NOT_CONTENT = {
    *("sampler", "num_samples", "shuffle_flag", "num_shards", "shard_id", "shard_equal_rows"),
    *("num_parallel_workers", "python_multiprocessing", "max_rowsize", "cache", "_learnt", "_input_indexs"),
}


def cached_plan(dataset: Dataset, cache: DatasetCache, planner: Planner) -> _data.Plan:
    """The rows of `dataset`, a source or a `map` that was given `cache`."""
    source, operations = _taken_apart(dataset, planner)
    description = [(type(part), _content(part)) for part in (source, *operations)]
    if isinstance(source, StreamedSource):
        sampler = _sampler_of(source)._plan(planner, MappableDataset())
        source._learn(source._file_set)  # Or each copy would.
        whole = _changed(source, num_samples=None, num_shards=None, shard_id=None, shuffle_flag=Shuffle.FALSE)
        whole.num_parallel_workers = 1  # Several would interleave the files.
        return _client(cache, description).replayed(_extended(whole, operations, planner), sampler)
    # Rows are kept by index, so a file more or less would shift them all.
    rows = source._table(planner).sampled(_data.sequential_sampler(0), 1, 0).rows()
    client = _client(cache, (description, rows))
    missing = _changed(source, sampler=_OnlyMissing(source.sampler, client))
    return client.merged(_extended(missing, operations, planner))


def _taken_apart(
    dataset: Dataset, planner: Planner
) -> tuple[SampledSource | StreamedSource, list[Operation]]:
    operations: list[Operation] = []
    while isinstance(dataset, Derived):
        operation = dataset._operation
        if isinstance(operation, Map):
            _check_map(operation, bool(operations), planner)
        elif not isinstance(operation, Project | Rename):
            _refuse(f"the result of {operation} cannot be cached; put the cache before it")
        operations.insert(0, operation)
        dataset = dataset._input
    if not isinstance(dataset, SampledSource | StreamedSource):
        _refuse(f"the rows of a {type(dataset).__name__} cannot be cached")
    if operations and dataset.cache is not None:
        _refuse("there is another cache below it")
    return dataset, operations


def _check_map(operation: Map, is_below: bool, planner: Planner) -> None:
    if is_below and operation.cache is not None:
        _refuse("there is another cache below it")
    if operation.callbacks:
        _refuse("a map with callbacks cannot be cached, as they would not see the rows that are kept")
    if planner.error_samples_mode is not ErrorSamplesMode.RETURN:
        _refuse("a map cannot be cached while set_error_samples_mode skips or replaces rows")
    _check_declared(operation.operations)


def _check_declared(functions: Iterable[Function]) -> None:
    for function in functions:
        if isinstance(function, BuiltIn):
            _check_declared(getattr(function, "transforms", ()))
        elif getattr(function, "random", True) is not False:
            name = _name_of(function)
            _refuse(
                f"the Python transform {name} may be random. If it is not, wrap it in transforms.not_random"
            )


def _refuse(reason: str) -> NoReturn:
    raise RuntimeError(f"cache: {reason}")


def _content(part: Source | Operation) -> list[tuple[str, Any]]:
    return sorted((name, value) for name, value in vars(part).items() if name not in _NOT_CONTENT)


def _changed(source: Source, **attributes: object) -> Source:
    twin = copy.copy(source)
    vars(twin).update(attributes)
    return twin


def _extended(source: Source, operations: list[Operation], planner: Planner) -> _data.Plan:
    plan = source._read(planner)
    for operation in operations:
        plan = (_WithoutDraws(operation) if isinstance(operation, Map) else operation).extend(plan, planner)
    return plan


def _sampler_of(source: StreamedSource) -> Sampler:
    if (level := source.shuffle_flag) in (Shuffle.FILES, Shuffle.INFILE):
        _refuse(f"its rows belong to no file, and so cannot be shuffled with Shuffle.{level.name}")
    shuffles, limit = level is not Shuffle.FALSE, source.num_samples
    if source.num_shards is None or source.shard_id is None:
        return RandomSampler(num_samples=limit) if shuffles else SequentialSampler(num_samples=limit)
    offset = -1 if source.shard_equal_rows else 0
    return DistributedSampler(source.num_shards, source.shard_id, shuffles, limit, offset)


def _client(cache: DatasetCache, description: object) -> _sharing.CacheClient:
    cache._key = key = fingerprint(description)
    folder, prefetch = os.fsencode(private_folder()), cache.prefetch_size or _DEFAULT_PREFETCH
    client = _sharing.CacheClient(
        folder, cache._port, cache.session_id, key, cache.size, cache.spilling, prefetch
    )
    client.check()
    return client


class _OnlyMissing(Sampler):
    def __init__(self, sampler: Sampler, client: _sharing.CacheClient) -> None:
        self._sampler = sampler
        self._client = client

    def _plan(self, planner: Planner, source: MappableDataset) -> _data.Sampler:
        return self._client.only_missing(self._sampler._plan(planner, source))


class _WithoutDraws(Map):
    """A `map` that fails on a row for which it draws. So no list of the random transforms is needed."""

    def __init__(self, operation: Map) -> None:
        vars(self).update(vars(operation))

    def _transforms(
        self, operations: list[Function], workers: int, planner: Planner
    ) -> list[_data.Transform]:
        refusal = _sharing.refuse_draws(
            f"cache: {self} draws random numbers, which every epoch would repeat. Put the cache before it"
        )
        return [_sharing.note_draws(), *super()._transforms(operations, workers, planner), refusal]
