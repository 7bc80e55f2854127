#include <algorithm>
#include <array>
#include <cmath>

#include "backends/cpu/images.h"
#include "backends/cpu/kernels.h"
#include "core/strides.h"
#include "core/threads.h"

namespace ascus::cpu {
namespace {

/// How many points have their neighbours found at once, for every channel to use.
constexpr std::int64_t kBlock = 256;

/// The pixels around one point: their offsets in a channel, negative outside it, and their weights.
template <class T, std::size_t Rank>
struct Neighbours {
  static constexpr std::size_t kCount = std::size_t{1} << Rank;
  std::array<std::int64_t, kCount> offsets;
  std::array<T, kCount> weights;
  bool is_inside;

  T read(const T* pixels) const {
    T total = 0;
    if (is_inside) {
      for (std::size_t k = 0; k < kCount; ++k) total += weights[k] * pixels[offsets[k]];
    } else {
      for (std::size_t k = 0; k < kCount; ++k)
        total += weights[k] * (offsets[k] < 0 ? T{0} : pixels[offsets[k]]);
    }
    return total;
  }

  void add(T sample, T* pixels) const {
    for (std::size_t k = 0; k < kCount; ++k) {
      if (offsets[k] >= 0) pixels[offsets[k]] += weights[k] * sample;
    }
  }
};

/// The images and the samples are row-major; the points may have any strides, so lists can share them.
template <class T, std::size_t Rank>
class Interpolator final : public Kernel {
 public:
  Interpolator(const Interpolate& primitive, const Shape& images, const Operand& points)
      : slopes_(primitive.slopes),
        transposed_(primitive.transposed),
        images_(images[0]),
        channels_(images[1]),
        pixels_(element_count(images.slice(2, images.size()))),
        lists_(points.type.shape[0]),
        count_(points.type.shape[1]),
        point_strides_(points.strides) {
    for (std::size_t axis = 0; axis < Rank; ++axis) sizes_[axis] = images[axis + 2];
  }

  void run(std::byte* const* operands, std::byte* /*scratch*/) const override {
    const std::int64_t blocks = lists_ * ceil_div(count_, kBlock);
    if (!transposed_) {
      parallel_for(
          blocks, grain_for(4 * std::min(count_, kBlock) * (channels_ + 4)),
          [&](std::int64_t first, std::int64_t last) { sweep(operands, first, last, 0, channels_); });
      return;
    }
    std::fill_n(elements<T>(operands[3]), images_ * channels_ * pixels_, T{0});
    // Points may share pixels, but channels never do.
    parallel_for(channels_, grain_for(4 * lists_ * count_),
                 [&](std::int64_t first, std::int64_t last) { sweep(operands, 0, blocks, first, last); });
  }

 private:
  using Around = Neighbours<T, Rank>;

  void locate(const double* point, bool has_image, Around& found) const {
    std::array<std::int64_t, Rank> before;
    std::array<std::array<T, 2>, Rank> weights;
    for (std::size_t axis = 0; axis < Rank; ++axis) {
      // Farther out there are only zeros. NaN passes, and shows in the weights.
      const double at = std::clamp(point[static_cast<std::int64_t>(axis) * point_strides_[2]], -2.0,
                                   static_cast<double>(sizes_[axis] + 1));
      before[axis] =
          std::isnan(at) ? -2 : static_cast<std::int64_t>(at) - (at < 0 && at != std::trunc(at) ? 1 : 0);
      const double share = at - static_cast<double>(before[axis]);
      const bool is_slope = ((slopes_ >> axis) & 1) != 0;
      weights[axis] = {is_slope ? T{-1} : static_cast<T>(1 - share), is_slope ? T{1} : static_cast<T>(share)};
    }
    found.is_inside = has_image;
    for (std::size_t k = 0; k < Around::kCount; ++k) {
      std::int64_t offset = 0;
      T weight = 1;
      bool exists = has_image;
      for (std::size_t axis = 0; axis < Rank; ++axis) {
        const std::size_t side = (k >> (Rank - 1 - axis)) & 1;
        const std::int64_t index = before[axis] + static_cast<std::int64_t>(side);
        exists = exists && index >= 0 && index < sizes_[axis];
        offset = offset * sizes_[axis] + index;
        weight *= weights[axis][side];
      }
      found.offsets[k] = exists ? offset : -1;
      found.weights[k] = weight;
      found.is_inside = found.is_inside && exists;
    }
  }

  void sweep(std::byte* const* operands, std::int64_t first_block, std::int64_t last_block,
             std::int64_t first_channel, std::int64_t last_channel) const {
    std::array<Around, kBlock> around;
    const std::int64_t blocks = ceil_div(count_, kBlock);
    for (std::int64_t block = first_block; block < last_block; ++block) {
      const std::int64_t list = block / blocks;
      const std::int64_t start = block % blocks * kBlock;
      const std::int64_t length = std::min(kBlock, count_ - start);
      const std::int64_t image = elements<std::int64_t>(operands[1])[list];
      const bool has_image = image >= 0 && image < images_;
      const double* points = elements<double>(operands[2]) + list * point_strides_[0];
      for (std::int64_t i = 0; i < length; ++i)
        locate(points + (start + i) * point_strides_[1], has_image, around[i]);
      for (std::int64_t channel = first_channel; channel < last_channel; ++channel) {
        T* pixels = elements<T>(operands[transposed_ ? 3 : 0]) +
                    (has_image ? image * channels_ + channel : 0) * pixels_;
        T* samples =
            elements<T>(operands[transposed_ ? 0 : 3]) + (list * channels_ + channel) * count_ + start;
        if (transposed_) {
          for (std::int64_t i = 0; i < length; ++i) around[i].add(samples[i], pixels);
        } else {
          for (std::int64_t i = 0; i < length; ++i) samples[i] = around[i].read(pixels);
        }
      }
    }
  }

  std::int64_t slopes_;
  bool transposed_;
  std::int64_t images_;
  std::int64_t channels_;
  std::int64_t pixels_;
  std::int64_t lists_;
  std::int64_t count_;
  Strides point_strides_;
  std::array<std::int64_t, Rank> sizes_{};
};

template <class T>
KernelPtr interpolator(const Interpolate& primitive, const Shape& images, const Operand& points) {
  if (images.size() == 3) return std::make_shared<Interpolator<T, 1>>(primitive, images, points);
  if (images.size() == 4) return std::make_shared<Interpolator<T, 2>>(primitive, images, points);
  return std::make_shared<Interpolator<T, 3>>(primitive, images, points);
}

}  // namespace

KernelPtr lower(const Interpolate& primitive, Lowering& lowering) {
  const Operand points = lowering.inputs[2];
  require_layout(lowering, contiguous_strides);
  lowering.inputs[2] = points;
  const Type& images = (primitive.transposed ? lowering.outputs[0] : lowering.inputs[0]).type;
  return (images.dtype == DType::Float32 ? interpolator<float> : interpolator<double>)(primitive,
                                                                                       images.shape, points);
}

}  // namespace ascus::cpu
