#include "ops/spectral.h"

#include <algorithm>

#include "core/error.h"
#include "core/interpreter.h"
#include "ops/assembly.h"
#include "ops/batching.h"
#include "ops/creation.h"
#include "ops/dot.h"
#include "ops/elementwise.h"
#include "ops/reduce.h"
#include "ops/solve.h"

namespace ascus {
namespace {

using matrices::adjoint;
using matrices::diagonal_matrix;
using matrices::diagonal_of;
using matrices::each;
using matrices::first_columns;
using matrices::reciprocal_or_zero;

Tensor as_row(const Tensor& values) { return expand_dims(values, -2); }
Tensor as_column(const Tensor& values) { return expand_dims(values, -1); }

/// `1 / (values[j] - values[i])` at (i, j); zero where they are equal, as no rotation is then preferred.
Tensor inverse_gaps(const Tensor& values) { return reciprocal_or_zero(as_row(values) - as_column(values)); }

Tensor skew(const Tensor& x) { return x - adjoint(x); }

/// The gradient of the first `count` columns of a unitary matrix, given that the others stay orthogonal to
/// them by turning as little as they can.
Tensor of_leading(const Tensor& basis, const Tensor& g, Dim count) {
  if (basis.dim(-1) == count) return g;
  const Tensor overlap = matmul(adjoint(matrices::columns_from(g, count)), first_columns(basis, count));
  return first_columns(g, count) - matmul(matrices::columns_from(basis, count), overlap);
}

Tensor svd_gradient(const Tensor& s, const Tensor& u, const Tensor& v, const Tensors& g) {
  const Tensor within_u = matmul(adjoint(u), g[1]);
  const Tensor within_v = matmul(adjoint(v), g[2]);
  const Tensor inverse_s = as_row(reciprocal_or_zero(s));
  // Only the turns that `u` and `v` make together are undefined where singular values are equal.
  const Tensor together = skew(within_u + within_v) * inverse_gaps(s);
  const Tensor apart = skew(within_u - within_v) * reciprocal_or_zero(as_row(s) + as_column(s));
  Tensor left = matmul(u, (together + apart) * 0.5 + diagonal_matrix(g[0]));
  if (u.dim(-2) > u.dim(-1)) left = left + (g[1] - matmul(u, within_u)) * inverse_s;
  Tensor gradient = matmul(left, adjoint(v));
  if (v.dim(-2) == v.dim(-1)) return gradient;
  return gradient + matmul(u * inverse_s, adjoint(g[2] - matmul(v, within_v)));
}

/// (a, absolute, relative). Its own derivative holds where singular values are equal, unlike that of `svd`.
struct PseudoInverse final : Composite {
  std::string_view name() const override { return "pseudo_inverse"; }
  Staging staging() const override { return Staging::Inline; }
  Saves saves() const override { return Saves::Both; }
  Tensors batch(const Batch& batch) const override { return ascus::bind(*this, all_mapped(batch)); }

  Tensors decompose(Inputs inputs) const override {
    const Tensors parts = svd(inputs[0], SingularVectors::Reduced);
    const Tensor& s = parts[0];
    const Tensor largest = narrow(s, -1, 0, std::min(s.dim(-1), Dim(1)));
    const Tensor cutoff = maximum(as_column(inputs[1]), as_column(inputs[2]) * largest);
    const Tensor inverse_s = where(less_equal(s, cutoff), scalar_like(s, 0), reciprocal_or_zero(s));
    return {matmul(parts[2] * as_row(inverse_s), adjoint(parts[1]))};
  }

