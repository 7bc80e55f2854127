#pragma once

#include <cstdint>
#include <vector>

#include "core/shape.h"

namespace ascus::cpu {

/// A loop nest cut into tiles of rows and columns, and those arranged in a grid.
struct Tiling {
  /// How one operand moves, in elements.
  struct Walk {
    std::int64_t row_stride = 0;
    std::int64_t column_stride = 0;
    Ints grid_strides;

    bool operator==(const Walk&) const = default;
  };

  /// `order` nests the axes of `domain`, outermost first; each operand has a stride for every axis.
  /// If the kernel folds, `folding` is an operand whose strides are zero along the folded axes.
  /// A tile has at most `capacity` elements, which is a multiple of kChainBlock.
  Tiling(const Shape& domain, const Axes& order, const std::vector<Strides>& operands, const Strides* folding,
         std::int64_t capacity);
  /// Two axes kept as they are, for a caller that cuts the tiles itself.
  Tiling(const std::vector<Strides>& operands, std::int64_t capacity);

  /// A row this long is worth a tile of its own, if that saves packing an operand's rows.
  static constexpr std::int64_t kLongRow = 192;

  /// Folded axes come last, so the tiles of each accumulator are consecutive.
  Ints grid;
  std::int64_t tiles_per_fold = 1;

  std::size_t row_axis = 0;  ///< In `grid`.
  std::size_t column_axis = 0;
  std::int64_t rows = 1;  ///< In the loop nest.
  std::int64_t columns = 1;
  std::int64_t tile_rows = 1;
  std::int64_t tile_columns = 1;

  std::vector<Walk> walks;
};

}  // namespace ascus::cpu
