#include <atomic>

#include "backends/cpu/composites.h"
#include "backends/cpu/conv.h"
#include "backends/cpu/gemm.h"
#include "backends/cpu/kernels.h"
#include "backends/cpu/winograd_tables.h"
#include "backends/cpu/winograd_transforms.h"
#include "core/threads.h"

// 3x3 convolutions as one matrix product for each point of a transformed tile: tiles by channels, times
// channels by filters. Of the two transformed operands only the smaller is ever whole; the other is made in
// cache.

namespace ascus::cpu {
namespace {

using namespace winograd;
using Role = Conv::Role;

constexpr auto kFilterSide = static_cast<std::int64_t>(kFilterPoints);
constexpr std::int64_t kFilterSquare = kFilterSide * kFilterSide;
constexpr std::int64_t kLineFloats = kAlignment / sizeof(float);

/// Channels in pieces of `size`. The last piece takes what is left, which is never too short for a vector.
struct Pieces {
  Pieces(std::int64_t channels, std::int64_t piece)
      : total(channels),
        size(piece),
        count((total - kFewestChannels) / size + 1),
        pitch(round_up(count == 1 ? total : std::max(size, width(count - 1)), kLineFloats)) {}

  std::int64_t start(std::int64_t i) const { return i == count ? total : i * size; }
  std::int64_t width(std::int64_t i) const { return start(i + 1) - start(i); }

  std::int64_t total;
  std::int64_t size;
  std::int64_t count;
  std::int64_t pitch;  ///< Room for the widest.
};

/// Memory for `sets` sets of `points` matrices.
class PointBuffer {
 public:
  PointBuffer(std::int64_t points, std::int64_t matrix_size, std::int64_t sets = 1)
      : stride_(stride_for(matrix_size)), set_size_(points * stride_), buffer_(sets * set_size_) {}

  /// An odd number of cache lines, so that the points of a tile fall into different cache sets.
  static std::int64_t stride_for(std::int64_t matrix_size) {
    return (ceil_div(matrix_size, kLineFloats) | 1) * kLineFloats;
  }

  Points operator[](std::int64_t set) const { return {buffer_.data() + set * set_size_, stride_}; }
  void clear(std::int64_t set) const { std::fill_n((*this)[set].data, set_size_, 0.0F); }

 private:
  std::int64_t stride_;
  std::int64_t set_size_;
  FloatBlock buffer_;
};

/// How tiles lie on one of the two images.
struct Side {
  std::int64_t height;
  std::int64_t width;
  std::int64_t channels;
  std::int64_t tile;  ///< Pixels along a tile's side.
  std::int64_t step;
  std::int64_t top = 0;  ///< Where the first tile starts.
  std::int64_t left = 0;
};

/// A problem in tiles. An input gradient is a convolution too, whose source is the output's gradient.
struct Plan {
  Plan(const ConvProblem& problem, Scheme::Kind kind)
      : scheme(winograd::scheme(kind)), is_backward(problem.role == Role::Input) {
    const Windows& windows = problem.windows;
    source = {windows.input[1], windows.input[2], problem.channels};
    target = {windows.output[1], windows.output[2], problem.filters};
    if (is_backward) std::swap(source, target);
    const auto origin = [&](std::int64_t padding) {
      if (!is_backward) return -padding;
      return kind == Scheme::Kind::UnitFlipped ? padding - 2 : (padding + 1) / 2 - 1;
    };
    source = {source.height,
              source.width,
              source.channels,
              scheme.span,
              scheme.step,
              origin(windows.padding[1]),
              origin(windows.padding[2])};
    target.tile = target.step = scheme.outputs;
    tiles_across = ceil_div(target.width, target.tile);
    tiles_per_image = ceil_div(target.height, target.tile) * tiles_across;
    tiles = problem.images * tiles_per_image;
    points = scheme.points * scheme.points;
  }

  std::int64_t filter_point(std::int64_t point) const {
    return std::min(point / scheme.points, kFilterSide - 1) * kFilterSide +
           std::min(point % scheme.points, kFilterSide - 1);
  }

  /// The weight, with a row for each channel of the source.
  Filters filters(std::byte* weight) const {
    float* const data = elements<float>(weight);
    return is_backward ? Filters{data, 9 * target.channels, 9} : Filters{data, 9, 9 * source.channels};
  }

