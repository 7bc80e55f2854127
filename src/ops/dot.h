#pragma once

#include "core/primitive.h"

namespace ascus {

/// NumPy's matmul: vectors are promoted and batch axes broadcast. The dtypes must be equal.
Tensor matmul(const Tensor& a, const Tensor& b);

/// `x @ weight.T + bias` over the last axis of `x`, for a weight of shape [out, in]. `bias` may be absent.
Tensor dense(const Tensor& x, const Tensor& weight, const Tensor& bias = {});

/// [batch..., m, k] times [batch..., k, n], with equal batch axes and k > 0. With `transposed` the right
/// operand is [batch..., n, k]: that way a dense layer's gradient comes out laid out like its weight.
struct Dot final : Primitive {
  explicit Dot(bool transpose_right) : transposed(transpose_right) {}
  std::string_view name() const override { return "dot"; }
  Attributes attributes() const override { return {{"transposed", transposed}}; }
  Types infer(Inputs inputs) const override;
  Tensors vjp(const Backward& backward) const override;
  Tensors batch(const Batch& batch) const override;
  std::optional<Division> divide(Inputs inputs, const Types& results) const override;

  bool transposed;
};

/// (x [m, k], weight [n, k], bias [n]) in Float32, with k > 0.
struct Dense final : Composite {
  std::string_view name() const override { return "dense"; }
  Types infer(Inputs inputs) const override { return Dot(true).infer(inputs); }
  Tensors decompose(Inputs inputs) const override;
  Tensors vjp(const Backward& backward) const override;
  std::optional<Division> divide(Inputs inputs, const Types& results) const override;
};

}  // namespace ascus
