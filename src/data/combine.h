#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "data/dataset.h"
#include "data/sampler.h"

// The operations that make one dataset of several, or several of one.

namespace ascus::data {

/// The columns of all inputs side by side, until the shortest ends.
DatasetPtr zip(std::vector<DatasetPtr> inputs);

/// The rows of one input after another. With a seed they are interleaved at random, each input in its order.
/// All need the same columns, with the same dtypes and ranks.
DatasetPtr concat(std::vector<DatasetPtr> inputs, std::optional<std::uint64_t> seed);

/// Every `step`th row, from row `first`. The maps that `input` ends with never see the others.
DatasetPtr strided(const DatasetPtr& input, std::int64_t first, std::int64_t step);

/// One of the parts into which `total` rows are split. All parts need the same seed.
struct Part {
  std::int64_t total = 0;
  std::int64_t first = 0;
  std::int64_t count = 0;
  /// Whether it is a run of the shuffled rows.
  bool is_random = false;
  std::uint64_t seed = 0;
  /// Puts the rows of each pass in another order.
  std::optional<std::uint64_t> order_seed;
};

/// The rows of `part`, which are the same in every pass however `input` shuffles.
DatasetPtr part_of(const DatasetPtr& input, const Part& part);
Sampler part_of(Sampler sampler, const Part& part);

}  // namespace ascus::data
