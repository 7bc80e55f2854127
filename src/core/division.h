#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/tensor.h"

namespace ascus {

/// How the ranks' values are joined.
enum class Fold : std::uint8_t { Sum, Product, Max, Min };

/// How one application of a primitive divides among ranks. As in einsum, its axes are labelled with factors,
/// numbered from zero. Cutting a factor cuts every axis that has it, and leaves each rank with the same
/// primitive on smaller operands. A result that lacks the factor is then a partial one, still to be folded.
struct Division {
  /// The label of an axis that cannot be cut. One of size 1 has it whatever the rule says, as it broadcasts.
  static constexpr std::int64_t kWhole = -1;
  static constexpr std::int64_t kNoAddend = -1;

  std::vector<Ints> operands;
  std::vector<Ints> results;
  Fold fold = Fold::Sum;
  /// The operand, such as a bias, that is added to the result, and so must enter a partial sum only once.
  std::int64_t addend = kNoAddend;
  /// Whether partial sums for all its operands give partial sums of its results.
  bool is_additive = false;
  /// Multiplications and additions, where there are many for each element.
  double flops = 0;
};

/// One rank's share of an application.
struct Slices {
  Inputs inputs;
  std::span<const Type> results;
  /// Where the first operand and the first result begin in their wholes.
  Ints operand_start;
  Ints result_start;
  Shape whole_operand;
};

}  // namespace ascus
