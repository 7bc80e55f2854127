#pragma once

#include <cstdint>

namespace ascus::data {

/// A seed that depends on both, and resembles neither.
std::uint64_t mixed(std::uint64_t seed, std::uint64_t value);

/// SplitMix64, which costs nothing to seed: every row gets a generator of its own.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  std::uint64_t bits();
  /// In `[low, high)`.
  double uniform(double low = 0, double high = 1);
  /// From `low` to `high`, both included.
  std::int64_t integer(std::int64_t low, std::int64_t high);
  bool chance(double probability) { return uniform() < probability; }
  double normal();

 private:
  std::uint64_t state_;
};

/// The generator for one row (or batch) of one pass of the stage that has `seed`.
Random random_for(std::uint64_t seed, std::uint64_t pass, std::int64_t ordinal);

/// What random transforms on the calling thread draw from. `map` seeds it from the row's place in its pass,
/// so the draws depend neither on the number of workers nor on which of them takes the row.
Random& row_random();

}  // namespace ascus::data
