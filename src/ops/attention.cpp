#include "ops/attention.h"

#include "core/error.h"
#include "core/interpreter.h"
#include "ops/assembly.h"
#include "ops/composite.h"
#include "ops/dividing.h"
#include "ops/dot.h"
#include "ops/elementwise.h"
#include "ops/elementwise_family.h"
#include "ops/neural.h"
#include "ops/neural_family.h"
#include "ops/reduce.h"
#include "ops/view.h"

namespace ascus {
namespace {

using enum Attention::Position;

Tensor flipped(const Tensor& matrices) { return swapaxes(matrices, -1, -2); }

/// `scores`, with `fill` where the mask has any.
Tensor filled(Inputs operands, const Tensor& scores, const Tensor& fill) {
  return where(cast(operands[kMask], DType::Bool), fill, scores);
}

/// The softmax is spelt out, so that a decomposition is not taken for attention again.
struct Weights {
  explicit Weights(Inputs operands) {
    Tensor scores = matmul(operands[kQuery], flipped(operands[kKey])) * operands[kScale];
    if (operands.size() > kFill) {
      scores = filled(operands, scores, operands[kFill]);
    } else if (operands.size() > kMask) {
      scores = scores + operands[kMask];
    }
    peak = stop_gradient(scores.dim(-1) == 0 ? sum(scores, {-1}, true) : amax(scores, {-1}, true));
    const Tensor powers = exp(scores - peak);
    share = 1 / sum(powers, {-1}, true);
    value = powers * share;
  }

