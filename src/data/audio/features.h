#pragma once

#include "data/audio/signal.h"

// What is measured from a spectrogram, which is `(..., freq, time)`.

namespace ascus::data::audio {

/// A `(bins, filters)` matrix of triangles over bins from 0 to `nyquist`. Filter i rises from `corners[i]`
/// to a peak at the next corner, and has a height of 1, or an area of 1.
Signal triangular_bank(int64_t bins, double nyquist, const Samples& corners, bool has_unit_area);
/// The first `count` vectors of the DCT-II of `length` values, as a `(length, count)` matrix.
Signal cosine_basis(int64_t length, int64_t count, bool is_orthonormal);

/// Multiplies the frequency axis by an `(in, out)` matrix.
Stage project(const Signal& matrix);

/// When gradient descent ends, and how it steps.
struct Descent {
  int64_t iterations;
  double least_loss;
  double least_change;
  double rate;
  double momentum;
};

/// Searches for a spectrogram, nowhere negative, that `project` would take to the input.
Stage unproject(const Signal& matrix, const Descent& descent);

/// The mean of frequencies from 0 to `nyquist`, weighted by the bins. The frequency axis stays, with size 1.
Stage centroid(double nyquist);
/// The slope of a line fitted to `reach` frames on each side.
Stage deltas(int64_t reach, Border border);
/// Of `(..., time, features)`: subtracts the mean of the frames nearby, and may divide by their deviation.
Stage sliding_normalize(int64_t window, int64_t first_window, bool is_centred, bool scales);

}  // namespace ascus::data::audio
