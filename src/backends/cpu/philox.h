#pragma once

#include <array>
#include <cstdint>

namespace ascus::cpu {

using PhiloxBlock = std::array<std::uint32_t, 4>;

/// Philox 4x32-10 (Salmon, Moraes, Dror and Shaw, "Parallel Random Numbers: As Easy as 1, 2, 3", 2011).
/// The counter is (index, draw), low words first.
constexpr PhiloxBlock philox(std::uint64_t seed, std::uint64_t draw, std::uint64_t index) {
  const auto low = [](std::uint64_t word) { return static_cast<std::uint32_t>(word); };
  const auto high = [](std::uint64_t word) { return static_cast<std::uint32_t>(word >> 32); };
  PhiloxBlock block{low(index), high(index), low(draw), high(draw)};
  std::array key{low(seed), high(seed)};
  for (int round = 0; round < 10; ++round) {
    const std::uint64_t first = std::uint64_t{0xD2511F53} * block[0];
    const std::uint64_t second = std::uint64_t{0xCD9E8D57} * block[2];
    block = {high(second) ^ block[1] ^ key[0], low(second), high(first) ^ block[3] ^ key[1], low(first)};
    key = {key[0] + 0x9E3779B9U, key[1] + 0xBB67AE85U};
  }
  return block;
}

}  // namespace ascus::cpu
