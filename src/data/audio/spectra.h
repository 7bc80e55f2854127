#pragma once

#include <optional>

#include "data/audio/fourier.h"

// The short-time Fourier transform, its inverse, and what is built on the two.

namespace ascus::data::audio {

/// How a waveform is cut into frames. The window lies in the middle of the `n_fft` samples.
struct Framing {
  int64_t n_fft;
  int64_t window_length;
  int64_t hop;
  Window window;
  /// Zeros at each end of the waveform.
  int64_t pad;
  /// Whether the bins are divided by the window's Euclidean norm.
  bool is_normalized;
  /// Whether frame t has its middle, rather than its start, at sample `t * hop`. `border` fills the ends.
  bool is_centred;
  Border border;
  bool is_onesided;
};

/// From `(..., time)` to `(..., freq, frames, 2)`.
Stage stft(const Framing& framing);
/// The waveform whose transform is nearest in the least squares, cut or filled with zeros to `length`.
Stage inverse_stft(const Framing& framing, std::optional<int64_t> length);

/// A waveform for magnitudes that were raised to `power`: Perraudin, Balazs and Søndergaard's fast variant
/// of Griffin and Lim's method.
Stage griffin_lim(const Framing& framing, std::optional<int64_t> length, double power, int64_t iterations,
                  double momentum, bool starts_at_random);

/// Plays a complex spectrogram `rate` times as fast. `advance` is the phase that each bin gains in a hop.
Stage phase_vocoder(double rate, const Samples& advance);
/// Multiplies every frequency by `ratio`, keeping the length.
Stage pitch_shift(const Framing& framing, double ratio, int64_t sample_rate);

}  // namespace ascus::data::audio
