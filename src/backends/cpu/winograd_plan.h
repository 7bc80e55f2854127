#pragma once

#include "backends/cpu/composites.h"
#include "backends/cpu/conv.h"
#include "backends/cpu/winograd_tables.h"
#include "backends/cpu/winograd_transforms.h"

// How a convolution is cut into Winograd's tiles, and where their transforms are kept.

namespace ascus::cpu::winograd {

inline constexpr auto kFilterSide = static_cast<std::int64_t>(kFilterPoints);
inline constexpr std::int64_t kLineFloats = kAlignment / sizeof(float);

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
      : scheme(winograd::scheme(kind)), is_backward(problem.role == Conv::Role::Input) {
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
  Filters filters(float* data) const {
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
  Tiles(const Plan& plan, const Side& side, float* image)
      : plan_(plan), side_(side), image_(image), outside_(side.channels) {
    std::fill_n(outside_.data(), side.channels, 0.0F);
  }

  /// Valid until the next call.
  Tile operator[](std::int64_t tile) {
    if (tile != upcoming_) locate(tile);
    upcoming_ = tile + 1;
    locate(upcoming_);
    return {pixels_[tile % 2].data(), pixels_[upcoming_ % 2].data()};
  }

  /// Transforms the tiles [first, last), into rows from `row` on. Each piece of the channels has its own set.
  void to_points(ToPoints transform, std::int64_t first, std::int64_t last, const Pieces& pieces,
                 const PointBuffer& buffer, std::int64_t row) {
    for (std::int64_t tile = first; tile < last; ++tile, ++row) {
      const Tile pixels = (*this)[tile];
      for (std::int64_t i = 0; i < pieces.count; ++i)
        transform(pixels, pieces.start(i), pieces.start(i + 1), buffer[i] + row * pieces.pitch);
    }
  }

  /// Makes the channels [first, last) of a tile of the result. Returns whether their sums are all finite.
  bool from_points(Points points, std::int64_t tile, std::int64_t first, std::int64_t last,
                   const Finisher& finish) {
    const bool is_finite = plan_.scheme.result(points, first, last, (*this)[tile]);
    if (!finish.has_steps && !finish.moments) return is_finite;
    const auto [first_line, top, left] = corner_of(tile);
    for (std::int64_t y = top; y < std::min(top + side_.tile, side_.height); ++y) {
      finish({(first_line + y) * side_.width + left, first, std::min(side_.tile, side_.width - left),
              last - first});
    }
    return is_finite;
  }

 private:
  struct Corner {
    std::int64_t first_line;  ///< Of the tile's image, in the batch.
    std::int64_t top;
    std::int64_t left;
  };

  Corner corner_of(std::int64_t tile) const {
    const std::int64_t within = tile % plan_.tiles_per_image;
    return {tile / plan_.tiles_per_image * side_.height, side_.top + within / plan_.tiles_across * side_.step,
            side_.left + within % plan_.tiles_across * side_.step};
  }

  void locate(std::int64_t tile) {
    const auto [first_line, top, left] = corner_of(tile);
    float** pixel = pixels_[tile % 2].data();
    for (std::int64_t y = top; y < top + side_.tile; ++y) {
      const std::int64_t end = y >= 0 && y < side_.height && tile < plan_.tiles ? side_.width : 0;
      for (std::int64_t x = left; x < left + side_.tile; ++x) {
        *pixel++ = x >= 0 && x < end ? image_ + ((first_line + y) * side_.width + x) * side_.channels
                                     : outside_.data();
      }
    }
  }

  const Plan& plan_;
  const Side& side_;
  float* image_;
  FloatBlock outside_;
  std::array<std::array<float*, kWidestTile * kWidestTile>, 2> pixels_{};
  std::int64_t upcoming_ = -1;
};

}  // namespace ascus::cpu::winograd
