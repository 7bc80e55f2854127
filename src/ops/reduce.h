#pragma once

#include "core/primitive.h"
#include "core/scalar.h"

// Reductions over exactly the listed axes (none for an empty list). Results keep the operand's
// dtype, except that sums and products of Bool are Int64, and means of integers Float32.

namespace ascus {

Tensor sum(const Tensor& x, const Axes& axes, bool keepdims = false);
Tensor prod(const Tensor& x, const Axes& axes, bool keepdims = false);
Tensor mean(const Tensor& x, const Axes& axes, bool keepdims = false);
/// NaN wins. Ties share the gradient equally. An empty axis is a ValueError.
Tensor amax(const Tensor& x, const Axes& axes, bool keepdims = false);
Tensor amin(const Tensor& x, const Axes& axes, bool keepdims = false);
Tensor all(const Tensor& x, const Axes& axes, bool keepdims = false);
Tensor any(const Tensor& x, const Axes& axes, bool keepdims = false);

/// The Int64 position of the first extreme, or of the first NaN.
Tensor argmax(const Tensor& x, std::int64_t axis, bool keepdims = false);
Tensor argmin(const Tensor& x, std::int64_t axis, bool keepdims = false);

/// Undoes a broadcast from `shape`, by summing.
Tensor sum_to(const Tensor& x, const Shape& shape);

/// Folds `axes` (ascending, and not empty of elements) to size one, with Add, Multiply, Max or Min.
struct Reduce final : Primitive {
  Reduce(Opcode operation, Axes folded) : fold(operation), axes(std::move(folded)) {}
  std::string_view name() const override;
  Attributes attributes() const override { return {{"axes", axes}}; }
  Types infer(Inputs inputs) const override;
  Saves saves() const override { return fold == Opcode::Add ? Saves::Nothing : Saves::Both; }
  Tensors vjp(const Backward& backward) const override;
  Tensors batch(const Batch& batch) const override;
  std::optional<Division> divide(Inputs inputs, const Types& results) const override;

  Opcode fold;
  Axes axes;
};

}  // namespace ascus
