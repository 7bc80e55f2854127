#include "core/shape.h"

#include "core/error.h"

namespace ascus {
namespace {

std::string join(const Shape& values) {
  std::string joined;
  for (const Dim value : values) joined += (joined.empty() ? "" : ", ") + to_string(value);
  return joined;
}

}  // namespace

std::string to_string(const Ints& values) { return to_string(Shape(values)); }

std::string to_string(const Shape& shape) {
  return text("({}{})", join(shape), shape.size() == 1 ? "," : "");
}

std::string to_string(const Type& type) { return text("{}[{}]", type.dtype, join(type.shape)); }

void check_addressable(const Type& type) {
  // What sizes a call brings is checked when its kernels are chosen.
  Type known = type;
  for (Dim& size : known.shape) {
    if (size.is_symbolic()) size = size < 0 ? -1 : 1;
  }
  byte_count(known);
}

std::int64_t byte_count(const Type& type) {
  // Sizes of zero are left out of the overflow check because strides multiply the other sizes anyway.
  std::int64_t bytes = itemsize(type.dtype);
  bool empty = false;
  for (const std::int64_t size : type.shape) {
    if (size < 0) throw ValueError("a tensor cannot have a negative size, but the shape is {}", type.shape);
    empty = empty || size == 0;
    if (size > 0 && __builtin_mul_overflow(bytes, size, &bytes)) {
      throw ValueError("{} has more elements than can be addressed", type);
    }
  }
  return empty ? 0 : bytes;
}

Axes all_axes(std::size_t count) {
  Axes axes(count);
  for (std::size_t i = 0; i < count; ++i) axes[i] = static_cast<std::int64_t>(i);
  return axes;
}

Axes inverse_permutation(const Axes& permutation) {
  Axes inverse(permutation.size());
  for (std::size_t i = 0; i < permutation.size(); ++i) inverse[permutation[i]] = static_cast<std::int64_t>(i);
  return inverse;
}

std::int64_t normalize_axis(std::int64_t axis, std::int64_t rank, std::string_view op) {
  if (axis < -rank || axis >= rank) {
    throw ValueError("{}: axis {} is out of range for a tensor with {} axes", op, axis, rank);
  }
  return axis < 0 ? axis + rank : axis;
}

Axes normalize_axes(const Axes& axes, std::int64_t rank, std::string_view op) {
  Axes normalized;
  for (const std::int64_t given : axes) {
    const std::int64_t axis = normalize_axis(given, rank, op);
    if (normalized.contains(axis)) throw ValueError("{}: axis {} appears twice in {}", op, axis, axes);
    normalized.push_back(axis);
  }
  return normalized;
}

std::optional<Shape> broadcast_shapes(const Shape& a, const Shape& b) {
  const Shape& shorter = a.size() < b.size() ? a : b;
  Shape result = a.size() < b.size() ? b : a;
  const std::size_t lead = result.size() - shorter.size();
  for (std::size_t i = 0; i < shorter.size(); ++i) {
    Dim& size = result[lead + i];
    // In this order, a symbolic size is compared with nothing that does not decide the result.
    if (shorter[i].bits() == 1 || shorter[i].bits() == size.bits()) continue;
    if (size == 1) {
      size = shorter[i];
    } else if (shorter[i] != size && shorter[i] != 1) {
      return std::nullopt;
    }
  }
  return result;
}

}  // namespace ascus
