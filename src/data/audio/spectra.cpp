#include "data/audio/spectra.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

#include "core/error.h"
#include "data/audio/filters.h"
#include "data/random.h"

namespace ascus::data::audio {
namespace {

using std::numbers::pi;

/// Takes one line at a time to `(freq, frames)` and back.
class ShortTime {
 public:
  explicit ShortTime(const Framing& framing)
      : framing_(framing), fourier_(framing.n_fft), window_(framing.n_fft), frame_(framing.n_fft) {
    ensure(framing.window_length <= framing.n_fft && framing.hop > 0, "a framing that was not checked");
    const Samples window = window_of(framing.window, framing.window_length);
    const double energy = std::inner_product(window.begin(), window.end(), window.begin(), 0.0);
    const double scale = framing.is_normalized ? 1 / std::sqrt(energy) : 1;
    const int64_t start = (framing.n_fft - framing.window_length) / 2;
    for (int64_t i = 0; i < framing.window_length; ++i) window_[start + i] = window[i] * scale;
    least_weight_ = 1e-11 * scale * scale;
  }

  int64_t bins() const { return framing_.is_onesided ? framing_.n_fft / 2 + 1 : framing_.n_fft; }

  void check_bins(int64_t count) const {
    if (count == bins()) return;
    throw ValueError("an n_fft of {} gives {} frequencies, but the input has {}", framing_.n_fft, bins(),
                     count);
  }

  int64_t frames_in(int64_t length) const {
    const int64_t extended = length + 2 * (framing_.pad + margin());
    if (extended < framing_.n_fft) {
      throw ValueError("n_fft is {}, but the waveform has only {} samples with its padding", framing_.n_fft,
                       extended);
    }
    return (extended - framing_.n_fft) / framing_.hop + 1;
  }

  int64_t length_of(int64_t frames) const {
    return std::max<int64_t>(framing_.n_fft + (frames - 1) * framing_.hop - 2 * (framing_.pad + margin()), 0);
  }

  /// Fills `spectrum`, whose size says how many frames are wanted. Those past the end see zeros.
  void analyse(std::span<const double> line, std::span<Complex> spectrum) {
    const int64_t n = framing_.n_fft;
    const int64_t frames = std::ssize(spectrum) / bins();
    Samples extended = framing_.pad == 0
                           ? padded(line, margin(), framing_.border)
                           : padded(padded(line, framing_.pad, Border::Constant), margin(), framing_.border);
    extended.resize(as_size(static_cast<double>(n + (frames - 1) * framing_.hop)));
    for (int64_t t = 0; t < frames; ++t) {
      const double* const start = &extended[t * framing_.hop];
      for (int64_t i = 0; i < n; ++i) frame_[i] = start[i] * window_[i];
      const std::span<const Complex> half = fourier_.forward(frame_);
      for (int64_t k = 0; k < std::ssize(half); ++k) spectrum[k * frames + t] = half[k];
      for (int64_t k = std::ssize(half); k < bins(); ++k) spectrum[k * frames + t] = std::conj(half[n - k]);
    }
  }

  /// Samples that no window covers are zero.
  void synthesise(std::span<const Complex> spectrum, std::span<double> line) {
    const int64_t n = framing_.n_fft;
    const int64_t frames = std::ssize(spectrum) / bins();
    std::vector<Complex> half(n / 2 + 1);
    Samples weights(line.size());
    std::ranges::fill(line, 0);
    for (int64_t t = 0; t < frames; ++t) {
      for (int64_t k = 0; k < std::ssize(half); ++k) half[k] = spectrum[k * frames + t];
      fourier_.inverse(half, frame_);
      const int64_t start = t * framing_.hop - framing_.pad - margin();
      for (int64_t i = std::max<int64_t>(-start, 0); i < std::min<int64_t>(n, std::ssize(line) - start);
           ++i) {
        line[start + i] += frame_[i] * window_[i];
        weights[start + i] += window_[i] * window_[i];
      }
    }
    for (std::size_t i = 0; i < line.size(); ++i)
      line[i] = weights[i] > least_weight_ ? line[i] / weights[i] : 0;
  }

 private:
  int64_t margin() const { return framing_.is_centred ? framing_.n_fft / 2 : 0; }

