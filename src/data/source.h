#pragma once

#include <cstdint>
#include <functional>

#include "data/dataset.h"
#include "data/sampler.h"
#include "data/transform.h"

// The two kinds of dataset that a pipeline starts from.

namespace ascus::data {

/// Rows that can be read in any order.
struct Table {
  Names columns;
  std::int64_t rows = 0;
  /// Turns an index, as one Int64 scalar, into that row.
  Transform read;
};

/// The rows of `table` that `sampler` chooses. Reading is a `map` over the indices, and so shares its
/// `workers` with the maps that follow.
DatasetPtr sampled(const Table& table, Sampler sampler, int workers, std::uint64_t seed);

/// Rows that come in an order of their own. `begin` starts a pass; `count` is the number of rows in one.
DatasetPtr streamed(Names columns, std::function<Stream()> begin, std::function<std::int64_t()> count);

}  // namespace ascus::data
