#include "data/sampler.h"

#include <algorithm>
#include <numeric>
#include <random>

#include "core/allocator.h"
#include "core/error.h"

namespace ascus::data {
namespace {

Indices counting(std::int64_t first, std::int64_t count) {
  Indices indices(count);
  std::iota(indices.begin(), indices.end(), first);
  return indices;
}

/// With this generator and the standard algorithms, a seed's first pass has the order that MindSpore gives.
std::mt19937 generator(std::uint64_t seed) { return std::mt19937(static_cast<std::uint32_t>(seed)); }

Indices permutation(std::int64_t count, std::uint64_t seed) {
  Indices indices = counting(0, count);
  std::shuffle(indices.begin(), indices.end(), generator(seed));
  return indices;
}

}  // namespace

Sampler sequential_sampler(std::int64_t start) {
  const auto count = [start](std::int64_t rows) {
    if (start > 0 && start >= rows) {
      throw RuntimeError("SequentialSampler: start_index is {}, but the dataset has {} rows", start, rows);
    }
    return rows - start;
  };
  return {[=](std::int64_t rows, std::uint64_t) { return counting(start, count(rows)); }, count};
}

Sampler random_sampler(bool replacement, std::uint64_t seed) {
  const auto order = [=](std::int64_t rows, std::uint64_t pass) {
    if (!replacement) return permutation(rows, seed + pass);
    std::mt19937 random = generator(seed + pass);
    Indices indices(rows);
    for (std::int64_t& index : indices)
      index = std::uniform_int_distribution<std::int64_t>(0, rows - 1)(random);
    return indices;
  };
  return {order, [](std::int64_t rows) { return rows; }};
}

Sampler distributed_sampler(Shard shard, bool shuffle, std::uint64_t seed) {
  const bool wraps = shard.offset < 0;
  const std::int64_t first = wraps ? shard.index : (shard.index + shard.count - shard.offset) % shard.count;
  const auto count = [=](std::int64_t rows) { return ceil_div(wraps ? rows : rows - first, shard.count); };
  const auto order = [=](std::int64_t rows, std::uint64_t pass) {
    // MindSpore's shards start from the seed after the one set.
    const Indices all = shuffle ? permutation(rows, seed + 1 + pass) : counting(0, rows);
    Indices mine(count(rows));
    for (std::int64_t i = 0; i < std::ssize(mine); ++i) mine[i] = all[(first + i * shard.count) % rows];
    return mine;
  };
  return {order, count};
}

Sampler limited(const Sampler& sampler, std::int64_t limit) {
  const auto order = [=](std::int64_t rows, std::uint64_t pass) {
    Indices indices = sampler.order(rows, pass);
    indices.resize(std::min(std::ssize(indices), limit));
    return indices;
  };
  return {order, [=](std::int64_t rows) { return std::min(sampler.count(rows), limit); }};
}

}  // namespace ascus::data
