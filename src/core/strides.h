#pragma once

#include <cstdint>
#include <optional>

#include "core/shape.h"

namespace ascus {

/// Row-major strides.
Strides contiguous_strides(const Shape& shape);
/// Gapless strides with the axes nested as in `order`, outermost first.
Strides dense_strides(const Shape& shape, const Axes& order);
/// Gapless strides for `[batch, channels, spatial...]` with the channels innermost.
Strides channels_last_strides(const Shape& shape);

/// The axes from the largest stride to the smallest.
Axes memory_order(const Strides& strides);

/// Whether both address the same elements: axes of size one never matter.
bool same_strides(const Shape& shape, const Strides& a, const Strides& b);
bool is_contiguous(const Shape& shape, const Strides& strides);
/// Whether the elements fill one block of memory, each once, in some order of the axes.
bool is_dense(const Shape& shape, const Strides& strides);

/// Whether several indices address one element, as in a broadcast.
bool repeats_elements(const Shape& shape, const Strides& strides);

/// The strides that read a tensor as though broadcast to `target`.
Strides broadcast_strides(const Shape& shape, const Strides& strides, const Shape& target);
/// The strides that read a tensor as though reshaped to `target`; nothing where that takes a copy.
std::optional<Strides> reshape_strides(const Shape& shape, const Strides& strides, const Shape& target);

/// The offset of the element that comes `index`th in row-major order.
inline std::int64_t offset_of(std::int64_t index, const Shape& shape, const Strides& strides) {
  std::int64_t offset = 0;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    offset += index % shape[axis] * strides[axis];
    index /= shape[axis];
  }
  return offset;
}

}  // namespace ascus