  Scheme scheme;
  bool is_backward;
  Side source{};
  Side target{};
  std::int64_t tiles_across = 0;
  std::int64_t tiles_per_image = 0;
  std::int64_t tiles = 0;
  std::int64_t points = 0;
};

/// One thread's view of an image as tiles of pixels. Those outside the image are all one spare pixel of
/// zeros.
class Tiles {
 public:
  Tiles(const Plan& plan, const Side& side, std::byte* image)
      : plan_(plan), side_(side), image_(elements<float>(image)), outside_(side.channels) {
    std::fill_n(outside_.data(), side.channels, 0.0F);
  }

  /// Valid until the next call.
  float* const* operator[](std::int64_t tile) {
    const std::int64_t within = tile % plan_.tiles_per_image;
    const std::int64_t top = side_.top + within / plan_.tiles_across * side_.step;
    const std::int64_t left = side_.left + within % plan_.tiles_across * side_.step;
    const std::int64_t first_line = tile / plan_.tiles_per_image * side_.height;
    float** pixel = pixels_.data();
    for (std::int64_t y = top; y < top + side_.tile; ++y) {
      const std::int64_t end = y >= 0 && y < side_.height ? side_.width : 0;
      for (std::int64_t x = left; x < left + side_.tile; ++x) {
        *pixel++ = x >= 0 && x < end ? image_ + ((first_line + y) * side_.width + x) * side_.channels
                                     : outside_.data();
      }
    }
    return pixels_.data();
  }

  /// Transforms the tiles [first, last), into rows from `row` on. Each piece of the channels has its own set.
  void to_points(ToPoints transform, std::int64_t first, std::int64_t last, const Pieces& pieces,
                 const PointBuffer& buffer, std::int64_t row) {
    for (std::int64_t tile = first; tile < last; ++tile, ++row) {
      float* const* const pixels = (*this)[tile];
      for (std::int64_t i = 0; i < pieces.count; ++i)
        transform(pixels, pieces.start(i), pieces.start(i + 1), buffer[i] + row * pieces.pitch);
    }
  }

 private:
  const Plan& plan_;
  const Side& side_;
  float* image_;
  FloatBlock outside_;
  std::array<float*, kWidestTile * kWidestTile> pixels_{};
};

/// The size of equal blocks of `count`, each a multiple of a register tile's rows and at most about `most`.
std::int64_t even_block(std::int64_t count, std::int64_t most) {
  return std::min(count, round_up(ceil_div(count, ceil_div(count, most)), kGemmRows));
}

/// Transforms every filter, for `TileMajor`.
class FilterTransformer final : public Kernel {
 public:
  explicit FilterTransformer(const Plan& plan) : plan_(plan) {}

  static Points points_at(const Plan& plan, std::byte* memory) {
    return {elements<float>(memory),
            PointBuffer::stride_for(packed_size(plan.source.channels, plan.target.channels))};
  }

  void run(std::byte* const* operands, std::byte* /*scratch*/) const override {
    const std::int64_t depth = plan_.source.channels;
    const std::int64_t width = panel_width();
    parallel_for(ceil_div(plan_.target.channels, width), grain_for(9 * depth * width),
                 [&](std::int64_t first, std::int64_t last) {
                   plan_.scheme.filter(plan_.filters(operands[0]).from(0, first * width), depth,
                                       std::min(plan_.target.channels, last * width) - first * width,
                                       points_at(plan_, operands[1]) + first * width * depth);
                 });
  }

