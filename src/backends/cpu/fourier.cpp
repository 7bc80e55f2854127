#include <algorithm>
#include <complex>
#include <cstddef>
#include <kissfft/kissfft.hh>
#include <numbers>
#include <vector>

#include "backends/cpu/kernels.h"
#include "backends/cpu/linalg.h"
#include "backends/cpu/lines.h"
#include "core/strides.h"
#include "core/threads.h"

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
  while (!is_smooth(length)) ++length;
  return length;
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

template <class T>
KernelPtr transform_lines(const Lines& lines, const Fourier& primitive) {
  return make_kernel([lines, scale = primitive.scale, plan = Plan(lines.length, primitive.inverse)](
                         std::byte* const* operands, std::byte* /*scratch*/) {
    parallel_for(lines.count(), grain_for(8 * lines.length), [&](std::int64_t first, std::int64_t last) {
      std::vector<Complex> signal(plan.room());
      std::vector<Complex> result(plan.room());
      for (std::int64_t line = first; line < last; ++line) {
        const T* from = elements<T>(operands[0]) + lines.start(line);
        T* to = elements<T>(operands[1]) + lines.start(line);
        for (std::int64_t i = 0; i < lines.length; ++i) signal[i] = from[i * lines.run];
        plan.transform(signal.data(), result.data());
        for (std::int64_t i = 0; i < lines.length; ++i) to[i * lines.run] = static_cast<T>(result[i] * scale);
      }
    });
  });
}

}  // namespace

KernelPtr lower(const Fourier& primitive, Lowering& lowering) {
  require_layout(lowering, contiguous_strides);
  const Type& type = lowering.outputs[0].type;
  auto* make =
      type.dtype == DType::Complex64 ? transform_lines<std::complex<float>> : transform_lines<Complex>;
  return make(Lines(type.shape, primitive.axis), primitive);
}

}  // namespace ascus::cpu
