#pragma once

#include <string_view>

#include "ops/elementwise_family.h"

namespace ascus {

/// An elementwise function that is found by its name, and so needs neither a declaration nor a binding.
/// Define it at namespace scope.
class NamedFunction : public ElementwiseFunction {
 public:
  NamedFunction(std::string_view name, Domain domain, UnaryFormula formula, const Derivative& derivative);
  NamedFunction(std::string_view name, Domain domain, BinaryFormula formula, const Derivative& derivative);
  NamedFunction(const NamedFunction&) = delete;
  NamedFunction& operator=(const NamedFunction&) = delete;

  /// Throws ValueError if there is none that takes so many operands.
  static const NamedFunction& find(std::string_view name, int operand_count);
};

}  // namespace ascus
