#pragma once

#include <vector>

#include "backends/cpu/conv.h"

namespace ascus::cpu {

/// Multiplies the windows of an image by the weight where they lie. It is for filters so few that copying the
/// windows out would take about as long as multiplying them.
struct WindowProducts {
  static bool suits(const ConvProblem& problem);
  explicit WindowProducts(const ConvProblem& problem);

  /// Computes the output's pixels [first, last).
  void multiply(const float* input, Panels weight, std::int64_t first, std::int64_t last,
                float* output) const;

  Windows windows;
  std::int64_t channels;
  std::int64_t filters;
  /// For each row of the weight, where its factor is in the input, from the window's first element.
  std::vector<std::int64_t> offsets;
};

}  // namespace ascus::cpu
