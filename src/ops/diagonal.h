#pragma once

#include "core/tensor.h"

// Diagonals of the matrices in the last two axes. Offset 0 is the main one, and 1 the next above it.

namespace ascus {

/// A view, whose last axis runs along the diagonal.
Tensor diagonal(const Tensor& x, std::int64_t offset);
/// A copy of `x` whose diagonal is `values`, which broadcast.
Tensor with_diagonal(const Tensor& x, const Tensor& values, std::int64_t offset);
/// Ones on the main diagonal, and zeros elsewhere.
Tensor eye(std::int64_t rows, std::int64_t columns, DType dtype);

}  // namespace ascus
