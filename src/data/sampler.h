#pragma once

#include <cstdint>
#include <functional>
#include <vector>

namespace ascus::data {

using Indices = std::vector<std::int64_t>;

/// Chooses which of a source's `rows` a pass reads, and in what order.
struct Sampler {
  std::function<Indices(std::int64_t rows, std::uint64_t pass)> order;
  /// The length of `order`.
  std::function<std::int64_t(std::int64_t rows)> count;
};

Sampler sequential_sampler(std::int64_t start);
Sampler random_sampler(bool replacement, std::uint64_t seed);

struct Shard {
  std::int64_t index = 0;
  std::int64_t count = 1;
  /// The shard that gets the first row. Negative: shard 0 does, and shards wrap round to be equally long.
  std::int64_t offset = -1;
};
/// Deals out the rows to the shards in turn, after shuffling them if asked. All shards need the same seed.
Sampler distributed_sampler(Shard shard, bool shuffle, std::uint64_t seed);

/// The first `limit` indices of `sampler`.
Sampler limited(const Sampler& sampler, std::int64_t limit);

}  // namespace ascus::data
