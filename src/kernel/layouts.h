#pragma once

#include <optional>

#include "core/backend.h"
#include "kernel/fused.h"

// The choices of layout that every back end makes alike.

namespace ascus {

/// Gives every operand the strides that `layout` makes for its shape.
void require_layout(Lowering& lowering, Strides (*layout)(const Shape&));

/// The layout of `model`, if it has one to copy.
Strides laid_out_like(const Shape& shape, const Operand& model);

/// A matrix as BLAS takes it: rows that are `pitch` apart or, if `transposed`, columns.
struct MatrixLayout {
  bool transposed = false;
  std::int64_t pitch = 0;
};

/// How BLAS can read the last two axes, if it can.
std::optional<MatrixLayout> as_matrix(const Operand& operand);

/// The order of the axes in memory, with those of size one (whose strides mean nothing) first.
Axes order_of(const Shape& shape, Strides strides);

/// The order of the axes that most operands of the shape `domain` have, outermost first.
Axes vote_on_order(const Shape& domain, const Lowering& lowering);

/// Sets the strides of a fused kernel's outputs, and returns the order in which to walk its axes.
Axes lay_out(const Fused& kernel, Lowering& lowering);

}  // namespace ascus
