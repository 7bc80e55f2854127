#pragma once

#include "core/primitive.h"

// The sequential part of recurrent layers. The inputs' share of the gates does not depend on the state, so
// it comes from one product beforehand, and the weights' gradients from one each afterwards.
// Sequences are [time, batch, features], in the order of the layer's input even when it runs in reverse.

namespace ascus {

struct Sweep : Composite {
  explicit Sweep(bool backwards) : reverse(backwards) {}
  Attributes attributes() const final { return {{"reverse", reverse}}; }
  std::optional<Division> divide(Inputs inputs, const Types& results) const final;
  /// Where `weight_hh` is among the operands.
  virtual std::size_t weight_position() const = 0;

  bool reverse;
};

/// (inputs' share, h0, c0, weight_hh) to the sequences (h, c, gates); the gates are i, f, g, o.
struct LstmSweep final : Sweep {
  using Sweep::Sweep;
  std::string_view name() const override { return "lstm_sweep"; }
  Types infer(Inputs inputs) const override;
  Tensors decompose(Inputs inputs) const override;
  std::size_t weight_position() const override { return 3; }
};

/// (gates, c, c0, weight_hh, cotangent of h[, of c]) to the gradients of the inputs' share, h0 and c0.
struct LstmSweepGradient final : Sweep {
  using Sweep::Sweep;
  std::string_view name() const override { return "lstm_sweep_gradient"; }
  Types infer(Inputs inputs) const override { return {inputs[0].type(), inputs[2].type(), inputs[2].type()}; }
  Tensors decompose(Inputs inputs) const override;
  std::size_t weight_position() const override { return 3; }
};

/// (inputs' share, h0, weight_hh, bias_hh) to the sequences (h, gates). The shares are in the order r, z, n;
/// the gates are n, r, z, and then the state's share of n.
struct GruSweep final : Sweep {
  using Sweep::Sweep;
  std::string_view name() const override { return "gru_sweep"; }
  Types infer(Inputs inputs) const override;
  Tensors decompose(Inputs inputs) const override;
  std::size_t weight_position() const override { return 2; }
};

/// (gates, the state before each step, weight_hh, cotangent of h) to the gradients of the inputs' share, of
/// the state's share, and of h0.
struct GruSweepGradient final : Sweep {
  using Sweep::Sweep;
  std::string_view name() const override { return "gru_sweep_gradient"; }
  Types infer(Inputs inputs) const override;
  Tensors decompose(Inputs inputs) const override;
  std::size_t weight_position() const override { return 2; }
};

}  // namespace ascus
