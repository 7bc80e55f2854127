#include <algorithm>
#include <array>
#include <limits>
#include <vector>

#include "backends/cpu/images.h"
#include "backends/cpu/kernels.h"
#include "core/strides.h"
#include "core/threads.h"

namespace ascus::cpu {
namespace {

/// The boxes that were kept, in bundles whose overlaps with another are found together.
template <class T>
class KeptBoxes {
 public:
  bool admit(const T* corners, T threshold) {
    const T left = std::min(corners[0], corners[2]);
    const T right = std::max(corners[0], corners[2]);
    const T top = std::min(corners[1], corners[3]);
    const T bottom = std::max(corners[1], corners[3]);
    const T area = (right - left) * (bottom - top);
    for (const Bundle& kept : bundles_) {
      int rivals = 0;
      for (std::size_t i = 0; i < kWidth; ++i) {
        const T width = std::min(right, kept.right[i]) - std::max(left, kept.left[i]);
        const T height = std::min(bottom, kept.bottom[i]) - std::max(top, kept.top[i]);
        const T shared = std::max(width, T{0}) * std::max(height, T{0});
        rivals += static_cast<int>(shared / (area + kept.area[i] - shared) > threshold);
      }
      if (rivals > 0) return false;
    }
    const std::size_t place = count_++ % kWidth;
    if (place == 0) bundles_.emplace_back().area.fill(std::numeric_limits<T>::quiet_NaN());
    Bundle& last = bundles_.back();
    last.left[place] = left;
    last.right[place] = right;
    last.top[place] = top;
    last.bottom[place] = bottom;
    last.area[place] = area;
    return true;
  }

 private:
  static constexpr std::size_t kWidth = 32;
  /// An unused place has the area NaN, and so is no one's rival.
  struct Bundle {
    std::array<T, kWidth> left, right, top, bottom, area;
  };

  std::vector<Bundle> bundles_;
  std::size_t count_ = 0;
};

template <class T>
void keep_best(std::byte* const* operands, std::int64_t list, std::int64_t count, bool are_boxes) {
  const std::int64_t width = are_boxes ? 4 : count;
  const T* row = elements<T>(operands[0]) + list * count * width;
  const bool* is_candidate = elements<bool>(operands[1]) + list * count;
  const T threshold = elements<T>(operands[2])[list];
  std::int64_t room = elements<std::int64_t>(operands[3])[list];
  bool* is_kept = elements<bool>(operands[4]) + list * count;
  KeptBoxes<T> boxes;
  for (std::int64_t i = 0; i < count; ++i, row += width) {
    bool keeps = is_candidate[i] && room > 0;
    if (are_boxes) {
      keeps = keeps && boxes.admit(row, threshold);
    } else {
      for (std::int64_t j = 0; keeps && j < i; ++j) keeps = !(is_kept[j] && row[j] >= threshold);
    }
    is_kept[i] = keeps;
    if (keeps) --room;
  }
}

}  // namespace

KernelPtr lower(const Suppress& primitive, Lowering& lowering) {
  require_layout(lowering, contiguous_strides);
  const std::int64_t lists = element_count(lowering.inputs[2].type.shape);
  const std::int64_t count = lowering.outputs[0].type.shape.back();
  const auto run = lowering.inputs[0].type.dtype == DType::Float32 ? keep_best<float> : keep_best<double>;
  return make_kernel(
      [=, are_boxes = primitive.are_boxes](std::byte* const* operands, std::byte* /*scratch*/) {
        parallel_for(lists, grain_for(16 * count), [&](std::int64_t first, std::int64_t last) {
          for (std::int64_t list = first; list < last; ++list) run(operands, list, count, are_boxes);
        });
      });
}

}  // namespace ascus::cpu
