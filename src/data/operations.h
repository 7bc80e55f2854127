#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "data/dataset.h"

// The operations that choose and reorder rows or columns, and never look inside them.

namespace ascus::data {

/// Draws each row at random from a buffer of `buffer_size` rows, which the input refills. The draws are the
/// same in every pass unless it `reshuffles`.
DatasetPtr shuffle(DatasetPtr input, std::int64_t buffer_size, std::uint64_t seed, bool reshuffles);
/// `count` passes, one after another; without a count, for ever.
DatasetPtr repeat(DatasetPtr input, std::optional<std::int64_t> count);
DatasetPtr take(DatasetPtr input, std::int64_t count);
DatasetPtr skip(DatasetPtr input, std::int64_t count);
/// The same rows, whose number `count` gives unless they are endless.
DatasetPtr counted(DatasetPtr input, std::function<std::int64_t()> count);

DatasetPtr project(DatasetPtr input, const Names& columns);
DatasetPtr rename(DatasetPtr input, const Names& old_names, const Names& new_names);

}  // namespace ascus::data
