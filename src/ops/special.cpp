#include "ops/special.h"

#include <array>
#include <numbers>

#include "core/error.h"
#include "core/interpreter.h"
#include "ops/formulas.h"
#include "ops/special_family.h"
#include "ops/view.h"

namespace ascus {
namespace {

using namespace formulas;
using std::numbers::inv_sqrtpi;

Tensor doubled(const Tensor& x) { return cast(x, DType::Float64); }

/// The slope along a shape parameter, which has no closed form: a central difference of sixth order in double
/// precision, good to about ten digits. The function must be smooth within `reach` of the parameter.
Tensor by_differences(const Site& at, Tensor (*function)(Inputs), const Tensor& reach) {
  Tensors operands;
  for (const Tensor& x : at.x) operands.push_back(doubled(x));
  const Tensor centre = operands[at.operand];
  const Tensor step = stop_gradient(doubled(reach)) / 200;
  const auto moved = [&](double steps) {
    operands[at.operand] = centre + step * steps;
    return function(operands);
  };
  const auto across = [&](double steps) { return moved(steps) - moved(-steps); };
  return cast((across(1) * 45 - across(2) * 9 + across(3)) / (step * 60), at.y.dtype());
}

/// The scale on which a distribution function changes with its shape parameter.
Tensor spread(const Tensor& a) { return minimum(a, sqrt(a)); }

/// x^power as a logarithm, where 0^0 is one.
Tensor log_power(const Tensor& x, const Tensor& power) {
  return power * log(filled(x, logical_and(equals(x, 0), equals(power, 0)), 1));
}

Tensor gamma_density(const Site& at) {
  const Tensor a = doubled(at.x[0]);
  const Tensor x = doubled(at.x[1]);
  return cast(filled(exp(log_power(x, a - 1) - x - lgamma(a)), isinf(x), 0), at.y.dtype());
}

Tensor beta_density(const Site& at) {
  const Tensor a = doubled(at.x[0]);
  const Tensor b = doubled(at.x[1]);
  const Tensor x = doubled(at.x[2]);
  return cast(exp(log_power(x, a - 1) + log_power(1 - x, b - 1) + lgamma(a + b) - lgamma(a) - lgamma(b)),
              at.y.dtype());
}

/// f(x) / x, for a Bessel function that starts as x / 2.
Tensor over_argument(const Site& at) { return filled(at.y / nonzero(at.x[0]), equals(at.x[0], 0), 0.5); }

DType single_or_double(std::string_view name, const Tensors& operands) {
  const DType dtype = common_dtype(name, operands);
  if (dtype != DType::Float32 && dtype != DType::Float64)
    throw TypeError("{}: needs Float32 or Float64 tensors, but got {}", name, dtype);
  return dtype;
}

Tensor on_integers(Routine routine, std::string_view name, Tensors operands) {
  if (const DType dtype = common_dtype(name, operands); !is_integer(dtype))
    throw TypeError("{}: needs integers, but got {} tensors", name, dtype);
  return call_routine(routine, name, std::move(operands), nullptr);
}

}  // namespace

Tensor erfc(const Tensor& x) {
  return call_real_routine(Routine::Erfc, "erfc", {x},
                           [](const Site& at) { return -2 * inv_sqrtpi * exp(-square(at.x[0])); });
}

Tensor erfinv(const Tensor& x) {
  return call_real_routine(Routine::Erfinv, "erfinv", {x},
                           [](const Site& at) { return exp(square(at.y)) / (2 * inv_sqrtpi); });
}

Tensor lgamma(const Tensor& x) {
  return call_real_routine(Routine::Lgamma, "lgamma", {x},
                           [](const Site& at) { return polygamma(scalar_like(at.y, 0), at.x[0]); });
}

Tensor polygamma(const Tensor& n, const Tensor& x) {
  return call_real_routine(Routine::Polygamma, "polygamma", {n, x}, [](const Site& at) {
    return at.operand == 0 ? Tensor() : polygamma(at.x[0] + 1, at.x[1]);
  });
}

Tensor zeta(const Tensor& s, const Tensor& q) {
  return call_real_routine(Routine::Zeta, "zeta", {s, q}, [](const Site& at) {
    if (at.operand == 1) return -at.x[0] * zeta(at.x[0] + 1, at.x[1]);
    return by_differences(
        at, [](Inputs x) { return zeta(x[0], x[1]); }, minimum(at.x[0] - 1, scalar_like(at.y, 1)));
  });
}

Tensor igamma(const Tensor& a, const Tensor& x) {
  return call_real_routine(Routine::Igamma, "igamma", {a, x}, [](const Site& at) {
    if (at.operand == 1) return gamma_density(at);
    return by_differences(at, [](Inputs in) { return igamma(in[0], in[1]); }, spread(at.x[0]));
  });
}

Tensor igammac(const Tensor& a, const Tensor& x) {
  return call_real_routine(Routine::Igammac, "igammac", {a, x}, [](const Site& at) {
    if (at.operand == 1) return -gamma_density(at);
    return by_differences(at, [](Inputs in) { return igammac(in[0], in[1]); }, spread(at.x[0]));
  });
}

Tensor betainc(const Tensor& a, const Tensor& b, const Tensor& x) {
  return call_real_routine(Routine::Betainc, "betainc", {a, b, x}, [](const Site& at) {
    if (at.operand == 2) return beta_density(at);
    return by_differences(
        at, [](Inputs in) { return betainc(in[0], in[1], in[2]); }, spread(at.x[at.operand]));
  });
}

Tensor bessel_i0(const Tensor& x) {
  return call_real_routine(Routine::BesselI0, "bessel_i0", {x},
                           [](const Site& at) { return bessel_i1(at.x[0]); });
}

Tensor bessel_i1(const Tensor& x) {
  return call_real_routine(Routine::BesselI1, "bessel_i1", {x},
                           [](const Site& at) { return bessel_i0(at.x[0]) - over_argument(at); });
}

Tensor bessel_i0e(const Tensor& x) {
  return call_real_routine(Routine::BesselI0e, "bessel_i0e", {x},
                           [](const Site& at) { return bessel_i1e(at.x[0]) - sign(at.x[0]) * at.y; });
}

Tensor bessel_i1e(const Tensor& x) {
  return call_real_routine(Routine::BesselI1e, "bessel_i1e", {x}, [](const Site& at) {
    return bessel_i0e(at.x[0]) - sign(at.x[0]) * at.y - over_argument(at);
  });
}

Tensor bessel_j0(const Tensor& x) {
  return call_real_routine(Routine::BesselJ0, "bessel_j0", {x},
                           [](const Site& at) { return -bessel_j1(at.x[0]); });
}

Tensor bessel_j1(const Tensor& x) {
  return call_real_routine(Routine::BesselJ1, "bessel_j1", {x},
                           [](const Site& at) { return bessel_j0(at.x[0]) - over_argument(at); });
}

Tensor bessel_k0(const Tensor& x) {
  return call_real_routine(Routine::BesselK0, "bessel_k0", {x},
                           [](const Site& at) { return -bessel_k1(at.x[0]); });
}

Tensor bessel_k1(const Tensor& x) {
  return call_real_routine(Routine::BesselK1, "bessel_k1", {x},
                           [](const Site& at) { return -bessel_k0(at.x[0]) - at.y / at.x[0]; });
}

Tensor bessel_k0e(const Tensor& x) {
  return call_real_routine(Routine::BesselK0e, "bessel_k0e", {x},
                           [](const Site& at) { return at.y - bessel_k1e(at.x[0]); });
}

Tensor bessel_k1e(const Tensor& x) {
  return call_real_routine(Routine::BesselK1e, "bessel_k1e", {x},
                           [](const Site& at) { return at.y - bessel_k0e(at.x[0]) - at.y / at.x[0]; });
}

Tensor bessel_y0(const Tensor& x) {
  return call_real_routine(Routine::BesselY0, "bessel_y0", {x},
                           [](const Site& at) { return -bessel_y1(at.x[0]); });
}

Tensor bessel_y1(const Tensor& x) {
  return call_real_routine(Routine::BesselY1, "bessel_y1", {x},
                           [](const Site& at) { return bessel_y0(at.x[0]) - at.y / at.x[0]; });
}

Tensor nextafter(const Tensor& from, const Tensor& towards) {
  single_or_double("nextafter", {from, towards});
  return call_routine(Routine::NextAfter, "nextafter", {from, towards},
                      [](const Site& at) { return at.operand == 0 ? scalar_like(at.y, 1) : Tensor(); });
}

Tensor make_complex(const Tensor& real_part, const Tensor& imaginary_part) {
  const bool is_single = single_or_double("complex", {real_part, imaginary_part}) == DType::Float32;
  const DType dtype = is_single ? DType::Complex64 : DType::Complex128;
  // Multiplying by i and adding would turn an infinite part into NaN.
  return call_routine(Routine::JoinRealParts, "complex",
                      {cast(real_part, dtype), cast(imaginary_part, dtype)}, [](const Site& at) {
                        std::array<double, 2> unit{};
                        unit[at.operand] = 1;
                        return Tensor::copy_of(unit.data(), {DType::Complex128, {}});
                      });
}

Tensor gcd(const Tensor& a, const Tensor& b) { return on_integers(Routine::Gcd, "gcd", {a, b}); }
Tensor lcm(const Tensor& a, const Tensor& b) { return on_integers(Routine::Lcm, "lcm", {a, b}); }

Tensor left_shift(const Tensor& x, const Tensor& count) {
  return on_integers(Routine::LeftShift, "left_shift", {x, count});
}

Tensor right_shift(const Tensor& x, const Tensor& count) {
  return on_integers(Routine::RightShift, "right_shift", {x, count});
}

Tensor population_count(const Tensor& x) {
  // Widening a negative number would set more bits.
  DType bits = x.dtype();
  if (bits == DType::Int8) bits = DType::UInt8;
  if (bits == DType::Int16) bits = DType::UInt16;
  if (bits == DType::Int32) bits = DType::UInt32;
  return cast(on_integers(Routine::PopulationCount, "population_count", {cast(x, bits)}), DType::UInt8);
}

}  // namespace ascus
