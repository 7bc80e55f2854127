#include "ops/solve.h"

#include <limits>

#include "core/error.h"
#include "core/interpreter.h"
#include "ops/batching.h"
#include "ops/creation.h"
#include "ops/dot.h"
#include "ops/elementwise.h"
#include "ops/factor.h"
#include "ops/order.h"
#include "ops/reduce.h"

namespace ascus {
namespace {

using matrices::adjoint;

/// The two sides of a system with equal batch axes, in the dtype in which they compute.
Tensors system_of(const Tensor& a, const Tensor& b, std::string_view op) {
  const Tensor left = matrices::square(a, op);
  const Tensor right = matrices::general(b, op);
  if (a.dtype() != b.dtype())
    throw TypeError("{}: the matrix {} and the right side {} differ in dtype", op, a.type(), b.type());
  const std::optional<Shape> batch = broadcast_shapes(matrices::batch_of(a), matrices::batch_of(b));
  if (!batch || a.dim(-1) != b.dim(-2)) {
    throw ValueError(
        "{}: the matrix {} and the right side {} must have as many rows, and batch axes that "
        "broadcast",
        op, a.type(), b.type());
  }
  return {broadcast_to(left, joined(*batch, {a.dim(-2), a.dim(-1)})),
          broadcast_to(right, joined(*batch, {b.dim(-2), b.dim(-1)}))};
}

/// The product of `diagonal`, negated once for each exchange of rows.
Tensor signed_product(const Tensor& diagonal, const Tensor& pivots) {
  return prod(where(equal(pivots, iota(pivots.dim(-1), pivots.dtype())), diagonal, -diagonal), {-1});
}

struct Determinant final : Composite {
  std::string_view name() const override { return "determinant"; }
  Staging staging() const override { return Staging::Inline; }
  Tensors batch(const Batch& batch) const override { return ascus::bind(*this, batch.inputs); }

  Tensors decompose(Inputs inputs) const override {
    const Tensors factored = lu(inputs[0]);
    return {signed_product(matrices::diagonal_of(factored[0]), factored[1])};
  }

  /// The cofactors are the determinant times the inverse, in which a tiny pivot cancels. So a pivot of zero
  /// may be replaced by one as small as a rounding error.
  Tensors vjp(const Backward& backward) const override {
    const Tensor& a = backward.inputs[0];
    if (a.size() == 0) return Tensors(1);
    const double epsilon = real_type(a.dtype()) == DType::Float32 ? std::numeric_limits<float>::epsilon()
                                                                  : std::numeric_limits<double>::epsilon();
    const Tensors factored = lu(a);
    const Tensor size = amax(abs(stop_gradient(a)), {-2});
    const Tensor tiny = where(matrices::is_zero(size), scalar_like(size, epsilon), size) * epsilon;
    const Tensor nudge = matrices::masked(tiny, matrices::is_zero(matrices::diagonal_of(factored[0])));
    const Tensor factors = factored[0] + matrices::diagonal_matrix(nudge);
    const Tensor scale =
        backward.cotangent() * conj(signed_product(matrices::diagonal_of(factors), factored[1]));
    return {reshape(scale, matrices::each(a, {1, 1})) *
            lu_solve(factors, factored[1], matrices::identity_like(a), true)};
  }
};

}  // namespace

Tensors TriangularSolve::vjp(const Backward& backward) const {
  const Tensor of_b = triangular_solve(adjoint(backward.inputs[0]), backward.cotangent(), !lower, unit);
  if (!backward.wanted[0]) return {{}, of_b};
  const Tensor of_a = -matmul(of_b, adjoint(backward.outputs[0]));
  const Tensor inward = lower ? -matrices::heights(of_a) : matrices::heights(of_a);
  return {matrices::masked(of_a, greater_equal(inward, scalar_like(inward, unit ? 1 : 0))), of_b};
}

Tensors Solve::vjp(const Backward& backward) const {
  const Tensor of_b = solve(adjoint(backward.inputs[0]), backward.cotangent());
  return {backward.wanted[0] ? -matmul(of_b, adjoint(backward.outputs[0])) : Tensor(), of_b};
}

Tensor triangular_solve(const Tensor& a, const Tensor& b, bool lower, bool unit, std::string_view op) {
  const Tensors sides = system_of(a, b, op);
  return cast(apply<TriangularSolve>({sides[0], sides[1]}, lower, unit), a.dtype());
}

Tensor solve(const Tensor& a, const Tensor& b, std::string_view op) {
  const Tensors sides = system_of(a, b, op.empty() ? "solve" : op);
  return cast(apply<Solve>({sides[0], sides[1]}, op), a.dtype());
}

Tensor lu_solve(const Tensor& factors, const Tensor& pivots, const Tensor& b, bool of_adjoint) {
  const Tensors sides = system_of(factors, b, "lu_solve");
  if (pivots.shape() != matrices::each(factors, {factors.dim(-1)})) {
    throw ValueError("lu_solve: the factors {} need a pivot for each row, but got {}", factors.type(),
                     pivots.type());
  }
  const Tensor order = row_order(pivots, factors.dim(-1));
  const Tensor packed = of_adjoint ? adjoint(sides[0]) : sides[0];
  const Tensor right = of_adjoint ? sides[1] : matrices::rows_in_order(sides[1], order);
  const Tensor x =
      triangular_solve(packed, triangular_solve(packed, right, true, !of_adjoint), false, of_adjoint);
  return cast(of_adjoint ? matrices::rows_in_order(x, argsort(order, -1, false, order.dim(-1))) : x,
              b.dtype());
}

Tensor row_order(const Tensor& pivots, Dim count) {
  if (!is_integer(pivots.dtype())) throw TypeError("lu: pivots must be integers, but got {}", pivots.type());
  if (pivots.rank() == 0 || pivots.dim(-1) > count)
    throw ValueError("lu: {} cannot be the pivots of a matrix with {} rows", pivots.type(), count);
  return apply<RowOrder>({expand_dims(cast(pivots, DType::Int64), -2)}, count);
}

Tensor determinant(const Tensor& a, std::string_view op) {
  return cast(apply<Determinant>({matrices::square(a, op)}), a.dtype());
}

Tensors log_determinant(const Tensor& a, std::string_view op) {
  const Tensors factored = lu(matrices::square(a, op));
  const Tensor diagonal = matrices::diagonal_of(factored[0]);
  const Tensor sizes = abs(diagonal);
  const Tensor signs =
      is_complex(a.dtype()) ? diagonal * matrices::reciprocal_or_zero(sizes) : sign(diagonal);
  // Adding zero turns a negative zero into the plain one.
  return matrices::rounded_like({signed_product(signs, factored[1]) + 0.0, sum(log(sizes), {-1})}, a);
}

}  // namespace ascus
