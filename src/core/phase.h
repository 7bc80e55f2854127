#pragma once

#include <cstdint>

namespace ascus {

/// The part of a pipelined step that an op belongs to. A derivative has the phase of what it differentiates.
struct Phase {
  static constexpr std::int16_t kNone = -1;

  std::int16_t stage = kNone;
  std::int16_t micro_batch = kNone;
  /// How often the micro-batch has moved from one stage to another so far.
  std::int16_t leg = 0;
  bool is_backward = false;
};

/// That of the ops which this thread applies.
Phase& current_phase();

}  // namespace ascus
