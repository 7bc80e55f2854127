#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "data/vision/cut.h"

// How each crop, pad, resize and flip chooses its cut.

namespace ascus::data {

/// The lowest and the highest.
using Interval = std::array<double, 2>;
/// Left, top, right and bottom.
using Padding = std::array<std::int64_t, 4>;

/// Two `sides` are the height and the width, and one is the shorter side. With no method, one is drawn.
Cutter resizer(const std::vector<std::int64_t>& sides, std::optional<Interpolation> interpolation);

/// The region must lie in the image.
Cutter cropper(Region region, Extent size, Interpolation interpolation);

/// Pads a smaller image with zeros.
Cutter centre_cropper(Extent size);

Cutter random_cropper(Extent size, Padding padding, bool pads_if_needed, Outside outside);

/// Draws a share of the area, and a ratio of width to height. If `attempts` draws do not fit in the image, it
/// takes the largest central region whose ratio is allowed.
Cutter random_resized_cropper(Extent size, Interval share, Interval ratio, Interpolation interpolation,
                              std::int64_t attempts);

Cutter padder(Padding padding, Outside outside);

/// `offset` is the image's top and left in the result. With none, it is centred.
Cutter padder_to_size(Extent size, std::optional<Extent> offset, Outside outside);

Cutter flipper(Mirror mirror, double probability);

}  // namespace ascus::data
