#include "backends/cpu/window_means.h"

#include "backends/cpu/kernels.h"
#include "backends/cpu/windows.h"
#include "core/strides.h"
#include "core/threads.h"

namespace ascus::cpu {
namespace {

/// Beyond this, windows that overlap are summed faster with a vector of channels at a time.
constexpr std::int64_t kMostTaps = 9;

void average_run(const float* input, const Run& run, std::int64_t step, float divisor, float* output) {
  for (std::int64_t i = 0; i < run.count; ++i) {
    float total = 0;
    for (const Tap& tap : run.taps) total += input[tap.source + i * step];
    output[run.target + i] = total / divisor;
  }
}

}  // namespace

bool pools_by_plane(const WindowMeans& composite, const Tensor& images) {
  return images.is_concrete() && is_contiguous(images.shape(), images.strides()) &&
         element_count(composite.window) <= kMostTaps;
}

KernelPtr lower(const WindowMeans& composite, Lowering& lowering) {
  require_layout(lowering, contiguous_strides);
  const Shape& input = lowering.inputs[0].type.shape;
  const Windows windows(input, lowering.outputs[0].type.shape, composite.window, composite.sliding);
  // Each plane passes for an image with one channel.
  const Runs runs(windows, Runs::Direction::Forward);
  const std::int64_t lines = input[0] * input[1] * runs.lines();
  const std::int64_t grain = grain_for(runs.line_pixels() * windows.taps());
  const std::int64_t fixed_count = composite.counts_padding ? windows.taps() : 0;
  return make_kernel([=](std::byte* const* operands, std::byte* /*scratch*/) {
    parallel_for(lines, grain, [&](std::int64_t first, std::int64_t last) {
      runs.for_each(first, last, [&](const Run& run) {
        const auto divisor = static_cast<float>(std::max(fixed_count, std::ssize(run.taps)));
        average_run(elements<float>(operands[0]), run, runs.source_step(), divisor,
                    elements<float>(operands[1]));
      });
    });
  });
}

}  // namespace ascus::cpu
