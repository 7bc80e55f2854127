#pragma once

#include <memory>

#include "data/audio/signal.h"

namespace ascus::data::audio {

/// The discrete Fourier transform of real lines of one length. It holds scratch space, so each thread needs
/// its own.
class RealFourier {
 public:
  explicit RealFourier(int64_t length);
  RealFourier(const RealFourier&) = delete;
  RealFourier& operator=(const RealFourier&) = delete;
  ~RealFourier();

  /// The first `length / 2 + 1` bins, valid until the next call.
  std::span<const Complex> forward(std::span<const double> line);
  /// The line that has these bins.
  void inverse(std::span<const Complex> bins, std::span<double> line);

 private:
  class Plan;

  int64_t length_;
  std::unique_ptr<Plan> plan_;
  std::vector<Complex> twiddles_;  ///< Only for even lengths, which are transformed as half as many pairs.
  std::vector<Complex> input_;
  std::vector<Complex> output_;
  std::vector<Complex> bins_;
};

enum class Window : std::uint8_t { Bartlett, Blackman, Hamming, Hann, Kaiser };

/// The periodic form, which leaves out the last point of a symmetric window that is one longer.
Samples window_of(Window window, int64_t length);

}  // namespace ascus::data::audio
