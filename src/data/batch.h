#pragma once

#include <cstdint>
#include <functional>

#include "data/dataset.h"

namespace ascus::data {

/// The number of rows, at least one, in a given batch of a given epoch.
using BatchSize = std::function<std::int64_t(std::int64_t epoch, std::int64_t batch)>;

/// Stacks consecutive rows along a new first axis.
DatasetPtr batch(DatasetPtr input, std::int64_t size, bool drop_remainder);
DatasetPtr batch(DatasetPtr input, BatchSize size, bool drop_remainder);

}  // namespace ascus::data
