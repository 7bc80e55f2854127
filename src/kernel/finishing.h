#pragma once

#include "core/graph.h"
#include "ops/window_family.h"

namespace ascus {

/// What follows a convolution in most networks: a bias or a BatchNorm with fixed statistics, a residual, and
/// a rectifier. The steps are taken in this order, each with its own rounding.
struct Finishing {
  enum class Rectifier : std::uint8_t { None, Relu, Relu6 };

  /// The operands that the steps take, one each.
  std::size_t operand_count() const {
    return static_cast<std::size_t>(
        std::ranges::count(std::array{centers, scales, shifts, adds_residual}, true));
  }

  bool operator==(const Finishing&) const = default;

  bool centers = false;  ///< Subtracts a number from each channel.
  bool scales = false;
  bool shifts = false;
  bool adds_residual = false;
  Rectifier rectifier = Rectifier::None;
  bool measures = false;  ///< Also gives each channel's mean and variance, for a BatchNorm in training.
};

/// (input, weight, the operands of `finishing`)
struct FinishedConv final : Composite {
  FinishedConv(Conv convolution, Finishing steps) : conv(std::move(convolution)), finishing(steps) {}
  std::string_view name() const override { return "finished_conv"; }
  Attributes attributes() const override;
  Types infer(Inputs inputs) const override;
  Tensors decompose(Inputs inputs) const override;

  Conv conv;
  Finishing finishing;
};

/// Joins each convolution with the steps that alone read its result, where the back end has a kernel for
/// that.
Graph finish_convolutions(Graph graph);

/// Likewise, has convolutions take the moments of their results. It runs before those are decomposed.
Graph measure_convolutions(Graph graph);

}  // namespace ascus
