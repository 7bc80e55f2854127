#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/dtype.h"
#include "core/small_vector.h"

namespace ascus {

/// The size of one axis. Shape rules use this name alone; kernels and strides use plain integers.
using Dim = std::int64_t;

using Ints = SmallVector<std::int64_t, 6>;
using Shape = SmallVector<Dim, 6>;
using Axes = Ints;
/// Distances between neighbours along each axis, in elements. Zero and negative are valid.
using Strides = Ints;

/// What a shape rule knows of a tensor.
struct Type {
  DType dtype = DType::Float32;
  Shape shape;

  std::int64_t rank() const { return static_cast<std::int64_t>(shape.size()); }
  bool operator==(const Type&) const = default;
};

std::string to_string(const Ints& values);  ///< `(2, 3)`
std::string to_string(const Type& type);    ///< `Float32[2, 3]`

inline Dim element_count(const Shape& shape) {
  Dim count = 1;
  for (const Dim size : shape) count *= size;
  return count;
}

/// The bytes that a dense tensor takes. Throws on a negative size, and on a product that overflows.
std::int64_t byte_count(const Type& type);

/// 0, 1, ..., count - 1.
Axes all_axes(std::size_t count);
/// `values[positions[0]], values[positions[1]], ...`
Ints select(const Ints& values, const Axes& positions);
Axes inverse_permutation(const Axes& permutation);

/// Counts a negative axis from the end. Throws ValueError, in the name of `op`, when out of range.
std::int64_t normalize_axis(std::int64_t axis, std::int64_t rank, std::string_view op);
/// The same for a set of axes, which must be distinct. Their order is kept.
Axes normalize_axes(const Axes& axes, std::int64_t rank, std::string_view op);

/// NumPy's broadcasting rule; nothing where the shapes conflict.
std::optional<Shape> broadcast_shapes(const Shape& a, const Shape& b);

}  // namespace ascus
