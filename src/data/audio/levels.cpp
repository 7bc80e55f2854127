#include "data/audio/levels.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "core/error.h"
#include "data/random.h"

namespace ascus::data::audio {
namespace {

using std::numbers::pi;

template <class Function>
Stage each_sample(Function function) {
  return {[=](Signal signal) {
    for (double& x : signal.values) x = function(x);
    return signal;
  }};
}

template <class Function>
Stage each_pair(Function function) {
  return {[=](Signal pairs) {
    Signal result(pairs.with_tail(1, {}));
    for (std::size_t i = 0; i < result.values.size(); ++i) {
      result.values[i] = function(pairs.values[2 * i], pairs.values[2 * i + 1]);
    }
    return result;
  }};
}

/// The gain at `part` of the way through a fade in.
double rising(double part, FadeShape shape) {
  switch (shape) {
    case FadeShape::QuarterSine:
      return std::sin(part * pi / 2);
    case FadeShape::HalfSine:
      return (1 - std::cos(part * pi)) / 2;
    case FadeShape::Logarithmic:
      return std::log10(0.1 + part) + 1;
    case FadeShape::Exponential:
      return std::exp2(part - 1) * part;
    case FadeShape::Linear:
      break;
  }
  return part;
}

double part_of(int64_t index, int64_t length) {
  return static_cast<double>(index) / static_cast<double>(std::max<int64_t>(length - 1, 1));
}

/// In steps of the quantiser.
double noise(Density density, Random& random) {
  if (density == Density::Gaussian) return random.normal() / 2;
  const double first = random.uniform(-0.5, 0.5);
  return density == Density::Rectangular ? first : first + random.uniform(-0.5, 0.5);
}

}  // namespace

Stage amplify(double factor) {
  return each_sample([=](double x) { return x * factor; });
}

Stage clip() {
  return each_sample([](double x) { return std::clamp(x, -1.0, 1.0); });
}

Stage contrast(double amount) {
  return each_sample([=](double x) { return std::sin(x * pi / 2 + amount / 750 * std::sin(2 * pi * x)); });
}

Stage dc_shift(double shift, std::optional<double> limiter_gain) {
  const double gain = limiter_gain.value_or(0);
  const double threshold = 1 - (std::abs(shift) - gain);
  const double side = shift > 0 ? 1 : -1;
  const bool limits = limiter_gain && shift != 0;
  return each_sample([=](double x) {
    if (!limits || !(side * x > threshold)) return std::clamp(x + shift, -1.0, 1.0);
    const double excess = (side * x - threshold) * gain / (1 - threshold);
    return side * std::min(excess + threshold + std::abs(shift), threshold);
  });
}

Stage to_decibels(double multiplier, double least, double reference, double range, int64_t peak_rank) {
  const double offset = std::log10(std::max(reference, least));
  return {[=](Signal signal) {
    const int64_t rank = std::min<int64_t>(peak_rank, std::ssize(signal.shape));
    for (int64_t i = 0; i < signal.blocks(rank); ++i) {
      const std::span<double> block = signal.block(i, rank);
      double peak = -std::numeric_limits<double>::infinity();
      for (double& x : block) {
        x = multiplier * (std::log10(std::max(x, least)) - offset);
        peak = std::max(peak, x);
      }
      for (double& x : block) x = std::max(x, peak - range);
    }
    return signal;
  }};
}

Stage from_decibels(double reference, double power) {
  return each_sample([=](double x) { return reference * std::pow(10.0, power * x / 10); });
}

Stage logarithm(double offset) {
  return each_sample([=](double x) { return std::log(x + offset); });
}

Stage mu_law_encode(int64_t levels) {
  const auto mu = static_cast<double>(levels - 1);
  return each_sample([=](double x) {
    if (levels == 1) return 0.0;
    const double compressed = std::copysign(std::log1p(mu * std::abs(x)) / std::log1p(mu), x);
    return std::trunc((compressed + 1) / 2 * mu + 0.5);
  });
}

Stage mu_law_decode(int64_t levels) {
  const auto mu = static_cast<double>(levels - 1);
  return each_sample([=](double code) {
    if (levels == 1) return 0.0;
    const double compressed = code / mu * 2 - 1;
    return std::copysign(std::expm1(std::abs(compressed) * std::log1p(mu)) / mu, compressed);
  });
}

Stage magnitude(double power) {
  return each_pair([=](double re, double im) {
    const double square = re * re + im * im;
    if (power == 2) return square;
    const double length = std::isnormal(square) ? std::sqrt(square) : std::hypot(re, im);
    return power == 1 ? length : std::pow(length, power);
  });
}

Stage angle() {
  return each_pair([](double re, double im) { return std::atan2(im, re); });
}

Stage fade(int64_t in_length, int64_t out_length, FadeShape shape) {
  return {[=](Signal signal) {
    const int64_t length = signal.dim(-1);
    if (std::max(in_length, out_length) > length) {
      throw ValueError("fade_in_len ({}) and fade_out_len ({}) cannot exceed the waveform's length, {}",
                       in_length, out_length, length);
    }
    for (int64_t i = 0; i < signal.blocks(); ++i) {
      const std::span<double> line = signal.block(i);
      for (int64_t t = 0; t < in_length; ++t) line[t] *= rising(part_of(t, in_length), shape);
      for (int64_t t = 0; t < out_length; ++t) {
        line[length - out_length + t] *= rising(1 - part_of(t, out_length), shape);
      }
    }
    return signal;
  }};
}

Stage dither(Density density, bool shapes_noise) {
  // Two steps of headroom keep the noise from clipping a full-scale sample.
  constexpr double kSteps = 32768;
  constexpr double kScale = kSteps - 2;
  return {[=](Signal signal) {
    Random& random = row_random();
    for (int64_t i = 0; i < signal.blocks(); ++i) {
      double error = 0;
      for (double& x : signal.block(i)) {
        const double wanted = x * kScale - (shapes_noise && std::isfinite(error) ? error : 0);
        const double rounded = std::nearbyint(wanted + noise(density, random));
        error = rounded - wanted;
        x = rounded / kSteps;
      }
    }
    return signal;
  }};
}

Stage mask(int64_t axis, std::optional<int64_t> start, int64_t width, double value) {
  return {[=](Signal signal) {
    const int64_t size = signal.dim(axis);
    if (start.value_or(0) + width > size) {
      throw ValueError("a mask of width {} from {} does not fit the {} axis, of size {}", width,
                       start.value_or(0), axis == -1 ? "time" : "frequency", size);
    }
    const int64_t frames = signal.dim(-1);
    for (int64_t i = 0; i < signal.blocks(2); ++i) {
      const int64_t count = start ? width : row_random().integer(0, width);
      const int64_t first = start ? *start : row_random().integer(0, size - count);
      double* const block = signal.block(i, 2).data();
      if (axis == -2) {
        std::fill_n(block + first * frames, count * frames, value);
        continue;
      }
      for (int64_t f = 0; f < signal.dim(-2); ++f) std::fill_n(block + f * frames + first, count, value);
    }
    return signal;
  }};
}

}  // namespace ascus::data::audio
