#pragma once

#include "core/primitive.h"

// What the families' sharding rules share.

namespace ascus {

/// Axes that line up from the right, as in broadcasting, share a factor, which is the axis's number in the
/// tensor of the highest rank. The `whole` axes are those of that tensor too; negative ones count from its
/// end.
Division divide_aligned(Inputs inputs, const Types& results, const Axes& whole = {});

/// The first `count` axes of all operands and results share factors, and the rest are whole.
Division divide_leading(Inputs inputs, const Types& results, std::int64_t count);

inline Division additive(Division division) {
  division.is_additive = true;
  return division;
}

struct Box;
/// The axes along which a box is not simply all of a tensor of this shape.
Axes narrowed_axes(const Box& box, const Shape& shape);
/// The same box of a slice, which is whole along those axes.
Box box_of_slice(Box box, const Shape& whole, const Shape& slice);

}  // namespace ascus
