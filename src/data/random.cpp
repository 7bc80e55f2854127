#include "data/random.h"

#include <cmath>
#include <numbers>
#include <random>

namespace ascus::data {

std::uint64_t mixed(std::uint64_t seed, std::uint64_t value) {
  return Random(Random(seed).bits() ^ value).bits();
}

std::uint64_t Random::bits() {
  std::uint64_t z = state_ += 0x9e3779b97f4a7c15;
  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
  z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
  return z ^ (z >> 31);
}

double Random::uniform(double low, double high) {
  return low + (high - low) * (static_cast<double>(bits() >> 11) * 0x1p-53);
}

std::int64_t Random::integer(std::int64_t low, std::int64_t high) {
  const unsigned __int128 choices = static_cast<unsigned __int128>(static_cast<__int128>(high) - low) + 1;
  return static_cast<std::int64_t>(low + static_cast<__int128>((bits() * choices) >> 64));
}

double Random::normal() {
  const double radius = std::sqrt(-2 * std::log(1 - uniform()));
  return radius * std::cos(2 * std::numbers::pi * uniform());
}

Random random_for(std::uint64_t seed, std::uint64_t pass, std::int64_t ordinal) {
  return Random(mixed(mixed(seed, pass), ordinal));
}

Random& row_random() {
  // NOLINTNEXTLINE(misc-use-internal-linkage): a local variable has no linkage.
  thread_local Random random(mixed(std::random_device()(), std::random_device()()));
  return random;
}

}  // namespace ascus::data
