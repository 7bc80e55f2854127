#pragma once

#include "core/primitive.h"
#include "ops/dividing.h"

// Running results along one axis: element i of a result depends on elements 0 to i, or from i on with
// `reverse`.
namespace ascus {

/// Keeps the dtype, except that Bool gives Int64. So does `cumprod`.
Tensor cumsum(const Tensor& x, std::int64_t axis, bool reverse = false);
Tensor cumprod(const Tensor& x, std::int64_t axis, bool reverse = false);
/// `log(cumsum(exp(x)))`, without overflow.
Tensor logcumsumexp(const Tensor& x, std::int64_t axis);
/// The Int64 position of the largest, or smallest, element so far. NaN wins, and so does the later of equals.
Tensor running_extreme_positions(const Tensor& x, std::int64_t axis, bool largest);

/// (terms) or (terms, factors): y[i] = factors[i] * y[i - 1] + terms[i], from y[0] = terms[0]. Its derivative
/// is the same recurrence run backwards. It has kernels for Float32, Float64, the complex types and Int64.
struct Recurrence final : Primitive {
  Recurrence(std::int64_t along, bool backwards) : axis(along), reverse(backwards) {}
  std::string_view name() const override { return "recurrence"; }
  Attributes attributes() const override { return {{"axis", axis}, {"reverse", reverse}}; }
  Types infer(Inputs inputs) const override { return {inputs[0].type()}; }
  Saves saves() const override { return Saves::Both; }
  Tensors vjp(const Backward& backward) const override;
  Tensors batch(const Batch& batch) const override;
  std::optional<Division> divide(Inputs inputs, const Types& results) const override {
    return divide_aligned(inputs, results, {axis});
  }

  std::int64_t axis;
  bool reverse;
};

}  // namespace ascus
