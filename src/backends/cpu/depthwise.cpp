#include "backends/cpu/balance.h"
#include "backends/cpu/composites.h"
#include "backends/cpu/conv.h"
#include "backends/cpu/kernels.h"
#include "core/threads.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/depthwise.cpp"
#include <hwy/foreach_target.h>

#include "backends/cpu/gemm_tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ascus::cpu::HWY_NAMESPACE {
namespace {

/// The three tensors, of which one is written. The weight has a row of channels for each tap.
struct Images {
  const float* source;
  float* weight;
  float* target;
  std::int64_t channels;
  std::int64_t source_step;  ///< In floats, from one pixel of a run to the next.
  std::int64_t target_step;
};

/// Calls `visit.template operator()<Vectors>(channel, lanes)` to cover the channels. Only a single vector may
/// have fewer than all its lanes.
template <int Widest, class Visit>
HWY_INLINE void for_each_vector(std::int64_t channels, const Visit& visit) {
  std::int64_t channel = 0;
  for (; channel + Widest * kLanes <= channels; channel += Widest * kLanes)
    visit.template operator()<Widest>(channel, kLanes);
  for (; channel < channels; channel += kLanes) visit.template operator()<1>(channel, channels - channel);
}

/// `Pixels` pixels of a run, which share each load of the weight. Taps are taken `Width` at a time: those are
/// neighbours on a line, and the windows are `Stride` apart, so the pixels share loads of the source too.
template <int Pixels, int Widest, int Width = 1, int Stride = 1>
HWY_INLINE void filter_pixels(const Images& images, const Run& run, std::int64_t first) {
  const float* const source = images.source + first * images.source_step;
  float* const target = images.target + run.target * images.channels + first * images.target_step;
  const std::int64_t pitch = Width > 1 ? images.channels : images.source_step;
  for_each_vector<Widest>(
      images.channels, [&]<int Vectors>(std::int64_t channel, std::int64_t lanes) HWY_ATTR {
        GemmTile<Pixels, Vectors> tile;
        tile.clear();
        for (std::size_t tap = 0; tap < run.taps.size(); tap += Width) {
          const float* const from = source + run.taps[tap].source * images.channels + channel;
#pragma GCC unroll 4
          for (int v = 0; v < Vectors; ++v) {
            Floats weights[Width];  // NOLINT(*-avoid-c-arrays)
#pragma GCC unroll 4
            for (int t = 0; t < Width; ++t)
              weights[t] = load(
                  images.weight + run.taps[tap + t].index * images.channels + channel + v * kLanes, lanes);
#pragma GCC unroll 16
            for (int x = 0; x < (Pixels - 1) * Stride + Width; ++x) {
              const Floats pixel = load(from + x * pitch + v * kLanes, lanes);
#pragma GCC unroll 8
              for (int i = 0; i < Pixels; ++i) {
                if (const int t = x - i * Stride; t >= 0 && t < Width)
                  tile.sums[i][v] = hn::MulAdd(pixel, weights[t], tile.sums[i][v]);
              }
            }
          }
        }
#pragma GCC unroll 16
        for (int i = 0; i < Pixels * Vectors; ++i) {
          store(tile.sums[i / Vectors][i % Vectors],
                target + i / Vectors * images.target_step + channel + i % Vectors * kLanes, lanes);
        }
      });
}

/// The last tile may overlap its neighbour.
template <int Pixels, int Width, int Stride>
[[gnu::flatten]] HWY_NOINLINE void filter_in_tiles(const Images& images, const Run& run) {
  std::int64_t first = 0;
  for (; run.count >= Pixels && first + 2 < run.count; first += Pixels)
    filter_pixels<Pixels, 2, Width, Stride>(images, run, std::min(first, run.count - Pixels));
  for (; first < run.count; ++first) filter_pixels<1, 4>(images, run, first);
}

bool are_triples_of_neighbours(std::span<const Tap> taps) {
  for (std::size_t i = 0; i < taps.size(); ++i) {
    if (i % 3 != 0 && taps[i].source != taps[i - 1].source + 1) return false;
  }
  return taps.size() % 3 == 0;
}

void filter_run(const Images& images, const Run& run) {
  const bool is_strided = images.source_step == 2 * images.channels;
  const bool shares_loads = run.count >= 5 && (is_strided || images.source_step == images.channels) &&
                            are_triples_of_neighbours(run.taps);
  if (!shares_loads) {
    filter_in_tiles<5, 1, 1>(images, run);
  } else if (run.count == 5) {
    (is_strided ? filter_in_tiles<5, 3, 2> : filter_in_tiles<5, 3, 1>)(images, run);
  } else {
    (is_strided ? filter_in_tiles<6, 3, 2> : filter_in_tiles<6, 3, 1>)(images, run);
  }
}

/// Adds what a run contributes to the gradient of `Taps` taps, which share each load of the target.
template <int Taps>
HWY_INLINE void correlate_taps(const Images& images, const Run& run, const Tap* taps) {
  for_each_vector<4>(images.channels, [&]<int Vectors>(std::int64_t channel, std::int64_t lanes) HWY_ATTR {
    GemmTile<Taps, Vectors> tile;
    tile.clear();
    const float* source = images.source + channel;
    const float* target = images.target + run.target * images.channels + channel;
    for (std::int64_t i = 0; i < run.count; ++i, source += images.source_step, target += images.target_step) {
#pragma GCC unroll 4
      for (int v = 0; v < Vectors; ++v) {
        const Floats gradient = load(target + v * kLanes, lanes);
#pragma GCC unroll 4
        for (int t = 0; t < Taps; ++t) {
          tile.sums[t][v] = hn::MulAdd(load(source + taps[t].source * images.channels + v * kLanes, lanes),
                                       gradient, tile.sums[t][v]);
        }
      }
    }
#pragma GCC unroll 16
    for (int i = 0; i < Taps * Vectors; ++i) {
      float* const sum =
          images.weight + taps[i / Vectors].index * images.channels + channel + i % Vectors * kLanes;
      store(hn::Add(load(sum, lanes), tile.sums[i / Vectors][i % Vectors]), sum, lanes);
    }
  });
}

[[gnu::flatten]] void correlate_run(const Images& images, const Run& run) {
  std::size_t tap = 0;
  for (; tap + 3 <= run.taps.size(); tap += 3) correlate_taps<3>(images, run, &run.taps[tap]);
  for (; tap < run.taps.size(); ++tap) correlate_taps<1>(images, run, &run.taps[tap]);
}

void transpose(const float* from, std::int64_t rows, std::int64_t columns, float* to) {
  for (std::int64_t row = 0; row < rows; ++row) {
    for (std::int64_t column = 0; column < columns; ++column)
      to[column * rows + row] = from[row * columns + column];
  }
}

KernelPtr make_depthwise(const ConvProblem& problem) {
  const bool is_backward = problem.role == Conv::Role::Input;
  const Runs runs(problem.windows, is_backward ? Runs::Direction::Backward : Runs::Direction::Forward);
  const std::int64_t channels = problem.channels;
  const std::int64_t taps = problem.windows.taps();
  const std::int64_t lines = problem.images * runs.lines();
  const std::int64_t grain = grain_for(runs.line_pixels() * channels * taps / 4);
  const std::int64_t weight_bytes = channels * taps * std::int64_t{sizeof(float)};
  const auto images_of = [channels, source_step = runs.source_step(), target_step = runs.target_step()](
                             std::byte* source, float* weight, float* target) {
    return Images{elements<float>(source), weight, target, channels, source_step * channels,
                  target_step * channels};
  };
  if (problem.role != Conv::Role::Weight) {
    const auto by_taps = [=](FloatOperands at) { transpose(at[0], channels, taps, at[1]); };
    const auto filter = [=](std::byte* const* operands, std::byte* /*scratch*/) {
      const Finisher finish(problem, operands);
      const Images images = images_of(operands[is_backward ? 1 : 0],
                                      elements<float>(operands[is_backward ? 0 : 1]), finish.result);
      balanced_for(lines, grain, [&](std::int64_t first, std::int64_t last) {
        const Finisher part = finish.part(first, 0, channels);
        for (std::int64_t line = first; line < last; ++line) {
          runs.for_each(line, line + 1, [&](const Run& run) { filter_run(images, run); });
          part({line * runs.line_pixels(), 0, runs.line_pixels(), channels});
        }
      });
      finish.conclude();
    };
    return with_preparation(problem, {.input = is_backward ? 0U : 1U,
                                      .format = weight_format("depthwise", problem),
                                      .bytes = weight_bytes,
                                      .producer = float_kernel(by_taps),
                                      .consumer = make_kernel(filter)});
  }
  return make_kernel(
      [=](std::byte* const* operands, std::byte* scratch) {
        // Short sums are accurate.
        constexpr std::int64_t kLongestSum = 256;
        const std::int64_t parts =
            std::max(ceil_div(lines, kLongestSum), parts_for(lines, grain, grain, channels * taps));
        sum_in_parts(lines, parts, channels * taps, elements<float>(scratch),
                     [&](std::int64_t first, std::int64_t last, float* sums) {
                       std::fill_n(sums, channels * taps, 0.0F);
                       const Images images = images_of(operands[0], sums, elements<float>(operands[1]));
                       runs.for_each(first, last, [&](const Run& run) { correlate_run(images, run); });
                     });
        transpose(elements<float>(scratch), taps, channels, elements<float>(operands[2]));
      },
      weight_bytes);
}

}  // namespace
}  // namespace ascus::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ascus::cpu {

HWY_EXPORT(make_depthwise);

KernelPtr depthwise_convolution(const ConvProblem& problem) {
  return HWY_DYNAMIC_DISPATCH(make_depthwise)(problem);
}

}  // namespace ascus::cpu
#endif
