#include "backends/cpu/window_products.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/window_products.cpp"
#include <hwy/foreach_target.h>

#include "backends/cpu/gemm_tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ascus::cpu::HWY_NAMESPACE {
namespace {

constexpr int kMostWindows = 10;

/// `Count` windows that are `step` apart. Nothing is written from `end` on.
template <int Count>
void multiply_tile(const WindowProducts& plan, const float* input, std::int64_t step, const float* weight,
                   float* output, const float* end) {
  GemmTile<Count, 1> tile;
  tile.clear();
  for (const std::int64_t offset : plan.offsets) {
    tile.add_product({input + offset, step}, weight, kPanelWidth, 1);
    weight += kPanelWidth;
  }
  const std::int64_t filters = plan.filters;
  if ((Count - 1) * filters + kLanes > end - output) return tile.write({output, filters}, filters);
  // Whole vectors are much quicker to store, and each pixel mends what the one before wrote past its end.
  tile.write({output, filters});
}

void multiply_windows(const WindowProducts& plan, const float* input, const float* weight, std::int64_t first,
                      std::int64_t last, float* output) {
  static constexpr auto kByCount = []<int... I>(std::integer_sequence<int, I...>) {
    return std::array{multiply_tile<I + 1>...};
  }(std::make_integer_sequence<int, kMostWindows>());
  const auto& [depth, height, width] = plan.windows.output;
  const Windows::Triple& size = plan.windows.input;
  const Windows::Triple& strides = plan.windows.strides;
  const std::int64_t step = strides[2] * plan.channels;
  const std::int64_t most = ceil_div(width, ceil_div(width, kMostWindows));
  for (std::int64_t line = first / width; line * width < last; ++line) {
    const std::int64_t plane = line / height;
    const std::int64_t source_plane = plane / depth * size[0] + plane % depth * strides[0];
    const float* const source =
        input + (source_plane * size[1] + line % height * strides[1]) * size[2] * plan.channels;
    const std::int64_t end = std::min(last - line * width, width);
    for (std::int64_t x = std::max<std::int64_t>(first - line * width, 0); x < end; x += most) {
      kByCount[std::min(most, end - x) - 1](plan, source + x * step, step, weight,
                                            output + (line * width + x) * plan.filters,
                                            output + last * plan.filters);
    }
  }
}

}  // namespace
}  // namespace ascus::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ascus::cpu {

HWY_EXPORT(multiply_windows);

bool WindowProducts::suits(const ConvProblem& problem) {
  const Windows& windows = problem.windows;
  return problem.filters <= vector_width() && windows.output[2] >= 8 && !windows.is_pointwise() &&
         !windows.meets_padding();
}

WindowProducts::WindowProducts(const ConvProblem& problem)
    : windows(problem.windows), channels(problem.channels), filters(problem.filters) {
  // The first window starts at the first element.
  Runs(windows, Runs::Direction::Forward).for_each(0, 1, [&](const Run& run) {
    for (const Tap& tap : run.taps) {
      for (std::int64_t channel = 0; channel < channels; ++channel)
        offsets.push_back(tap.source * channels + channel);
    }
  });
}

void WindowProducts::multiply(const float* input, Panels weight, std::int64_t first, std::int64_t last,
                              float* output) const {
  HWY_DYNAMIC_DISPATCH(multiply_windows)(*this, input, weight.data, first, last, output);
}

}  // namespace ascus::cpu
#endif
