#include <cmath>
#include <limits>

#include "backends/cpu/kernels.h"
#include "backends/cpu/windows.h"
#include "core/strides.h"
#include "core/threads.h"

namespace ascus::cpu {
namespace {

/// Free of branches, so that the compiler vectorises it.
template <class T>
void keep_larger(const T* __restrict candidates, std::int32_t position, std::int64_t channels,
                 T* __restrict best, std::int32_t* __restrict positions) {
  for (std::int64_t c = 0; c < channels; ++c) {
    const bool wins = (positions[c] < 0) | (!(candidates[c] <= best[c]) & !std::isnan(best[c]));
    best[c] = wins ? candidates[c] : best[c];
    positions[c] = wins ? position : positions[c];
  }
}

template <class T>
KernelPtr max_pool(const Windows& windows, std::int64_t images, std::int64_t channels) {
  return make_kernel([=](std::byte* const* operands, std::byte* /*scratch*/) {
    const std::int64_t pooled = windows.output_pixels() * channels;
    parallel_for(images, grain_for(pooled * windows.taps()), [&](std::int64_t first, std::int64_t last) {
      for (std::int64_t image = first; image < last; ++image) {
        const T* const input = elements<T>(operands[0]) + image * windows.input_pixels() * channels;
        T* const best = elements<T>(operands[1]) + image * pooled;
        std::int32_t* const positions = elements<std::int32_t>(operands[2]) + image * pooled;
        std::fill_n(best, pooled, -std::numeric_limits<T>::infinity());
        std::fill_n(positions, pooled, -1);
        windows.for_each_tap([&](std::int64_t pixel, std::int64_t /*tap*/, std::int64_t source) {
          keep_larger(input + source * channels, static_cast<std::int32_t>(source), channels,
                      best + pixel * channels, positions + pixel * channels);
        });
      }
    });
  });
}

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
  return (input.dtype == DType::Float32 ? max_pool<float> : max_pool<double>)(windows, input.shape[0],
                                                                              input.shape[1]);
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
