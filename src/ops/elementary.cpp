#include "ops/elementary.h"

#include <numbers>

#include "ops/formulas.h"
#include "ops/named_function.h"
#include "ops/special_family.h"

namespace ascus {
namespace {

using enum Opcode;
using namespace formulas;
using std::numbers::ln2;
using std::numbers::pi;

/// Past this, a hyperbolic function is half an exponential, which may overflow though the half does not.
constexpr double kSteep = 80;
/// Past this, adding one to a square changes nothing, and the square may overflow.
constexpr double kFar = 1e9;

bool is_double(Scalar x) { return x.dtype() == DType::Float64; }

/// The value at `x` of an odd function, from that at its magnitude.
Scalar odd(Scalar x, Scalar value) { return select(x > 0, value, select(x < 0, -value, x)); }

/// The arctangent on [0, 1], from its Taylor series at 0 or at 1.
Scalar unit_arctangent(Scalar x) {
  const Scalar near_one = x > 0.5;
  const Scalar t = select(near_one, (x - 1) / (x + 1), x);
  const Scalar square = t * t;
  const int terms = is_double(x) ? 25 : 10;
  Scalar series = x.like(1.0 / (2 * terms + 1));
  for (int k = terms - 1; k >= 1; --k) series = 1.0 / (2 * k + 1) - square * series;
  const Scalar angle = t - t * (square * series);
  return select(near_one, angle + pi / 4, angle);
}

/// The angle of the point (x, y), where neither is negative.
Scalar acute_angle(Scalar y, Scalar x) {
  const Scalar is_steep = x < y;
  // Dividing would give NaN for two zeros or two infinities.
  const Scalar ratio =
      select(x == y, select(x == 0, x, x.like(1)), select(is_steep, x, y) / select(is_steep, y, x));
  const Scalar angle = unit_arctangent(ratio);
  return select(is_steep, pi / 2 - angle, angle);
}

Scalar angle_of(Scalar y, Scalar x) {
  const Scalar acute = acute_angle(emit(Abs, y), emit(Abs, x));
  const Scalar upper = select(has_minus_sign(x), pi - acute, acute);
  return select(has_minus_sign(y), -upper, upper);
}

/// The cosine that goes with a sine.
Scalar other_leg(Scalar x) { return emit(Sqrt, (1 - x) * (x + 1)); }

Scalar arcsine(Scalar x) { return odd(x, acute_angle(emit(Abs, x), other_leg(x))); }

Scalar arccosine(Scalar x) {
  const Scalar acute = acute_angle(other_leg(x), emit(Abs, x));
  return select(x < 0, pi - acute, acute);
}

Scalar arctangent(Scalar x) {
  const Scalar a = emit(Abs, x);
  const Scalar angle = unit_arctangent(select(a > 1, 1 / a, a));
  return odd(x, select(a > 1, pi / 2 - angle, angle));
}

Scalar hyperbolic_sine(Scalar x) {
  const Scalar a = emit(Abs, x);
  const Scalar t = emit(Expm1, select(a > kSteep, a * 0.5, a));
  return odd(x, select(a > kSteep, t * 0.5 * t, (t + t / (t + 1)) * 0.5));
}

Scalar hyperbolic_cosine(Scalar x) {
  const Scalar a = emit(Abs, x);
  const Scalar t = emit(Exp, select(a > kSteep, a * 0.5, a));
  return select(a > kSteep, t * 0.5 * t, (t + 1 / t) * 0.5);
}

/// log(1 + excess), or log(2 x) where `x` is far out.
Scalar area(Scalar x, Scalar excess) {
  const Scalar logarithm = emit(Log1p, select(x > kFar, x - 1, excess));
  return select(x > kFar, logarithm + ln2, logarithm);
}

Scalar area_sine(Scalar x) {
  const Scalar a = emit(Abs, x);
  return odd(x, area(a, a + a * a / (emit(Sqrt, a * a + 1) + 1)));
}

Scalar area_cosine(Scalar x) {
  const Scalar t = x - 1;
  return select(t < 0, emit(Sqrt, t), area(x, t + emit(Sqrt, t * (x + 1))));
}

Scalar area_tangent(Scalar x) {
  const Scalar a = emit(Abs, x);
  const Scalar twice = a + a;
  return odd(x, emit(Log1p, select(a < 0.5, twice + twice * a / (1 - a), twice / (1 - a))) * 0.5);
}

Scalar cardinal_sine(Scalar x) {
  if (is_complex(x.dtype())) return select(x == 0, x.like(1), emit(Sin, x * pi) / (x * pi));
  // Whole turns are taken out before pi is rounded, so the zeros are exact.
  const Scalar whole = emit(Round, x);
  const Scalar sine = emit(Sin, (x - whole) * pi);
  const Scalar value = select(emit(Round, whole * 0.5) * 2 == whole, sine, -sine) / (x * pi);
  return select(x == 0, x.like(1), select(x == whole, x.like(0), value));
}

Scalar hypotenuse(Scalar x, Scalar y) {
  const Scalar a = emit(Abs, x);
  const Scalar b = emit(Abs, y);
  // Scaling by a power of two is exact, and keeps the squares in range.
  const double limit = is_double(x) ? 0x1p300 : 0x1p40;
  const double factor = is_double(x) ? 0x1p700 : 0x1p90;
  const Scalar larger = emit(Max, a, b);
  const Scalar scale =
      select(larger > limit, x.like(1 / factor), select(larger < 1 / limit, x.like(factor), x.like(1)));
  const Scalar length = emit(Sqrt, a * scale * (a * scale) + b * scale * (b * scale)) / scale;
  return select((a == kInfinity) | (b == kInfinity), x.like(kInfinity), length);
}

/// The logarithm of a sum of powers, all to the base exp(`log_base`).
Scalar log_sum(Scalar a, Scalar b, double log_base) {
  const Scalar gap = select(a == b, a.like(0), emit(Abs, a - b));
  return emit(Max, a, b) + emit(Log1p, emit(Exp, gap * -log_base)) * (1 / log_base);
}

/// a - b, but zero for equal infinities.
Tensor lead(const Tensor& a, const Tensor& b) { return filled(a - b, logical_and(equal(a, b), isinf(a)), 0); }

/// leg / length, with the limit for an infinite leg, and zero at the origin.
Tensor direction(const Tensor& leg, const Tensor& length) {
  return where(isinf(leg), sign(leg), leg / nonzero(length));
}

/// leg / (leg^2 + other^2), without overflow.
Tensor turning(const Tensor& leg, const Tensor& other) {
  const Tensor length = hypot(leg, other);
  return direction(leg, length) / nonzero(length);
}

Tensor asin_slope(const Tensor& x) { return rsqrt((1 - x) * (1 + x)); }
Tensor acos_slope(const Tensor& x) { return -asin_slope(x); }
Tensor atan_slope(const Tensor& x) { return reciprocal(1 + x * x); }
Tensor acosh_slope(const Tensor& x) { return rsqrt(x - 1) * rsqrt(x + 1); }
Tensor atanh_slope(const Tensor& x) { return reciprocal((1 - x) * (1 + x)); }
Tensor asinh_slope(const Tensor& x) {
  return is_complex(x.dtype()) ? rsqrt(1 + x * x) : reciprocal(hypot(x, scalar_like(x, 1)));
}

Tensor sinc_slope(const Tensor& x) {
  // Near zero the quotient cancels, and its Taylor series takes over.
  const Tensor is_near = is_below(abs(x), 0.05);
  const Tensor near = filled(x, logical_not(is_near), 0) * pi;
  const Tensor u = near * near;
  const Tensor series = near * (-pi / 3) * (1 - u / 10 * (1 - u / 28 * (1 - u / 54 * (1 - u / 88))));
  const Tensor far = filled(x, is_near, 1);
  const Tensor phase = far * pi;
  return where(is_near, series,
               (cos(filled(phase, isinf(phase), 0)) - NamedFunction::find("sinc", 1)(far)) / far);
}

/// A formula for real numbers, and a library routine, which minds the branch cuts, for complex ones.
template <Scalar (*Formula)(Scalar), Tensor (*Slope)(const Tensor&)>
Tensor real_or_complex(std::string_view name, Routine routine, const Tensor& x) {
  static const ElementwiseFunction op(name, Domain::Floating, Formula, with_slope<Slope>());
  if (!is_complex(x.dtype())) return op(x);
  return call_routine(routine, name, {x}, [](const Site& at) { return Slope(at.x[0]); });
}

Tensor log2_slope(const Tensor& x) { return std::numbers::log2e / x; }
Tensor log10_slope(const Tensor& x) { return std::numbers::log10e / x; }

/// A natural logarithm, rescaled, misses the exact results unless it has digits to spare. Doubles have none.
template <const double& LogOfE, Tensor (*Slope)(const Tensor&)>
Tensor logarithm(std::string_view name, Routine routine, const Tensor& x) {
  static const ElementwiseFunction op(
      name, Domain::Inexact,
      [](Scalar a) {
        const Scalar wide = is_complex(a.dtype()) ? a : convert(a, DType::Float64);
        return convert(emit(Log, wide) * LogOfE, a.dtype());
      },
      with_slope<Slope>());
  if (x.dtype() != DType::Float64) return op(x);
  return call_routine(routine, name, {x}, [](const Site& at) { return Slope(at.x[0]); });
}

const NamedFunction kLogaddexp2("logaddexp2", Domain::Floating,
                                [](Scalar x, Scalar y) { return log_sum(x, y, ln2); },
                                {Saves::Operands,
                                 [](const Point& p) { return p.g * sigmoid(lead(p.a, p.b) * ln2); },
                                 [](const Point& p) { return p.g * sigmoid(lead(p.b, p.a) * ln2); }});

// Where the function is zero by decree, so are its slopes.
Tensor xlogy_argument(const Point& p) {
  const Tensor is_outside = is_complex(p.b.dtype()) ? equals(p.b, 0) : less_equal(p.b, scalar_like(p.b, 0));
  return filled(p.b, logical_and(equals(p.a, 0), is_outside), 1);
}

/// a log(b), but zero where `a` is, unless `b` is NaN.
const NamedFunction kXlogy("xlogy", Domain::Inexact,
                           [](Scalar x, Scalar y) {
                             return select((x == 0) & emit(Equal, y, y), x.like(0), x * emit(Log, y));
                           },
                           {Saves::Operands, [](const Point& p) { return p.g * log(xlogy_argument(p)); },
                            [](const Point& p) { return p.g * p.a / xlogy_argument(p); }});

/// sin(pi x) / (pi x)
const NamedFunction kSinc("sinc", Domain::Inexact, cardinal_sine, with_slope<sinc_slope>());

}  // namespace

Tensor asin(const Tensor& x) { return real_or_complex<arcsine, asin_slope>("asin", Routine::Asin, x); }
Tensor acos(const Tensor& x) { return real_or_complex<arccosine, acos_slope>("acos", Routine::Acos, x); }
Tensor atan(const Tensor& x) { return real_or_complex<arctangent, atan_slope>("atan", Routine::Atan, x); }
Tensor sinh(const Tensor& x) { return real_or_complex<hyperbolic_sine, cosh>("sinh", Routine::Sinh, x); }
Tensor cosh(const Tensor& x) { return real_or_complex<hyperbolic_cosine, sinh>("cosh", Routine::Cosh, x); }
Tensor asinh(const Tensor& x) { return real_or_complex<area_sine, asinh_slope>("asinh", Routine::Asinh, x); }
Tensor acosh(const Tensor& x) {
  return real_or_complex<area_cosine, acosh_slope>("acosh", Routine::Acosh, x);
}
Tensor atanh(const Tensor& x) {
  return real_or_complex<area_tangent, atanh_slope>("atanh", Routine::Atanh, x);
}

Tensor log2(const Tensor& x) { return logarithm<std::numbers::log2e, log2_slope>("log2", Routine::Log2, x); }
Tensor log10(const Tensor& x) {
  return logarithm<std::numbers::log10e, log10_slope>("log10", Routine::Log10, x);
}

Tensor atan2(const Tensor& y, const Tensor& x) {
  static const ElementwiseFunction op(
      "atan2", Domain::Floating, angle_of,
      {Saves::Operands, [](const Point& p) { return p.g * turning(p.b, p.a); },
       [](const Point& p) { return -p.g * turning(p.a, p.b); }});
  return op(y, x);
}

Tensor hypot(const Tensor& a, const Tensor& b) {
  static const ElementwiseFunction op("hypot", Domain::Floating, hypotenuse,
                                      {Saves::Both, [](const Point& p) { return p.g * direction(p.a, p.y); },
                                       [](const Point& p) { return p.g * direction(p.b, p.y); }});
  return op(a, b);
}

Tensor logaddexp(const Tensor& a, const Tensor& b) {
  static const ElementwiseFunction op(
      "logaddexp", Domain::Floating, [](Scalar x, Scalar y) { return log_sum(x, y, 1); },
      {Saves::Operands, [](const Point& p) { return p.g * sigmoid(lead(p.a, p.b)); },
       [](const Point& p) { return p.g * sigmoid(lead(p.b, p.a)); }});
  return op(a, b);
}

Tensor copysign(const Tensor& magnitude, const Tensor& sign_source) {
  static const ElementwiseFunction op(
      "copysign", Domain::Floating,
      [](Scalar x, Scalar y) { return select(has_minus_sign(y), -emit(Abs, x), emit(Abs, x)); },
      {Saves::Both, [](const Point& p) { return p.g * (sign(p.a) * sign(p.y)); },
       [](const Point& p) { return p.g * 0.0; }});
  return op(magnitude, sign_source);
}

Tensor fmod(const Tensor& a, const Tensor& b) {
  static const ElementwiseFunction op("fmod", Domain::Real, binary<Remainder>,
                                      {Saves::Both, [](const Point& p) { return p.g; },
                                       [](const Point& p) { return -p.g * round((p.a - p.y) / p.b); }});
  return op(a, b);
}

}  // namespace ascus
