#include "ops/normalization.h"

#include "core/error.h"
#include "core/interpreter.h"
#include "ops/composite.h"
#include "ops/creation.h"
#include "ops/elementwise.h"
#include "ops/neural.h"
#include "ops/reduce.h"
#include "ops/view.h"

namespace ascus {
namespace {

/// Every axis but the channels.
Axes sample_axes(const Tensor& x) {
  Axes axes = all_axes(x.shape().size());
  axes.erase_at(1);
  return axes;
}

/// A vector with one entry per channel, shaped and cast to combine with `x`.
Tensor per_channel(const Tensor& vector, const Tensor& x) {
  Shape shape(x.shape().size(), 1);
  shape[1] = x.dim(1);
  return reshape(cast(vector, x.dtype()), shape);
}

Tensor as_vector(const Tensor& channels, DType dtype) {
  return cast(reshape(channels, {channels.size()}), dtype);
}

void check_channels(Inputs operands) {
  const Tensor& x = operands[0];
  require_floating(x, "batch_norm");
  if (x.rank() < 2)
    throw ValueError("batch_norm: the input must be [batch, channels, ...], but is {}", x.type());
  for (const Tensor& vector : operands.subspan(1)) {
    require_floating(vector, "batch_norm");
    if (vector.shape() != Shape{x.dim(1)}) {
      throw ValueError("batch_norm: the input {} has {} channels, but a parameter is {}", x.type(), x.dim(1),
                       vector.type());
    }
  }
}

/// Each channel's mean and variance, from one pass over the data. The sums are taken about the mean of a
/// sixteenth of the batch. That lies within four deviations of the true mean, so little is lost to
/// cancellation.
Tensors moments(const Tensor& x) {
  const Axes axes = sample_axes(x);
  const Tensor rough = stop_gradient(mean(narrow(x, 0, 0, (x.dim(0) + 15) / 16), axes, true));
  const Tensor origin = where(isfinite(rough), rough, scalar_like(x, 0));
  const Tensor count = size_as_scalar(element_count(select(x.shape(), axes)), x.dtype());
  const Tensor shifted = x - origin;
  const Tensor total = sum(shifted, axes, true);
  const Tensor squares = sum(square(shifted), axes, true);
  const Tensor offset = total / count;
  return {as_vector(origin + offset, x.dtype()), as_vector(abs(squares / count - square(offset)), x.dtype())};
}

/// (x, gamma, beta, mean, variance)
Tensor normalize_channels(Inputs in, double epsilon) {
  const Tensor x = widen(in[0]);
  const Tensor scale = per_channel(in[1], x) * rsqrt(per_channel(in[4], x) + epsilon);
  return cast((x - per_channel(in[3], x)) * scale + per_channel(in[2], x), in[0].dtype());
}

/// (x, gamma, beta, mean, variance, cotangent). Two passes over the data, where the derivative of
/// the decomposition takes three.
Tensors batch_norm_gradients(Inputs in, double epsilon) {
  const Tensor x = widen(in[0]);
  const Tensor g = widen(in[5]);
  const Axes axes = sample_axes(x);
  const Tensor count = size_as_scalar(element_count(select(x.shape(), axes)), x.dtype());
  const Tensor centered = x - per_channel(in[3], x);
  const Tensor inverse_deviation = rsqrt(per_channel(in[4], x) + epsilon);
  const Tensor total = sum(g, axes, true);
  const Tensor correlation = sum(g * centered, axes, true) * inverse_deviation;
  const Tensor residual = g - total / count - centered * (correlation * inverse_deviation / count);
  return {cast(residual * (per_channel(in[1], x) * inverse_deviation), in[0].dtype()),
          as_vector(correlation, in[1].dtype()), as_vector(total, in[2].dtype())};
}

/// (x, gamma, beta, and the moments of that same x). Its derivative in x includes what passes through the
/// moments. It is apart from them so that a tape need not keep its result.
struct BatchNorm final : Composite {
  explicit BatchNorm(double floor) : epsilon(floor) {}
  std::string_view name() const override { return "batch_norm"; }
  Attributes attributes() const override { return {{"epsilon", epsilon}}; }
  Types infer(Inputs inputs) const override { return {inputs[0].type()}; }
  Tensors decompose(Inputs inputs) const override { return {normalize_channels(inputs, epsilon)}; }

  Tensors vjp(const Backward& backward) const override {
    Tensors operands(backward.inputs.begin(), backward.inputs.end());
    operands.push_back(backward.cotangent());
    Tensors gradients = composite("batch_norm_gradient", attributes(), operands,
                                  [floor = epsilon](Inputs in) { return batch_norm_gradients(in, floor); });
    gradients.resize(backward.inputs.size());
    return gradients;
  }

  double epsilon;
};

}  // namespace

Tensors BatchMoments::decompose(Inputs inputs) const { return moments(widen(inputs[0])); }

bool is_batch_norm(const Primitive& primitive) {
  return dynamic_cast<const BatchNorm*>(&primitive) != nullptr;
}

Tensors batch_norm_training(const Tensor& x, const Tensor& gamma, const Tensor& beta, double epsilon) {
  check_channels(Tensors{x, gamma, beta});
  const Tensors statistics = ascus::bind(*std::make_shared<BatchMoments>(), {&x, 1});
  return {apply<BatchNorm>({x, gamma, beta, statistics[0], statistics[1]}, epsilon), statistics[0],
          statistics[1]};
}

Tensor batch_norm_inference(const Tensor& x, const Tensor& gamma, const Tensor& beta, const Tensor& mean,
                            const Tensor& variance, double epsilon) {
  const Tensors operands{x, gamma, beta, mean, variance};
  check_channels(operands);
  return composite("batch_norm_inference", {{"epsilon", epsilon}}, operands,
                   [epsilon](Inputs in) -> Tensors { return {normalize_channels(in, epsilon)}; })[0];
}

}  // namespace ascus
