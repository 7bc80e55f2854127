#pragma once

#include "core/primitive.h"
#include "ops/dividing.h"

namespace ascus {

/// The elementwise functions that loop or branch too much to be formulas. A back end has a routine for each.
enum class Routine : std::uint8_t {
  // Of real numbers.
  Log2,
  Log10,
  Erfc,
  Erfinv,
  Lgamma,
  Polygamma,
  Zeta,
  Igamma,
  Igammac,
  Betainc,
  BesselI0,
  BesselI1,
  BesselI0e,
  BesselI1e,
  BesselJ0,
  BesselJ1,
  BesselK0,
  BesselK1,
  BesselK0e,
  BesselK1e,
  BesselY0,
  BesselY1,
  NextAfter,
  // Of complex numbers.
  Asin,
  Acos,
  Atan,
  Sinh,
  Cosh,
  Asinh,
  Acosh,
  Atanh,
  JoinRealParts,
  // Of integers.
  Gcd,
  Lcm,
  LeftShift,
  RightShift,
  PopulationCount,
};

/// Where a slope is taken: that of `y = f(x...)` along `x[operand]`.
struct Site {
  Inputs x;
  const Tensor& y;
  std::size_t operand;
};
/// Returns nothing where the slope is zero.
using Slope = Tensor (*)(const Site&);

/// Takes up to three operands of the result's type: Float32, Float64, Complex128, Int64 or UInt64.
struct RoutineCall final : Primitive {
  RoutineCall(Routine called, std::string_view name, Slope rule)
      : routine(called), label(name), slope(rule) {}

  std::string_view name() const override { return label; }
  Attributes attributes() const override { return {{"routine", static_cast<std::int64_t>(routine)}}; }
  Types infer(Inputs inputs) const override { return {inputs[0].type()}; }
  Saves saves() const override { return Saves::Both; }
  bool is_differentiable() const override { return slope != nullptr; }
  Tensors vjp(const Backward& backward) const override;
  Tensors batch(const Batch& batch) const override;
  std::optional<Division> divide(Inputs inputs, const Types& results) const override {
    return divide_aligned(inputs, results);
  }

  Routine routine;
  std::string_view label;
  Slope slope;
};

/// The dtype that the operands are promoted to.
DType common_dtype(std::string_view name, const Tensors& operands);

/// Promotes and broadcasts the operands, and gives a result of their dtype. `name` is a string literal.
Tensor call_routine(Routine routine, std::string_view name, Tensors operands, Slope slope);
/// The same, but integers become Float32 and complex numbers are refused.
Tensor call_real_routine(Routine routine, std::string_view name, Tensors operands, Slope slope);

}  // namespace ascus
