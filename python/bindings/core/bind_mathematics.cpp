#include <nanobind/stl/string.h>

#include <array>
#include <string>

#include "bindings.h"
#include "casters.h"
#include "operators.h"
#include "ops/elementary.h"
#include "ops/elementwise.h"
#include "ops/named_function.h"
#include "ops/nonlinearities.h"
#include "ops/special.h"

namespace nb = nanobind;
using namespace nb::literals;

namespace ascus::python {
namespace {

struct Unary {
  const char* name;
  Tensor (*function)(const Tensor&);
};

constexpr auto kUnary = std::to_array<Unary>({
    {"asin", asin},
    {"acos", acos},
    {"atan", atan},
    {"sinh", sinh},
    {"cosh", cosh},
    {"asinh", asinh},
    {"acosh", acosh},
    {"atanh", atanh},
    {"log2", log2},
    {"log10", log10},
    {"erfc", erfc},
    {"erfinv", erfinv},
    {"lgamma", lgamma},
    {"bessel_i0", bessel_i0},
    {"bessel_i1", bessel_i1},
    {"bessel_i0e", bessel_i0e},
    {"bessel_i1e", bessel_i1e},
    {"bessel_j0", bessel_j0},
    {"bessel_j1", bessel_j1},
    {"bessel_k0", bessel_k0},
    {"bessel_k1", bessel_k1},
    {"bessel_k0e", bessel_k0e},
    {"bessel_k1e", bessel_k1e},
    {"bessel_y0", bessel_y0},
    {"bessel_y1", bessel_y1},
    {"population_count", population_count},
    {"hardsigmoid", hardsigmoid},
    {"hardswish", hardswish},
    {"silu", silu},
    {"fast_gelu", fast_gelu},
    {"mish", mish},
    {"softplus", softplus},
    {"logsigmoid", logsigmoid},
    {"softsign", softsign},
    {"sign_or_zero", sign_or_zero},
});

constexpr auto kBinary = std::to_array<BinaryFunction>({
    {"atan2", atan2, Scalars::Fraction},
    {"hypot", hypot, Scalars::Fraction},
    {"logaddexp", logaddexp, Scalars::Fraction},
    {"copysign", copysign, Scalars::Fraction},
    {"fmod", fmod},
    {"polygamma", polygamma, Scalars::Fraction},
    {"zeta", zeta, Scalars::Fraction},
    {"igamma", igamma, Scalars::Fraction},
    {"igammac", igammac, Scalars::Fraction},
    {"nextafter", nextafter},
    {"make_complex", make_complex},
    {"gcd", gcd},
    {"lcm", lcm},
    {"left_shift", left_shift},
    {"right_shift", right_shift},
    {"leaky_relu", leaky_relu, Scalars::Fraction},
    {"elu", elu, Scalars::Fraction},
    {"celu", celu, Scalars::Fraction},
});

/// Two tensors or weakly typed numbers, as tensors of one dtype.
Tensors promoted(WeakOperand left, WeakOperand right, const char* op) {
  const auto [a, b] = to_operands(left.object, right.object, op, Scalars::Wrap);
  const DType dtype = promote(a.dtype(), b.dtype(), op);
  return {cast(a, dtype), cast(b, dtype)};
}

Tensor clamp_between(WeakOperand x, WeakOperand low, WeakOperand high, bool is_flat_at_bounds) {
  if (!is_tensor(x.object))
    throw TypeError("clamp: expected a Tensor, but got {}", Py_TYPE(x.object)->tp_name);
  // A bound that the dtype cannot hold must not wrap.
  const auto bound = [&](PyObject* value) {
    return value == Py_None ? Tensor() : to_operands(x.object, value, "clamp", Scalars::Exact).second;
  };
  return clamp(to_tensor(x.object), bound(low.object), bound(high.object), is_flat_at_bounds);
}

nb::typed<nb::callable, Tensor(Tensor)> function_of_one(const std::string& name) {
  return nb::borrow<nb::callable>(
      nb::cpp_function([&function = NamedFunction::find(name, 1)](const Tensor& x) { return function(x); },
                       nb::name(name.c_str()), "x"_a));
}

nb::typed<nb::callable, Tensor(WeakOperand, WeakOperand)> function_of_two(const std::string& name) {
  const auto call = [name, &function = NamedFunction::find(name, 2)](WeakOperand left, WeakOperand right) {
    const Scalars scalars = function.gives_fractions() ? Scalars::Fraction : Scalars::Wrap;
    const auto [a, b] = to_operands(left.object, right.object, name.c_str(), scalars);
    return function(a, b);
  };
  return nb::borrow<nb::callable>(nb::cpp_function(call, nb::name(name.c_str()), "a"_a, "b"_a));
}

}  // namespace

void bind_mathematics(nb::module_& module) {
  for (const Unary& unary : kUnary) module.def(unary.name, unary.function, "x"_a);
  for (const BinaryFunction& binary : kBinary) {
    module.def(
        binary.name, [&binary](WeakOperand a, WeakOperand b) { return binary(a.object, b.object); }, "a"_a,
        "b"_a);
  }
  module.def("function_of_one", function_of_one, "name"_a);
  module.def("function_of_two", function_of_two, "name"_a);
  module.def("betainc", betainc, "a"_a, "b"_a, "x"_a);
  module.def("clamp", clamp_between, "x"_a, "low"_a.none(), "high"_a.none(), "is_flat_at_bounds"_a = false);
  module.def("nan_to_num", nan_to_num, "x"_a, "nan"_a, "highest"_a, "lowest"_a);
  module.def("promoted", promoted, "a"_a, "b"_a, "op"_a);
}

}  // namespace ascus::python
