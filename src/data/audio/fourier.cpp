#include "data/audio/fourier.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <kissfft/kissfft.hh>
#include <numbers>

#include "data/audio/filters.h"

namespace ascus::data::audio {
namespace {

using std::numbers::pi;

/// KISS FFT takes a time proportional to each prime factor.
bool has_small_factors(int64_t length) {
  for (int64_t factor = 2; factor < 32; ++factor) {
    while (length % factor == 0) length /= factor;
  }
  return length == 1;
}

double window_at(Window window, double part) {
  const double offset = 2 * part - 1;
  switch (window) {
    case Window::Bartlett:
      return 1 - std::abs(offset);
    case Window::Blackman:
      return 0.42 - 0.5 * std::cos(2 * pi * part) + 0.08 * std::cos(4 * pi * part);
    case Window::Hamming:
      return 0.54 - 0.46 * std::cos(2 * pi * part);
    case Window::Kaiser:
      return bessel_ratio(12 * std::sqrt(1 - offset * offset), 12);
    case Window::Hann:
      break;
  }
  return 0.5 - 0.5 * std::cos(2 * pi * part);
}

}  // namespace

/// A complex forward transform. For a length with a large factor it is a convolution with a chirp
/// (Bluestein's method).
class RealFourier::Plan {
 public:
  explicit Plan(int64_t length)
      : length_(length),
        room_(has_small_factors(length) ? length : std::bit_ceil(static_cast<std::size_t>(2 * length))),
        library_(as_size(4.0 * static_cast<double>(room_)) / 4, false) {
    if (room_ == length) return;
    work_.resize(room_);
    for (int64_t i = 0; i < length; ++i) {
      chirp_.push_back(
          std::polar(1.0, -pi * static_cast<double>(i * i % (2 * length)) / static_cast<double>(length)));
      work_[i] = work_[(room_ - i) % room_] = std::conj(chirp_[i]) / static_cast<double>(room_);
    }
    filter_.resize(room_);
    library_.transform(work_.data(), filter_.data());
  }

  /// How many elements the `output` of a transform needs.
  int64_t room() const { return room_; }

  void transform(const Complex* input, Complex* output) {
    if (length_ == 1) {
      output[0] = input[0];
    } else if (chirp_.empty()) {
      library_.transform(input, output);
    } else {
      for (int64_t i = 0; i < room_; ++i) work_[i] = i < length_ ? input[i] * chirp_[i] : 0;
      library_.transform(work_.data(), output);
      for (int64_t i = 0; i < room_; ++i) work_[i] = std::conj(output[i] * filter_[i]);
      library_.transform(work_.data(), output);
      for (int64_t i = 0; i < length_; ++i) output[i] = std::conj(output[i]) * chirp_[i];
    }
  }

 private:
  int64_t length_;
  int64_t room_;
  kissfft<double> library_;
  std::vector<Complex> chirp_;
  std::vector<Complex> filter_;
  std::vector<Complex> work_;
};

RealFourier::RealFourier(int64_t length)
    : length_(length),
      plan_(std::make_unique<Plan>(length % 2 == 0 ? length / 2 : length)),
      input_(length % 2 == 0 ? length / 2 : length),
      output_(plan_->room()),
      bins_(length / 2 + 1) {
  for (int64_t k = 0; length % 2 == 0 && k <= length / 2; ++k) {
    twiddles_.push_back(
        std::polar(1.0, -2 * pi * static_cast<double>(k) / static_cast<double>(length) - pi / 2));
  }
}

RealFourier::~RealFourier() = default;

std::span<const Complex> RealFourier::forward(std::span<const double> line) {
  const int64_t half = length_ / 2;
  if (twiddles_.empty()) {
    std::ranges::copy(line, input_.begin());
    plan_->transform(input_.data(), output_.data());
    return std::span(output_).first(half + 1);
  }
  plan_->transform(reinterpret_cast<const Complex*>(line.data()), output_.data());
  bins_[0] = output_[0].real() + output_[0].imag();
  bins_[half] = output_[0].real() - output_[0].imag();
  for (int64_t k = 1; k < half; ++k) {
    const Complex mirrored = std::conj(output_[half - k]);
    bins_[k] = 0.5 * (output_[k] + mirrored + twiddles_[k] * (output_[k] - mirrored));
  }
  return bins_;
}

void RealFourier::inverse(std::span<const Complex> bins, std::span<double> line) {
  // Between two conjugations, a transform is its own inverse.
  const int64_t half = length_ / 2;
  const double scale = 1 / static_cast<double>(length_);
  if (twiddles_.empty()) {
    for (int64_t k = 0; k < length_; ++k) input_[k] = k <= half ? std::conj(bins[k]) : bins[length_ - k];
    plan_->transform(input_.data(), output_.data());
    for (int64_t t = 0; t < length_; ++t) line[t] = output_[t].real() * scale;
    return;
  }
  input_[0] = {bins[0].real() + bins[half].real(), bins[half].real() - bins[0].real()};
  for (int64_t k = 1; k < half; ++k) {
    const Complex bin = std::conj(bins[k]);
    input_[k] = bin + bins[half - k] + twiddles_[k] * (bin - bins[half - k]);
  }
  plan_->transform(input_.data(), output_.data());
  for (int64_t t = 0; t < half; ++t) {
    line[2 * t] = output_[t].real() * scale;
    line[2 * t + 1] = -output_[t].imag() * scale;
  }
}

Samples window_of(Window window, int64_t length) {
  Samples result(as_size(static_cast<double>(length)), 1.0);
  for (int64_t i = 0; length > 1 && i < length; ++i) {
    result[i] = window_at(window, static_cast<double>(i) / static_cast<double>(length));
  }
  return result;
}

}  // namespace ascus::data::audio
