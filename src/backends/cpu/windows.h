#pragma once

#include <array>
#include <cstdint>

#include "ops/window_family.h"

namespace ascus::cpu {

/// The geometry of a sliding window, padded out to three spatial axes.
class Windows {
 public:
  Windows(const Shape& input, const Shape& output, const Shape& window, const Sliding& sliding)
      : input_(padded(spatial_axes(input), 1)),
        output_(padded(spatial_axes(output), 1)),
        window_(padded(window, 1)),
        strides_(padded(sliding.strides, 1)),
        dilations_(padded(sliding.dilations, 1)),
        padding_(padded(sliding.pad_before, 0)) {}

  std::int64_t input_pixels() const { return input_[0] * input_[1] * input_[2]; }
  std::int64_t output_pixels() const { return output_[0] * output_[1] * output_[2]; }
  std::int64_t taps() const { return window_[0] * window_[1] * window_[2]; }

  /// Calls `visit(output pixel, tap, input pixel)`, in order, for every tap that is not in the padding.
  template <class Visit>
  void for_each_tap(const Visit& visit) const {
    std::int64_t pixel = 0;
    for (std::int64_t z = 0; z < output_[0]; ++z) {
      for (std::int64_t y = 0; y < output_[1]; ++y) {
        for (std::int64_t x = 0; x < output_[2]; ++x) visit_window({z, y, x}, pixel++, visit);
      }
    }
  }

 private:
  using Triple = std::array<std::int64_t, 3>;

  static Triple padded(const Ints& values, std::int64_t filler) {
    Triple triple{filler, filler, filler};
    std::ranges::copy(values, triple.end() - values.size());
    return triple;
  }

  template <class Visit>
  void visit_window(const Triple& at, std::int64_t pixel, const Visit& visit) const {
    const auto source = [&](int axis, std::int64_t tap) {
      return at[axis] * strides_[axis] + tap * dilations_[axis] - padding_[axis];
    };
    const auto is_inside = [&](int axis, std::int64_t index) { return index >= 0 && index < input_[axis]; };
    for (std::int64_t i = 0; i < window_[0]; ++i) {
      const std::int64_t z = source(0, i);
      for (std::int64_t j = 0; j < window_[1] && is_inside(0, z); ++j) {
        const std::int64_t y = source(1, j);
        for (std::int64_t k = 0; k < window_[2] && is_inside(1, y); ++k) {
          const std::int64_t x = source(2, k);
          if (is_inside(2, x))
            visit(pixel, (i * window_[1] + j) * window_[2] + k, (z * input_[1] + y) * input_[2] + x);
        }
      }
    }
  }

  Triple input_;
  Triple output_;
  Triple window_;
  Triple strides_;
  Triple dilations_;
  Triple padding_;
};

}  // namespace ascus::cpu
