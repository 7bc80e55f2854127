#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/dim.h"
#include "core/dtype.h"
#include "core/small_vector.h"

namespace ascus {

using Ints = SmallVector<std::int64_t, 6>;
/// Shape rules use Dims; kernels and strides use plain integers.
using Shape = SmallVector<Dim, 6>;
using Axes = Ints;
/// Distances between neighbours along each axis, in elements. Zero and negative are valid.
using Strides = Ints;

/// The most axes that a tensor has. It is also NumPy's limit.
inline constexpr std::size_t kLargestRank = 64;

/// What a shape rule knows of a tensor.
struct Type {
  DType dtype = DType::Float32;
  Shape shape;

  std::int64_t rank() const { return static_cast<std::int64_t>(shape.size()); }
  bool operator==(const Type&) const = default;
};

std::string to_string(const Ints& values);  ///< `(2, 3)`
std::string to_string(const Shape& shape);  ///< `(2, 3)`
std::string to_string(const Type& type);    ///< `Float32[2, 3]`

inline Dim element_count(const Shape& shape) {
  Dim count = 1;
  for (const Dim size : shape) count *= size;
  return count;
}

inline bool is_symbolic(const Shape& shape) { return std::ranges::any_of(shape, &Dim::is_symbolic); }

/// Throws on a negative size, and where a dense tensor would have more bytes than can be addressed.
void check_addressable(const Type& type);
/// The bytes that a dense tensor takes, after the same checks.
std::int64_t byte_count(const Type& type);

/// 0, 1, ..., count - 1.
Axes all_axes(std::size_t count);
/// `values[positions[0]], values[positions[1]], ...`
template <class T>
SmallVector<T, 6> select(const SmallVector<T, 6>& values, const Axes& positions) {
  SmallVector<T, 6> selected;
  for (const std::int64_t position : positions) selected.push_back(values[position]);
  return selected;
}
Axes inverse_permutation(const Axes& permutation);

/// Counts a negative axis from the end. Throws ValueError, in the name of `op`, when out of range.
std::int64_t normalize_axis(std::int64_t axis, std::int64_t rank, std::string_view op);
/// The same for a set of axes, which must be distinct. Their order is kept.
Axes normalize_axes(const Axes& axes, std::int64_t rank, std::string_view op);

/// NumPy's broadcasting rule; nothing where the shapes conflict.
std::optional<Shape> broadcast_shapes(const Shape& a, const Shape& b);

}  // namespace ascus
