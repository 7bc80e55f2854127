#include <algorithm>
#include <complex>
#include <cstddef>
#include <kissfft/kissfft.hh>
#include <limits>
#include <numbers>
#include <vector>

#include "backends/cpu/kernels.h"
#include "backends/cpu/linalg.h"
#include "core/strides.h"
#include "core/threads.h"
#include "kernel/lines.h"

namespace ascus::cpu {
namespace {

// Single precision is worked in double too: KISS FFT rounds its angles to the type that it computes in.
using Complex = std::complex<double>;

/// Whether no prime factor is above 5. KISS FFT takes a time proportional to any other factor, and uses
/// memory in the plan for it, which threads could not share.
bool is_smooth(std::int64_t length) {
  for (const std::int64_t prime : {2, 3, 5}) {
    while (length % prime == 0) length /= prime;
  }
  return length == 1;
}

std::int64_t next_smooth(std::int64_t length) {
  std::int64_t best = std::numeric_limits<std::int64_t>::max();
  for (std::int64_t fives = 1; fives / 5 < length; fives *= 5) {
    for (std::int64_t odd = fives; odd / 3 < length; odd *= 3) {
      std::int64_t candidate = odd;
      while (candidate < length) candidate *= 2;
      best = std::min(best, candidate);
    }
  }
  return best;
}

/// A transform of one length. Unless that is smooth, it is a convolution with a chirp (Bluestein's method),
/// which may be padded to a length that is.
class Plan {
 public:
  Plan(std::int64_t length, bool inverse)
      : length_(length),
        padded_(is_smooth(length) ? length : next_smooth(2 * length - 1)),
        library_(padded_, inverse) {
    if (padded_ == length) return;
    std::vector<Complex> filter(padded_);
    // The squares are kept modulo the chirp's period, so that no angle is large.
    for (std::int64_t i = 0, square = 0; i < length; square = (square + 2 * i + 1) % (2 * length), ++i) {
      const double angle = std::numbers::pi * static_cast<double>(square) / static_cast<double>(length);
      chirp_.push_back(std::polar(1.0, inverse ? angle : -angle));
      filter[i] = filter[(padded_ - i) % padded_] = std::conj(chirp_[i]) / static_cast<double>(padded_);
    }
    spectrum_.resize(padded_);
    library_.transform(filter.data(), spectrum_.data());
  }

  /// How many elements each buffer of `transform` needs.
  std::int64_t room() const { return padded_; }

  /// Overwrites `signal` too.
  void transform(Complex* signal, Complex* result) const {
    if (length_ == 1) {
      result[0] = signal[0];
      return;
    }
    if (chirp_.empty()) {
      library_.transform(signal, result);
      return;
    }
    for (std::int64_t i = 0; i < length_; ++i) signal[i] *= chirp_[i];
    std::fill(signal + length_, signal + padded_, Complex{});
    library_.transform(signal, result);
    // Between two conjugations, a transform is its own inverse.
    for (std::int64_t i = 0; i < padded_; ++i) signal[i] = std::conj(result[i] * spectrum_[i]);
    library_.transform(signal, result);
    for (std::int64_t i = 0; i < length_; ++i) result[i] = std::conj(result[i]) * chirp_[i];
  }

 private:
  std::int64_t length_;
  std::int64_t padded_;
  kissfft<double> library_;
  std::vector<Complex> chirp_;
  std::vector<Complex> spectrum_;
};

/// One line of a tensor.
template <class T>
struct Strided {
  T& operator[](std::int64_t i) const { return first[i * step]; }

  T* first;
  std::int64_t step;
};

/// Each kind of `Fourier` on one line. A real signal of even length is transformed as a complex one of half
/// that, with the even samples as its real parts and the odd ones as its imaginary parts.
template <class Real>
class LineTransform {
 public:
  using Stored = std::complex<Real>;

  explicit LineTransform(const Fourier& primitive)
      : length_(primitive.length),
        half_(length_ / 2),
        is_packed_(primitive.kind != Fourier::Kind::Complex && length_ % 2 == 0),
        scale_(primitive.scale),
        plan_(is_packed_ ? half_ : length_, primitive.inverse) {
    if (!is_packed_) return;
    const double step = (primitive.inverse ? 1 : -1) * std::numbers::pi / static_cast<double>(half_);
    for (std::int64_t k = 0; k < half_; ++k)
      turns_.push_back(Complex{0, 1} * std::polar(1.0, step * static_cast<double>(k)));
  }