  /// Golub and Pereyra's formula, bracketed so that no matrix is larger than `a`.
  Tensors vjp(const Backward& backward) const override {
    const bool is_wide = backward.inputs[0].dim(-2) < backward.inputs[0].dim(-1);
    const auto tall = [&](const Tensor& x) { return is_wide ? adjoint(x) : x; };
    const Tensor a = tall(backward.inputs[0]);
    const Tensor p = tall(backward.outputs[0]);
    const Tensor g = tall(backward.cotangent());
    const Tensor across = matmul(adjoint(g), matmul(p, adjoint(p)));
    const Tensor along = matmul(p, adjoint(g));
    const Tensor inner = along - matmul(along, matmul(p, a)) - adjoint(along);
    return {tall(matmul(adjoint(p), inner) + across - matmul(a, matmul(p, across))), {}, {}};
  }
};

Tensors eigen(const Tensor& a, bool hermitian, bool vectors) {
  const auto primitive = std::make_shared<Eig>(hermitian, vectors);
  return matrices::rounded_like(ascus::bind(*primitive, Tensors{matrices::square(a, primitive->name())}), a);
}

Tensor matrix_function(const Tensor& a, bool logarithm) {
  const Tensor checked = matrices::square(a, logarithm ? "matrix_log" : "matrix_exp");
  const Tensor wide = cast(checked, is_complex(a.dtype()) ? DType::Complex128 : DType::Float64);
  return cast(apply<MatrixFunction>({wide}, logarithm), a.dtype());
}

}  // namespace

Types Svd::infer(Inputs inputs) const {
  const Tensor& a = inputs[0];
  const Dim k = std::min(a.dim(-2), a.dim(-1));
  const Type values{real_type(a.dtype()), each(a, {k})};
  if (vectors == SingularVectors::Omitted) return {values};
  const bool full = vectors == SingularVectors::Full;
  return {values,
          {a.dtype(), each(a, {a.dim(-2), full ? a.dim(-2) : k})},
          {a.dtype(), each(a, {full ? a.dim(-1) : k, a.dim(-1)})}};
}

Tensors Svd::vjp(const Backward& backward) const {
  if (vectors == SingularVectors::Omitted) {
    const Tensors parts = svd(backward.inputs[0], SingularVectors::Reduced);
    return {matmul(parts[1] * as_row(backward.cotangent()), adjoint(parts[2]))};
  }
  const Tensor& s = backward.outputs[0];
  const Tensor& u = backward.outputs[1];
  const Tensor v = adjoint(backward.outputs[2]);
  const Dim k = s.dim(-1);
  return {svd_gradient(s, first_columns(u, k), first_columns(v, k),
                       {cotangent_of(backward, 0), of_leading(u, cotangent_of(backward, 1), k),
                        of_leading(v, adjoint(cotangent_of(backward, 2)), k)})};
}

Types Eig::infer(Inputs inputs) const {
  const Tensor& a = inputs[0];
  const DType complex = real_type(a.dtype()) == DType::Float32 ? DType::Complex64 : DType::Complex128;
  const Type values{hermitian ? real_type(a.dtype()) : complex, each(a, {a.dim(-1)})};
  if (!vectors) return {values};
  return {values, {hermitian ? a.dtype() : complex, a.shape()}};
}

Tensors Eig::vjp(const Backward& backward) const {
  const Tensor v = vectors ? backward.outputs[1] : eigen(backward.inputs[0], hermitian, true)[1];
  Tensor inner = cast(diagonal_matrix(cotangent_of(backward, 0)), v.dtype());
  if (vectors && backward.cotangents[1]) {
    const Tensor within = matmul(adjoint(v), backward.cotangents[1]);
    // Eigenvectors keep their length, so what would stretch them counts for nothing.
    const Tensor turns =
        hermitian ? skew(within) * 0.5 : within - matmul(adjoint(v), v) * as_row(real(diagonal_of(within)));
    inner = inner + turns * inverse_gaps(conj(backward.outputs[0]));
  }
  const Tensor right = matmul(inner, adjoint(v));
  return {cast(hermitian ? matmul(v, right) : solve(adjoint(v), right), backward.inputs[0].dtype())};
}

/// The function of [[x, e], [0, x]] has its derivative at `x`, in the direction `e`, in the upper corner.
Tensors MatrixFunction::vjp(const Backward& backward) const {
  const Tensor x = adjoint(backward.inputs[0]);
  if (x.size() == 0) return Tensors(1);
  // A large direction would call for more squarings or roots than `x` needs, and each loses digits.
  const Tensor largest = amax(abs(stop_gradient(backward.cotangent())), {-2, -1}, true);
  const Tensor scale = maximum(largest, scalar_like(largest, 1));
  const Tensors rows{concatenate(Tensors{x, backward.cotangent() / scale}, -1),
                     concatenate(Tensors{zeros_like(x), x}, -1)};
  const Tensor blocks = apply<MatrixFunction>({concatenate(rows, -2)}, logarithm);
  return {matrices::columns_from(matrices::first_rows(blocks, x.dim(-1)), x.dim(-1)) * scale};
}

Tensors svd(const Tensor& a, SingularVectors vectors) {
  Tensors parts = ascus::bind(*std::make_shared<Svd>(vectors), Tensors{matrices::general(a, "svd")});
  if (vectors != SingularVectors::Omitted) parts[2] = copy(adjoint(parts[2]));
  return matrices::rounded_like(std::move(parts), a);
}

Tensors eigh(const Tensor& a, bool vectors) { return eigen(a, true, vectors); }

Tensors eig(const Tensor& a, bool vectors) { return eigen(a, false, vectors); }

Tensor pseudo_inverse(const Tensor& a, const Tensor& absolute, const Tensor& relative) {
  const Tensor wide = matrices::general(a, "pinv");
  const auto per_matrix = [&](const Tensor& x) {
    return broadcast_to(cast(x, real_type(wide.dtype())), matrices::batch_of(a));
  };
  return cast(apply<PseudoInverse>({wide, per_matrix(absolute), per_matrix(relative)}), a.dtype());
}

Tensor matrix_exp(const Tensor& a) { return matrix_function(a, false); }

Tensor matrix_log(const Tensor& a) {
  if (!is_complex(a.dtype())) throw TypeError("matrix_log: expected complex numbers, but got {}", a.type());
  return matrix_function(a, true);
}

}  // namespace ascus
