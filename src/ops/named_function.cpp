#include "ops/named_function.h"

#include <map>
#include <utility>

#include "core/error.h"

namespace ascus {
namespace {

/// Filled as the library loads, and only read after that.
std::map<std::pair<std::string_view, int>, const NamedFunction*>& functions() {
  static std::map<std::pair<std::string_view, int>, const NamedFunction*> all;
  return all;
}

}  // namespace

NamedFunction::NamedFunction(std::string_view name, Domain domain, UnaryFormula formula,
                             const Derivative& derivative)
    : ElementwiseFunction(name, domain, formula, derivative) {
  functions()[{name, 1}] = this;
}

NamedFunction::NamedFunction(std::string_view name, Domain domain, BinaryFormula formula,
                             const Derivative& derivative)
    : ElementwiseFunction(name, domain, formula, derivative) {
  functions()[{name, 2}] = this;
}

const NamedFunction& NamedFunction::find(std::string_view name, int operand_count) {
  const auto found = functions().find({name, operand_count});
  if (found == functions().end())
    throw ValueError("there is no elementwise function '{}' of {} operand(s)", name, operand_count);
  return *found->second;
}

}  // namespace ascus
