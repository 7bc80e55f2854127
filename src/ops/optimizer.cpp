#include "ops/optimizer.h"

#include "core/error.h"
#include "core/interpreter.h"
#include "ops/composite.h"
#include "ops/elementwise.h"
#include "ops/view.h"

namespace ascus {
namespace {

void check_like_weight(const Tensor& weight, const Tensors& others, std::string_view op) {
  require_floating(weight, op);
  for (const Tensor& other : others) {
    if (other && other.shape() != weight.shape()) {
      throw ValueError("{}: the weight is {}, but its gradient or state is {}", op, weight.type(),
                       other.type());
    }
  }
}

Tensor as_scalar(const Tensor& coefficient, const Tensor& weight, std::string_view op) {
  if (coefficient.size() != 1)
    throw ValueError("{}: a rate must have one element, but is {}", op, coefficient.type());
  return cast(reshape(coefficient, {}), compute_type(weight.dtype()));
}

/// The operands in the weight's compute type.
Tensors widened(Inputs in) {
  Tensors wide;
  for (const Tensor& operand : in) wide.push_back(cast(operand, compute_type(in[0].dtype())));
  return wide;
}

}  // namespace

Tensors MomentumUpdate::decompose(Inputs inputs) const {
  const Tensors wide = widened(inputs);
  const Tensor& g = wide[2];
  const Tensor& friction = wide[4];
  const Tensor v = friction * wide[1] + g;
  const Tensor step = wide[3] * (nesterov ? g + friction * v : v);
  return {cast(wide[0] - step, inputs[0].dtype()), cast(v, inputs[1].dtype())};
}

Attributes AdamUpdate::attributes() const {
  return {{"beta1", settings.beta1},
          {"beta2", settings.beta2},
          {"epsilon", settings.epsilon},
          {"nesterov", settings.nesterov}};
}

Types AdamUpdate::infer(Inputs inputs) const {
  Types types{inputs[0].type(), inputs[1].type(), inputs[2].type()};
  if (inputs.size() == 6) types.push_back(inputs[5].type());
  return types;
}

Tensors AdamUpdate::decompose(Inputs inputs) const {
  const auto [beta1, beta2, epsilon, nesterov] = settings;
  const Tensors wide = widened(inputs);
  const Tensor& g = wide[3];
  const Tensor m = beta1 * wide[1] + (1 - beta1) * g;
  const Tensor v = beta2 * wide[2] + (1 - beta2) * (g * g);
  const bool amsgrad = inputs.size() == 6;
  const Tensor spread = amsgrad ? maximum(wide[5], v) : v;
  const Tensor step = wide[4] * (nesterov ? beta1 * m + (1 - beta1) * g : m) / (sqrt(spread) + epsilon);
  Tensors results{cast(wide[0] - step, inputs[0].dtype()), cast(m, inputs[1].dtype()),
                  cast(v, inputs[2].dtype())};
  if (amsgrad) results.push_back(cast(spread, inputs[5].dtype()));
  return results;
}

Tensors momentum_update(const Tensor& weight, const Tensor& velocity, const Tensor& gradient,
                        const Tensor& rate, const Tensor& momentum, bool nesterov) {
  constexpr std::string_view kName = "momentum_update";
  check_like_weight(weight, {velocity, gradient}, kName);
  const Tensors operands{weight, velocity, gradient, as_scalar(rate, weight, kName),
                         as_scalar(momentum, weight, kName)};
  return ascus::bind(*std::make_shared<MomentumUpdate>(nesterov), operands);
}

Tensors adam_update(const Tensor& weight, const Tensor& mean, const Tensor& variance,
                    const Tensor& max_variance, const Tensor& gradient, const Tensor& rate,
                    const AdamSettings& settings) {
  constexpr std::string_view kName = "adam_update";
  check_like_weight(weight, {mean, variance, max_variance, gradient}, kName);
  Tensors operands{weight, mean, variance, gradient, as_scalar(rate, weight, kName)};
  if (max_variance) operands.push_back(max_variance);
  return ascus::bind(*std::make_shared<AdamUpdate>(settings), operands);
}

}  // namespace ascus
