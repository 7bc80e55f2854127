#pragma once

#include <optional>

#include "data/audio/signal.h"

// Stages that run along a waveform, remembering what came before.

namespace ascus::data::audio {

/// The difference equation `sum(a[k] y[n-k]) = sum(b[k] x[n-k])`, from rest. The two have one size.
Stage linear_filter(const Samples& a, const Samples& b);
Stage reverse();

/// Band-limited interpolation by a sinc of `zeros` zero crossings a side, under a Hann window or, given
/// `kaiser_beta`, a Kaiser one.
Stage resample(double from_rate, double to_rate, int64_t zeros, double rolloff,
               std::optional<double> kaiser_beta);

/// The modified Bessel function I0(x), divided by I0(`peak`); `|x| <= |peak|`.
double bessel_ratio(double x, double peak);

Stage overdrive(double gain, double offset);

/// A delay, in samples, that swings between two ends once in each `period` samples.
struct Sweep {
  int64_t period;
  double least;
  double most;
  bool is_sine;
};

Stage phaser(const Sweep& sweep, double gain_in, double decay);
/// `stagger` is the part of a period by which each channel leads the one before.
Stage flanger(const Sweep& sweep, double dry, double wet, double feedback, double stagger, bool is_quadratic);

}  // namespace ascus::data::audio
