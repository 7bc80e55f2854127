#include "ops/losses.h"

#include "core/interpreter.h"
#include "ops/composite.h"
#include "ops/elementwise.h"
#include "ops/nonlinearities.h"

namespace ascus {

Tensors SmoothL1::decompose(Inputs inputs) const {
  const Tensor difference = widen(inputs[0]) - widen(inputs[1]);
  const Tensor error = is_inexact(difference.dtype()) ? difference : cast(difference, DType::Float32);
  const Tensor size = abs(error);
  if (width == 0) return {size};
  const Tensor is_near = less(size, scalar_like(size, width));
  // A huge error must not reach the parabola, whose slope there would be infinite.
  const Tensor near = where(is_near, error, scalar_like(error, 0));
  return {where(is_near, square(near) * (0.5 / width), size - width / 2)};
}

Tensor smooth_l1(const Tensor& x, const Tensor& target, double width) {
  return apply<SmoothL1>({x, target}, width);
}

Tensor logistic_loss(const Tensor& x, const Tensor& target, const Tensor& positive_weight) {
  Tensors operands{x, target};
  if (positive_weight) operands.push_back(positive_weight);
  return composite("logistic_loss", {}, operands, [](Inputs in) -> Tensors {
    const Tensor logit = widen(in[0]);
    const Tensor truth = cast(in[1], logit.dtype());
    const Tensor positive = in.size() == 3 ? truth * cast(in[2], logit.dtype()) : truth;
    return {(1 - truth) * softplus(logit) - positive * logsigmoid(logit)};
  })[0];
}

}  // namespace ascus
