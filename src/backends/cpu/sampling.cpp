#include "backends/cpu/sampling.h"

#include <algorithm>
#include <boost/random/gamma_distribution.hpp>
#include <boost/random/normal_distribution.hpp>
#include <boost/random/poisson_distribution.hpp>
#include <boost/random/uniform_01.hpp>
#include <cmath>
#include <limits>
#include <numbers>

#include "backends/cpu/kernels.h"
#include "backends/cpu/philox.h"
#include "core/strides.h"
#include "core/threads.h"

// Boost's distributions, unlike the standard library's, use the same algorithms on every platform.

namespace ascus::cpu {
namespace {

constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

/// As many random bits as one element needs, which for a rejection method is not known in advance.
class Bits {
 public:
  using result_type = std::uint64_t;  // NOLINT(readability-identifier-naming): Boost asks for this name.

  Bits(const std::uint64_t* key, std::uint64_t element) : seed_(key[0]), draw_(key[1]), element_(element) {}
  static constexpr result_type min() { return 0; }
  static constexpr result_type max() { return std::numeric_limits<result_type>::max(); }

  result_type operator()() {
    // The counter is taken by the draw and the element, so further blocks come from other seeds.
    constexpr std::uint64_t kSeedStep = 0x9E3779B97F4A7C15;
    const std::uint64_t half = used_ % 2 * 2;
    if (half == 0) block_ = philox(seed_ + used_ / 2 * kSeedStep, draw_, element_);
    ++used_;
    return std::uint64_t{block_[half]} << 32 | block_[half + 1];
  }

 private:
  std::uint64_t seed_;
  std::uint64_t draw_;
  std::uint64_t element_;
  std::uint64_t used_ = 0;
  PhiloxBlock block_{};
};

/// Above this mean, the exact methods lose more to rounding than a normal of equal variance is off.
constexpr double kNearlyNormal = 1e10;

double nearly_normal(Bits& bits, double mean) {
  return std::isinf(mean) ? mean : mean + std::sqrt(mean) * boost::random::normal_distribution<>()(bits);
}

double draw_gamma(Bits& bits, double alpha, double /*unused*/) {
  if (!(alpha > 0)) return alpha == 0 ? 0 : kNaN;
  return alpha > kNearlyNormal ? nearly_normal(bits, alpha)
                               : boost::random::gamma_distribution<>(alpha)(bits);
}

double draw_poisson(Bits& bits, double rate, double /*unused*/) {
  if (!(rate > 0)) return rate == 0 ? 0 : kNaN;
  if (rate > kNearlyNormal) return std::round(nearly_normal(bits, rate));
  return static_cast<double>(boost::random::poisson_distribution<std::int64_t>(rate)(bits));
}

double draw_normal_between(Bits& bits, double low, double high) {
  if (!(low <= high)) return kNaN;
  // Redrawing from the restricted distribution leaves the mixture exactly that distribution.
  const double value = boost::random::normal_distribution<>()(bits);
  if (value >= low && value <= high) return value;
  return restricted_quantile(boost::random::uniform_01<>()(bits), low, high);
}

/// The whole part of the span times a fraction of 128 bits. Its bias is below 2^-64, and it needs no
/// division.
std::uint64_t draw_integer(Bits& bits, std::uint64_t low, std::uint64_t last) {
  const __uint128_t span = __uint128_t{last - low} + 1;
  const __uint128_t carry = span * bits() >> 64;
  return low + static_cast<std::uint64_t>((span * bits() + carry) >> 64);
}

template <class T>
KernelPtr sampler(const Sample& primitive, const Lowering& lowering, T (*draw)(Bits&, T, T)) {
  const Shape& shape = primitive.shape;
  const std::int64_t count = element_count(shape);
  const std::int64_t per_item = element_count(shape.slice(primitive.mapped_axes, shape.size()));
  const std::size_t second = lowering.inputs.size() - 1;
  const auto step_of = [&](std::size_t input) -> std::int64_t {
    return element_count(lowering.inputs[input].type.shape) == 1 ? 0 : 1;
  };
  return make_kernel([=, first_step = step_of(1), second_step = step_of(second)](std::byte* const* operands,
                                                                                 std::byte* /*scratch*/) {
    parallel_for(count, grain_for(64), [&](std::int64_t first, std::int64_t last) {
      for (std::int64_t i = first; i < last; ++i) {
        Bits bits(elements<std::uint64_t>(operands[0]), i < per_item ? i : i % per_item);
        elements<T>(operands[second + 1])[i] = draw(bits, elements<T>(operands[1])[i * first_step],
                                                    elements<T>(operands[second])[i * second_step]);
      }
    });
  });
}

double normal_cdf(double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; }

}  // namespace

double restricted_quantile(double u, double low, double high) {
  // The lower tail is the one in which probabilities keep their precision.
  if (low + high > 0) return -restricted_quantile(u, -high, -low);
  if (high < -30) {
    // Probabilities underflow here, where the density is all but proportional to x exp(-x^2 / 2).
    const double share = low == high ? 0 : std::expm1((high - low) * (high + low) / 2);
    return std::clamp(high * std::sqrt(1 - 2 * std::log1p(u * share) / (high * high)), low, high);
  }
  const double p = std::lerp(normal_cdf(low), normal_cdf(high), u);
  if (p < 1e-300) return high;
  // Newton's method on the logarithm, which is concave: from the left it cannot overshoot.
  double x = -std::sqrt(-2 * std::log(p));
  for (int i = 0; i < 50; ++i) {
    const double below = normal_cdf(x);
    const double density = std::exp(-x * x / 2) * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
    const double step = std::log(p / below) * below / density;
    x += step;
    if (std::abs(step) < 1e-9) break;
  }
  return std::clamp(x, low, high);
}

KernelPtr lower(const Sample& primitive, Lowering& lowering) {
  require_layout(lowering, contiguous_strides);
  if (primitive.law == Law::Integers) return sampler(primitive, lowering, draw_integer);
  if (primitive.law == Law::Gamma) return sampler(primitive, lowering, draw_gamma);
  return sampler(primitive, lowering, primitive.law == Law::Poisson ? draw_poisson : draw_normal_between);
}

}  // namespace ascus::cpu