 private:
  Plan plan_;
};

/// For many tiles and few filters: each thread takes a block of tiles through all three stages.
bool convolve_by_tiles(const Plan& plan, std::byte* source, Points filters, std::byte* target) {
  const std::int64_t depth = plan.source.channels;
  const std::int64_t columns = plan.target.channels;
  const std::int64_t pitch = round_up(std::max(depth, columns), kLineFloats);
  constexpr std::int64_t budget = 64 << 10, least = 24;
  const std::int64_t most = std::max<std::int64_t>(least, budget / (plan.points * pitch));
  std::atomic<bool> is_finite = true;
  parallel_for(plan.tiles, std::max(kGemmRows, grain_for(depth * columns)),
               [&](std::int64_t start, std::int64_t end) {
                 const std::int64_t block = even_block(end - start, most);
                 // Each point's product replaces the data of the point before, which is still in cache.
                 const PointBuffer buffer(plan.points + 1, block * pitch);
                 const Points products = buffer[0];
                 const Points data = products + products.stride;
                 Tiles inputs(plan, plan.source, source);
                 Tiles outputs(plan, plan.target, target);
                 for (std::int64_t first = start; first < end; first += block) {
                   const std::int64_t count = std::min(block, end - first);
                   for (std::int64_t i = 0; i < count; ++i)
                     plan.scheme.data(inputs[first + i], 0, depth, data + i * pitch);
                   for (std::int64_t point = 0; point < plan.points; ++point) {
                     multiply({count, columns, depth}, {data[point], pitch},
                              packed_at(filters[plan.filter_point(point)], depth), {products[point], pitch});
                   }
                   for (std::int64_t i = 0; i < count; ++i) {
                     if (!plan.scheme.result(products + i * pitch, 0, columns, outputs[first + i]))
                       is_finite = false;
                   }
                 }
               });
  return is_finite;
}

/// For few tiles and many filters: the tiles are transformed first, then each thread takes some of the
/// filters.
bool convolve_by_filters(const Plan& plan, std::byte* source, Filters filters, std::byte* target) {
  constexpr std::int64_t fd = 128, fw = 1, ft = 144;
  const Pieces depths(plan.source.channels, fd);
  const Pieces columns(plan.target.channels, round_up(kFewestChannels * fw, panel_width()));
  const std::int64_t block = even_block(plan.tiles, ft);
  const PointBuffer data(plan.points, block * depths.pitch, depths.count);
  std::atomic<bool> is_finite = true;
  for (std::int64_t first = 0; first < plan.tiles; first += block) {
    const std::int64_t count = std::min(block, plan.tiles - first);
    parallel_for(count, grain_for(plan.points * depths.total), [&](std::int64_t start, std::int64_t end) {
      Tiles(plan, plan.source, source)
          .to_points(plan.scheme.data, first + start, first + end, depths, data, start);
    });
    parallel_for(columns.count, grain_for(depths.total * columns.size * (count + 8)),
                 [&](std::int64_t start, std::int64_t end) {
                   const PointBuffer weights(kFilterSquare, packed_size(depths.pitch, columns.pitch));
                   const PointBuffer products(plan.points, block * columns.pitch);
                   Tiles outputs(plan, plan.target, target);
                   for (std::int64_t j = start; j < end; ++j) {
                     for (std::int64_t k = 0; k < depths.count; ++k) {
                       const std::int64_t depth = depths.width(k);
                       plan.scheme.filter(filters.from(depths.start(k), columns.start(j)), depth,
                                          columns.width(j), weights[0]);
                       for (std::int64_t point = 0; point < plan.points; ++point) {
                         multiply({count, columns.width(j), depth}, {data[k][point], depths.pitch},
                                  packed_at(weights[0][plan.filter_point(point)], depth),
                                  Target{products[0][point], columns.pitch}.accumulating(k > 0));
                       }
                     }
                     for (std::int64_t i = 0; i < count; ++i) {
                       if (!plan.scheme.result(products[0] + i * columns.pitch, columns.start(j),
                                               columns.start(j + 1), outputs[first + i]))
                         is_finite = false;
                     }
                   }
                 });
  }
  return is_finite;
}

/// The weight gradient that the tiles [start, end) contribute.
bool correlate(const Plan& plan, std::byte* input, std::byte* gradient, std::int64_t start, std::int64_t end,
               float* sums) {
  constexpr std::int64_t wr = 48, wc = 32, wt = 128;
  const Pieces rows(plan.target.channels, wr);
  const Pieces columns(plan.source.channels, round_up(wc, panel_width()));
  const Filters filters{sums, 9 * columns.total, 9};
  const std::int64_t block = even_block(end - start, wt);
  const PointBuffer left(plan.points, block * rows.pitch, rows.count);
  const PointBuffer right(plan.points, block * columns.pitch, columns.count);
  // Stale bytes in the lanes beyond the last channel could be subnormal numbers, which are slow.
  if (columns.total % kFewestChannels != 0) right.clear(columns.count - 1);
  std::atomic<bool> is_finite = true;
  for (std::int64_t first = start; first < end; first += block) {
    const std::int64_t count = std::min(block, end - first);
    parallel_for(count, grain_for(plan.points * (rows.total + columns.total)),
                 [&](std::int64_t from, std::int64_t to) {
                   Tiles(plan, plan.target, gradient)
                       .to_points(plan.scheme.result_gradient, first + from, first + to, rows, left, from);
                   Tiles(plan, plan.source, input)
                       .to_points(plan.scheme.data, first + from, first + to, columns, right, from);
                 });
    parallel_for(
        rows.count * columns.count, grain_for(rows.size * columns.size * (count + 8)),
        [&](std::int64_t from, std::int64_t to) {
          const PointBuffer products(kFilterSquare, rows.pitch * columns.pitch);
          for (std::int64_t piece = from; piece < to; ++piece) {
            const std::int64_t i = piece % rows.count;
            const std::int64_t j = piece / rows.count;
            for (std::int64_t point = 0; point < plan.points; ++point) {
              const bool is_repeat =
                  std::max(point / plan.scheme.points, point % plan.scheme.points) >= kFilterSide;
              multiply({rows.width(i), round_up(columns.width(j), vector_width()), count},
                       {left[i][point], 1, rows.pitch}, Panels{right[j][point], columns.pitch, panel_width()},
                       Target{products[0][plan.filter_point(point)], columns.pitch}.accumulating(is_repeat));
            }
            if (!plan.scheme.filter_gradient(products[0], columns.pitch, rows.width(i), columns.width(j),
                                             filters.from(rows.start(i), columns.start(j)), first > start))
              is_finite = false;
          }
        });
  }
  return is_finite;
}

bool weight_gradient(const Plan& plan, std::byte* const* operands) {
  // Threads take tiles if each gets enough to pay for a result of its own, and otherwise share the result.
  const std::int64_t threads = available_threads();
  const std::int64_t channels = plan.source.channels;
  const std::int64_t filters = plan.target.channels;
  const bool shares_result =
      plan.tiles < std::min(channels, filters) * threads && channels * filters >= 4096 * threads;
  const std::int64_t parts = shares_result ? 1 : std::clamp<std::int64_t>(plan.tiles / 16, 1, threads);
  std::atomic<bool> is_finite = true;
  sum_in_parts(plan.tiles, parts, 9 * channels * filters, elements<float>(operands[2]),
               [&](std::int64_t first, std::int64_t last, float* sums) {
                 if (!correlate(plan, operands[0], operands[1], first, last, sums)) is_finite = false;
               });
  return is_finite;
}

/// The transforms mix the pixels of a tile, and would spread a NaN or an infinity to outputs whose own sums
/// are finite. So where any result is not, all are computed again by the plain sum.
class Winograd final : public Kernel {
 public:
  Winograd(const ConvProblem& problem, const Plan& plan)
      : role_(problem.role), plan_(plan), plain_(unfolded_convolution(problem)) {}

