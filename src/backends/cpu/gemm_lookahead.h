#pragma once

#include <span>

#include "backends/cpu/gemm.h"
#include "core/allocator.h"

namespace ascus::cpu {

/// Rows of floats that will be needed after a number of register tiles, each of which prefetches its share.
class Lookahead {
 public:
  Lookahead() = default;
  Lookahead(const float* start, std::int64_t rows, std::int64_t length, std::int64_t pitch,
            std::int64_t tiles)
      : row_(start),
        rows_(rows),
        length_(length),
        pitch_(pitch),
        lines_per_tile_(ceil_div(rows * ceil_div(length, kLine), tiles)) {}

  void advance() {
    for (std::int64_t i = 0; i < lines_per_tile_ && rows_ > 0; ++i) {
      __builtin_prefetch(row_ + done_, 0, 2);
      done_ += kLine;
      if (done_ < length_) continue;
      row_ += pitch_;
      done_ = 0;
      --rows_;
    }
  }

 private:
  static constexpr std::int64_t kLine = kAlignment / sizeof(float);

  const float* row_ = nullptr;
  std::int64_t rows_ = 0;
  std::int64_t length_ = 0;
  std::int64_t pitch_ = 0;
  std::int64_t lines_per_tile_ = 0;
  std::int64_t done_ = 0;
};

/// The operands of the product that comes next, and what is needed after the last.
struct Upcoming {
  std::span<const float> left;
  std::span<const float> right;
  Lookahead& later;
};

/// One of a series of products, on the calling thread. Each is too short for the processor to notice its
/// streams, so it fetches the next one's operands as it goes. The rows or the columns of `a` are contiguous.
void multiply_looking_ahead(GemmSize size, Matrix a, Panels b, Target c, const Upcoming& upcoming);

}  // namespace ascus::cpu
