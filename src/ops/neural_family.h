#pragma once

#include <numbers>

#include "core/primitive.h"
#include "ops/dividing.h"

// The composites that back ends have kernels for. The functions in neural.h validate their operands.

namespace ascus {

/// A composite whose one result has the type of its first operand.
struct SameType : Composite {
  Types infer(Inputs inputs) const final { return {inputs[0].type()}; }
};

struct Softmax final : SameType {
  Softmax(std::int64_t along, bool takes_log) : axis(along), logarithmic(takes_log) {}
  std::string_view name() const override { return logarithmic ? "log_softmax" : "softmax"; }
  Attributes attributes() const override { return {{"axis", axis}}; }
  Tensors decompose(Inputs inputs) const override;
  Saves saves() const override { return Saves::Results; }
  Tensors vjp(const Backward& backward) const override;
  std::optional<Division> divide(Inputs inputs, const Types& results) const override {
    return divide_aligned(inputs, results, {axis});
  }

  std::int64_t axis;
  bool logarithmic;
};

/// (result, cotangent)
struct SoftmaxGradient final : SameType {
  SoftmaxGradient(std::int64_t along, bool takes_log) : axis(along), logarithmic(takes_log) {}
  std::string_view name() const override { return logarithmic ? "log_softmax_gradient" : "softmax_gradient"; }
  Attributes attributes() const override { return {{"axis", axis}}; }
  Tensors decompose(Inputs inputs) const override;
  std::optional<Division> divide(Inputs inputs, const Types& results) const override {
    return divide_aligned(inputs, results, {axis});
  }

  std::int64_t axis;
  bool logarithmic;
};

/// (logits, Int64 classes) to the losses, and each row's log-sum-exp for the derivative.
struct CrossEntropy final : Composite {
  std::string_view name() const override { return "sparse_softmax_cross_entropy"; }
  Types infer(Inputs inputs) const override;
  Tensors decompose(Inputs inputs) const override;
  Saves saves() const override { return Saves::Both; }
  Tensors vjp(const Backward& backward) const override;
  std::optional<Division> divide(Inputs inputs, const Types& results) const override {
    return divide_leading(inputs, results, inputs[1].rank());
  }
  bool may_fail() const override { return true; }
};

/// (logits, classes, log-sum-exp, cotangent)
struct CrossEntropyGradient final : SameType {
  std::string_view name() const override { return "sparse_softmax_cross_entropy_gradient"; }
  Tensors decompose(Inputs inputs) const override;
  std::optional<Division> divide(Inputs inputs, const Types& results) const override {
    return divide_leading(inputs, results, inputs[1].rank());
  }
};

struct Gelu final : SameType {
  /// The approximation is the tanh of `kLinear * x + kCubic * x^3`.
  static constexpr double kLinear = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  static constexpr double kCubic = kLinear * 0.044715;

  explicit Gelu(bool by_tanh) : approximate(by_tanh) {}
  std::string_view name() const override { return "gelu"; }
  Attributes attributes() const override { return {{"approximate", approximate}}; }
  Tensors decompose(Inputs inputs) const override;
  Tensors vjp(const Backward& backward) const override;
  std::optional<Division> divide(Inputs inputs, const Types& results) const override {
    return divide_aligned(inputs, results);
  }

  bool approximate;
};

/// (x, cotangent)
struct GeluGradient final : SameType {
  explicit GeluGradient(bool by_tanh) : approximate(by_tanh) {}
  std::string_view name() const override { return "gelu_gradient"; }
  Attributes attributes() const override { return {{"approximate", approximate}}; }
  Tensors decompose(Inputs inputs) const override;
  std::optional<Division> divide(Inputs inputs, const Types& results) const override {
    return divide_aligned(inputs, results);
  }

  bool approximate;
};

/// (x, gamma, beta), over the last axes.
struct LayerNorm final : SameType {
  LayerNorm(Axes last, double floor) : axes(std::move(last)), epsilon(floor) {}
  std::string_view name() const override { return "layer_norm"; }
  Attributes attributes() const override { return {{"axes", axes}, {"epsilon", epsilon}}; }
  Tensors decompose(Inputs inputs) const override;
  Tensors vjp(const Backward& backward) const override;
  std::optional<Division> divide(Inputs inputs, const Types& results) const override {
    return divide_aligned(inputs, results, axes);
  }

  Axes axes;
  double epsilon;
};

/// (x, gamma, beta, cotangent) to the gradients of the first three.
struct LayerNormGradient final : Composite {
  LayerNormGradient(Axes last, double floor) : axes(std::move(last)), epsilon(floor) {}
  std::string_view name() const override { return "layer_norm_gradient"; }
  Attributes attributes() const override { return {{"axes", axes}, {"epsilon", epsilon}}; }
  Types infer(Inputs inputs) const override { return {inputs[0].type(), inputs[1].type(), inputs[2].type()}; }
  Tensors decompose(Inputs inputs) const override;
  std::optional<Division> divide(Inputs inputs, const Types& results) const override {
    return divide_aligned(inputs, results, axes);
  }

  Axes axes;
  double epsilon;
};

}  // namespace ascus
