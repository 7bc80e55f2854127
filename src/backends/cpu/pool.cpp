#include <cmath>
#include <limits>

#include "backends/cpu/kernels.h"
#include "backends/cpu/windows.h"
#include "core/strides.h"
#include "core/threads.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/pool.cpp"
#include <hwy/foreach_target.h>

#include "backends/cpu/simd_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ascus::cpu::HWY_NAMESPACE {
namespace {

/// One window, for as many channels as `D` has lanes. `shift` moves each tap's source to this window's.
template <class D, class T = hn::TFromD<D>>
HWY_INLINE void find_maxima(D d, const T* input, std::int64_t channels, std::span<const Tap> taps,
                            std::int64_t shift, T* maxima, std::int32_t* positions) {
  const hn::RebindToSigned<D> whole;
  auto best = hn::LoadU(d, input + taps[0].source * channels);
  auto position = hn::Set(whole, taps[0].source + shift);
  for (const Tap& tap : taps.subspan(1)) {
    const auto candidate = hn::LoadU(d, input + tap.source * channels);
    const auto stays = hn::Or(hn::Le(candidate, best), hn::IsNaN(best));
    best = hn::IfThenElse(stays, best, candidate);
    position = hn::IfThenElse(hn::RebindMask(whole, stays), position, hn::Set(whole, tap.source + shift));
  }
  hn::StoreU(best, d, maxima);
  if constexpr (sizeof(T) == sizeof(std::int32_t)) {
    hn::StoreU(position, whole, positions);
  } else {
    *positions = static_cast<std::int32_t>(hn::GetLane(position));
  }
}

/// Takes the channels in vectors of at most `Lanes`, of which the last overlaps its neighbour.
template <class T, std::size_t Lanes>
void pool_run(std::byte* const* operands, std::int64_t channels, const Runs& runs, const Run& run) {
  const hn::CappedTag<T, Lanes> d;
  const auto lanes = static_cast<std::int64_t>(hn::Lanes(d));
  if constexpr (Lanes > 1) {
    if (channels < lanes) return pool_run<T, Lanes / 2>(operands, channels, runs, run);
  }
  T* maxima = elements<T>(operands[1]) + run.target * channels;
  std::int32_t* positions = elements<std::int32_t>(operands[2]) + run.target * channels;
  if (run.taps.empty()) {
    std::fill_n(maxima, run.count * channels, -std::numeric_limits<T>::infinity());
    std::fill_n(positions, run.count * channels, -1);
    return;
  }
  const std::int64_t image_start = run.taps[0].source / runs.source_pixels() * runs.source_pixels();
  for (std::int64_t i = 0; i < run.count; ++i, maxima += channels, positions += channels) {
    const std::int64_t moved = i * runs.source_step();
    for (std::int64_t start = 0; start < channels; start += lanes) {
      const std::int64_t c = std::min(start, channels - lanes);
      find_maxima(d, elements<T>(operands[0]) + moved * channels + c, channels, run.taps, moved - image_start,
                  maxima + c, positions + c);
    }
  }
}

using PoolRun = void (*)(std::byte* const*, std::int64_t, const Runs&, const Run&);
PoolRun find_pool_run(DType dtype) {
  return dtype == DType::Float32 ? pool_run<float, hn::MaxLanes(FloatTag())> : pool_run<double, 1>;
}

}  // namespace
}  // namespace ascus::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ascus::cpu {
namespace {

HWY_EXPORT(find_pool_run);

template <class T>
KernelPtr unpool(std::int64_t images, std::int64_t channels, std::int64_t pooled_pixels,
                 std::int64_t pixels) {
  return make_kernel([=](std::byte* const* operands, std::byte* /*scratch*/) {
    parallel_for(images, grain_for(pixels * channels), [&](std::int64_t first, std::int64_t last) {
      for (std::int64_t image = first; image < last; ++image) {
        const T* values = elements<T>(operands[0]) + image * pooled_pixels * channels;
        const std::int32_t* positions =
            elements<std::int32_t>(operands[1]) + image * pooled_pixels * channels;
        T* const output = elements<T>(operands[2]) + image * pixels * channels;
        std::fill_n(output, pixels * channels, T{0});
        for (std::int64_t pixel = 0; pixel < pooled_pixels;
             ++pixel, values += channels, positions += channels) {
          for (std::int64_t c = 0; c < channels; ++c) {
            if (positions[c] >= 0) output[positions[c] * channels + c] += values[c];
          }
        }
      }
    });
  });
}

}  // namespace

KernelPtr lower(const MaxPool& primitive, Lowering& lowering) {
  require_layout(lowering, channels_last_strides);
  const Type& input = lowering.inputs[0].type;
  const Windows windows(input.shape, lowering.outputs[0].type.shape, primitive.window, primitive.sliding);
  const Runs runs(windows, Runs::Direction::Forward);
  const std::int64_t lines = input.shape[0] * runs.lines();
  const std::int64_t channels = input.shape[1];
  const std::int64_t grain = grain_for(runs.line_pixels() * channels * windows.taps());
  const auto pool_run = HWY_DYNAMIC_DISPATCH(find_pool_run)(input.dtype);
  return make_kernel([=](std::byte* const* operands, std::byte* /*scratch*/) {
    parallel_for(lines, grain, [&](std::int64_t first, std::int64_t last) {
      runs.for_each(first, last, [&](const Run& run) { pool_run(operands, channels, runs, run); });
    });
  });
}

KernelPtr lower(const Unpool& primitive, Lowering& lowering) {
  require_layout(lowering, channels_last_strides);
  const Type& pooled = lowering.inputs[0].type;
  return (pooled.dtype == DType::Float32 ? unpool<float>
                                         : unpool<double>)(pooled.shape[0], pooled.shape[1],
                                                           element_count(spatial_axes(pooled.shape)),
                                                           element_count(primitive.spatial));
}

}  // namespace ascus::cpu
#endif
