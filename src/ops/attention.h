#pragma once

#include <cstdint>

#include "core/primitive.h"

namespace ascus {

/// `softmax(masked(query @ key.T * scale)) @ value`, of operands (query, key, value, scale[, mask[, fill]]).
///
/// The first three have equal batch axes, and `scale` and `fill` are scalars. The mask has every key,
/// and broadcasts to the scores. Alone it is added to them; with `fill`, that replaces the scores where the
/// mask is not zero. A second result [batch..., queries, 2] holds each row's peak score and the reciprocal of
/// its total. Where the first three and the first result are halves, the rest are Float32.
struct Attention final : Composite {
  enum Position : std::uint8_t { kQuery, kKey, kValue, kScale, kMask, kFill };

  std::string_view name() const override { return "attention"; }
  Types infer(Inputs inputs) const override;
  Tensors decompose(Inputs inputs) const override;
  Saves saves() const override { return Saves::Both; }
  Tensors vjp(const Backward& backward) const override;
  std::optional<Division> divide(Inputs inputs, const Types& results) const override;
};

/// Attention's operands, its two results and a cotangent, to the gradients of query, key and value.
struct AttentionGradient final : Composite {
  std::string_view name() const override { return "attention_gradient"; }
  Types infer(Inputs inputs) const override { return {inputs[0].type(), inputs[1].type(), inputs[2].type()}; }
  Tensors decompose(Inputs inputs) const override;
  std::optional<Division> divide(Inputs inputs, const Types& results) const override;
};

/// Spots attention written by hand, among the primitives that an interpreter records: a product, a scale,
/// a mask, a softmax and another product. The first four are recorded as usual, and become dead code.
class AttentionPattern {
 public:
  /// Whether the application is the last product.
  bool ends_with(const Primitive& primitive, Inputs inputs) const;
  /// Binds the attention that stands for that product.
  Tensor replace(const Primitive& primitive, Inputs inputs);
  /// Sees every other application.
  void observe(const Primitive& primitive, Inputs inputs, Inputs outputs);

 private:
  enum class Stage : std::uint8_t { None, Product, Scaled, Masked, Normalized };

  Stage stage_after(const Primitive& primitive, Inputs inputs);

  Stage stage_ = Stage::None;
  Tensor latest_;
  Tensor query_;
  Tensor key_;
  bool key_is_transposed_ = false;
  Tensor factor_;
  bool divides_ = false;
  Tensor mask_;
  Tensor fill_;
  bool fills_where_clear_ = false;
};

}  // namespace ascus
