#include <array>

#include "bindings.h"
#include "core/interpreter.h"
#include "operators.h"
#include "ops/elementwise.h"
#include "runtime/evaluator.h"

namespace nb = nanobind;
using namespace nb::literals;

namespace ascus::python {
namespace {

struct UnaryFunction {
  const char* name;
  Tensor (*function)(const Tensor&);
  /// Null where tensors have no such method, or one with more arguments.
  const char* method_doc = nullptr;
};

constexpr std::array<UnaryFunction, 32> kUnaryFunctions{{
    {"copy", copy, "The same elements in memory of their own."},
    {"negative", negative, "Each element with its sign changed."},
    {"abs", abs, "The magnitude of each element."},
    {"sign", sign, "-1, 0 or 1 for each element."},
    {"square", square, "Each element times itself."},
    {"reciprocal", reciprocal, "One over each element."},
    {"sqrt", sqrt, "The square root of each element."},
    {"rsqrt", rsqrt, "One over the square root of each element."},
    {"exp", exp, "e to the power of each element."},
    {"expm1", expm1, "exp(x) - 1, accurate near zero."},
    {"log", log, "The natural logarithm of each element."},
    {"log1p", log1p, "log(1 + x), accurate near zero."},
    {"sin", sin, "The sine of each element, in radians."},
    {"cos", cos, "The cosine of each element, in radians."},
    {"tan", tan, "The tangent of each element, in radians."},
    {"tanh", tanh, "The hyperbolic tangent of each element."},
    {"erf", erf, "The error function of each element."},
    {"sigmoid", sigmoid, "1 / (1 + exp(-x)) for each element."},
    {"relu", relu},
    {"relu6", relu6},
    {"floor", floor, "Each element rounded down."},
    {"ceil", ceil, "Each element rounded up."},
    {"trunc", trunc, "Each element rounded towards zero."},
    {"round", round},
    {"conj", conj, "The complex conjugate of each element."},
    {"real", real, "The real part of each element."},
    {"imag", imag, "The imaginary part of each element."},
    {"isnan", isnan, "Whether each element is NaN."},
    {"isinf", isinf, "Whether each element is infinite."},
    {"isfinite", isfinite, "Whether each element is neither infinite nor NaN."},
    {"logical_not", logical_not, "Whether each element is zero."},
    {"bitwise_not", bitwise_not, "Each element with its bits flipped."},
}};

/// A cast that changes nothing shares its operand's elements.
VariablePtr cast_variable(const VariablePtr& x, DType dtype) {
  if (x->type().dtype == dtype) return alias_of(x);
  return std::make_shared<Variable>(cast(Tensor(x->read()), dtype));
}

/// `x.write(Operation(x, operand))` for an operand of the same dtype, in one pass over memory where it can.
template <Tensor (*Operation)(const Tensor&, const Tensor&)>
void update(const VariablePtr& x, const Tensor& operand) {
  const Tensor target = x->read();
  const bool is_plain = Interpreter::top() == nullptr && target.is_concrete() && operand.is_concrete() &&
                        target.dtype() == operand.dtype() && !target.storage()->overlaps(*operand.storage());
  const auto operation = [&] { return Operation(target, operand); };
  const Tensor result = is_plain ? evaluate_over(target, operation) : operation();
  if (result.id() != target.id()) x->write(result);
}

}  // namespace

void bind_elementwise(nb::module_& module, nb::handle tensor_type) {
  for (const UnaryFunction& unary : kUnaryFunctions) {
    module.def(unary.name, unary.function, "x"_a);
    if (unary.method_doc != nullptr) def_method(tensor_type, unary.name, unary.function, unary.method_doc);
  }
  for (const BinaryFunction& binary : binary_functions()) {
    module.def(
        binary.name, [&binary](WeakOperand a, WeakOperand b) { return binary(a.object, b.object); }, "a"_a,
        "b"_a);
  }
  module.def(
      "power", [](WeakOperand a, WeakOperand b) { return power_of(a.object, b.object); }, "a"_a, "b"_a);
  module.def(
      "where",
      [](const Tensor& condition, WeakOperand if_true, WeakOperand if_false) {
        const auto [a, b] = to_operands(if_true.object, if_false.object, "where", Scalars::Wrap);
        return where(condition, a, b);
      },
      "condition"_a, "if_true"_a, "if_false"_a);
  module.def("add_into", update<add>, "x"_a, "operand"_a);
  module.def("subtract_into", update<subtract>, "x"_a, "operand"_a);
  module.def("cast", cast_variable, "x"_a, "dtype"_a);
}

}  // namespace ascus::python
