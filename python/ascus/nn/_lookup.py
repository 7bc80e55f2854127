"""Embedding tables for recommendation models."""

from __future__ import annotations

import math
from typing import Any

from ascus import _arguments, _core, ops
from ascus import dtype as dtypes
from ascus._sharding.session import Wishes
from ascus._tensor import Tensor
from ascus.initializer import Init
from ascus.nn._cell import Cell
from ascus.nn._math import _shortened
from ascus.nn._weights import make_parameter
from ascus.ops._guards import of_rank

#: How many rows of a table that is kept elsewhere one update may use, unless the layer says.
_USUAL_CACHE = 65536


class EmbeddingLookup(Cell):
    """The rows of `embedding_table` at `indices`, each shortened to `max_norm` if it is longer.

    An index out of range gives zeros with the target "CPU", and is an error with "DEVICE". `slice_mode` says
    how ranks share the table, in equal parts. With `sparse`, lazy optimizers skip the unused rows. With a
    `vocab_cache_size`, the table stays on the host or a server, and one update may use that many different
    rows.
    """

    BATCH_SLICE, FIELD_SLICE = "batch_slice", "field_slice"
    TABLE_ROW_SLICE, TABLE_COLUMN_SLICE = "table_row_slice", "table_column_slice"

    def __init__(
        self,
        vocab_size: int,
        embedding_size: int,
        param_init: Init = "normal",
        target: str = "CPU",
        slice_mode: str = "batch_slice",
        manual_shapes: tuple[int, ...] | None = None,
        max_norm: float | None = None,
        sparse: bool = True,
        dtype: dtypes.Type = dtypes.float32,
        vocab_cache_size: int = 0,
    ) -> None:
        super().__init__()
        owner = self.cls_name
        self.vocab_size = _arguments.integer(owner, "vocab_size", vocab_size, at_least=1)
        self.embedding_size = _arguments.integer(owner, "embedding_size", embedding_size, at_least=1)
        self.target = _arguments.one_of(owner, "target", target, "CPU", "DEVICE")
        modes = self.BATCH_SLICE, self.FIELD_SLICE, self.TABLE_ROW_SLICE, self.TABLE_COLUMN_SLICE
        self.slice_mode = _arguments.one_of(owner, "slice_mode", slice_mode, *modes)
        self.manual_shapes = _arguments.of_type(owner, "manual_shapes", manual_shapes, tuple, type(None))
        self.max_norm = (
            None if max_norm is None else _arguments.number(owner, "max_norm", max_norm, "(0, inf)")
        )
        self.sparse = _arguments.flag(owner, "sparse", sparse)
        self.embedding_table = make_parameter(
            "embedding_table", param_init, (vocab_size, embedding_size), dtype
        )
        self.vocab_cache_size = _arguments.integer(owner, "vocab_cache_size", vocab_cache_size, at_least=0)
        table = self.embedding_table
        table._is_sparse, table._prefers_host = sparse, sparse and target == "CPU"
        table._cached_rows = vocab_cache_size or _USUAL_CACHE
        if vocab_cache_size:
            from ascus._servers.remote import keep_off_the_device

            keep_off_the_device(table)
            table.cache_enable, table.cache_shape = True, table.shape

    def _operator_wishes(self, rank_count: int, args: tuple[Any, ...]) -> Wishes | None:
        if self.slice_mode == self.BATCH_SLICE:
            return None
        counts = (1, rank_count) if self.slice_mode == self.TABLE_COLUMN_SLICE else (rank_count, 1)
        return Wishes(weights=((self.embedding_table, counts),))

    def _rows(self, indices: Tensor) -> Tensor:
        table = self.embedding_table
        if hasattr(table._part, "look_up") and self.target == "CPU":
            is_inside = (indices >= 0) & (indices < self.vocab_size)
            rows = _core.where(
                is_inside[..., None], table._part.look_up(table, _core.where(is_inside, indices, 0)), 0
            )
        elif hasattr(table._part, "look_up"):
            rows = table._part.look_up(table, _core.where(indices < 0, indices + self.vocab_size, indices))
        elif self.target == "CPU":
            rows = ops.EmbeddingLookup()(table, indices, 0)
        else:
            rows = _core.gather(table, indices, 0, 0)
        return self._cast(rows if self.max_norm is None else _shortened(rows, self.max_norm, -1))

    def construct(self, indices: Tensor) -> Tensor:
        return self._rows(indices)


class MultiFieldEmbeddingLookup(EmbeddingLookup):
    """Looks up ids [batch, ids], scales the rows by `input_values`, and combines those of each field.

    `operator` is "SUM", "MAX" or "MEAN", which divides by the sum of the values. Ids whose value is zero
    are padding. The result is [batch, field_size, embedding_size].
    """

    def __init__(
        self,
        vocab_size: int,
        embedding_size: int,
        field_size: int,
        param_init: Init = "normal",
        target: str = "CPU",
        slice_mode: str = "batch_slice",
        feature_num_list: tuple[int, ...] | None = None,
        max_norm: float | None = None,
        sparse: bool = True,
        operator: str = "SUM",
        dtype: dtypes.Type = dtypes.float32,
    ) -> None:
        super().__init__(
            vocab_size,
            embedding_size,
            param_init,
            target,
            slice_mode,
            feature_num_list,
            max_norm,
            sparse,
            dtype,
        )
        self.field_size = _arguments.integer(self.cls_name, "field_size", field_size, at_least=1)
        self.operator = _arguments.one_of(self.cls_name, "operator", operator, "SUM", "MAX", "MEAN")

    def construct(self, input_indices: Tensor, input_values: Tensor, field_ids: Tensor) -> Tensor:  # type: ignore[override]
        for operand in (input_indices, input_values, field_ids):
            of_rank(self.cls_name, "each input", operand, 2)
        rows = self._rows(input_indices)
        # [batch, fields, ids]: the value of each id in its field, and zero in the others.
        shares = _core.cast(
            (field_ids[:, None] == _core.iota(self.field_size)[:, None]) * input_values[:, None], rows.dtype
        )
        if self.operator == "MAX":
            absent = (shares == 0)[..., None]
            scaled = (shares[..., None] * rows[:, None]).masked_fill(absent, -math.inf)
            maxima: Tensor = scaled.amax(2).masked_fill(absent.all(2), 0)
            return maxima
        sums: Tensor = shares @ rows
        totals = shares.sum(2)[..., None]
        return sums if self.operator == "SUM" else sums / totals.masked_fill(totals == 0, math.inf)