  Framing framing_;
  RealFourier fourier_;
  Samples window_;
  Samples frame_;
  double least_weight_ = 0;
};

/// Stretches one bin's frames.
void stretch(std::span<const Complex> frames, double rate, double advance, std::span<Complex> result) {
  const auto frame = [&](int64_t index) { return index < std::ssize(frames) ? frames[index] : 0; };
  double phase = std::arg(frames[0]);
  for (int64_t t = 0; t < std::ssize(result); ++t) {
    const double place = static_cast<double>(t) * rate;
    const Complex before = frame(static_cast<int64_t>(place));
    const Complex after = frame(static_cast<int64_t>(place) + 1);
    const double length = std::lerp(std::abs(before), std::abs(after), place - std::floor(place));
    result[t] = {length * std::cos(phase), length * std::sin(phase)};
    phase += advance + std::remainder(std::arg(after) - std::arg(before) - advance, 2 * pi);
  }
}

}  // namespace

Stage stft(const Framing& framing) {
  return {[=](Signal waves) {
    ShortTime transform(framing);
    Signal spectra(waves.with_tail(1, {transform.bins(), transform.frames_in(waves.dim(-1)), 2}));
    for (int64_t i = 0; i < waves.blocks(); ++i) transform.analyse(waves.block(i), spectra.complex_block(i));
    return spectra;
  }};
}

Stage inverse_stft(const Framing& framing, std::optional<int64_t> length) {
  return {[=](Signal spectra) {
    ShortTime transform(framing);
    transform.check_bins(spectra.dim(-3));
    Signal waves(spectra.with_tail(3, {length.value_or(transform.length_of(spectra.dim(-2)))}));
    for (int64_t i = 0; i < waves.blocks(); ++i)
      transform.synthesise(spectra.complex_block(i), waves.block(i));
    return waves;
  }};
}

Stage griffin_lim(const Framing& framing, std::optional<int64_t> length, double power, int64_t iterations,
                  double momentum, bool starts_at_random) {
  return {[=](Signal spectra) {
    ShortTime transform(framing);
    transform.check_bins(spectra.dim(-2));
    if (length && *length <= framing.n_fft) {
      throw ValueError("n_fft ({}) must be less than length ({})", framing.n_fft, *length);
    }
    Signal waves(spectra.with_tail(2, {length.value_or(transform.length_of(spectra.dim(-1)))}));
    if (waves.values.empty()) throw ValueError("one frame is too few to make a waveform of");
    for (double& x : spectra.values) x = std::pow(x, 1 / power);
    for (int64_t i = 0; i < waves.blocks(); ++i) {
      const std::span<double> lengths = spectra.block(i, 2);
      std::vector<Complex> estimate(lengths.begin(), lengths.end());
      std::vector<Complex> rebuilt(lengths.size());
      std::vector<Complex> previous(lengths.size());
      if (starts_at_random) {
        for (Complex& z : estimate) z *= std::polar(1.0, row_random().uniform(0, 2 * pi));
      }
      for (int64_t round = 0; round < iterations; ++round) {
        transform.synthesise(estimate, waves.block(i));
        transform.analyse(waves.block(i), rebuilt);
        for (std::size_t k = 0; k < lengths.size(); ++k) {
          const Complex direction = rebuilt[k] - previous[k] * (momentum / (1 + momentum));
          const double square = direction.real() * direction.real() + direction.imag() * direction.imag();
          estimate[k] = direction * (lengths[k] / (std::sqrt(square) + 1e-16));
        }
        std::swap(previous, rebuilt);
      }
      transform.synthesise(estimate, waves.block(i));
    }
    return waves;
  }};
}

Stage phase_vocoder(double rate, const Samples& advance) {
  return {[=](Signal spectra) {
    if (rate == 1) return spectra;
    const int64_t bins = spectra.dim(-3);
    if (bins != std::ssize(advance)) {
      throw ValueError("expected {} frequencies, but the input has {}", advance.size(), bins);
    }
    const int64_t frames = spectra.dim(-2);
    const int64_t count = as_size(std::ceil(static_cast<double>(frames) / rate));
    Signal result(spectra.with_tail(2, {count, 2}));
    for (int64_t i = 0; i < spectra.blocks(3); ++i) {
      for (int64_t k = 0; k < bins; ++k) {
        stretch(spectra.complex_block(i).subspan(k * frames, frames), rate, advance[k],
                result.complex_block(i).subspan(k * count, count));
      }
    }
    return result;
  }};
}

Stage pitch_shift(const Framing& framing, double ratio, int64_t sample_rate) {
  return {[=](Signal waves) {
    const int64_t length = waves.dim(-1);
    const auto rate = static_cast<double>(sample_rate);
    const int64_t stretched = as_size(std::round(static_cast<double>(length) * ratio));
    if (stretched == 0 || rate * ratio < 1) {
      throw ValueError("{} samples at {} Hz are too few to multiply their pitch by {}", length, sample_rate,
                       ratio);
    }
    Signal result(waves.shape);
    waves = stft(framing).run(std::move(waves));
    Samples advance(waves.dim(-3));
    for (std::size_t k = 0; k < advance.size(); ++k) {
      advance[k] = 2 * pi * static_cast<double>(k * framing.hop) / static_cast<double>(framing.n_fft);
    }
    waves = phase_vocoder(1 / ratio, advance).run(std::move(waves));
    waves = inverse_stft(framing, stretched).run(std::move(waves));
    waves = resample(std::floor(rate * ratio), rate, 6, 0.99, std::nullopt).run(std::move(waves));
    for (int64_t i = 0; i < result.blocks(); ++i) {
      std::copy_n(waves.block(i).begin(), std::min(length, waves.dim(-1)), result.block(i).begin());
    }
    return result;
  }};
}

}  // namespace ascus::data::audio
