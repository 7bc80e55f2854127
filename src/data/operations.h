#pragma once

#include <cstdint>
#include <optional>

#include "data/dataset.h"

// The operations that choose and reorder rows or columns, and never look inside them.

namespace ascus::data {

/// Draws each row at random from a buffer of `buffer_size` rows, which the input refills.
DatasetPtr shuffle(DatasetPtr input, std::int64_t buffer_size, std::uint64_t seed);
/// `count` passes, one after another; without a count, for ever.
DatasetPtr repeat(DatasetPtr input, std::optional<std::int64_t> count);
DatasetPtr take(DatasetPtr input, std::int64_t count);
DatasetPtr skip(DatasetPtr input, std::int64_t count);

DatasetPtr project(DatasetPtr input, const Names& columns);
DatasetPtr rename(DatasetPtr input, const Names& old_names, const Names& new_names);

}  // namespace ascus::data
