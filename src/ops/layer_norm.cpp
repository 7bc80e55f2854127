#include "core/error.h"
#include "core/interpreter.h"
#include "ops/composite.h"
#include "ops/elementwise.h"
#include "ops/neural.h"
#include "ops/neural_family.h"
#include "ops/reduce.h"

namespace ascus {
namespace {

struct Standardized {
  Standardized(const Tensor& x, const Axes& axes, double epsilon) {
    const Tensor centered = x - mean(x, axes, true);
    inverse_deviation = rsqrt(mean(square(centered), axes, true) + epsilon);
    value = centered * inverse_deviation;
  }

  Tensor value;
  Tensor inverse_deviation;
};

}  // namespace

Tensors LayerNorm::decompose(Inputs inputs) const {
  const Tensor z = Standardized(widen(inputs[0]), axes, epsilon).value;
  return {cast(z * cast(inputs[1], z.dtype()) + cast(inputs[2], z.dtype()), inputs[0].dtype())};
}

Tensors LayerNorm::vjp(const Backward& backward) const {
  Tensors operands(backward.inputs.begin(), backward.inputs.end());
  operands.push_back(backward.cotangent());
  return ascus::bind(*std::make_shared<LayerNormGradient>(axes, epsilon), operands);
}

Tensors LayerNormGradient::decompose(Inputs inputs) const {
  const auto [z, inverse_deviation] = Standardized(widen(inputs[0]), axes, epsilon);
  const Tensor g = widen(inputs[3]);
  const Tensor of_z = g * cast(inputs[1], g.dtype());
  const Tensor of_x = (of_z - mean(of_z, axes, true) - z * mean(of_z * z, axes, true)) * inverse_deviation;
  return {cast(of_x, inputs[0].dtype()), cast(sum_to(g * z, inputs[1].shape()), inputs[1].dtype()),
          cast(sum_to(g, inputs[2].shape()), inputs[2].dtype())};
}

Tensor layer_norm(const Tensor& x, const Tensor& gamma, const Tensor& beta, std::int64_t begin_axis,
                  double epsilon) {
  require_floating(x, "layer_norm");
  for (const Tensor& parameter : {gamma, beta}) {
    if (broadcast_shapes(parameter.shape(), x.shape()) != x.shape()) {
      throw ValueError("layer_norm: the parameter {} does not match the last axes of the input {}",
                       parameter.type(), x.type());
    }
  }
  const std::int64_t begin = normalize_axis(begin_axis, x.rank(), "layer_norm");
  return apply<LayerNorm>({x, gamma, beta}, all_axes(x.shape().size()).slice(begin, x.shape().size()),
                          epsilon);
}

}  // namespace ascus
