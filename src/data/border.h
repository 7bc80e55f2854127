#pragma once

#include <algorithm>
#include <cstdint>

namespace ascus::data {

/// What an image or a signal is taken to hold beyond its ends.
enum class Border : std::uint8_t { Constant, Edge, Reflect, Symmetric };

/// The position that stands for `index` on an axis of this length, which it may lie far outside.
inline std::int64_t folded(std::int64_t index, std::int64_t length, Border border) {
  if (border == Border::Edge || length == 1) return std::clamp<std::int64_t>(index, 0, length - 1);
  const std::int64_t repeated = border == Border::Symmetric ? 1 : 0;
  const std::int64_t period = 2 * (length - 1 + repeated);
  const std::int64_t phase = (index % period + period) % period;
  return phase < length ? phase : period - repeated - phase;
}

}  // namespace ascus::data
