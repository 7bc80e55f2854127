#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "ops/window_family.h"

namespace ascus::cpu {

/// The geometry of a sliding window, padded out to three spatial axes: depth, height and width.
struct Windows {
  using Triple = std::array<std::int64_t, 3>;

  Windows(const Shape& input_shape, const Shape& output_shape, const Shape& window_shape,
          const Sliding& sliding);

  std::int64_t input_pixels() const { return input[0] * input[1] * input[2]; }
  std::int64_t output_pixels() const { return output[0] * output[1] * output[2]; }
  std::int64_t taps() const { return window[0] * window[1] * window[2]; }
  /// Whether each window is just the pixel in its own place.
  bool is_pointwise() const { return taps() == 1 && input == output && strides == Triple{1, 1, 1}; }
  /// Whether any window reaches outside the input.
  bool meets_padding() const;

  Triple input;
  Triple output;
  Triple window;
  Triple strides;
  Triple dilations;
  Triple padding;  ///< Before the first element.
};

/// One element of a window, and the pixel that it meets. Both are counted in row-major order.
struct Tap {
  std::int64_t index;
  std::int64_t source;
};

/// Target pixels of one line that have the same taps outside the padding. The taps are those of the first.
struct Run {
  std::int64_t target;
  std::int64_t count;
  std::span<const Tap> taps;
};

/// An image cut into runs, so that inner loops need no test for padding.
class Runs {
 public:
  /// Forward, the targets are the output's pixels and the sources the input's. Backward, the reverse.
  enum class Direction : std::uint8_t { Forward, Backward };

  Runs(const Windows& windows, Direction direction);

  /// A line is the targets that differ only along the last axis.
  std::int64_t lines() const { return size_[0] * size_[1]; }
  std::int64_t line_pixels() const { return size_[2]; }
  std::int64_t source_pixels() const { return source_size_[0] * source_size_[1] * source_size_[2]; }
  /// How far the target, and each source, move from one pixel of a run to the next.
  std::int64_t target_step() const { return target_step_; }
  std::int64_t source_step() const { return source_step_; }

  /// Visits the runs of some lines, which are counted through the whole batch. So are the pixels.
  template <class Visit>
  void for_each(std::int64_t first_line, std::int64_t last_line, const Visit& visit) const {
    SmallVector<Tap, 64> taps(window_[0] * window_[1] * window_[2]);
    for (std::int64_t line = first_line; line < last_line; ++line) {
      for (const Segment& segment : segments_) {
        visit(Run{line * size_[2] + segment.first, segment.count, find_taps(line, segment, taps)});
      }
    }
  }

 private:
  /// The part of a run that does not depend on its line.
  struct Segment {
    std::int64_t first;
    std::int64_t count;
    std::vector<Tap> taps;
  };

  /// Fills the start of `taps`, and returns that.
  std::span<const Tap> find_taps(std::int64_t line, const Segment& segment, std::span<Tap> taps) const;

  Windows::Triple size_;
  Windows::Triple source_size_;
  Windows::Triple window_;
  std::int64_t target_step_ = 1;
  std::int64_t source_step_ = 1;
  std::array<std::vector<std::vector<Tap>>, 2> outer_taps_;  ///< For each depth, and each height.
  std::vector<Segment> segments_;
};

}  // namespace ascus::cpu
