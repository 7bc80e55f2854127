#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "backends/cpu/phrase.h"
#include "kernel/fused.h"

namespace ascus::cpu {

/// A fused kernel's program, as calls of instruction functions on registers.
/// The registers are numbered: inputs, constants, then temporaries, which are reused. The program's
/// operations are numbered too, in the order in which they run.
struct TileCode {
  /// One operation on the whole tile or, if there are links, a chain.
  struct Step {
    InstructionFunction function = nullptr;
    Slots slots{};
    std::vector<Link> links;
    std::vector<Phrase> phrases;  ///< The same chain, where long tiles are faster that way.
  };

  /// One vector of a constant, in any lane type.
  struct alignas(64) Constant {
    std::array<std::byte, 64> lanes;
  };

  struct Result {
    std::uint16_t slot;
    /// The operation that computes it; -1 if it is an input, or an earlier result has the same register.
    std::int32_t operation;
    /// The register holds floats, which become bytes as they are stored.
    bool awaits_cast;
  };

  /// The last read of a value that is a result.
  static constexpr std::int32_t kForEver = std::numeric_limits<std::int32_t>::max();

  TileCode(const Fused& kernel, std::size_t input_count);

  std::vector<Step> steps;
  std::vector<Constant> constants;
  std::vector<Result> results;
  std::vector<std::int32_t> last_read;  ///< For each input, the last operation that reads it.
  std::vector<std::size_t> masks;       ///< For each register, its `Register::mask` to begin with.
  std::int64_t widest_lane = 4;         ///< In bytes.
  int cost = 0;
};

}  // namespace ascus::cpu
