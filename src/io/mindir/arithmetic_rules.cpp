#include <cmath>

#include "core/error.h"
#include "io/mindir/operators.h"
#include "ops/assembly.h"
#include "ops/creation.h"
#include "ops/dot.h"
#include "ops/elementary.h"
#include "ops/elementwise.h"
#include "ops/nonlinearities.h"
#include "ops/reduce.h"
#include "ops/scan.h"
#include "ops/special.h"
#include "ops/variable.h"
#include "ops/view.h"

namespace ascus::io::mindir {
namespace {

using Reduction = Tensor (*)(const Tensor&, const Axes&, bool);

/// No axes stand for all.
Axes axes_of(const Item& item, const Tensor& x) {
  const Axes axes = item.is_none() ? Axes() : item.integers();
  return axes.empty() ? all_axes(x.shape().size()) : axes;
}

template <Reduction Function>
Item reduce(const Operands& in) {
  const Tensor x = in.tensor(0);
  return Function(x, axes_of(in.setting(1, "axis", {}), x), in.setting(2, "keep_dims", false).flag());
}

Item reduce_sum(const Operands& in) {
  const bool skips = in.setting(3, "skip_mode", false).flag() && in[1].integers().empty();
  return skips ? in[0] : reduce<sum>(in);
}

/// With a dtype to compute in. Sums of integers are Int64.
template <Reduction Function>
Item reduce_in_dtype(const Operands& in) {
  Tensor x = in.tensor(0);
  if (is_integer(x.dtype())) x = cast(x, DType::Int64);
  if (const Item dtype = in.setting(3, "dtype", {}); !dtype.is_none()) x = cast(x, dtype_from(dtype));
  return Function(x, axes_of(in[1], x), in[2].flag());
}

template <Tensor (*Function)(const Tensor&, std::int64_t, bool)>
Item position(const Operands& in) {
  const Tensor found = Function(in.tensor(0), in.setting(1, "axis", -1).integer(), false);
  return cast(found, dtype_from(in.setting(2, "output_type", DType::Int32)));
}

template <Tensor (*Function)(const Tensor&, std::int64_t, bool), Reduction Extreme>
Item position_and_value(const Operands& in) {
  const std::int64_t axis = in.setting(1, "axis", 0).integer();
  const bool keeps = in.setting(2, "keep_dims", false).flag();
  return Items{Function(in.tensor(0), axis, keeps), Extreme(in.tensor(0), {axis}, keeps)};
}

Item cumulative_sum(const Operands& in) {
  const Tensor x = in.tensor(0);
  const std::int64_t axis = normalize_axis(in[1].integer(), x.rank(), "CumSum");
  const bool reverse = in.setting(3, "reverse", false).flag();
  if (!in.setting(2, "exclusive", false).flag() || x.dim(axis) == 0) return cumsum(x, axis, reverse);
  const Tensor zero = zeros_like(narrow(x, axis, 0, 1));
  const Tensor rest = narrow(x, axis, reverse ? 1 : 0, x.dim(axis) - 1);
  return cumsum(concatenate(reverse ? Tensors{rest, zero} : Tensors{zero, rest}, axis), axis, reverse);
}

Item matrix_product(const Operands& in) {
  const Tensor a = in.setting(2, "transpose_a", false).flag() ? swapaxes(in.tensor(0), -1, -2) : in.tensor(0);
  if (!in.setting(3, "transpose_b", false).flag()) return matmul(a, in.tensor(1));
  return in.tensor(1).rank() == 2 ? dense(a, in.tensor(1)) : matmul(a, swapaxes(in.tensor(1), -1, -2));
}

Item raised(const Operands& in) {
  const Tensor base = in.beside(0, in.tensor(1));
  const Tensor exponent = in.beside(1, base);
  const bool is_plain = exponent.is_concrete() && exponent.rank() == 0 && exponent.dtype() == base.dtype() &&
                        is_floating(base.dtype()) && in[1].as<VariablePtr>() == nullptr;
  return is_plain ? power(base, Number(Item(exponent).real())) : power(base, exponent);
}

/// It keeps integers.
Item divided(const Operands& in) {
  const bool is_whole = is_integer(in.tensor(0).dtype()) && is_integer(in.tensor(1).dtype());
  return is_whole ? of_two<truncate_divide>(in) : of_two<divide>(in);
}

Item clamped(const Operands& in) {
  const Tensor x = in.tensor(0);
  const auto bound = [&](std::size_t i) { return in.optional(i) ? in.beside(i, x) : Tensor(); };
  return clamp(x, bound(1), bound(2));
}

Item selected(const Operands& in) {
  return where(in.tensor(0), in.beside(1, in.tensor(2)), in.beside(2, in.tensor(1)));
}

// Arithmetic on Python's numbers. Integers may be symbolic sizes.

Dim floored_quotient(Dim a, Dim b) {
  if (b == 0) throw ValueError("division by zero");
  if (b == -1) return -a;
  return (a < 0) != (b < 0) && a % b != 0 ? a / b - 1 : a / b;
}
double floored_quotient(double a, double b) { return std::floor(a / b); }

template <auto Function>
Item of_numbers(const Operands& in) {
  if (in[0].as<double>() != nullptr || in[1].as<double>() != nullptr)
    return Function(in[0].real(), in[1].real());
  return Function(in[0].size(), in[1].size());
}

/// As Python's `bool`, `float` and `int`.
Item cast_number(const Operands& in) {
  const DType dtype = dtype_from(in[1]);
  if (dtype == DType::Bool) return in[0].flag();
  if (is_floating(dtype)) return in[0].real();
  const auto* const real = in[0].as<double>();
  if (real == nullptr) return in[0].size();
  if (!(std::abs(*real) < 0x1p62)) throw ValueError("cannot make an integer of {}", *real);
  return static_cast<std::int64_t>(*real);
}

Rules number_rules() {
  return {
      {"ScalarAdd", of_numbers<[](auto a, auto b) { return a + b; }>},
      {"ScalarSub", of_numbers<[](auto a, auto b) { return a - b; }>},
      {"ScalarMul", of_numbers<[](auto a, auto b) { return a * b; }>},
      {"ScalarFloorDiv", of_numbers<[](auto a, auto b) { return floored_quotient(a, b); }>},
      {"ScalarMod", of_numbers<[](auto a, auto b) { return a - floored_quotient(a, b) * b; }>},
      {"ScalarEq", of_numbers<[](auto a, auto b) { return a == b; }>},
      {"ScalarLt", of_numbers<[](auto a, auto b) { return a < b; }>},
      {"ScalarLe", of_numbers<[](auto a, auto b) { return a <= b; }>},
      {"ScalarGt", of_numbers<[](auto a, auto b) { return b < a; }>},
      {"ScalarGe", of_numbers<[](auto a, auto b) { return b <= a; }>},
      {"ScalarDiv", [](const Operands& in) -> Item { return in[0].real() / in[1].real(); }},
      {"ScalarPow", [](const Operands& in) -> Item { return std::pow(in[0].real(), in[1].real()); }},
      {"ScalarUsub",
       [](const Operands& in) {
         return in[0].as<double>() != nullptr ? Item(-in[0].real()) : Item(-in[0].size());
       }},
      {"ScalarBool", [](const Operands& in) -> Item { return in[0].flag(); }},
      {"BoolNot", [](const Operands& in) -> Item { return !in[0].flag(); }},
      {"ScalarCast", cast_number},
      {"ScalarToTensor",
       [](const Operands& in) -> Item {
         return cast(in.tensor(0), dtype_from(in.setting(1, "dtype", DType::Float32)));
       }},
      {"TensorToScalar",
       [](const Operands& in) -> Item {
         const Tensor x = reshape(in.tensor(0), {});
         if (x.dtype() == DType::Bool) return in[0].flag();
         if (is_floating(x.dtype())) return in[0].real();
         return in[0].size();
       }},
  };
}

}  // namespace

Rules arithmetic_rules() {
  // clang-format off
  Rules rules{
      {"Abs", of_one<abs>}, {"Neg", of_one<negative>}, {"Sign", of_one<sign_or_zero>}, {"Square", of_one<square>},
      {"Sqrt", of_one<sqrt>}, {"Rsqrt", of_one<rsqrt>}, {"Reciprocal", of_one<reciprocal>}, {"Inv", of_one<reciprocal>},
      {"Exp", of_one<exp>}, {"Expm1", of_one<expm1>}, {"Log", of_one<log>}, {"Log1p", of_one<log1p>},
      {"Sin", of_one<sin>}, {"Cos", of_one<cos>}, {"Tan", of_one<tan>}, {"Asin", of_one<asin>}, {"ACos", of_one<acos>},
      {"Atan", of_one<atan>}, {"Sinh", of_one<sinh>}, {"Cosh", of_one<cosh>}, {"Tanh", of_one<tanh>},
      {"Asinh", of_one<asinh>}, {"Acosh", of_one<acosh>}, {"Atanh", of_one<atanh>}, {"Erf", of_one<erf>},
      {"Erfc", of_one<erfc>}, {"Floor", of_one<floor>}, {"Ceil", of_one<ceil>}, {"Trunc", of_one<trunc>},
      {"Rint", of_one<round>}, {"IsNan", of_one<isnan>}, {"IsInf", of_one<isinf>}, {"IsFinite", of_one<isfinite>},
      {"Conj", of_one<conj>}, {"Real", of_one<real>}, {"Imag", of_one<imag>}, {"ComplexAbs", of_one<abs>},
      {"LogicalNot", of_one<logical_not>}, {"Invert", of_one<bitwise_not>},

      {"Add", of_two<add>}, {"TensorAdd", of_two<add>}, {"AddV2", of_two<add>}, {"Sub", of_two<subtract>},
      {"Mul", of_two<multiply>}, {"Muls", of_two<multiply>}, {"Div", divided}, {"RealDiv", divided},
      {"Divs", of_two<divide>}, {"TruncateDiv", of_two<truncate_divide>}, {"FloorDiv", of_two<floor_divide>},
      {"Mod", of_two<fmod>}, {"TruncateMod", of_two<fmod>}, {"FloorMod", of_two<remainder>}, {"Pow", raised},
      {"Maximum", of_two<maximum>}, {"Minimum", of_two<minimum>}, {"Atan2", of_two<atan2>},
      {"Equal", of_two<equal>}, {"NotEqual", of_two<not_equal>}, {"Less", of_two<less>},
      {"LessEqual", of_two<less_equal>}, {"Greater", of_two<greater>}, {"GreaterEqual", of_two<greater_equal>},
      {"LogicalAnd", of_two<logical_and>}, {"LogicalOr", of_two<logical_or>}, {"LogicalXor", of_two<logical_xor>},
      {"BitwiseAnd", of_two<bitwise_and>}, {"BitwiseOr", of_two<bitwise_or>}, {"BitwiseXor", of_two<bitwise_xor>},
      {"Select", selected}, {"ClampScalar", clamped}, {"ClampTensor", clamped}, {"ClipByValue", clamped},

      {"ReduceSum", reduce_sum}, {"ReduceMean", reduce<mean>}, {"ReduceProd", reduce<prod>},
      {"ReduceMax", reduce<amax>}, {"ReduceMin", reduce<amin>}, {"ReduceAll", reduce<all>}, {"ReduceAny", reduce<any>},
      {"Max", reduce<amax>}, {"Min", reduce<amin>}, {"SumExt", reduce_in_dtype<sum>}, {"MeanExt", reduce_in_dtype<mean>},
      {"Argmax", position<argmax>}, {"Argmin", position<argmin>},
      {"ArgMaxWithValue", position_and_value<argmax, amax>}, {"ArgMinWithValue", position_and_value<argmin, amin>},
      {"CumSum", cumulative_sum},

      {"MatMul", matrix_product}, {"BatchMatMul", matrix_product}, {"MatMulExt", of_two<matmul>},
      {"BatchMatMulExt", of_two<matmul>},
  };
  // clang-format on
  rules["Cast"] = [](const Operands& in) -> Item {
    return cast(in.tensor(0), dtype_from(in.setting(1, "dst_type")));
  };
  rules["Round"] = [](const Operands& in) -> Item {
    const double scale = std::pow(10, in.setting(1, "decimals", 0).real());
    return scale == 1 ? round(in.tensor(0)) : round(in.tensor(0) * scale) / scale;
  };
  rules["MaskedFill"] = [](const Operands& in) -> Item {
    return where(in.tensor(1), cast(in.tensor(2), in.tensor(0).dtype()), in.tensor(0));
  };
  rules["AddN"] = [](const Operands& in) -> Item {
    Tensor total;
    for (const Tensor& term : in[0].tensors()) total = total ? total + term : term;
    if (!total) throw ValueError("has nothing to add");
    return total;
  };
  rules.merge(number_rules());
  return rules;
}

}  // namespace ascus::io::mindir
