#pragma once

#include "data/audio/signal.h"

// Where speech begins, and at what pitch.

namespace ascus::data::audio {

/// The frequency in each `frame` samples, from the lag at which the waveform best matches itself; then the
/// median of each `smoothing` frames. Lags are above `least_lag` and up to `most_lag`.
Stage pitch(double sample_rate, int64_t frame, int64_t least_lag, int64_t most_lag, int64_t smoothing);

/// The settings of a detector like SoX's `vad`, which measures the power of the cepstrum of the spectrum
/// less its noise. A memory is the weight that a running mean gives to its past.
struct VoiceDetector {
  int64_t frame;   ///< Samples in one measurement.
  int64_t n_fft;   ///< At least `frame`.
  int64_t period;  ///< Samples between measurements.
  int64_t lead;    ///< Samples to keep before the speech.
  int64_t search;  ///< Measurements to look back over for quieter bursts.
  int64_t gap;     ///< Measurements that may part two bursts.
  int64_t boot;    ///< The last measurement that is taken to be only noise.
  int64_t first_bin;
  int64_t end_bin;
  int64_t first_quefrency;
  int64_t end_quefrency;
  double level;
  double noise_reduction;
  double level_memory;
  double spectrum_memory;
  double rising_noise_memory;
  double falling_noise_memory;
};

/// Cuts what comes before the first speech in any channel.
Stage trim_to_voice(const VoiceDetector& detector);

}  // namespace ascus::data::audio
