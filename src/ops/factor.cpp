#include "ops/factor.h"

#include <algorithm>

#include "core/interpreter.h"
#include "ops/assembly.h"
#include "ops/creation.h"
#include "ops/dot.h"
#include "ops/elementwise.h"
#include "ops/order.h"
#include "ops/solve.h"
#include "ops/view.h"

namespace ascus {
namespace {

using matrices::adjoint;
using matrices::columns_from;
using matrices::each;
using matrices::first_columns;
using matrices::first_rows;
using matrices::identity_like;
using matrices::rows_from;
using matrices::strictly_lower;
using matrices::upper;

Dim shorter_side(const Tensor& a) { return std::min(a.dim(-2), a.dim(-1)); }

/// `x u^-H`, from the upper triangle of `u`.
Tensor over_adjoint(const Tensor& x, const Tensor& u) {
  return adjoint(triangular_solve(u, adjoint(x), false, false));
}

/// The Hermitian matrix that has the lower triangle of `x`.
Tensor mirrored(const Tensor& x) {
  const Tensor below = strictly_lower(x);
  return below + adjoint(below) + matrices::diagonal_matrix(real(matrices::diagonal_of(x)));
}

Tensor unit_lower(const Tensor& x) { return strictly_lower(x) + identity_like(x); }

/// The gradient of `l u` from that of its packed factors. What sticks out of the square is a triangular
/// solve.
Tensor lu_gradient(const Tensor& packed, const Tensor& g) {
  const Dim k = shorter_side(packed);
  const Tensor factors = first_columns(first_rows(packed, k), k);
  const auto under_l = [&](const Tensor& x) { return triangular_solve(adjoint(factors), x, false, true); };
  const auto of_square = [&](const Tensor& of_factors) {
    const Tensor inner = strictly_lower(matmul(adjoint(unit_lower(factors)), of_factors)) +
                         upper(matmul(of_factors, adjoint(upper(factors))));
    return over_adjoint(under_l(inner), factors);
  };
  if (packed.dim(-1) > k) {
    const Tensor right = under_l(columns_from(g, k));
    const Tensor through = strictly_lower(matmul(right, adjoint(columns_from(packed, k))));
    return concatenate(Tensors{of_square(first_columns(g, k) - through), right}, -1);
  }
  if (packed.dim(-2) > k) {
    const Tensor below = over_adjoint(rows_from(g, k), factors);
    const Tensor through = upper(matmul(adjoint(rows_from(packed, k)), below));
    return concatenate(Tensors{of_square(first_rows(g, k) - through), below}, -2);
  }
  return of_square(g);
}

/// The columns of a wide matrix beyond its square do not shape `q`: they are only multiplied by it.
Tensor qr_gradient(const Tensor& q, const Tensor& r, const Tensor& of_q, const Tensor& of_r) {
  const Dim k = r.dim(-2);
  if (r.dim(-1) > k) {
    const Tensor of_rest = columns_from(of_r, k);
    const Tensor through = matmul(matmul(q, columns_from(r, k)), adjoint(of_rest));
    const Tensor of_square = qr_gradient(q, first_columns(r, k), of_q + through, first_columns(of_r, k));
    return concatenate(Tensors{of_square, matmul(q, of_rest)}, -1);
  }
  return over_adjoint(of_q + matmul(q, mirrored(matmul(r, adjoint(of_r)) - matmul(adjoint(of_q), q))), r);
}

/// The upper triangular `t` for which the product of the reflectors `v` is `1 - v t v^H`.
Tensor coupling(const Tensor& v, const Tensor& scales) {
  const Tensor overlaps = expand_dims(scales, -1) * matmul(adjoint(v), v);
  return triangular_solve(overlaps, matrices::diagonal_matrix(scales), false, true);
}

}  // namespace

Tensors Cholesky::vjp(const Backward& backward) const {
  const Tensor u = adjoint(backward.outputs[0]);
  const Tensor inner = mirrored(matmul(u, backward.cotangent())) * 0.5;
  return {over_adjoint(triangular_solve(u, inner, false, false), u)};
}

Types Lu::infer(Inputs inputs) const {
  return {inputs[0].type(), {DType::Int32, each(inputs[0], {shorter_side(inputs[0])})}};
}

Tensors Lu::vjp(const Backward& backward) const {
  const Tensor& packed = backward.outputs[0];
  const Tensor order = row_order(backward.outputs[1], packed.dim(-2));
  return {matrices::rows_in_order(lu_gradient(packed, cotangent_of(backward, 0)),
                                  argsort(order, -1, false, packed.dim(-2)))};
}

Types Qr::infer(Inputs inputs) const {
  const Tensor& a = inputs[0];
  return {{a.dtype(), each(a, {a.dim(-2), shorter_side(a)})},
          {a.dtype(), each(a, {shorter_side(a), a.dim(-1)})}};
}

Tensors Qr::vjp(const Backward& backward) const {
  return {qr_gradient(backward.outputs[0], backward.outputs[1], cotangent_of(backward, 0),
                      cotangent_of(backward, 1))};
}

Types HouseholderQr::infer(Inputs inputs) const {
  return {inputs[0].type(), {inputs[0].dtype(), each(inputs[0], {shorter_side(inputs[0])})}};
}

/// The reflectors are the lower factor of `1 - q`, and their scales the diagonal of the upper one.
Tensors HouseholderQr::vjp(const Backward& backward) const {
  const Tensor& packed = backward.outputs[0];
  const Tensor& scales = backward.outputs[1];
  const Dim k = scales.dim(-1);
  const Tensor v = unit_lower(first_columns(packed, k));
  const Tensor u = matmul(coupling(v, scales), adjoint(first_rows(v, k)));
  const Tensor ones = identity_like(v);
  // A reflector that is skipped has the scale zero, and no derivative to divide by it.
  const Tensor skipped = expand_dims(cast(matrices::is_zero(scales), v.dtype()), -2);
  const Tensor factors = strictly_lower(v) + matmul(ones, u) + ones * skipped;
  const Tensor g = cotangent_of(backward, 0);
  const Tensor of_factors =
      strictly_lower(first_columns(g, k)) + ones * expand_dims(cotangent_of(backward, 1), -2);
  return {qr_gradient(ones - matmul(v, u), upper(first_rows(packed, k)), -lu_gradient(factors, of_factors),
                      upper(first_rows(g, k)))};
}

Tensor cholesky(const Tensor& a) {
  return cast(apply<Cholesky>({matrices::square(a, "cholesky")}), a.dtype());
}

Tensors lu(const Tensor& a) {
  return matrices::rounded_like(ascus::bind(*std::make_shared<Lu>(), Tensors{matrices::general(a, "lu")}), a);
}

Tensors qr(const Tensor& a, bool complete) {
  const Tensor wide = matrices::general(a, "qr");
  if (!complete || a.dim(-2) <= a.dim(-1))
    return matrices::rounded_like(ascus::bind(*std::make_shared<Qr>(), Tensors{wide}), a);
  const Tensors packed = householder_qr(wide);
  const Tensor ones = identity_like(Tensor::placeholder({wide.dtype(), each(a, {a.dim(-2), a.dim(-2)})}));
  return matrices::rounded_like({reflected(packed[0], packed[1], ones, false), upper(packed[0])}, a);
}

Tensors householder_qr(const Tensor& a) {
  return matrices::rounded_like(
      ascus::bind(*std::make_shared<HouseholderQr>(), Tensors{matrices::general(a, "geqrf")}), a);
}

Tensor reflected(const Tensor& reflectors, const Tensor& scales, const Tensor& b, bool by_adjoint) {
  const Tensor v = unit_lower(first_columns(matrices::general(reflectors, "reflected"), scales.dim(-1)));
  const Tensor t = coupling(v, widen(scales));
  const Tensor wide = widen(b);
  return cast(wide - matmul(v, matmul(by_adjoint ? adjoint(t) : t, matmul(adjoint(v), wide))), b.dtype());
}

}  // namespace ascus
