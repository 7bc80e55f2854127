#pragma once

#include <cstdint>

namespace mindspore::dataset {

enum class InterpolationMode : std::uint8_t {
  kLinear = 0,
  kNearestNeighbour = 1,
  kCubic = 2,
  kArea = 3,
  kCubicPil = 4
};
enum class BorderType : std::uint8_t { kConstant = 0, kEdge = 1, kReflect = 2, kSymmetric = 3 };
/// Transforms run on the CPU, whichever is named.
enum class MapTargetDevice : std::uint8_t { kCpu, kGpu, kAscend310 };

}  // namespace mindspore::dataset
