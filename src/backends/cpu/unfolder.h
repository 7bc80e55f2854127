#pragma once

#include "backends/cpu/conv.h"

namespace ascus::cpu {

/// Unfolded, the input of a convolution is a matrix with a row for each output pixel, which holds its window:
/// taps, then channels. This copies windows to some of those rows, and adds rows back to windows.
class Unfolder {
 public:
  explicit Unfolder(const ConvProblem& problem);

  /// Whether the input is its own unfolding.
  bool is_identity() const { return is_identity_; }
  std::int64_t columns() const { return taps_ * channels_; }
  std::int64_t pitch() const { return pitch_; }

  /// Rows [first, last), in `buffer` if they have to be made.
  Matrix unfold(const float* input, std::int64_t first, std::int64_t last, float* buffer) const;
  /// Adds each of the rows [first, last) to its window.
  void fold(const float* buffer, std::int64_t first, std::int64_t last, float* input) const;

  /// A stretch of a window that is contiguous both in its row and in the input.
  struct Piece {
    std::int64_t column;
    std::int64_t source;
    std::int64_t size;
  };

  /// Rows that have the same pieces, but for sources that are `step` apart.
  struct Rows {
    std::int64_t count;
    std::int64_t pitch;
    std::int64_t step;
    std::span<const Piece> pieces;
  };

 private:
  /// Calls `visit(first row, rows, whether they have every tap)` to cover [first, last).
  template <class Visit>
  void for_each_run(std::int64_t first, std::int64_t last, const Visit& visit) const;

  Runs runs_;
  std::int64_t channels_;
  std::int64_t taps_;
  std::int64_t pitch_;
  std::int64_t input_size_;
  bool is_identity_;
};

}  // namespace ascus::cpu
