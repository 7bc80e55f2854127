#include <atomic>

#include "backends/cpu/balance.h"
#include "backends/cpu/gemm_lookahead.h"
#include "backends/cpu/winograd_plan.h"
#include "core/threads.h"

// 3x3 convolutions as one matrix product for each point of a transformed tile: tiles by channels, times
// channels by filters. Of the two transformed operands only the smaller is ever whole; the other is made in
// cache.

namespace ascus::cpu {
namespace {

using namespace winograd;
using Role = Conv::Role;

/// A thread's transformed tiles should stay in the second-level cache, but be enough to pay for fetching
/// filters.
constexpr std::int64_t kBlockFloats = 64 << 10;
constexpr std::int64_t kFewestBlockTiles = 4 * kGemmRows;
/// The most tiles, and the most 3x3 filters, that are held transformed for all threads to read.
constexpr std::int64_t kMostTiles = 128;
constexpr std::int64_t kMostFiltersAtOnce = 32 << 10;
/// A weight gradient with this many pieces is too large for each thread to have a copy.
constexpr std::int64_t kAmplePieces = 32;
/// The channels of a panel of filters that is transformed at once; half as many where panels are wide.
constexpr std::int64_t kDepthPiece = 128;

void transform_filters(const Plan& plan, Filters filters, Points points) {
  const std::int64_t depth = plan.source.channels;
  const std::int64_t width = panel_width();
  parallel_for(ceil_div(plan.target.channels, width), grain_for(9 * depth * width),
               [&](std::int64_t first, std::int64_t last) {
                 const std::int64_t columns = std::min(plan.target.channels, last * width) - first * width;
                 plan.scheme.filter(filters.from(0, first * width), depth, columns,
                                    points + first * width * depth);
               });
}

/// Weights come from main memory, so a block of them is fetched during the products before it is needed.
Lookahead look_ahead(const Plan& plan, GemmSize products, Filters block, std::int64_t rows,
                     std::int64_t columns) {
  const std::int64_t tiles =
      plan.points * ceil_div(products.m, kGemmRows) * ceil_div(products.n, panel_width());
  if (block.down < block.across) return {block.data, columns, 9 * rows, block.across, tiles};
  return {block.data, rows, 9 * columns, block.down, tiles};
}

/// Multiplies the matrices of every point. The rows of `data` and of `products` are tiles.
void multiply_points(const Plan& plan, GemmSize size, Points data, std::int64_t data_pitch, Points filters,
                     Points products, std::int64_t pitch, bool adds, Lookahead later = {}) {
  for (std::int64_t point = 0; point < plan.points; ++point) {
    const std::int64_t next = (point + 1) % plan.points;
    multiply_looking_ahead(size, {data[point], data_pitch},
                           packed_at(filters[plan.filter_point(point)], size.k),
                           Target{products[point], pitch}.accumulating(adds),
                           {data.matrix(next), filters.matrix(plan.filter_point(next)), later});
  }
}

/// For many tiles and few filters: each thread takes a block of tiles through all three stages.
bool convolve_by_tiles(const Plan& plan, float* source, Points filters, const Finisher& finish) {
  const std::int64_t depth = plan.source.channels;
  const std::int64_t columns = plan.target.channels;
  const std::int64_t pitch = round_up(std::max(depth, columns), kLineFloats);
  const std::int64_t most = std::max(kFewestBlockTiles, kBlockFloats / (plan.points * pitch));
  const std::int64_t block =
      round_up(std::min(most - most % kGemmRows, ceil_div(plan.tiles, available_threads())), kGemmRows);
  std::atomic<bool> is_finite = true;
  with_claims(ceil_div(plan.tiles, block), grain_for(block * depth * columns), [&](Claims& claims) {
    // Each point's product replaces the data of the point before, which is still in cache.
    const PointBuffer buffer(plan.points + 1, block * pitch);
    const Points products = buffer[0];
    const Points data = products + products.stride;
    Tiles inputs(plan, plan.source, source);
    Tiles outputs(plan, plan.target, finish.result);
    claims.for_each([&](std::int64_t index) {
      const std::int64_t first = index * block;
      const std::int64_t count = std::min(block, plan.tiles - first);
      for (std::int64_t i = 0; i < count; ++i)
        plan.scheme.data(inputs[first + i], 0, depth, data + i * pitch);
      multiply_points(plan, {count, columns, depth}, data, pitch, filters, products, pitch, false);
      const Finisher part = finish.part(first, 0, columns);
      for (std::int64_t i = 0; i < count; ++i) {
        if (!outputs.from_points(products + i * pitch, first + i, 0, columns, part)) is_finite = false;
      }
    });
  });
  return is_finite;
}

/// For few tiles and many filters: the tiles are transformed first, then each thread takes some of the
/// filters.
bool convolve_by_filters(const Plan& plan, float* source, Filters filters, const Finisher& finish) {
  const Pieces depths(plan.source.channels, panel_width() > kFewestChannels ? kDepthPiece / 2 : kDepthPiece);
  const Pieces columns(plan.target.channels, round_up(kFewestChannels, panel_width()));
  const std::int64_t block = ceil_div(plan.tiles, ceil_div(plan.tiles, kMostTiles));
  const PointBuffer data(plan.points, block * depths.pitch, depths.count);
  std::atomic<bool> is_finite = true;
  for (std::int64_t first = 0; first < plan.tiles; first += block) {
    const std::int64_t count = std::min(block, plan.tiles - first);
    balanced_for(count, grain_for(plan.points * depths.total / 2), [&](std::int64_t start, std::int64_t end) {
      Tiles(plan, plan.source, source)
          .to_points(plan.scheme.data, first + start, first + end, depths, data, start);
    });
    // With more threads than pieces, several transform the same filters, each for some of the tiles.
    const std::int64_t groups =
        std::clamp<std::int64_t>(available_threads() / columns.count, 1, ceil_div(count, kFewestBlockTiles));
    with_claims(columns.count * groups, grain_for(depths.total * columns.size * (count / groups + 8)),
                [&](Claims& claims) {
                  const PointBuffer weights(kFilterSquare, packed_size(depths.pitch, columns.pitch));
                  const PointBuffer products(plan.points, ceil_div(block, groups) * columns.pitch);
                  Tiles outputs(plan, plan.target, finish.result);
                  claims.for_each([&](std::int64_t piece) {
                    const std::int64_t j = piece / groups;
                    const Range own{count * (piece % groups) / groups, count * (piece % groups + 1) / groups};
                    for (std::int64_t k = 0; k < depths.count; ++k) {
                      const GemmSize size{own.size(), columns.width(j), depths.width(k)};
                      plan.scheme.filter(filters.from(depths.start(k), columns.start(j)), size.k, size.n,
                                         weights[0]);
                      const bool is_last = k + 1 == depths.count;
                      const Filters next = filters.from(is_last ? 0 : depths.start(k + 1),
                                                        columns.start(is_last ? (j + 1) % columns.count : j));
                      multiply_points(plan, size, data[k] + own.first * depths.pitch, depths.pitch,
                                      weights[0], products[0], columns.pitch, k > 0,
                                      look_ahead(plan, size, next, size.k, size.n));
                    }
                    const Finisher part = finish.part(first + own.first, columns.start(j), columns.width(j));
                    for (std::int64_t i = 0; i < own.size(); ++i) {
                      const Points row = products[0] + i * columns.pitch;
                      if (!outputs.from_points(row, first + own.first + i, columns.start(j),
                                               columns.start(j + 1), part))
                        is_finite = false;
                    }
                  });
                });
  }
  return is_finite;
}

/// The weight gradient, in pieces of filters by channels that stay in cache until they are transformed back.
class Correlation {
 public:
  Correlation(const Plan& plan, float* input, float* gradient)
      : plan_(plan),
        input_(input),
        gradient_(gradient),
        rows_(plan.target.channels, 8 * kGemmRows),
        columns_(plan.source.channels, round_up(2 * kFewestChannels, panel_width())) {}

