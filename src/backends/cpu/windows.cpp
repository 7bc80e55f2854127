#include "backends/cpu/windows.h"

namespace ascus::cpu {
namespace {

template <class Values>
Windows::Triple padded(const Values& values, std::int64_t filler) {
  Windows::Triple triple{filler, filler, filler};
  std::copy(values.begin(), values.end(), triple.end() - values.size());
  return triple;
}

/// The taps along one axis that are not in the padding.
void find_axis_taps(const Windows& windows, Runs::Direction direction, std::size_t axis, std::int64_t target,
                    std::vector<Tap>& taps) {
  taps.clear();
  const std::int64_t stride = windows.strides[axis];
  for (std::int64_t index = 0; index < windows.window[axis]; ++index) {
    const std::int64_t shift = index * windows.dilations[axis] - windows.padding[axis];
    if (direction == Runs::Direction::Forward) {
      const std::int64_t source = target * stride + shift;
      if (source >= 0 && source < windows.input[axis]) taps.push_back({index, source});
    } else if (const std::int64_t start = target - shift; start >= 0 && start % stride == 0) {
      if (start / stride < windows.output[axis]) taps.push_back({index, start / stride});
    }
  }
}

}  // namespace

Windows::Windows(const Shape& input_shape, const Shape& output_shape, const Shape& window_shape,
                 const Sliding& sliding)
    : input(padded(spatial_axes(input_shape), 1)),
      output(padded(spatial_axes(output_shape), 1)),
      window(padded(window_shape, 1)),
      strides(padded(sliding.strides, 1)),
      dilations(padded(sliding.dilations, 1)),
      padding(padded(sliding.pad_before, 0)) {}

bool Windows::meets_padding() const {
  for (std::size_t axis = 0; axis < input.size(); ++axis) {
    const std::int64_t last = (output[axis] - 1) * strides[axis] + (window[axis] - 1) * dilations[axis];
    if (padding[axis] != 0 || last >= input[axis]) return true;
  }
  return false;
}

Runs::Runs(const Windows& windows, Direction direction)
    : size_(windows.output),
      source_size_(windows.input),
      window_(windows.window),
      source_step_(windows.strides[2]) {
  if (direction == Direction::Backward) {
    std::swap(size_, source_size_);
    std::swap(target_step_, source_step_);
  }
  for (std::size_t axis = 0; axis < outer_taps_.size(); ++axis) {
    outer_taps_[axis].resize(size_[axis]);
    for (std::int64_t i = 0; i < size_[axis]; ++i)
      find_axis_taps(windows, direction, axis, i, outer_taps_[axis][i]);
  }
  std::vector<Tap> taps;
  for (std::int64_t phase = 0; phase < std::min(target_step_, size_[2]); ++phase) {
    for (std::int64_t target = phase; target < size_[2]; target += target_step_) {
      find_axis_taps(windows, direction, 2, target, taps);
      if (target > phase && std::ranges::equal(taps, segments_.back().taps, {}, &Tap::index, &Tap::index)) {
        ++segments_.back().count;
      } else {
        segments_.push_back({target, 1, taps});
      }
    }
  }
}

std::span<const Tap> Runs::find_taps(std::int64_t line, const Segment& segment, std::span<Tap> taps) const {
  Tap* tap = taps.data();
  const std::int64_t plane = line / size_[1];
  const std::int64_t image = plane / size_[0];
  for (const Tap& z : outer_taps_[0][plane % size_[0]]) {
    for (const Tap& y : outer_taps_[1][line % size_[1]]) {
      const std::int64_t index = (z.index * window_[1] + y.index) * window_[2];
      const std::int64_t source =
          ((image * source_size_[0] + z.source) * source_size_[1] + y.source) * source_size_[2];
      for (const Tap& x : segment.taps) *tap++ = {index + x.index, source + x.source};
    }
  }
  return {taps.data(), tap};
}

}  // namespace ascus::cpu