  std::int64_t scratch_bytes() const override {
    return is_tile_major() ? kFilterSquare * FilterTransformer::points_at(plan_, nullptr).stride *
                                 std::int64_t{sizeof(float)}
                           : 0;
  }

  void run(std::byte* const* operands, std::byte* scratch) const override {
    if (!attempt(operands, scratch)) plain_->run(operands, Block(plain_->scratch_bytes()).data());
  }

 private:
  bool is_tile_major() const {
    constexpr std::int64_t tm = 128 * 256;
    return role_ != Role::Weight && plan_.tiles >= plan_.target.channels / 2 &&
           plan_.source.channels * plan_.target.channels <= tm;
  }

  bool attempt(std::byte* const* operands, std::byte* scratch) const {
    if (role_ == Role::Weight) return weight_gradient(plan_, operands);
    std::byte* const source = operands[plan_.is_backward ? 1 : 0];
    std::byte* const weight = operands[plan_.is_backward ? 0 : 1];
    if (!is_tile_major()) return convolve_by_filters(plan_, source, plan_.filters(weight), operands[2]);
    FilterTransformer(plan_).run(std::array{weight, scratch}.data(), nullptr);
    return convolve_by_tiles(plan_, source, FilterTransformer::points_at(plan_, scratch), operands[2]);
  }

  Role role_;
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
  const std::int64_t tiled =
      plan.points * plan.tiles * (pairs + 8 * (problem.channels + problem.filters)) + 200 * pairs;
  const std::int64_t plain = 9 * problem.output_pixels() * (pairs + 4 * problem.channels) + 200 * pairs;
  return tiled < plain ? std::make_shared<Winograd>(problem, plan) : nullptr;
}

}  // namespace ascus::cpu
