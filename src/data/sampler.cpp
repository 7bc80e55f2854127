#include "data/sampler.h"

#include <algorithm>
#include <limits>
#include <map>
#include <memory>
#include <numeric>
#include <random>
#include <utility>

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

/// Each row waits for a time whose rate is its weight, and the first `count` to finish are drawn.
Indices race(const std::vector<double>& weights, std::int64_t count, std::mt19937& random) {
  std::vector<double> times;
  times.reserve(weights.size());
  for (const double weight : weights) {
    const double time = std::exponential_distribution(1.0)(random);
    times.push_back(weight > 0 ? time / weight : std::numeric_limits<double>::infinity());
  }
  Indices indices = counting(0, std::ssize(weights));
  std::ranges::sort(indices, {}, [&](std::int64_t row) { return std::pair(times[row], row); });
  indices.resize(count);
  return indices;
}

/// The `rows` of each class, in order of class.
std::vector<Indices> by_class(const Indices& labels, const Indices& rows) {
  std::map<std::int64_t, Indices> members;
  for (const std::int64_t row : rows) members[labels[checked_index(row, std::ssize(labels))]].push_back(row);
  std::vector<Indices> classes;
  classes.reserve(members.size());
  for (auto& entry : members) classes.push_back(std::move(entry.second));
  return classes;
}

}  // namespace

std::int64_t checked_index(std::int64_t index, std::int64_t rows) {
  if (index < 0 || index >= rows) {
    throw RuntimeError("the sampler gave the index {}, but the dataset has {} rows", index, rows);
  }
  return index;
}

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

Sampler subset_sampler(Indices indices, bool shuffle, std::uint64_t seed) {
  const auto shared = std::make_shared<const Indices>(std::move(indices));
  const auto order = [=](std::int64_t, std::uint64_t pass) {
    Indices chosen = *shared;
    if (shuffle) std::shuffle(chosen.begin(), chosen.end(), generator(seed + pass));
    return chosen;
  };
  return {order, [shared](std::int64_t) { return std::ssize(*shared); }};
}

Sampler weighted_sampler(std::vector<double> weights, std::optional<std::int64_t> limit, bool replacement,
                         std::uint64_t seed) {
  const auto shared = std::make_shared<const std::vector<double>>(std::move(weights));
  const auto count = [=](std::int64_t rows) {
    const std::int64_t draws = std::min(rows, limit.value_or(rows));
    if (std::ssize(*shared) > rows) {
      throw RuntimeError("WeightedRandomSampler: got {} weights for {} rows", shared->size(), rows);
    }
    if (!replacement && draws > std::ssize(*shared)) {
      throw RuntimeError("WeightedRandomSampler: {} rows cannot be drawn from {} weights without replacement",
                         draws, shared->size());
    }
    return draws;
  };
  const auto order = [=](std::int64_t rows, std::uint64_t pass) {
    std::mt19937 random = generator(seed + pass);
    if (!replacement) return race(*shared, count(rows), random);
    std::discrete_distribution<std::int64_t> draw(shared->begin(), shared->end());
    Indices indices(count(rows));
    for (std::int64_t& index : indices) index = draw(random);
    return indices;
  };
  return {order, count};
}

Sampler class_sampler(Indices labels, std::int64_t each, bool shuffle_classes, const Sampler& among,
                      std::uint64_t seed) {
  const auto shared = std::make_shared<const Indices>(std::move(labels));
  const auto order = [=](std::int64_t rows, std::uint64_t pass) {
    const std::vector<Indices> classes = by_class(*shared, among.order(rows, pass));
    std::mt19937 random = generator(seed + pass);
    Indices turns = counting(0, std::ssize(classes));
    if (shuffle_classes) std::shuffle(turns.begin(), turns.end(), random);
    Indices indices;
    for (const std::int64_t turn : turns) {
      std::uniform_int_distribution<std::int64_t> draw(0, std::ssize(classes[turn]) - 1);
      for (std::int64_t i = 0; i < each; ++i) indices.push_back(classes[turn][draw(random)]);
    }
    return indices;
  };
  return {order,
          [=](std::int64_t rows) { return each * std::ssize(by_class(*shared, among.order(rows, 0))); }};
}

Sampler block_sampler(Indices lengths, bool shuffle_blocks, bool shuffle_within, std::uint64_t seed) {
  ensure(!lengths.empty() && lengths.back() > 0, "the last block has rows");
  const auto order = [=, lengths = std::move(lengths)](std::int64_t rows, std::uint64_t pass) {
    Indices bounds{0};
    for (std::size_t i = 0; bounds.back() < rows; ++i) {
      bounds.push_back(std::min(rows, bounds.back() + lengths[std::min(i, lengths.size() - 1)]));
    }
    std::mt19937 random = generator(seed + pass);
    Indices blocks = counting(0, std::ssize(bounds) - 1);
    if (shuffle_blocks) std::shuffle(blocks.begin(), blocks.end(), random);
    Indices indices(rows);
    auto first = indices.begin();
    for (const std::int64_t block : blocks) {
      const auto last = first + (bounds[block + 1] - bounds[block]);
      std::iota(first, last, bounds[block]);
      if (shuffle_within) std::shuffle(first, last, random);
      first = last;
    }
    return indices;
  };
  return {order, [](std::int64_t rows) { return rows; }};
}

Sampler chained(const Sampler& parent, const Sampler& child) {
  const auto order = [=](std::int64_t rows, std::uint64_t pass) {
    const Indices offered = child.order(rows, pass);
    Indices indices = parent.order(std::ssize(offered), pass);
    for (std::int64_t& index : indices) index = offered[checked_index(index, std::ssize(offered))];
    return indices;
  };
  return {order, [=](std::int64_t rows) { return parent.count(child.count(rows)); }};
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
