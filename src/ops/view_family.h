#pragma once

#include "core/dimensions.h"
#include "core/primitive.h"
#include "ops/dividing.h"
#include "ops/view.h"

// The view primitives that passes look for. The functions in view.h validate their settings.

namespace ascus {

struct Reshape final : View {
  explicit Reshape(Shape target) : shape(std::move(target)) {}
  std::string_view name() const override { return "reshape"; }
  PrimitivePtr resized(const Sizes& sizes) const override { return std::make_shared<Reshape>(sizes(shape)); }
  Attributes attributes() const override { return {{"shape", shape}}; }
  Types infer(Inputs inputs) const override;
  std::optional<Placement> place(const Shape& from, const Strides& strides, std::size_t index) const override;
  Tensors vjp(const Backward& backward) const override;
  Tensors batch(const Batch& batch) const override;
  std::optional<Division> divide(Inputs inputs, const Types& results) const override;
  Tensors apply_to(const Slices& slices) const override;

  Shape shape;
};

struct Transpose final : View {
  explicit Transpose(Axes order) : permutation(std::move(order)) {}
  std::string_view name() const override { return "transpose"; }
  Attributes attributes() const override { return {{"permutation", permutation}}; }
  Types infer(Inputs inputs) const override;
  std::optional<Placement> place(const Shape& from, const Strides& strides, std::size_t index) const override;
  Tensors vjp(const Backward& backward) const override;
  Tensors batch(const Batch& batch) const override;
  std::optional<Division> divide(Inputs inputs, const Types& results) const override;

  Axes permutation;
};

struct Broadcast final : View {
  explicit Broadcast(Shape target) : shape(std::move(target)) {}
  std::string_view name() const override { return "broadcast_to"; }
  PrimitivePtr resized(const Sizes& sizes) const override {
    return std::make_shared<Broadcast>(sizes(shape));
  }
  Attributes attributes() const override { return {{"shape", shape}}; }
  Types infer(Inputs inputs) const override;
  std::optional<Placement> place(const Shape& from, const Strides& strides, std::size_t index) const override;
  Tensors vjp(const Backward& backward) const override;
  Tensors batch(const Batch& batch) const override;
  std::optional<Division> divide(Inputs inputs, const Types& results) const override;
  Tensors apply_to(const Slices& slices) const override;

  Shape shape;
};

struct Slice final : View {
  explicit Slice(Box region) : box(std::move(region)) {}
  std::string_view name() const override { return "slice"; }
  PrimitivePtr resized(const Sizes& sizes) const override {
    return std::make_shared<Slice>(box.resized(sizes));
  }
  Attributes attributes() const override { return box.attributes(); }
  Types infer(Inputs inputs) const override;
  std::optional<Placement> place(const Shape& from, const Strides& strides, std::size_t index) const override;
  Tensors vjp(const Backward& backward) const override;
  Tensors batch(const Batch& batch) const override;
  std::optional<Division> divide(Inputs inputs, const Types& results) const override;
  Tensors apply_to(const Slices& slices) const override;

  Box box;
};

/// Changes nothing. Only tapes can tell it is there.
struct Identity final : View {
  explicit Identity(bool passes) : passes_gradient(passes) {}
  std::string_view name() const override { return passes_gradient ? "identity" : "stop_gradient"; }
  Types infer(Inputs inputs) const override { return {inputs[0].type()}; }
  std::optional<Placement> place(const Shape& /*from*/, const Strides& strides,
                                 std::size_t /*index*/) const override {
    return Placement{strides};
  }
  bool is_differentiable() const override { return passes_gradient; }
  Tensors vjp(const Backward& backward) const override { return {backward.cotangent()}; }
  Tensors batch(const Batch& batch) const override;
  std::optional<Division> divide(Inputs inputs, const Types& results) const override {
    return additive(divide_aligned(inputs, results));
  }

  bool passes_gradient;
};

}  // namespace ascus
