#pragma once

#include <string>
#include <vector>

#include "data/transform.h"
#include "data/vision/cut.h"

// Transforms of two columns: an image, and its boxes. Those are Float32, one to a row: the left, top, width
// and height in pixels, and then any other numbers, which stay as they are.

namespace ascus::data {

/// Boxes follow the image. They are clipped to the cut, and dropped if they lie outside it.
Transform cutting_with_boxes(const std::string& name, const Cutter& cutter);

/// Applies the transforms to the pixels of each box, with the given probability.
Transform augmenting_boxes(const std::vector<Transform>& transforms, double probability);

}  // namespace ascus::data
