#include "ops/dividing.h"

#include <algorithm>

#include "ops/view.h"

namespace ascus {
namespace {

/// `label(rank, axis)` is the factor of an axis of any tensor of that rank.
template <class Label>
Division labelled(Inputs inputs, const Types& results, const Label& label) {
  const auto labels = [&](std::int64_t rank) {
    Ints factors;
    for (std::int64_t axis = 0; axis < rank; ++axis) factors.push_back(label(rank, axis));
    return factors;
  };
  Division division;
  for (const Tensor& input : inputs) division.operands.push_back(labels(input.rank()));
  for (const Type& result : results) division.results.push_back(labels(result.rank()));
  return division;
}

}  // namespace

Division divide_aligned(Inputs inputs, const Types& results, const Axes& whole) {
  std::int64_t highest = 0;
  for (const Tensor& input : inputs) highest = std::max(highest, input.rank());
  for (const Type& result : results) highest = std::max(highest, result.rank());
  return labelled(inputs, results, [&](std::int64_t rank, std::int64_t axis) {
    const std::int64_t factor = highest - rank + axis;
    return whole.contains(factor) || whole.contains(factor - highest) ? Division::kWhole : factor;
  });
}

Division divide_leading(Inputs inputs, const Types& results, std::int64_t count) {
  return labelled(inputs, results, [&](std::int64_t /*rank*/, std::int64_t axis) {
    return axis < count ? axis : Division::kWhole;
  });
}

Axes narrowed_axes(const Box& box, const Shape& shape) {
  Axes axes;
  for (std::int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    if (box.sizes[axis] != shape[axis] || box.steps[axis] != 1) axes.push_back(axis);
  }
  return axes;
}

Box box_of_slice(Box box, const Shape& whole, const Shape& slice) {
  for (std::size_t axis = 0; axis < whole.size(); ++axis) {
    if (slice[axis] != whole[axis]) box.sizes[axis] = slice[axis];
  }
  return box;
}

}  // namespace ascus
