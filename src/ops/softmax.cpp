#include "core/error.h"
#include "core/interpreter.h"
#include "ops/composite.h"
#include "ops/creation.h"
#include "ops/elementwise.h"
#include "ops/gather_family.h"
#include "ops/neural.h"
#include "ops/neural_family.h"
#include "ops/reduce.h"

namespace ascus {
namespace {

/// Subtracting the peak keeps exponentials from overflowing, and cancels out of every result.
Tensor peak(const Tensor& x, std::int64_t axis) {
  return x.dim(axis) == 0 ? scalar_like(x, 0) : stop_gradient(amax(x, {axis}, true));
}

/// The logarithm of the softmax is `shifted - log_total`.
struct Logarithms {
  Logarithms(const Tensor& x, std::int64_t axis)
      : top(peak(x, axis)), shifted(x - top), log_total(log(sum(exp(shifted), {axis}, true))) {}

  Tensor top;
  Tensor shifted;
  Tensor log_total;
};

Tensors dense_cross_entropy(Inputs in) {
  const Logarithms logs(widen(in[0]), in[0].rank() - 1);
  return {cast(sum(cast(in[1], logs.top.dtype()) * (logs.log_total - logs.shifted), {-1}), in[0].dtype())};
}

}  // namespace

Tensors Softmax::decompose(Inputs inputs) const {
  const Tensor x = widen(inputs[0]);
  if (logarithmic) {
    const Logarithms logs(x, axis);
    return {cast(logs.shifted - logs.log_total, inputs[0].dtype())};
  }
  const Tensor powers = exp(x - peak(x, axis));
  return {cast(powers / sum(powers, {axis}, true), inputs[0].dtype())};
}

Tensors Softmax::vjp(const Backward& backward) const {
  return {apply<SoftmaxGradient>({backward.outputs[0], backward.cotangent()}, axis, logarithmic)};
}

Tensors SoftmaxGradient::decompose(Inputs inputs) const {
  const Tensor y = widen(inputs[0]);
  const Tensor g = widen(inputs[1]);
  return {cast(logarithmic ? g - exp(y) * sum(g, {axis}, true) : y * (g - sum(g * y, {axis}, true)),
               inputs[0].dtype())};
}

Types CrossEntropy::infer(Inputs inputs) const {
  Shape kept = inputs[1].shape();
  kept.push_back(1);
  return {{inputs[0].dtype(), inputs[1].shape()}, {compute_type(inputs[0].dtype()), kept}};
}

Tensors CrossEntropy::decompose(Inputs inputs) const {
  const Tensor x = widen(inputs[0]);
  const std::int64_t last = x.rank() - 1;
  const Logarithms logs(x, last);
  const Tensor picked = apply<Gather>({x, expand_dims(inputs[1], -1)}, Indexing{last, last, false});
  return {cast(squeeze(logs.log_total - (picked - logs.top), {last}), inputs[0].dtype()),
          logs.log_total + logs.top};
}

Tensors CrossEntropy::vjp(const Backward& backward) const {
  if (backward.cotangents[1]) return {};
  return {apply<CrossEntropyGradient>(
              {backward.inputs[0], backward.inputs[1], backward.outputs[1], backward.cotangent()}),
          {}};
}

Tensors CrossEntropyGradient::decompose(Inputs inputs) const {
  const Tensor x = widen(inputs[0]);
  const Tensor miss = exp(x - inputs[2]) - cast(one_hot(inputs[1], x.dim(-1)), x.dtype());
  return {cast(miss * expand_dims(widen(inputs[3]), -1), inputs[0].dtype())};
}

Tensor softmax(const Tensor& x, std::int64_t axis) {
  require_floating(x, "softmax");
  return apply<Softmax>({x}, normalize_axis(axis, x.rank(), "softmax"), false);
}

Tensor log_softmax(const Tensor& x, std::int64_t axis) {
  require_floating(x, "log_softmax");
  return apply<Softmax>({x}, normalize_axis(axis, x.rank(), "log_softmax"), true);
}

Tensor softmax_cross_entropy(const Tensor& logits, const Tensor& labels, bool sparse) {
  constexpr std::string_view kName = "softmax_cross_entropy";
  require_floating(logits, kName);
  if (logits.rank() == 0 || logits.dim(-1) == 0) {
    throw ValueError("{}: the logits {} have no axis of classes", kName, logits.type());
  }
  if (sparse ? !is_integer(labels.dtype()) : !is_floating(labels.dtype())) {
    throw TypeError("{}: with sparse={} the labels must be {}, but they are {}", kName,
                    sparse ? "True" : "False", sparse ? "integer class numbers" : "floating probabilities",
                    labels.type());
  }
  const Shape expected = logits.shape().slice(0, logits.shape().size() - (sparse ? 1 : 0));
  if (labels.shape() != expected) {
    throw ValueError("{}: the logits {} need labels of shape {}, but got {}", kName, logits.type(), expected,
                     labels.type());
  }
  if (sparse) return apply<CrossEntropy>({logits, cast(labels, DType::Int64)});
  return composite(kName, {}, Tensors{logits, labels}, dense_cross_entropy)[0];
}

}  // namespace ascus
