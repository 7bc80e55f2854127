#include "data/vision/pixel_table.h"

#include <algorithm>
#include <utility>

namespace ascus::data {
namespace {

using std::int64_t;
using std::uint8_t;

constexpr int64_t kLevels = 256;

std::optional<PixelWork> in_turn(const PixelWork& first, const PixelWork& next) {
  if (first.takes_planes || (first.makes_planes && next.makes_planes)) return std::nullopt;
  if (next.channels > 1) {
    if (next.takes_planes != first.makes_planes) return std::nullopt;
    if (first.channels > 1 && first.channels != next.channels) return std::nullopt;
  }
  return PixelWork{std::max(first.channels, next.channels), false, first.makes_planes || next.makes_planes};
}

/// The results for each level: one channel after another if the work makes planes, and else interleaved.
Tensor table_of(const Transform& transform, int64_t channels) {
  const Tensor ramp = Tensor::empty({DType::UInt8, {1, kLevels, channels}});
  for (int64_t i = 0; i < kLevels * channels; ++i)
    ramp.data<uint8_t>()[i] = static_cast<uint8_t>(i / channels);
  return transform.apply({ramp}).front();
}

bool can_look_up(const Row& row, const PixelWork& work) {
  if (row.size() != 1) return false;
  const Tensor& image = row[0];
  return image.dtype() == DType::UInt8 && image.rank() == 3 && image.size() > 0 &&
         (work.channels == 1 || work.channels == image.dim(2));
}

Tensor planes_looked_up(const Tensor& image, const Tensor& table) {
  const int64_t channels = image.dim(2);
  const int64_t pixels = image.dim(0) * image.dim(1);
  const int64_t table_step = table.dim(0) == 1 ? 0 : kLevels;
  Tensor result = Tensor::empty({DType::Float32, {channels, image.dim(0), image.dim(1)}});
  for (int64_t channel = 0; channel < channels; ++channel) {
    const float* levels = table.data<float>() + channel * table_step;
    const uint8_t* from = image.data<uint8_t>() + channel;
    float* to = result.data<float>() + channel * pixels;
#pragma GCC unroll 4
    for (int64_t i = 0; i < pixels; ++i) to[i] = levels[from[i * channels]];
  }
  return result;
}

Tensor looked_up(const Tensor& image, const Tensor& table) {
  const int64_t channels = table.dim(2);
  const int64_t count = image.size();
  Tensor result = Tensor::empty({DType::Float32, image.shape()});
  const auto* from = image.data<uint8_t>();
  auto* to = result.data<float>();
  for (int64_t channel = 0; channel < channels; ++channel) {
    const float* levels = table.data<float>() + channel;
#pragma GCC unroll 4
    for (int64_t i = channel; i < count; i += channels) to[i] = levels[from[i] * channels];
  }
  return result;
}

}  // namespace

Transform fusable(Transform transform, const PixelWork& work) {
  transform.recipe = work;
  transform.joined = [first = transform.apply, work](const Transform& next) -> std::optional<Transform> {
    const auto* next_work = std::any_cast<PixelWork>(&next.recipe);
    const std::optional<PixelWork> both = next_work ? in_turn(work, *next_work) : std::nullopt;
    if (!both) return std::nullopt;
    return tabulated({[first, second = next.apply](Row row) { return second(first(std::move(row))); }},
                     *both);
  };
  return transform;
}

Transform tabulated(Transform transform, const PixelWork& work) {
  const Tensor table = table_of(transform, work.channels);
  transform.apply = [otherwise = std::move(transform.apply), table, work](Row row) {
    if (!can_look_up(row, work)) return otherwise(std::move(row));
    row[0] = work.makes_planes ? planes_looked_up(row[0], table) : looked_up(row[0], table);
    return row;
  };
  return fusable(std::move(transform), work);
}

}  // namespace ascus::data
