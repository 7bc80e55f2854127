#include "core/error.h"
#include "core/interpreter.h"
#include "ops/composite.h"
#include "ops/creation.h"
#include "ops/dot.h"
#include "ops/elementwise.h"
#include "ops/gather_family.h"
#include "ops/neural.h"
#include "ops/reduce.h"

namespace ascus {
namespace {

/// Subtracting the peak keeps exponentials from overflowing, and cancels out of every result.
Tensor peak(const Tensor& x, std::int64_t axis) {
  return x.dim(axis) == 0 ? scalar_like(x, 0) : stop_gradient(amax(x, {axis}, true));
}

/// Returns the losses, and each row's log-sum-exp for the derivative.
Tensors cross_entropy(const Tensor& logits, const Tensor& labels, bool sparse) {
  const Tensor x = widen(logits);
  const std::int64_t last = x.rank() - 1;
  const Tensor top = peak(x, last);
  const Tensor log_total = log(sum(exp(x - top), {last}, true));
  Tensor losses;
  if (sparse) {
    const Tensor classes = expand_dims(cast(labels, DType::Int64), -1);
    const Tensor picked = apply<Gather>({x, classes}, Indexing{last, last, false});
    losses = squeeze(log_total - (picked - top), {last});
  } else {
    losses = sum(cast(labels, x.dtype()) * (log_total - (x - top)), {last});
  }
  return {cast(losses, logits.dtype()), log_total + top};
}

Tensors sparse_cross_entropy_derivative(const Backward& backward) {
  if (backward.cotangents[1]) return {};
  const Tensors operands{backward.inputs[0], backward.inputs[1], backward.outputs[1], backward.cotangent()};
  const Tensors gradient =
      composite("softmax_cross_entropy_gradient", {}, operands, [](Inputs in) -> Tensors {
        const Tensor x = widen(in[0]);
        const Tensor miss = exp(x - in[2]) - cast(one_hot(in[1], x.dim(-1)), x.dtype());
        return {cast(miss * expand_dims(widen(in[3]), -1), in[0].dtype())};
      });
  return {gradient[0], {}};
}

}  // namespace

Tensor softmax(const Tensor& x, std::int64_t axis) {
  require_floating(x, "softmax");
  const std::int64_t along = normalize_axis(axis, x.rank(), "softmax");
  const auto forward = [along](Inputs in) -> Tensors {
    const Tensor powers = exp(widen(in[0]) - peak(widen(in[0]), along));
    return {cast(powers / sum(powers, {along}, true), in[0].dtype())};
  };
  const auto gradient = [along](Inputs in) -> Tensors {
    const Tensor y = widen(in[0]);
    const Tensor g = widen(in[1]);
    return {cast(y * (g - sum(g * y, {along}, true)), in[0].dtype())};
  };
  return composite("softmax", {{"axis", along}}, {&x, 1}, forward, [=](const Backward& b) {
    return composite("softmax_gradient", {{"axis", along}}, Tensors{b.outputs[0], b.cotangent()}, gradient);
  })[0];
}

Tensor log_softmax(const Tensor& x, std::int64_t axis) {
  require_floating(x, "log_softmax");
  const std::int64_t along = normalize_axis(axis, x.rank(), "log_softmax");
  const auto forward = [along](Inputs in) -> Tensors {
    const Tensor shifted = widen(in[0]) - peak(widen(in[0]), along);
    return {cast(shifted - log(sum(exp(shifted), {along}, true)), in[0].dtype())};
  };
  const auto gradient = [along](Inputs in) -> Tensors {
    const Tensor g = widen(in[1]);
    return {cast(g - exp(widen(in[0])) * sum(g, {along}, true), in[0].dtype())};
  };
  return composite("log_softmax", {{"axis", along}}, {&x, 1}, forward, [=](const Backward& b) {
    return composite("log_softmax_gradient", {{"axis", along}}, Tensors{b.outputs[0], b.cotangent()},
                     gradient);
  })[0];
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
  return composite(
      kName, {{"sparse", sparse}}, Tensors{logits, labels},
      [sparse](Inputs in) { return cross_entropy(in[0], in[1], sparse); },
      sparse ? sparse_cross_entropy_derivative : nullptr)[0];
}

Tensor attention(const Tensor& query, const Tensor& key, const Tensor& value, const Tensor& mask,
                 double scale) {
  require_floating(query, "attention");
  if (key.dtype() != query.dtype() || value.dtype() != query.dtype()) {
    throw TypeError("attention: the query {}, key {} and value {} must have one dtype", query.type(),
                    key.type(), value.type());
  }
  Tensors operands{query, key, value};
  if (mask) {
    require_floating(mask, "attention");
    operands.push_back(mask);
  }
  return composite("attention", {{"scale", scale}}, operands, [scale](Inputs in) -> Tensors {
    Tensor scores = matmul(widen(in[0]), swapaxes(widen(in[1]), -1, -2)) * scale;
    if (in.size() == 4) scores = scores + cast(in[3], scores.dtype());
    return {cast(matmul(softmax(scores, -1), widen(in[2])), in[0].dtype())};
  })[0];
}

}  // namespace ascus
