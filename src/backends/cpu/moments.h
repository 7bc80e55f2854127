#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <vector>

#include "core/backend.h"
#include "ops/normalization.h"

namespace ascus::cpu {

/// The mean and variance of each column of a matrix, taken from one region after another. Sums are Float64,
/// so that how the matrix was cut up almost never shows in the Float32 results.
class Moments {
 public:
  /// What one thread has seen of some columns.
  struct Part {
    /// `count` rows, `pitch` apart, each starting at this part's first column.
    void add(const float* values, std::int64_t count, std::int64_t pitch);

    std::vector<double> sums;
    std::vector<double> squares;
    std::int64_t rows = 0;
  };

  /// A new part. Parts are merged in the order of their numbers, so the result does not depend on timing.
  Part& open(std::int64_t number, std::int64_t column, std::int64_t columns);
  void write(std::int64_t columns, float* means, float* variances) const;

 private:
  std::mutex mutex_;
  std::map<std::pair<std::int64_t, std::int64_t>, Part> parts_;  ///< By first column and number.
};

KernelPtr lower(const BatchMoments& composite, Lowering& lowering);

}  // namespace ascus::cpu
