#pragma once

#include "backends/gpu/source.h"
#include "ops/window.h"

namespace ascus::gpu {

/// Gives the body the geometry of windows over channels-last images: the number of `channels`, and of the
/// `pixels` and `windows` in an image and the `taps` in a window. All are counted row-major. Also:
///
///   $locate_tap               from `window` and `tap`, declares `pixel`, which is -1 in the padding
///   $for_each_window { ... }  from `pixel`, goes through each `window` that has it under a `tap`, in order
void describe_windows(Source& source, const Shape& image, const Shape& positions, const Shape& window,
                      const Sliding& sliding);

}  // namespace ascus::gpu
