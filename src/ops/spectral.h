#pragma once

#include "ops/matrices.h"

// Eigenvalues, singular values and what follows from them. A matrix that is not finite gives NaN. Vectors
// are columns. They are defined only up to a phase, and up to a rotation where values are equal: gradients
// are right for what does not depend on that choice.
namespace ascus {

enum class SingularVectors : std::uint8_t { Omitted, Reduced, Full };

/// The real singular values `s`, descending, and then `u` and `v`, for which `u diag(s) v^H = a`.
Tensors svd(const Tensor& a, SingularVectors vectors);
/// The real eigenvalues of a Hermitian matrix, ascending, and then its eigenvectors if they are wanted.
Tensors eigh(const Tensor& a, bool vectors);
/// The complex eigenvalues of any square matrix, and then its eigenvectors, of length one.
Tensors eig(const Tensor& a, bool vectors);

/// Singular values count as zero up to `absolute`, or `relative` times the largest. These two have the
/// batch axes of `a`, or broadcast to them.
Tensor pseudo_inverse(const Tensor& a, const Tensor& absolute, const Tensor& relative);

Tensor matrix_exp(const Tensor& a);
/// The principal logarithm of complex matrices.
Tensor matrix_log(const Tensor& a);

/// The kernel gives `v^H`, as LAPACK does.
struct Svd final : MatrixPrimitive {
  explicit Svd(SingularVectors wanted) : vectors(wanted) {}
  std::string_view name() const override { return "svd"; }
  Attributes attributes() const override { return {{"vectors", static_cast<std::int64_t>(vectors)}}; }
  Types infer(Inputs inputs) const override;
  bool may_fail() const override { return true; }
  Tensors vjp(const Backward& backward) const override;

  SingularVectors vectors;
};

struct Eig final : MatrixPrimitive {
  Eig(bool is_hermitian, bool with_vectors) : hermitian(is_hermitian), vectors(with_vectors) {}
  std::string_view name() const override { return hermitian ? "eigh" : "eig"; }
  Attributes attributes() const override { return {{"hermitian", hermitian}, {"vectors", vectors}}; }
  Types infer(Inputs inputs) const override;
  bool may_fail() const override { return true; }
  Tensors vjp(const Backward& backward) const override;

  bool hermitian;
  bool vectors;
};

/// The exponential of Float64 or Complex128 matrices, or the logarithm of Complex128 ones.
struct MatrixFunction final : MatrixPrimitive {
  explicit MatrixFunction(bool is_logarithm) : logarithm(is_logarithm) {}
  std::string_view name() const override { return logarithm ? "matrix_log" : "matrix_exp"; }
  Attributes attributes() const override { return {{"logarithm", logarithm}}; }
  Types infer(Inputs inputs) const override { return {inputs[0].type()}; }
  bool may_fail() const override { return true; }
  Tensors vjp(const Backward& backward) const override;

  bool logarithm;
};

}  // namespace ascus
