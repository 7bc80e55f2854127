#pragma once

#include <optional>

#include "data/audio/signal.h"

// Stages that treat each sample by itself.

namespace ascus::data::audio {

Stage amplify(double factor);
/// Clips to [-1, 1].
Stage clip();
Stage contrast(double amount);
/// Adds `shift`. With a `limiter_gain`, samples that would clip are compressed instead.
Stage dc_shift(double shift, std::optional<double> limiter_gain);

/// `multiplier * log10(max(x, least) / max(reference, least))`, and no lower than `range` below the peak of
/// the last `peak_rank` axes.
Stage to_decibels(double multiplier, double least, double reference, double range, int64_t peak_rank);
/// `reference * 10^(power * x / 10)`.
Stage from_decibels(double reference, double power);
/// `log(x + offset)`.
Stage logarithm(double offset);

Stage mu_law_encode(int64_t levels);
Stage mu_law_decode(int64_t levels);

/// These two remove the axis of complex pairs.
Stage magnitude(double power);
Stage angle();

enum class FadeShape : std::uint8_t { QuarterSine, HalfSine, Linear, Logarithmic, Exponential };
Stage fade(int64_t in_length, int64_t out_length, FadeShape shape);

enum class Density : std::uint8_t { Triangular, Rectangular, Gaussian };
/// Rounds to 16 bits after adding noise.
Stage dither(Density density, bool shapes_noise);

/// Sets a band of `axis`, which is -2 or -1, to `value`. Without a `start`, each spectrogram draws a width
/// of up to `width`, and a place.
Stage mask(int64_t axis, std::optional<int64_t> start, int64_t width, double value);

}  // namespace ascus::data::audio
