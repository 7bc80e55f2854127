#include <cmath>
#include <numbers>

#include "core/interpreter.h"
#include "ops/composite.h"
#include "ops/elementwise.h"
#include "ops/neural.h"
#include "ops/neural_family.h"
#include "ops/nonlinearities.h"

namespace ascus {
namespace {

/// This far out the gate is fully shut or open, so it stands in for an infinity that would meet a zero.
constexpr double kSaturated = 50;

/// The normal distribution function, or its approximation (Hendrycks and Gimpel, 2016).
Tensor gate(const Tensor& x, bool approximate) {
  return 0.5 + 0.5 * (approximate ? tanh(x * (Gelu::kLinear + Gelu::kCubic * (x * x)))
                                  : erf(x * (1 / std::numbers::sqrt2)));
}

}  // namespace

Tensors Gelu::decompose(Inputs inputs) const {
  const Tensor wide = widen(inputs[0]);
  const Tensor x = clamp(wide, scalar_like(wide, -kSaturated), {});
  return {cast(x * gate(x, approximate), inputs[0].dtype())};
}

Tensors Gelu::vjp(const Backward& backward) const {
  return {apply<GeluGradient>({backward.inputs[0], backward.cotangent()}, approximate)};
}

Tensors GeluGradient::decompose(Inputs inputs) const {
  const Tensor wide = widen(inputs[0]);
  const Tensor x = clamp(wide, scalar_like(wide, -kSaturated), scalar_like(wide, kSaturated));
  const Tensor open = gate(x, approximate);
  const Tensor density = approximate ? open * (1 - open) * (2 * Gelu::kLinear + 6 * Gelu::kCubic * (x * x))
                                     : exp(-0.5 * (x * x)) * (Gelu::kLinear / 2);
  return {cast(widen(inputs[1]) * (open + x * density), inputs[0].dtype())};
}

Tensor gelu(const Tensor& x, bool approximate) {
  require_floating(x, "gelu");
  return apply<Gelu>({x}, approximate);
}

}  // namespace ascus
