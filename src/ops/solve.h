#pragma once

#include <string>

#include "ops/matrices.h"

// Linear systems `a x = b`, whose batch axes broadcast, and determinants. Errors carry the name `op`.
namespace ascus {

/// Reads one triangle of `a`; with `unit`, not its diagonal, which counts as ones.
Tensor triangular_solve(const Tensor& a, const Tensor& b, bool lower, bool unit,
                        std::string_view op = "triangular_solve");
/// A singular matrix is a ValueError when the op runs. With no `op`, its solution is NaN instead.
Tensor solve(const Tensor& a, const Tensor& b, std::string_view op = {});
/// With what `lu` gave for `a`, or for the matrix whose adjoint `a` is.
Tensor lu_solve(const Tensor& factors, const Tensor& pivots, const Tensor& b, bool of_adjoint);

/// The order of `count` rows after row `i` has been exchanged with row `pivots[i]`, for each `i` in turn.
Tensor row_order(const Tensor& pivots, Dim count);

/// Its gradient is right for singular matrices too.
Tensor determinant(const Tensor& a, std::string_view op);
/// The determinant's sign, of magnitude one or zero, and the logarithm of its magnitude.
Tensors log_determinant(const Tensor& a, std::string_view op);

/// (a, b)
struct TriangularSolve final : MatrixPrimitive {
  TriangularSolve(bool is_lower, bool has_unit_diagonal) : lower(is_lower), unit(has_unit_diagonal) {}
  std::string_view name() const override { return "triangular_solve"; }
  Attributes attributes() const override { return {{"lower", lower}, {"unit", unit}}; }
  Types infer(Inputs inputs) const override { return {inputs[1].type()}; }
  Tensors vjp(const Backward& backward) const override;

  bool lower;
  bool unit;
};

/// (a, b)
struct Solve final : MatrixPrimitive {
  explicit Solve(std::string_view op) : caller(op) {}
  std::string_view name() const override { return "solve"; }
  Attributes attributes() const override { return {{"caller", caller}}; }
  Types infer(Inputs inputs) const override { return {inputs[1].type()}; }
  bool may_fail() const override { return !caller.empty(); }
  Tensors vjp(const Backward& backward) const override;

  std::string caller;
};

/// Takes Int64 pivots as matrices of one row, so that the batch axes are known.
struct RowOrder final : MatrixPrimitive {
  explicit RowOrder(std::int64_t rows) : count(rows) {}
  std::string_view name() const override { return "row_order"; }
  Attributes attributes() const override { return {{"count", count}}; }
  Types infer(Inputs inputs) const override { return {{DType::Int64, matrices::each(inputs[0], {count})}}; }
  bool may_fail() const override { return true; }
  bool is_differentiable() const override { return false; }
  Tensors vjp(const Backward& /*backward*/) const override { return Tensors(1); }

  std::int64_t count;
};

}  // namespace ascus
