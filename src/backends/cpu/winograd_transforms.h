#pragma once

#include <cstdint>
#include <span>

// Winograd's transforms of square tiles, a vector of channels at a time.

namespace ascus::cpu::winograd {

/// A range of channels is never shorter than the widest vector, so the last one can overlap its neighbour.
inline constexpr std::int64_t kFewestChannels = 16;
/// The most pixels along the side of a tile.
inline constexpr std::int64_t kWidestTile = 9;

/// A matrix for each point of a tile.
struct Points {
  float* data;
  std::int64_t stride;  ///< From one point to the next.

  float* operator[](std::int64_t point) const { return data + point * stride; }
  std::span<const float> matrix(std::int64_t point) const { return {(*this)[point], (*this)[point + 1]}; }
  Points operator+(std::int64_t offset) const { return {data + offset, stride}; }
};

/// A matrix of 3x3 filters, with its strides in floats.
struct Filters {
  float* data;
  std::int64_t down;
  std::int64_t across;

  Filters from(std::int64_t row, std::int64_t column) const {
    return {data + row * down + column * across, down, across};
  }
};

/// The address of each pixel of a tile, and of the tile that comes next.
struct Tile {
  float* const* pixels;
  float* const* next;
};

/// Turns the channels [first, last) of a tile into one row of each point.
using ToPoints = void (*)(const Tile& tile, std::int64_t first, std::int64_t last, Points points);
/// The reverse. Returns whether every result is finite.
using ToPixels = bool (*)(Points points, std::int64_t first, std::int64_t last, const Tile& tile);
/// Makes each filter point a matrix that is packed as a product's right operand.
using ToFilterPoints = void (*)(Filters filters, std::int64_t rows, std::int64_t columns, Points points);
/// Writes or adds to filters, from matrices whose rows are `pitch` apart. Returns whether all are finite.
using ToFilters = bool (*)(Points points, std::int64_t pitch, std::int64_t rows, std::int64_t columns,
                           Filters filters, bool adds);

/// One way of tiling. Sizes are along one axis.
struct Scheme {
  enum class Kind : std::uint8_t { Unit, UnitFlipped, Strided, SpreadFromEven, SpreadFromOdd };

  std::int64_t span;  ///< The pixels that a tile reads.
  std::int64_t step;  ///< How far that patch moves from one tile to the next.
  std::int64_t points;
  std::int64_t outputs;
  ToPoints data;
  ToFilterPoints filter;
  ToPixels result;
  /// The transposes of `result` and `filter`, where the scheme is a forward one.
  ToPoints result_gradient = nullptr;
  ToFilters filter_gradient = nullptr;
};

Scheme scheme(Scheme::Kind kind);

}  // namespace ascus::cpu::winograd
