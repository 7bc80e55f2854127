#pragma once

#include "ops/matrices.h"

// Triangular factorizations, in LAPACK's formats. A matrix that holds a NaN has factors that are all NaN.
namespace ascus {

/// The lower triangular `l` for which `l l^H = a`, from the lower triangle of `a`. A matrix that is not
/// positive definite is a RuntimeError when the op runs. The gradient is Hermitian, as `a` must be.
Tensor cholesky(const Tensor& a);
/// `l` below the diagonal and `u` from it up, and the Int32 pivots, which count from zero.
Tensors lu(const Tensor& a);
/// `q` and `r`; with `complete`, `q` is square.
Tensors qr(const Tensor& a, bool complete);
/// `r` from the diagonal up with the reflectors of `q` below it, and their scales.
Tensors householder_qr(const Tensor& a);
/// `q b` or `q^H b`, for the square `q` that is the product of reflectors as `householder_qr` gives them.
Tensor reflected(const Tensor& reflectors, const Tensor& scales, const Tensor& b, bool by_adjoint);

struct Cholesky final : MatrixPrimitive {
  std::string_view name() const override { return "cholesky"; }
  Types infer(Inputs inputs) const override { return {inputs[0].type()}; }
  bool may_fail() const override { return true; }
  Tensors vjp(const Backward& backward) const override;
};

struct Lu final : MatrixPrimitive {
  std::string_view name() const override { return "lu"; }
  Types infer(Inputs inputs) const override;
  Tensors vjp(const Backward& backward) const override;
};

/// The reduced form.
struct Qr final : MatrixPrimitive {
  std::string_view name() const override { return "qr"; }
  Types infer(Inputs inputs) const override;
  Tensors vjp(const Backward& backward) const override;
};

struct HouseholderQr final : MatrixPrimitive {
  std::string_view name() const override { return "householder_qr"; }
  Types infer(Inputs inputs) const override;
  Tensors vjp(const Backward& backward) const override;
};

}  // namespace ascus