  bool run(float* result) {
    // Threads share the result if it has pieces enough. If not they take tiles, each part with a result of
    // its own.
    const std::int64_t threads = available_threads();
    const std::int64_t pieces = rows_.count * columns_.count;
    const bool shares_result = pieces >= std::min({8 * threads, plan_.tiles / 16, kAmplePieces});
    const std::int64_t size = 9 * rows_.total * columns_.total;
    const std::int64_t parts = shares_result ? 1 : parts_for(plan_.tiles, 16, kMostTiles, size);
    sum_in_parts(plan_.tiles, parts, size, result,
                 [&](std::int64_t first, std::int64_t last, float* sums) { add_tiles(first, last, sums); });
    return is_finite_;
  }

 private:
  void add_tiles(std::int64_t start, std::int64_t end, float* sums) {
    const Filters filters{sums, 9 * columns_.total, 9};
    const std::int64_t block = ceil_div(end - start, ceil_div(end - start, kMostTiles));
    const PointBuffer left(plan_.points, block * rows_.pitch, rows_.count);
    const PointBuffer right(plan_.points, block * columns_.pitch, columns_.count);
    // Stale bytes in the lanes beyond the last channel could be subnormal numbers, which are slow.
    if (columns_.total % vector_width() != 0) right.clear(columns_.count - 1);
    for (std::int64_t first = start; first < end; first += block) {
      const std::int64_t count = std::min(block, end - first);
      balanced_for(count, grain_for(plan_.points * (rows_.total + columns_.total) / 4),
                   [&](std::int64_t from, std::int64_t to) {
                     Tiles(plan_, plan_.target, gradient_)
                         .to_points(plan_.scheme.result_gradient, first + from, first + to, rows_, left,
                                    from);
                     Tiles(plan_, plan_.source, input_)
                         .to_points(plan_.scheme.data, first + from, first + to, columns_, right, from);
                   });
      with_claims(rows_.count * columns_.count, grain_for(rows_.size * columns_.size * (count + 8)),
                  [&](Claims& claims) {
                    const PointBuffer products(kFilterSquare, rows_.pitch * columns_.pitch);
                    claims.for_each([&](std::int64_t piece) {
                      const std::int64_t i = piece % rows_.count;
                      const std::int64_t j = piece / rows_.count;
                      const GemmSize size{rows_.width(i), round_up(columns_.width(j), vector_width()), count};
                      const Filters own = filters.from(rows_.start(i), columns_.start(j));
                      multiply_piece(size, left[i], right[j], products[0],
                                     look_ahead(plan_, size, own, size.m, size.n));
                      if (!plan_.scheme.filter_gradient(products[0], columns_.pitch, rows_.width(i),
                                                        columns_.width(j), own, first > start))
                        is_finite_ = false;
                    });
                  });
    }
  }

