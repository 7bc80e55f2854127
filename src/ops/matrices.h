#pragma once

#include "core/primitive.h"
#include "ops/dividing.h"

// What the linear algebra shares. A tensor here is a batch of matrices: they are its last two axes.
namespace ascus {

/// A primitive that works on each matrix of a batch alone. All its operands and results begin with the same
/// batch axes. Its matrices are Float32, Float64 or complex.
class MatrixPrimitive : public Primitive {
 public:
  Saves saves() const override { return Saves::Both; }
  Tensors batch(const Batch& batch) const final;
  std::optional<Division> divide(Inputs inputs, const Types& results) const final {
    return divide_leading(inputs, results, inputs[0].rank() - 2);
  }
};

namespace matrices {

Shape batch_of(const Tensor& x);
/// The batch axes of `x`, followed by `item`.
Shape each(const Tensor& x, const Shape& item);
/// `x` in the dtype in which it computes, or the error, in the name of `op`, if it is no batch of matrices.
Tensor general(const Tensor& x, std::string_view op);
Tensor square(const Tensor& x, std::string_view op);
/// Results that were worked in Float32, back in the half dtype that `x` may have.
Tensors rounded_like(Tensors results, const Tensor& x);

Tensor adjoint(const Tensor& x);
/// How far above the main diagonal each element of a matrix of `x` lies.
Tensor heights(const Tensor& x);
/// Zero where `mask` is false.
Tensor masked(const Tensor& x, const Tensor& mask);
/// With the diagonal, and without it.
Tensor upper(const Tensor& x);
Tensor strictly_lower(const Tensor& x);
/// The identity in the type of `x`, which need not be square.
Tensor identity_like(const Tensor& x);
Tensor diagonal_of(const Tensor& x);
/// Square matrices with these diagonals.
Tensor diagonal_matrix(const Tensor& values);
Tensor first_rows(const Tensor& x, Dim count);
Tensor rows_from(const Tensor& x, Dim start);
Tensor first_columns(const Tensor& x, Dim count);
Tensor columns_from(const Tensor& x, Dim start);
/// Row `i` of the result is row `order[i]` of `x`.
Tensor rows_in_order(const Tensor& x, const Tensor& order);

Tensor is_zero(const Tensor& x);
/// `1 / x`, but zero where `x` is.
Tensor reciprocal_or_zero(const Tensor& x);

}  // namespace matrices
}  // namespace ascus
