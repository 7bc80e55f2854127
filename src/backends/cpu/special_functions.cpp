#include "backends/cpu/special_functions.h"

#include <boost/math/special_functions/bernoulli.hpp>
#include <boost/math/special_functions/bessel.hpp>
#include <boost/math/special_functions/beta.hpp>
#include <boost/math/special_functions/digamma.hpp>
#include <boost/math/special_functions/erf.hpp>
#include <boost/math/special_functions/gamma.hpp>
#include <cmath>
#include <limits>
#include <numbers>

namespace ascus::cpu::special {
namespace {

namespace math = boost::math;
namespace policies = boost::math::policies;

using Quiet = policies::policy<
    policies::domain_error<policies::ignore_error>, policies::pole_error<policies::ignore_error>,
    policies::overflow_error<policies::ignore_error>, policies::evaluation_error<policies::ignore_error>,
    policies::rounding_error<policies::ignore_error>, policies::promote_double<false>>;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

/// The series for the incomplete functions take about the root of a shape parameter in steps. Past this, the
/// distribution is taken for a normal one with a correction for skew, which is off by about its reciprocal.
constexpr double kNearlyNormal = 1e10;
/// Below this, the gamma function of a shape parameter overflows, and all the mass is at the end.
constexpr double kNearlyZero = std::numeric_limits<double>::min();
/// Past this, a modified Bessel function nears the end of the range, and its expansion at infinity is exact.
constexpr double kAsymptotic = 500;

bool is_whole(double x) { return x == std::floor(x); }
double minus_one_to(double n) { return std::fmod(n, 2) == 0 ? 1 : -1; }

/// The first two terms of Edgeworth's series, `z` standard deviations above the mean.
double nearly_normal(double z, double skewness) {
  const double density = std::exp(-z * z / 2) * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
  const double correction = density == 0 ? 0 : density * skewness * (z * z - 1) / 6;
  return std::erfc(-z / std::numbers::sqrt2) / 2 - correction;
}

double incomplete_gamma(double a, double x, bool upper) {
  if (!(a >= 0 && x >= 0) || (a == x && (a == 0 || a == kInfinity))) return kNan;
  if ((a < kNearlyZero && x > 0) || x == kInfinity) return upper ? 0 : 1;
  // The lower function is below (e x / a)^a, so this is an underflow, though Boost overflows on the way to
  // it.
  if (x == 0 || a == kInfinity || (a > 170 && x < a / 1000)) return upper ? 1 : 0;
  if (a > kNearlyNormal) {
    const double side = upper ? -1 : 1;
    return nearly_normal(side * (x - a) / std::sqrt(a), side * 2 / std::sqrt(a));
  }
  return upper ? math::gamma_q(a, x, Quiet()) : math::gamma_p(a, x, Quiet());
}

/// For positive `q`: the first terms summed, and the rest by the formula of Euler and Maclaurin.
double hurwitz_sum(double s, double q) {
  constexpr int kSummed = 12;
  constexpr int kCorrections = 12;
  double total = 0;
  for (int k = 0; k < kSummed; ++k) total += std::pow(q + k, -s);
  const double start = q + kSummed;
  const double integral = std::pow(start, 1 - s) / (s - 1);
  if (integral <= total * 1e-18 && std::pow(start, -s) <= total * 1e-18) return total;
  double derivative = std::pow(start, -s);
  total += integral + derivative / 2;
  derivative *= s / start / 2;
  for (int k = 1; k <= kCorrections; ++k) {
    total += math::unchecked_bernoulli_b2n<double>(k) * derivative;
    derivative *= (s + 2 * k - 1) / start * (s + 2 * k) / start / ((2 * k + 1) * (2 * k + 2));
  }
  return total;
}

/// Hankel's expansion, without its leading factor: for K at `x`, and for I at `-x`.
double hankel_series(int order, double x) {
  double term = 1;
  double total = 1;
  for (int k = 1; k <= 7; ++k) total += term *= (4 * order * order - (2 * k - 1) * (2 * k - 1)) / (8 * k * x);
  return total;
}

}  // namespace

double erfinv(double x) {
  if (!(std::abs(x) <= 1)) return kNan;
  return std::abs(x) == 1 || x == 0 ? x / (1 - std::abs(x)) : math::erf_inv(x, Quiet());
}

double lgamma(double x) {
  // std::lgamma writes the sign to a global, which threads would race for.
  int sign = 0;
  return ::lgamma_r(x, &sign);
}

double polygamma(double n, double x) {
  if (!(n >= 0) || std::isnan(x) || x == -kInfinity) return kNan;
  if (n == 0) {
    if (x == 0) return -1 / x;
    if (x < 0 && is_whole(x)) return kNan;
    return x == kInfinity ? x : math::digamma(x, Quiet());
  }
  const double sum = zeta(n + 1, x);
  const double factorial = std::tgamma(n + 1);
  if (std::isfinite(factorial)) return -minus_one_to(n) * factorial * sum;
  return -minus_one_to(n) * std::copysign(std::exp(lgamma(n + 1) + std::log(std::abs(sum))), sum);
}

double zeta(double s, double q) {
  if (!(s >= 1) || std::isnan(q)) return kNan;
  if (s == 1 || (q <= 0 && is_whole(q))) return kInfinity;
  if (q > 0) return hurwitz_sum(s, q);
  if (!is_whole(s)) return kNan;
  // The terms with negative bases are a stretch of another such sum, however many they are.
  const double below = std::ceil(q) - q;
  const double stretch = hurwitz_sum(s, below) - hurwitz_sum(s, 1 - q);
  return hurwitz_sum(s, 1 - below) + minus_one_to(s) * stretch;
}

double igamma(double a, double x) { return incomplete_gamma(a, x, false); }
double igammac(double a, double x) { return incomplete_gamma(a, x, true); }

double betainc(double a, double b, double x) {
  if (!(a > 0 && b > 0 && x >= 0 && x <= 1) || (a == kInfinity && b == kInfinity)) return kNan;
  if (x == 0 || x == 1) return x;
  if (std::min(a, b) < kNearlyZero || std::max(a, b) < 1e-30) return 1 / (1 + a / b);
  // Where one parameter dwarfs the other, the distribution is a gamma one.
  if (b > 1e18 * std::max(a, 1.0)) return igamma(a, -b * std::log1p(-x));
  if (a > 1e18 * std::max(b, 1.0)) return igammac(b, -a * std::log(x));
  if (std::min(a, b) > kNearlyNormal) {
    const double mean = 1 / (1 + b / a);
    const double rest = 1 / (1 + a / b);
    const double deviation = std::sqrt(mean * rest) * std::sqrt(mean / a);
    return nearly_normal((x - mean) / deviation, 2 * (rest - mean) * deviation / (mean * rest));
  }
  return math::ibeta(a, b, x, Quiet());
}

double bessel_i(int order, bool scaled, double x) {
  const double a = std::abs(x);
  double value = 0;
  if (a < kAsymptotic) {
    value = math::cyl_bessel_i(order, a, Quiet()) * (scaled ? std::exp(-a) : 1);
  } else {
    value = hankel_series(order, -a) * std::numbers::inv_sqrtpi / std::numbers::sqrt2 / std::sqrt(a);
    if (!scaled) value = a == kInfinity ? a : value * std::exp(a / 2) * std::exp(a / 2);
  }
  return order == 0 ? value : std::copysign(value, x);
}

double bessel_k(int order, bool scaled, double x) {
  if (!(x > 0)) return x == 0 ? kInfinity : kNan;
  if (x < kAsymptotic) return math::cyl_bessel_k(order, x, Quiet()) * (scaled ? std::exp(x) : 1);
  return hankel_series(order, x) * std::sqrt(std::numbers::pi / 2 / x) * (scaled ? 1 : std::exp(-x));
}

}  // namespace ascus::cpu::special
