#pragma once

#include "core/dimensions.h"
#include "core/primitive.h"
#include "ops/dividing.h"
#include "ops/window.h"

// The primitives that slide windows. They take Float32 or Float64; the functions in window.h validate and
// cast.

namespace ascus {

/// A convolution ties three tensors together, and is linear in each. This computes any one of them
/// from the other two, so it is its own derivative.
struct Conv final : Primitive {
  /// The tensor that is computed. The operands are the other two, in this order.
  enum class Role : std::uint8_t { Input, Weight, Output };

  Conv(Role computed, Shape result, Sliding how, Dim group_count)
      : role(computed), shape(std::move(result)), sliding(std::move(how)), groups(group_count) {}
  std::string_view name() const override;
  Attributes attributes() const override;
  Types infer(Inputs inputs) const override { return {{inputs[0].dtype(), shape}}; }
  PrimitivePtr resized(const Sizes& sizes) const override {
    return std::make_shared<Conv>(role, sizes(shape), sliding, sizes(groups));
  }
  Tensors vjp(const Backward& backward) const override;
  Tensors batch(const Batch& batch) const override;
  std::optional<Division> divide(Inputs inputs, const Types& results) const override;
  Tensors apply_to(const Slices& slices) const override;
  /// The convolution that computes one rank's share.
  PrimitivePtr for_slices(const Slices& slices) const;

  /// The position of a tensor among (operand, operand, result).
  std::size_t position(Role of) const {
    if (of == role) return 2;
    return static_cast<std::size_t>(of) - (of > role ? 1 : 0);
  }

  Role role;
  Shape shape;
  Sliding sliding;
  Dim groups;
};

/// Gives each window's maximum, and its Int32 position in the flattened spatial axes (-1 if the window
/// holds only padding).
struct MaxPool final : Primitive {
  MaxPool(Shape size, Sliding how) : window(std::move(size)), sliding(std::move(how)) {}
  std::string_view name() const override { return "max_pool"; }
  Attributes attributes() const override;
  Types infer(Inputs inputs) const override;
  Saves saves() const override { return Saves::Results; }
  Tensors vjp(const Backward& backward) const override;
  Tensors batch(const Batch& batch) const override;
  std::optional<Division> divide(Inputs inputs, const Types& results) const override {
    return divide_leading(inputs, results, 2);
  }

  Shape window;
  Sliding sliding;
};

/// (values, the positions that `pool` gave): adds each value, at its position, into zeros with the given
/// spatial axes.
struct Unpool final : Primitive {
  Unpool(MaxPool undone, Shape size) : pool(std::move(undone)), spatial(std::move(size)) {}
  std::string_view name() const override { return "unpool"; }
  PrimitivePtr resized(const Sizes& sizes) const override {
    return std::make_shared<Unpool>(pool, sizes(spatial));
  }
  Attributes attributes() const override;
  Types infer(Inputs inputs) const override;
  Tensors vjp(const Backward& backward) const override;
  Tensors batch(const Batch& batch) const override;
  std::optional<Division> divide(Inputs inputs, const Types& results) const override {
    return divide_leading(inputs, results, 2);
  }

  MaxPool pool;
  Shape spatial;
};

inline Shape spatial_axes(const Shape& shape) { return shape.slice(2, shape.size()); }

inline Shape image_shape(Dim batch, Dim channels, const Shape& spatial) {
  Shape shape{batch, channels};
  shape.append(spatial);
  return shape;
}

}  // namespace ascus