  std::int64_t room() const { return plan_.room(); }

  void run(Strided<Stored> from, Strided<Stored> to, Complex* signal, Complex* result) const {
    for (std::int64_t i = 0; i < length_; ++i) signal[i] = from[i];
    plan_.transform(signal, result);
    for (std::int64_t i = 0; i < length_; ++i) to[i] = static_cast<Stored>(result[i] * scale_);
  }

  void run(Strided<Real> from, Strided<Stored> to, Complex* signal, Complex* result) const {
    if (!is_packed_) {
      for (std::int64_t i = 0; i < length_; ++i) signal[i] = from[i];
      plan_.transform(signal, result);
      result[0].imag(0);
      for (std::int64_t k = 0; k <= half_; ++k) to[k] = static_cast<Stored>(result[k] * scale_);
      return;
    }
    for (std::int64_t i = 0; i < half_; ++i) signal[i] = {from[2 * i], from[2 * i + 1]};
    plan_.transform(signal, result);
    to[0] = static_cast<Real>((result[0].real() + result[0].imag()) * scale_);
    to[half_] = static_cast<Real>((result[0].real() - result[0].imag()) * scale_);
    for (std::int64_t k = 1; k < half_; ++k) {
      const Complex image = std::conj(result[half_ - k]);
      to[k] = static_cast<Stored>((result[k] + image - turns_[k] * (result[k] - image)) * (scale_ / 2));
    }
  }

  void run(Strided<Stored> from, Strided<Real> to, Complex* signal, Complex* result) const {
    if (!is_packed_) {
      for (std::int64_t k = 0; k < length_; ++k) signal[k] = k <= half_ ? from[k] : Stored{};
      plan_.transform(signal, result);
      for (std::int64_t i = 0; i < length_; ++i) to[i] = static_cast<Real>(result[i].real() * scale_);
      return;
    }
    const double first = from[0].real();
    const double last = from[half_].real();
    signal[0] = {first + last, first - last};
    for (std::int64_t k = 1; k < half_; ++k) {
      const Complex element = from[k];
      const Complex image = std::conj(from[half_ - k]);
      signal[k] = (element + image + turns_[k] * (element - image)) * 0.5;
    }
    plan_.transform(signal, result);
    for (std::int64_t i = 0; i < half_; ++i) {
      to[2 * i] = static_cast<Real>(result[i].real() * scale_);
      to[2 * i + 1] = static_cast<Real>(result[i].imag() * scale_);
    }
  }

 private:
  std::int64_t length_;
  std::int64_t half_;
  bool is_packed_;
  double scale_;
  Plan plan_;
  /// `i` times the phase by which each frequency of the odd samples lags.
  std::vector<Complex> turns_;
};

template <class Real, class From, class To>
KernelPtr transform_lines(const Fourier& primitive, const Lines& from, const Lines& to) {
  return make_kernel(
      [from, to, each = LineTransform<Real>(primitive)](std::byte* const* operands, std::byte* /*scratch*/) {
        parallel_for(to.count(), grain_for(8 * to.length), [&](std::int64_t first, std::int64_t last) {
          std::vector<Complex> signal(each.room());
          std::vector<Complex> result(each.room());
          for (std::int64_t line = first; line < last; ++line) {
            each.run(Strided<From>{elements<From>(operands[0]) + from.start(line), from.run},
                     Strided<To>{elements<To>(operands[1]) + to.start(line), to.run}, signal.data(),
                     result.data());
          }
        });
      });
}

template <class Real>
KernelPtr of_precision(const Fourier& primitive, const Lines& from, const Lines& to) {
  using Stored = std::complex<Real>;
  if (primitive.kind == Fourier::Kind::FromReal)
    return transform_lines<Real, Real, Stored>(primitive, from, to);
  if (primitive.kind == Fourier::Kind::ToReal)
    return transform_lines<Real, Stored, Real>(primitive, from, to);
  return transform_lines<Real, Stored, Stored>(primitive, from, to);
}

}  // namespace

KernelPtr lower(const Fourier& primitive, Lowering& lowering) {
  require_layout(lowering, contiguous_strides);
  const Type& type = lowering.outputs[0].type;
  auto* make = real_type(type.dtype) == DType::Float32 ? of_precision<float> : of_precision<double>;
  return make(primitive, Lines(lowering.inputs[0].type.shape, primitive.axis),
              Lines(type.shape, primitive.axis));
}

}  // namespace ascus::cpu
