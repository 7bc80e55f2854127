#pragma once

#include "core/primitive.h"
#include "ops/dividing.h"

// Optimizer steps as pure functions: each returns the new weight, then the new state in argument order.
// Rates and coefficients given as tensors have one element. Results keep their operands' dtypes.

namespace ascus {

/// `velocity = momentum * velocity + gradient`, and the weight moves by `rate * velocity`
/// (with `nesterov`, by `rate * (gradient + momentum * velocity)`).
Tensors momentum_update(const Tensor& weight, const Tensor& velocity, const Tensor& gradient,
                        const Tensor& rate, const Tensor& momentum, bool nesterov);

struct AdamSettings {
  double beta1;
  double beta2;
  double epsilon;
  bool nesterov = false;
};

/// The weight moves by `rate * mean / (sqrt(variance) + epsilon)`; `rate` includes any bias correction.
/// `max_variance` is absent except for AMSGrad, where it stands in for `variance` in that formula.
Tensors adam_update(const Tensor& weight, const Tensor& mean, const Tensor& variance,
                    const Tensor& max_variance, const Tensor& gradient, const Tensor& rate,
                    const AdamSettings& settings);

/// (weight, velocity, gradient, rate, momentum)
struct MomentumUpdate final : Composite {
  explicit MomentumUpdate(bool looks_ahead) : nesterov(looks_ahead) {}
  std::string_view name() const override { return "momentum_update"; }
  Attributes attributes() const override { return {{"nesterov", nesterov}}; }
  Types infer(Inputs inputs) const override { return {inputs[0].type(), inputs[1].type()}; }
  Tensors decompose(Inputs inputs) const override;
  std::optional<Division> divide(Inputs inputs, const Types& results) const override {
    return divide_aligned(inputs, results);
  }

  bool nesterov;
};

/// (weight, mean, variance, gradient, rate[, max_variance])
struct AdamUpdate final : Composite {
  explicit AdamUpdate(const AdamSettings& chosen) : settings(chosen) {}
  std::string_view name() const override { return "adam_update"; }
  Attributes attributes() const override;
  Types infer(Inputs inputs) const override;
  Tensors decompose(Inputs inputs) const override;
  std::optional<Division> divide(Inputs inputs, const Types& results) const override {
    return divide_aligned(inputs, results);
  }

  AdamSettings settings;
};

}  // namespace ascus
