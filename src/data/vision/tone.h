#pragma once

#include <cstdint>
#include <vector>

#include "core/tensor.h"

// Curves: what gives each level of a channel a new one. They need UInt8, unless they say otherwise.

namespace ascus::data {

/// `255 - level`, of any real type.
Tensor inverted(const Tensor& image);

/// Keeps the highest `bits` of each element.
Tensor posterized(const Tensor& image, std::int64_t bits);

/// Inverts the levels from `low` to `high`, both included. It takes any real type.
Tensor solarized(const Tensor& image, double low, double high);

/// `gain * level^gamma`, on a scale from 0 to 1. It takes floats of that scale too.
Tensor gamma_corrected(const Tensor& image, double gamma, double gain);

/// Stretches each channel over all levels. The `ignored` levels, and `cutoff` percent of the other pixels at
/// each end, have no say in how far.
Tensor stretched(const Tensor& image, double cutoff, const std::vector<std::uint8_t>& ignored);

/// Flattens each channel's histogram.
Tensor equalized(const Tensor& image);

}  // namespace ascus::data
