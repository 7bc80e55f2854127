#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

namespace ascus::data {

using Indices = std::vector<std::int64_t>;

/// Chooses which of a source's `rows` a pass reads, and in what order.
struct Sampler {
  std::function<Indices(std::int64_t rows, std::uint64_t pass)> order;
  /// The length of `order`.
  std::function<std::int64_t(std::int64_t rows)> count;
};

/// `index`, which a sampler gave. Throws unless it is one of the `rows`.
std::int64_t checked_index(std::int64_t index, std::int64_t rows);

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

/// The given indices, in a new order for each pass if `shuffle` is set.
Sampler subset_sampler(Indices indices, bool shuffle, std::uint64_t seed);
/// Draws `limit` rows, or without one as many as there are, from those that have `weights`.
Sampler weighted_sampler(std::vector<double> weights, std::optional<std::int64_t> limit, bool replacement,
                         std::uint64_t seed);
/// Draws `each` rows, with replacement, from one class after another. `labels` has each row's class. Only
/// the rows that `among` gives take part.
Sampler class_sampler(Indices labels, std::int64_t each, bool shuffle_classes, const Sampler& among,
                      std::uint64_t seed);
/// Shuffles consecutive blocks of rows as wholes, or the rows within each, or both. The last of the `lengths`
/// repeats to the end.
Sampler block_sampler(Indices lengths, bool shuffle_blocks, bool shuffle_within, std::uint64_t seed);

/// Lets `parent` choose among the rows that `child` gives.
Sampler chained(const Sampler& parent, const Sampler& child);

/// The first `limit` indices of `sampler`.
Sampler limited(const Sampler& sampler, std::int64_t limit);

}  // namespace ascus::data
