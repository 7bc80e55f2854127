#pragma once

#include <cstdint>
#include <vector>

#include "backends/cpu/instructions.h"
#include "kernel/fused.h"

namespace ascus::cpu {

/// A fused kernel's program, as calls of instruction functions on registers.
/// The registers are numbered: inputs, constants, then temporaries, which are reused.
struct TileCode {
  struct Step {
    InstructionFunction function;
    Slots slots;
  };

  /// One vector of a constant, in any lane type.
  struct alignas(64) Constant {
    std::array<std::byte, 64> lanes;
  };

  struct Result {
    std::uint16_t slot;
    /// The step that computes it; -1 if it is an input, or an earlier result has the same register.
    std::int32_t step;
  };

  TileCode(const Fused& kernel, std::size_t input_count);

  std::vector<Step> steps;
  std::vector<Constant> constants;
  std::vector<Result> results;
  std::vector<std::int32_t> last_read;  ///< For each input, the last step that reads it.
  std::size_t register_count = 0;
  std::int64_t widest_lane = 4;  ///< In bytes.
  int cost = 0;
};

}  // namespace ascus::cpu
