#include "data/audio/features.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <utility>

#include "core/error.h"
#include "data/random.h"

namespace ascus::data::audio {
namespace {

/// A filter bank is nearly all zeros, so matrices are kept as their other entries.
struct Entry {
  int64_t from;
  int64_t to;
  double weight;
};

std::vector<Entry> entries_of(const Signal& matrix) {
  std::vector<Entry> entries;
  for (int64_t i = 0; i < std::ssize(matrix.values); ++i) {
    if (matrix.values[i] != 0) entries.push_back({i / matrix.dim(-1), i % matrix.dim(-1), matrix.values[i]});
  }
  return entries;
}

void add_scaled(const double* from, double weight, double* to, int64_t count) {
  for (int64_t t = 0; t < count; ++t) to[t] += weight * from[t];
}

void check_frequencies(const Signal& spectra, int64_t count) {
  if (spectra.dim(-2) == count) return;
  throw ValueError("expected {} frequencies, but the input has {}", count, spectra.dim(-2));
}

/// Descends on the squared error of a frame, averaged over the frames.
void descend(const std::vector<Entry>& entries, const Descent& descent, int64_t frames,
             std::span<const double> target, std::span<double> estimate) {
  Samples error(target.size());
  Samples velocity(estimate.size());
  double previous = std::numeric_limits<double>::infinity();
  for (int64_t round = 0; round < descent.iterations; ++round) {
    std::ranges::transform(target, error.begin(), std::negate{});
    for (const Entry& e : entries)
      add_scaled(&estimate[e.from * frames], e.weight, &error[e.to * frames], frames);
    double loss = 0;
    for (const double x : error) loss += x * x;
    loss /= static_cast<double>(frames);
    if (!std::isfinite(loss))
      throw ValueError("the search diverged: the input is not finite, or sgd_lr too large");

    for (double& v : velocity) v *= descent.momentum;
    for (const Entry& e : entries) {
      add_scaled(&error[e.to * frames], 2 * e.weight / static_cast<double>(frames),
                 &velocity[e.from * frames], frames);
    }
    for (std::size_t i = 0; i < estimate.size(); ++i) {
      estimate[i] = std::max(estimate[i] - descent.rate * velocity[i], 0.0);
    }
    if (loss < descent.least_loss || std::abs(previous - loss) < descent.least_change) return;
    previous = loss;
  }
}

/// The frames, of `frames`, over which frame `t` is normalised. The rule is Kaldi's.
std::pair<int64_t, int64_t> window_around(int64_t t, int64_t frames, int64_t window, int64_t first_window,
                                          bool is_centred) {
  int64_t start = std::max<int64_t>(t - (is_centred ? window / 2 : window), 0);
  const int64_t end = is_centred ? start + window : std::max(t + 1, first_window);
  if (end > frames) start = std::max<int64_t>(start - (end - frames), 0);
  return {start, std::min(end, frames)};
}

}  // namespace

Signal triangular_bank(int64_t bins, double nyquist, const Samples& corners, bool has_unit_area) {
  const int64_t filters = std::ssize(corners) - 2;
  Signal bank({bins, filters});
  for (int64_t k = 0; k < bins; ++k) {
    const double frequency =
        nyquist * static_cast<double>(k) / static_cast<double>(std::max<int64_t>(bins - 1, 1));
    for (int64_t i = 0; i < filters; ++i) {
      const double low = corners[i];
      const double peak = corners[i + 1];
      const double high = corners[i + 2];
      if (frequency <= low || frequency >= high) continue;
      const double height =
          frequency < peak ? (frequency - low) / (peak - low) : (high - frequency) / (high - peak);
      bank.values[k * filters + i] = has_unit_area ? height * 2 / (high - low) : height;
    }
  }
  return bank;
}

Signal cosine_basis(int64_t length, int64_t count, bool is_orthonormal) {
  Signal basis({length, count});
  const auto size = static_cast<double>(length);
  for (int64_t k = 0; k < count; ++k) {
    const double scale = is_orthonormal ? std::sqrt((k == 0 ? 1 : 2) / size) : 2;
    for (int64_t n = 0; n < length; ++n) {
      basis.values[n * count + k] =
          scale * std::cos(std::numbers::pi * static_cast<double>((2 * n + 1) * k) / (2 * size));
    }
  }
  return basis;
}

Stage project(const Signal& matrix) {
  return {[entries = entries_of(matrix), in = matrix.dim(-2), out = matrix.dim(-1)](Signal spectra) {
    check_frequencies(spectra, in);
    const int64_t frames = spectra.dim(-1);
    Signal result(spectra.with_tail(2, {out, frames}));
    for (int64_t i = 0; i < spectra.blocks(2); ++i) {
      const double* const from = spectra.block(i, 2).data();
      double* const to = result.block(i, 2).data();
      for (const Entry& e : entries) add_scaled(from + e.from * frames, e.weight, to + e.to * frames, frames);
    }
    return result;
  }};
}

Stage unproject(const Signal& matrix, const Descent& descent) {
  return {[descent, entries = entries_of(matrix), in = matrix.dim(-2), out = matrix.dim(-1)](Signal bands) {
    check_frequencies(bands, out);
    if (bands.shape.size() == 2) bands.shape = {1, out, bands.dim(-1)};
    const int64_t frames = bands.dim(-1);
    Signal result(bands.with_tail(2, {in, frames}));
    for (double& x : result.values) x = row_random().uniform();
    for (int64_t i = 0; i < bands.blocks(2); ++i)
      descend(entries, descent, frames, bands.block(i, 2), result.block(i, 2));
    return result;
  }};
}

Stage centroid(double nyquist) {
  return {[=](Signal spectra) {
    const int64_t bins = spectra.dim(-2);
    const int64_t frames = spectra.dim(-1);
    const double spacing = nyquist / static_cast<double>(std::max<int64_t>(bins - 1, 1));
    Signal result(spectra.with_tail(2, {1, frames}));
    for (int64_t i = 0; i < spectra.blocks(2); ++i) {
      const std::span<double> block = spectra.block(i, 2);
      const std::span<double> moments = result.block(i);
      Samples totals(frames);
      for (int64_t k = 0; k < bins; ++k) {
        add_scaled(&block[k * frames], 1, totals.data(), frames);
        add_scaled(&block[k * frames], spacing * static_cast<double>(k), moments.data(), frames);
      }
      for (int64_t t = 0; t < frames; ++t) moments[t] /= totals[t];
    }
    return result;
  }};
}

Stage deltas(int64_t reach, Border border) {
  const auto n = static_cast<double>(reach);
  const double scale = 3 / (n * (n + 1) * (2 * n + 1));
  return {[=](Signal spectra) {
    for (int64_t i = 0; i < spectra.blocks(); ++i) {
      const std::span<double> line = spectra.block(i);
      const Samples extended = padded(line, reach, border);
      for (int64_t t = 0; t < std::ssize(line); ++t) {
        const double* const middle = &extended[t + reach];
        double sum = 0;
        for (int64_t k = 1; k <= reach; ++k) sum += static_cast<double>(k) * (middle[k] - middle[-k]);
        line[t] = sum * scale;
      }
    }
    return spectra;
  }};
}

Stage sliding_normalize(int64_t window, int64_t first_window, bool is_centred, bool scales) {
  return {[=](Signal input) {
    const int64_t frames = input.dim(-2);
    const int64_t features = input.dim(-1);
    Signal result(input.shape);
    // Running totals. They are of distances from the first frame, so that a large mean costs no precision.
    Samples sums(frames + 1);
    Samples squares(frames + 1);
    for (int64_t i = 0; i < input.blocks(2) * features; ++i) {
      const int64_t first = i / features * frames * features + i % features;
      const auto distance = [&](int64_t t) {
        return input.values[first + t * features] - input.values[first];
      };
      for (int64_t t = 0; t < frames; ++t) {
        sums[t + 1] = sums[t] + distance(t);
        squares[t + 1] = squares[t] + distance(t) * distance(t);
      }
      for (int64_t t = 0; t < frames; ++t) {
        const auto [start, end] = window_around(t, frames, window, first_window, is_centred);
        if (start == end) throw ValueError("a centred window needs a cmn_window of at least 1");
        const auto count = static_cast<double>(end - start);
        const double mean = (sums[end] - sums[start]) / count;
        double value = distance(t) - mean;
        if (scales) {
          const double variance = (squares[end] - squares[start]) / count - mean * mean;
          value = count == 1 || variance <= 0 ? 0 : value / std::sqrt(variance);
        }
        result.values[first + t * features] = value;
      }
    }
    return result;
  }};
}

}  // namespace ascus::data::audio