  Tensor value;
  Tensor peak;
  Tensor share;
};

Tensor with_all_keys(const Tensor& mask, Dim keys) {
  Shape shape = mask.shape().slice(0, std::max<std::int64_t>(mask.rank(), 1) - 1);
  shape.push_back(keys);
  return broadcast_to(mask, shape);
}

Division divide_among_heads(Inputs inputs, const Types& results, int products) {
  Division division = divide_aligned(inputs, results, {-2, -1});
  division.flops =
      2 * products * static_cast<double>(inputs[kQuery].size()) * static_cast<double>(inputs[kKey].dim(-2));
  return division;
}

Tensor bind_attention(Inputs operands) { return ascus::bind(*std::make_shared<Attention>(), operands)[0]; }

/// Applies attention, or its gradient, to halves as Float32, and rounds the first `rounded` results.
Tensors in_single(const Primitive& primitive, Inputs inputs, std::size_t rounded) {
  Tensors operands;
  for (const Tensor& input : inputs) operands.push_back(widen(input));
  Tensors results = ascus::bind(primitive, operands);
  for (std::size_t i = 0; i < rounded; ++i) results[i] = cast(results[i], inputs[kQuery].dtype());
  return results;
}

}  // namespace

Types Attention::infer(Inputs inputs) const {
  Types types(2, inputs[kQuery].type());
  types[0].shape.back() = inputs[kValue].dim(-1);
  types[1].shape.back() = 2;
  types[1].dtype = compute_type(types[1].dtype);
  return types;
}

Tensors Attention::decompose(Inputs inputs) const {
  if (is_half(inputs[kQuery].dtype())) return in_single(*this, inputs, 1);
  const Weights weights(inputs);
  return {matmul(weights.value, inputs[kValue]),
          stop_gradient(concatenate(Tensors{weights.peak, weights.share}, -1))};
}

Tensors Attention::vjp(const Backward& backward) const {
  const bool wants_more =
      std::find(&backward.wanted[kScale], backward.wanted.end(), true) != backward.wanted.end();
  if (wants_more || !backward.cotangent()) return {};
  Tensors operands(backward.inputs.begin(), backward.inputs.end());
  // The results only save the kernel work: the decomposition does not depend on them.
  operands.append(
      Tensors{stop_gradient(backward.outputs[0]), stop_gradient(backward.outputs[1]), backward.cotangent()});
  Tensors gradients = ascus::bind(*std::make_shared<AttentionGradient>(), operands);
  gradients.resize(backward.inputs.size());
  return gradients;
}

Tensors AttentionGradient::decompose(Inputs inputs) const {
  if (is_half(inputs[kQuery].dtype())) return in_single(*this, inputs, 3);
  const Inputs operands = inputs.first(inputs.size() - 3);
  const Tensor& g = inputs.back();
  const Tensor weights = Weights(operands).value;
  const Tensor of_weights = matmul(g, flipped(operands[kValue]));
  Tensor of_scores = weights * (of_weights - sum(of_weights * weights, {-1}, true));
  if (operands.size() > kFill) of_scores = filled(operands, of_scores, scalar_like(g, 0));
  of_scores = of_scores * operands[kScale];
  return {matmul(of_scores, operands[kKey]), matmul(flipped(of_scores), operands[kQuery]),
          matmul(flipped(weights), g)};
}

Tensor attention(const Tensor& query, const Tensor& key, const Tensor& value, const Tensor& mask,
                 double scale) {
  require_floating(query, "attention");
  if (key.dtype() != query.dtype() || value.dtype() != query.dtype()) {
    throw TypeError("attention: the query {}, key {} and value {} must have one dtype", query.type(),
                    key.type(), value.type());
  }
  if (mask) require_floating(mask, "attention");
  const auto batch_of = [](const Tensor& x) {
    return x.shape().slice(0, std::max<std::int64_t>(x.rank(), 2) - 2);
  };
  std::optional<Shape> batch = Shape();
  for (const Tensor& operand : {query, key, value, mask}) {
    if (operand && batch) batch = broadcast_shapes(*batch, batch_of(operand));
  }
  if (std::min({query.rank(), key.rank(), value.rank()}) < 2 || !batch || query.dim(-1) != key.dim(-1) ||
      key.dim(-2) != value.dim(-2)) {
    throw ValueError(
        "attention: needs a query [..., m, d], a key [..., n, d] and a value [..., n, e] whose batch axes "
        "broadcast with each other and the mask's, but got {}, {} and {}",
        query.type(), key.type(), value.type());
  }
  const auto batched = [&](Dim rows, Dim columns) {
    Shape shape = *batch;
    shape.append(Shape{rows, columns});
    return shape;
  };
  Tensors operands;
  for (const Tensor& x : {query, key, value})
    operands.push_back(broadcast_to(x, batched(x.dim(-2), x.dim(-1))));
  const DType computed = compute_type(query.dtype());
  operands.push_back(Tensor::scalar(scale, computed));
  if (mask) {
    const Shape scores = batched(query.dim(-2), key.dim(-2));
    if (broadcast_shapes(mask.shape(), scores) != scores) {
      throw ValueError("attention: the mask {} does not broadcast to the scores' shape {}", mask.type(),
                       scores);
    }
    operands.push_back(with_all_keys(cast(mask, computed), key.dim(-2)));
  }
  return bind_attention(operands);
}

bool AttentionPattern::ends_with(const Primitive& primitive, Inputs inputs) const {
  return stage_ == Stage::Normalized && inputs.size() == 2 && inputs[0].id() == latest_.id() &&
         dynamic_cast<const Dot*>(&primitive) != nullptr;
}

Tensor AttentionPattern::replace(const Primitive& primitive, Inputs inputs) {
  const AttentionPattern seen = std::exchange(*this, {});
  const Tensor factor = seen.factor_ ? reshape(seen.factor_, {}) : scalar_like(seen.query_, 1);
  Tensors operands{seen.query_, seen.key_is_transposed_ ? flipped(seen.key_) : seen.key_,
                   dynamic_cast<const Dot&>(primitive).transposed ? flipped(inputs[1]) : inputs[1],
                   seen.divides_ ? 1 / factor : factor};
  if (seen.mask_) {
    const Tensor mask = cast(seen.fills_where_clear_ ? logical_not(seen.mask_) : seen.mask_, DType::Float32);
    operands.push_back(with_all_keys(mask, operands[kKey].dim(-2)));
  }
  if (seen.fill_) operands.push_back(reshape(seen.fill_, {}));
  return bind_attention(operands);
}

void AttentionPattern::observe(const Primitive& primitive, Inputs inputs, Inputs outputs) {
  // Eager scores have been computed already.
  if (outputs.size() != 1 || outputs[0].is_concrete() || outputs[0].dtype() != DType::Float32) return;
  if (const auto* const dot = dynamic_cast<const Dot*>(&primitive)) {
    // Products without a batch are projections, and that of the values may come after the softmax.
    if (outputs[0].rank() == 2) return;
    *this = {};
    stage_ = Stage::Product;
    latest_ = outputs[0];
    query_ = inputs[0].frozen();
    key_ = inputs[1].frozen();
    key_is_transposed_ = !dot->transposed;
  } else if (stage_ != Stage::None && outputs[0].shape() == latest_.shape()) {
    if (const Stage next = stage_after(primitive, inputs); next != Stage::None) {
      stage_ = next;
      latest_ = outputs[0];
    }
  }
}

AttentionPattern::Stage AttentionPattern::stage_after(const Primitive& primitive, Inputs inputs) {
  const auto position = std::ranges::find(inputs, latest_.id(), &Tensor::id) - inputs.begin();
  if (std::ranges::count(inputs, latest_.id(), &Tensor::id) != 1 || stage_ == Stage::Normalized)
    return Stage::None;
  if (const auto* const softmax = dynamic_cast<const Softmax*>(&primitive)) {
    return !softmax->logarithmic && softmax->axis == latest_.rank() - 1 ? Stage::Normalized : Stage::None;
  }
  const auto* const op = dynamic_cast<const Elementwise*>(&primitive);
  if (op == nullptr || stage_ == Stage::Masked || inputs.size() < 2) return Stage::None;
  const Tensor other = inputs[inputs.size() == 2 ? 1 - position : 3 - position].frozen();
  if (op->instruction() == Opcode::Add) {
    mask_ = other;
    return Stage::Masked;
  }
  if (other.size() != 1) return Stage::None;
  if (op->instruction() == Opcode::Select) {
    mask_ = inputs[0].frozen();
    fill_ = other;
    fills_where_clear_ = position == 1;
    return Stage::Masked;
  }
  const bool divides = op->instruction() == Opcode::Divide && position == 0;
  if (stage_ != Stage::Product || (!divides && op->instruction() != Opcode::Multiply)) return Stage::None;
  factor_ = other;
  divides_ = divides;
  return Stage::Scaled;
}

std::optional<Division> Attention::divide(Inputs inputs, const Types& results) const {
  return divide_among_heads(inputs, results, 2);
}

std::optional<Division> AttentionGradient::divide(Inputs inputs, const Types& results) const {
  return divide_among_heads(inputs, results, 5);
}

}  // namespace ascus
