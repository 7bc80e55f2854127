#pragma once

#include <cstdint>

#include "data/transform.h"

// A UInt8 channel has only 256 values. So any run of transforms that each treat a value on its own is one
// look-up in a table, made by running those very transforms, and the look-up can also move the channels.

namespace ascus::data {

/// What a transform does, whose every result depends on one element and on the channel that it is in. It
/// gives Float32, unless all it does is to make planes.
struct PixelWork {
  /// How many channels it is made for. 1 is any number, all treated alike.
  std::int64_t channels = 1;
  /// Whether it takes `(channels, height, width)`.
  bool takes_planes = false;
  /// Whether it turns `(height, width, channels)` into that.
  bool makes_planes = false;
};

/// The transform, which now joins with neighbours of its kind.
Transform fusable(Transform transform, const PixelWork& work);

/// As `fusable`, and it is itself a look-up for the images that allow one.
Transform tabulated(Transform transform, const PixelWork& work);

}  // namespace ascus::data
