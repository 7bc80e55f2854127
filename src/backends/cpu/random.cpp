#include <cmath>
#include <numbers>

#include "backends/cpu/kernels.h"
#include "backends/cpu/philox.h"
#include "core/strides.h"
#include "core/threads.h"

namespace ascus::cpu {
namespace {

/// One block gives four floats or two doubles.
template <class T>
using Draws = std::array<T, sizeof(PhiloxBlock) / sizeof(T)>;

template <class T>
Draws<T> uniforms(const PhiloxBlock& block) {
  Draws<T> values;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if constexpr (std::is_same_v<T, float>) {
      values[i] = static_cast<float>(block[i] >> 8) * 0x1p-24F;
    } else {
      values[i] = static_cast<double>((std::uint64_t{block[2 * i]} << 32 | block[2 * i + 1]) >> 11) * 0x1p-53;
    }
  }
  return values;
}

/// Box and Muller's transform.
template <class T>
Draws<T> normals(Draws<T> values) {
  for (std::size_t i = 0; i < values.size(); i += 2) {
    const T radius = std::sqrt(-2 * std::log(1 - values[i]));
    const T angle = 2 * std::numbers::pi_v<T> * values[i + 1];
    values[i] = radius * std::cos(angle);
    values[i + 1] = radius * std::sin(angle);
  }
  return values;
}

double normal_cdf(double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; }

/// The quantile `u` of a normal restricted to [low, high].
double restricted_quantile(double u, double low, double high) {
  // The lower tail is the one in which probabilities keep their precision.
  if (low + high > 0) return -restricted_quantile(u, -high, -low);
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

template <class T>
KernelPtr sampler(const Random& random) {
  return make_kernel([is_normal = random.distribution == Distribution::Normal, low = random.low,
                      high = random.high, count = element_count(random.type.shape)](
                         std::byte* const* operands, std::byte* /*scratch*/) {
    const std::uint64_t seed = elements<std::uint64_t>(operands[0])[0];
    const std::uint64_t draw = elements<std::uint64_t>(operands[0])[1];
    constexpr std::int64_t kPerBlock = Draws<T>().size();
    parallel_for(ceil_div(count, kPerBlock), grain_for(32), [&](std::int64_t first, std::int64_t last) {
      for (std::int64_t block = first; block < last; ++block) {
        Draws<T> values = uniforms<T>(philox(seed, draw, block));
        if (is_normal) values = normals<T>(values);
        for (std::int64_t i = 0, index = block * kPerBlock; i < kPerBlock && index < count; ++i, ++index) {
          // Redrawing from the restricted distribution leaves the mixture exactly that distribution.
          if (is_normal && (values[i] < low || values[i] > high)) {
            values[i] = static_cast<T>(
                restricted_quantile(uniforms<double>(philox(seed, draw, ~index))[0], low, high));
          }
          elements<T>(operands[1])[index] = values[i];
        }
      }
    });
  });
}

}  // namespace

KernelPtr lower(const Random& primitive, Lowering& lowering) {
  require_layout(lowering, contiguous_strides);
  return primitive.type.dtype == DType::Float32 ? sampler<float>(primitive) : sampler<double>(primitive);
}

}  // namespace ascus::cpu
