#include "data/audio/filters.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "core/error.h"

namespace ascus::data::audio {
namespace {

using std::numbers::pi;

/// `I0(x) / exp(x)` for `x >= 0`, which cannot overflow.
double scaled_bessel(double x) {
  const bool is_small = x < 30;
  double term = 1;
  double sum = 1;
  // The power series, or the asymptotic one.
  for (int k = 1; term > 1e-17 * sum; ++k) {
    term *= is_small ? x * x / (4.0 * k * k) : (2.0 * k - 1) * (2.0 * k - 1) / (8.0 * k * x);
    sum += term;
  }
  return is_small ? sum * std::exp(-x) : sum / std::sqrt(2 * pi * x);
}

/// The delay at sample `time`, when the sweep starts `turn` of the way through its period.
double delay_at(const Sweep& sweep, int64_t time, double turn) {
  const auto period = static_cast<double>(sweep.period);
  const double part = static_cast<double>((time + std::llround(turn * period)) % sweep.period) / period;
  const double height =
      sweep.is_sine ? (std::sin(2 * pi * part) + 1) / 2 : 2 * std::abs(std::remainder(part - 0.75, 1.0));
  return sweep.least + height * (sweep.most - sweep.least);
}

/// Samples before the start are silent.
double sample_at(std::span<const double> line, int64_t time) { return time < 0 ? 0 : line[time]; }

}  // namespace

double bessel_ratio(double x, double peak) {
  x = std::abs(x);
  peak = std::abs(peak);
  return scaled_bessel(x) / scaled_bessel(peak) * std::exp(x - peak);
}

Stage linear_filter(const Samples& a, const Samples& b) {
  if (a.empty() || a.size() != b.size() || a[0] == 0) {
    throw ValueError("a filter needs as many a's as b's, and a first a that is not 0");
  }
  Samples feedback = a;
  Samples forward = b;
  for (double& x : feedback) x /= a[0];
  for (double& x : forward) x /= a[0];
  return {[=](Signal signal) {
    for (int64_t i = 0; i < signal.blocks(); ++i) {
      // The transposed direct form II. The last state stays zero.
      Samples state(forward.size());
      for (double& x : signal.block(i)) {
        const double y = forward[0] * x + state[0];
        for (std::size_t k = 1; k < state.size(); ++k)
          state[k - 1] = state[k] + forward[k] * x - feedback[k] * y;
        x = y;
      }
    }
    return signal;
  }};
}

Stage reverse() {
  return {[](Signal signal) {
    for (int64_t i = 0; i < signal.blocks(); ++i) std::ranges::reverse(signal.block(i));
    return signal;
  }};
}

Stage resample(double from_rate, double to_rate, int64_t zeros, double rolloff,
               std::optional<double> kaiser_beta) {
  const double cutoff = std::min(from_rate, to_rate) * rolloff / from_rate;
  const double reach = static_cast<double>(zeros) / cutoff;
  const auto weight = [=](double distance) {
    const double part = distance / reach;
    const double taper =
        kaiser_beta ? bessel_ratio(*kaiser_beta * std::sqrt(std::max(1 - part * part, 0.0)), *kaiser_beta)
                    : (1 + std::cos(pi * part)) / 2;
    return taper * (distance == 0 ? cutoff : std::sin(pi * cutoff * distance) / (pi * distance));
  };
  return {[=](Signal signal) {
    if (from_rate == to_rate) return signal;
    const int64_t length = signal.dim(-1);
    const int64_t count = as_size(std::ceil(static_cast<double>(length) * to_rate / from_rate));
    Signal result(signal.with_tail(1, {count}));
    // With whole rates, the weights repeat after `period` outputs, which is `stride` inputs.
    int64_t period = count;
    int64_t stride = 0;
    if (from_rate == std::floor(from_rate) && to_rate == std::floor(to_rate) && from_rate < 0x1p53) {
      const int64_t divisor = std::gcd(std::llround(from_rate), std::llround(to_rate));
      period = std::llround(to_rate) / divisor;
      stride = std::llround(from_rate) / divisor;
    }
    const double radius = std::min(reach, static_cast<double>(length));
    const int64_t lines = signal.blocks();
    Samples weights;
    for (int64_t phase = 0; phase < std::min(period, count); ++phase) {
      const double centre = static_cast<double>(phase) * from_rate / to_rate;
      const auto first = static_cast<int64_t>(std::ceil(centre - radius));
      weights.clear();
      for (int64_t t = first; static_cast<double>(t) <= centre + radius; ++t) {
        weights.push_back(weight(static_cast<double>(t) - centre));
      }
      for (int64_t i = 0; i < lines; ++i) {
        const double* const line = &signal.values[i * length];
        for (int64_t out = phase, start = first; out < count; out += period, start += stride) {
          const int64_t end = std::min<int64_t>(std::ssize(weights), length - start);
          double sum = 0;
          for (int64_t k = std::max<int64_t>(-start, 0); k < end; ++k) sum += weights[k] * line[start + k];
          result.values[i * count + out] = sum;
        }
      }
    }
    return result;
  }};
}

Stage overdrive(double gain, double offset) {
  return {[=](Signal signal) {
    for (int64_t i = 0; i < signal.blocks(); ++i) {
      double previous = 0;
      double centred = 0;
      for (double& x : signal.block(i)) {
        const double driven = std::clamp(x * gain + offset, -1.0, 1.0);
        const double shaped = driven - driven * driven * driven / 3;
        // A high-pass filter removes the offset again.
        centred = shaped - previous + 0.995 * centred;
        previous = shaped;
        x = x * 0.5 + centred * 0.75;
      }
    }
    return signal;
  }};
}

Stage phaser(const Sweep& sweep, double gain_in, double decay) {
  return {[=](Signal signal) {
    for (int64_t i = 0; i < signal.blocks(); ++i) {
      const std::span<double> line = signal.block(i);
      for (int64_t t = 0; t < std::ssize(line); ++t) {
        // The sweep counts from the far end of the delay line.
        const int64_t delay = std::llround(sweep.most) + 1 - std::llround(delay_at(sweep, t, 0.25));
        line[t] = line[t] * gain_in + decay * sample_at(line, t - delay);
      }
    }
    return signal;
  }};
}

Stage flanger(const Sweep& sweep, double dry, double wet, double feedback, double stagger,
              bool is_quadratic) {
  return {[=](Signal signal) {
    const int64_t channels = signal.dim(-2);
    if (channels > 4) throw ValueError("expected at most 4 channels, but got {}", channels);
    Samples fed(signal.dim(-1));
    for (int64_t i = 0; i < signal.blocks(); ++i) {
      const std::span<double> line = signal.block(i);
      const int64_t lead = std::llround(static_cast<double>(i % channels * sweep.period) * stagger);
      double delayed = 0;
      for (int64_t t = 0; t < std::ssize(line); ++t) {
        fed[t] = line[t] + delayed * feedback;
        const double delay = delay_at(sweep, t + lead, 0.75);
        const int64_t nearest = t - static_cast<int64_t>(delay);
        const double fraction = delay - std::floor(delay);
        const double y0 = sample_at(fed, nearest);
        const double y1 = sample_at(fed, nearest - 1);
        delayed = y0 + (y1 - y0) * fraction;
        if (is_quadratic)
          delayed += (sample_at(fed, nearest - 2) - 2 * y1 + y0) * fraction * (fraction - 1) / 2;
        line[t] = line[t] * dry + delayed * wet;
      }
    }
    return signal;
  }};
}

}  // namespace ascus::data::audio
