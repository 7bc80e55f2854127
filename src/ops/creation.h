#pragma once

#include "core/dimensions.h"
#include "core/primitive.h"
#include "ops/dividing.h"

namespace ascus {

/// A read-only broadcast of one number, which takes no memory. Use `full` for a tensor that may be written.
Tensor constant(const Type& type, const Number& value);
inline Tensor zeros_like(const Tensor& x) { return constant(x.type(), false); }
inline Tensor ones_like(const Tensor& x) { return constant(x.type(), true); }
/// The cotangent of one result, with zeros if it is absent.
Tensor cotangent_of(const Backward& backward, std::size_t result);
/// The same for every result from `first` on.
Tensors cotangents_of(const Backward& backward, std::size_t first = 0);

Tensor full(const Type& type, const Number& value);

/// A size as an operand. Unlike converting it to a number, this leaves it symbolic.
Tensor size_as_scalar(Dim size, DType dtype);

/// 0, 1, ..., count - 1.
Tensor iota(Dim count, DType dtype = DType::Int64);

/// Bool, with a new last axis of size `depth` that is true at each index; all false for one out of range.
Tensor one_hot(const Tensor& indices, Dim depth);

/// Counts in Int64.
struct Iota final : Source {
  explicit Iota(Dim size) : count(size) {}
  std::string_view name() const override { return "iota"; }
  PrimitivePtr resized(const Sizes& sizes) const override { return std::make_shared<Iota>(sizes(count)); }
  Attributes attributes() const override { return {{"count", count}}; }
  Types infer(Inputs /*inputs*/) const override { return {{DType::Int64, {count}}}; }
  std::optional<Division> divide(Inputs inputs, const Types& results) const override {
    return divide_aligned(inputs, results);
  }
  Tensors apply_to(const Slices& slices) const override;

  Dim count;
};

}  // namespace ascus
