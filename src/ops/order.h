#pragma once

#include "core/primitive.h"
#include "ops/dividing.h"

// Where elements stand in order. NaN comes after every number, and the two zeros are equal. The results are
// Int64 positions: values, and with them gradients, come from gathering at those.
namespace ascus {

/// The positions of the first `count` elements along `axis` in sorted order. Equal elements keep their order.
Tensor argsort(const Tensor& x, std::int64_t axis, bool descending, Dim count);

/// For each of `values` [batch..., n], how many elements of the ascending `sequence` [batch..., m] come
/// before it; with `right`, those equal to it too. Dtypes are promoted.
Tensor searchsorted(const Tensor& sequence, const Tensor& values, bool right);

/// Throws TypeError, in the name of `op`, unless the elements of `x` have an order.
void require_ordered(const Tensor& x, std::string_view op);

/// A primitive that gives positions, through which no gradient passes.
class Positions : public Primitive {
 public:
  bool is_differentiable() const final { return false; }
  Tensors vjp(const Backward& backward) const final { return Tensors(backward.inputs.size()); }
};

struct ArgSort final : Positions {
  ArgSort(std::int64_t along, bool largest_first, Dim kept)
      : axis(along), descending(largest_first), count(kept) {}
  std::string_view name() const override { return "argsort"; }
  Attributes attributes() const override {
    return {{"axis", axis}, {"descending", descending}, {"count", count}};
  }
  PrimitivePtr resized(const Sizes& sizes) const override;
  Types infer(Inputs inputs) const override;
  Tensors batch(const Batch& batch) const override;
  std::optional<Division> divide(Inputs inputs, const Types& results) const override {
    return divide_aligned(inputs, results, {axis});
  }

  std::int64_t axis;
  bool descending;
  Dim count;
};

struct RunningExtreme final : Positions {
  RunningExtreme(std::int64_t along, bool of_largest) : axis(along), largest(of_largest) {}
  std::string_view name() const override { return "running_extreme"; }
  Attributes attributes() const override { return {{"axis", axis}, {"largest", largest}}; }
  Types infer(Inputs inputs) const override { return {{DType::Int64, inputs[0].shape()}}; }
  Tensors batch(const Batch& batch) const override;
  std::optional<Division> divide(Inputs inputs, const Types& results) const override {
    return divide_aligned(inputs, results, {axis});
  }

  std::int64_t axis;
  bool largest;
};

/// (sequence, values)
struct SearchSorted final : Positions {
  explicit SearchSorted(bool after_equals) : right(after_equals) {}
  std::string_view name() const override { return "searchsorted"; }
  Attributes attributes() const override { return {{"right", right}}; }
  Types infer(Inputs inputs) const override { return {{DType::Int64, inputs[1].shape()}}; }
  Tensors batch(const Batch& batch) const override;
  std::optional<Division> divide(Inputs inputs, const Types& results) const override {
    return divide_aligned(inputs, results, {-1});
  }

  bool right;
};

}  // namespace ascus
