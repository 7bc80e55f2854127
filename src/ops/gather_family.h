#pragma once

#include "core/dimensions.h"
#include "core/error.h"
#include "core/primitive.h"
#include "ops/dividing.h"
#include "ops/gather.h"

// The primitives that move elements. The functions in gather.h validate their operands.

namespace ascus {

/// How Int64 indices address a tensor.
struct Indexing {
  std::int64_t axis = 0;
  std::int64_t batch_dims = 0;
  bool allows_negative = true;

  /// The shape of what `indices` pick from a tensor of `shape`.
  Shape picked(const Shape& shape, const Shape& indices) const;
  Indexing batched() const { return {axis + 1, batch_dims + 1, allows_negative}; }
  Attributes attributes() const {
    return {{"axis", axis}, {"batch_dims", batch_dims}, {"allows_negative", allows_negative}};
  }
};

/// (x, indices)
struct Gather final : Primitive {
  explicit Gather(Indexing how) : indexing(how) {}
  std::string_view name() const override { return "gather"; }
  Attributes attributes() const override { return indexing.attributes(); }
  bool may_fail() const override { return true; }
  Types infer(Inputs inputs) const override;
  Tensors vjp(const Backward& backward) const override;
  Tensors batch(const Batch& batch) const override;
  std::optional<Division> divide(Inputs inputs, const Types& results) const override;
  Tensors apply_to(const Slices& slices) const override;

  Indexing indexing;
};

/// (x, indices, updates)
struct Scatter final : Primitive {
  Scatter(Indexing how, ScatterMode combine, bool in_range = false)
      : indexing(how), mode(combine), is_checked(in_range) {}
  std::string_view name() const override;
  Attributes attributes() const override {
    Attributes all = indexing.attributes();
    all.push_back({"checked", is_checked});
    return all;
  }
  bool may_fail() const override { return !is_checked; }
  Types infer(Inputs inputs) const override { return {inputs[0].type()}; }
  Tensors vjp(const Backward& backward) const override;
  Tensors batch(const Batch& batch) const override;
  std::optional<Division> divide(Inputs inputs, const Types& results) const override;
  Tensors apply_to(const Slices& slices) const override;

  Indexing indexing;
  ScatterMode mode;
  bool is_checked;  ///< Whether the indices are known to be in range.
};

/// (x, update)
struct UpdateSlice final : Primitive {
  explicit UpdateSlice(Box region) : box(std::move(region)) {}
  std::string_view name() const override { return "update_slice"; }
  PrimitivePtr resized(const Sizes& sizes) const override {
    return std::make_shared<UpdateSlice>(box.resized(sizes));
  }
  Attributes attributes() const override { return box.attributes(); }
  Types infer(Inputs inputs) const override { return {inputs[0].type()}; }
  Saves saves() const override { return Saves::Nothing; }
  Tensors vjp(const Backward& backward) const override;
  Tensors batch(const Batch& batch) const override;
  std::optional<Division> divide(Inputs inputs, const Types& results) const override;
  Tensors apply_to(const Slices& slices) const override;

  Box box;
};

struct Concatenate final : Primitive {
  explicit Concatenate(std::int64_t along) : axis(along) {}
  std::string_view name() const override { return "concatenate"; }
  Attributes attributes() const override { return {{"axis", axis}}; }
  Types infer(Inputs inputs) const override;
  Saves saves() const override { return Saves::Nothing; }
  Tensors vjp(const Backward& backward) const override;
  Tensors batch(const Batch& batch) const override;
  std::optional<Division> divide(Inputs inputs, const Types& results) const override {
    return additive(divide_aligned(inputs, results, {axis}));
  }

  std::int64_t axis;
};

inline void require_numbers(const Tensor& x, std::string_view op) {
  if (x.dtype() == DType::String) throw TypeError("{}: is not defined for String tensors", op);
}

}  // namespace ascus