  void multiply_piece(GemmSize size, Points left, Points right, Points products, Lookahead later) const {
    for (std::int64_t point = 0; point < plan_.points; ++point) {
      const bool is_repeat =
          std::max(point / plan_.scheme.points, point % plan_.scheme.points) >= kFilterSide;
      const std::int64_t next = (point + 1) % plan_.points;
      multiply_looking_ahead(
          size, {left[point], 1, rows_.pitch}, Panels{right[point], columns_.pitch, panel_width()},
          Target{products[plan_.filter_point(point)], columns_.pitch}.accumulating(is_repeat),
          {left.matrix(next), right.matrix(next), later});
    }
  }

  const Plan& plan_;
  float* input_;
  float* gradient_;
  Pieces rows_;
  Pieces columns_;
  std::atomic<bool> is_finite_ = true;
};

/// The transforms mix the pixels of a tile, and would spread a NaN or an infinity to outputs whose own sums
/// are finite. So where any result is not, all are computed again by the plain sum.
class Winograd final : public Kernel {
 public:
  Winograd(const ConvProblem& problem, const Plan& plan)
      : problem_(problem), plan_(plan), plain_(unfolded_convolution(problem)) {}

  void run(std::byte* const* operands, std::byte* /*scratch*/) const override {
    if (!attempt(operands)) plain_->run(operands, Block(plain_->scratch_bytes()).data());
  }

 private:
  bool attempt(std::byte* const* operands) const {
    const FloatOperands floats{operands};
    if (problem_.role == Role::Weight) return Correlation(plan_, floats[0], floats[1]).run(floats[2]);
    const Finisher finish(problem_, operands);
    const bool is_finite = convolve(floats, finish);
    finish.conclude();
    return is_finite;
  }

  bool convolve(FloatOperands floats, const Finisher& finish) const {
    float* const source = floats[plan_.is_backward ? 1 : 0];
    const Filters filters = plan_.filters(floats[plan_.is_backward ? 0 : 1]);
    const std::int64_t columns = plan_.target.channels;
    if (plan_.tiles < columns / 2 || plan_.source.channels * columns > kMostFiltersAtOnce)
      return convolve_by_filters(plan_, source, filters, finish);
    const PointBuffer points(kFilterSquare, packed_size(plan_.source.channels, columns));
    transform_filters(plan_, filters, points[0]);
    return convolve_by_tiles(plan_, source, points[0], finish);
  }

  ConvProblem problem_;
  Plan plan_;
  KernelPtr plain_;
};

std::optional<Scheme::Kind> scheme_for(const ConvProblem& problem) {
  using Triple = Windows::Triple;
  const Windows& windows = problem.windows;
  const bool is_planar = windows.input[0] == 1 && windows.output[0] == 1 && windows.padding[0] == 0;
  if (!is_planar || windows.window != Triple{1, 3, 3} || windows.dilations != Triple{1, 1, 1} ||
      std::min(problem.channels, problem.filters) < kFewestChannels) {
    return std::nullopt;
  }
  const bool is_backward = problem.role == Role::Input;
  if (windows.strides == Triple{1, 1, 1}) return is_backward ? Scheme::Kind::UnitFlipped : Scheme::Kind::Unit;
  if (windows.strides != Triple{1, 2, 2}) return std::nullopt;
  if (!is_backward) return Scheme::Kind::Strided;
  if (windows.padding[1] % 2 != windows.padding[2] % 2) return std::nullopt;
  return windows.padding[1] % 2 == 0 ? Scheme::Kind::SpreadFromEven : Scheme::Kind::SpreadFromOdd;
}

}  // namespace

KernelPtr winograd_convolution(const ConvProblem& problem) {
  const std::optional<Scheme::Kind> kind = scheme_for(problem);
  if (!kind) return nullptr;
  const Plan plan(problem, *kind);
  // Costs in multiply-adds: the products, then the work on each channel of the images, then on each filter.
  const std::int64_t pairs = problem.channels * problem.filters;
  // In inference, the plain way packs its weights only once.
  const std::int64_t transforming = problem.role == Role::Output ? 700 : 200;
  const std::int64_t tiled =
      plan.points * plan.tiles * (pairs + 8 * (problem.channels + problem.filters)) + transforming * pairs;
  const std::int64_t plain = 9 * problem.output_pixels() * (pairs + 4 * problem.channels) + 200 * pairs;
  return tiled < plain ? std::make_shared<Winograd>(problem, plan) : nullptr;
}

}  // namespace ascus::cpu
