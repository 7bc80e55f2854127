#include <algorithm>
#include <cstdlib>

#include "backends/cpu/conversions.h"
#include "backends/cpu/instructions.h"

namespace ascus::cpu {
namespace {

enum class Direction : std::uint8_t { Load, Store };

template <Direction Way, class T, class Lane>
void transfer(std::byte* memory, const TileShape& shape, std::byte* lanes) {
  const auto move = [](T& element, Lane& lane) {
    if constexpr (Way == Direction::Store) {
      element = convert_element<T>(lane);
    } else if constexpr (std::is_same_v<T, bool>) {
      // As a bool, it would be branched on.
      lane = reinterpret_cast<const std::uint8_t&>(element);
    } else {
      lane = convert_element<Lane>(element);
    }
  };
  T* __restrict elements = reinterpret_cast<T*>(memory);
  Lane* __restrict tile = reinterpret_cast<Lane*>(lanes);
  const auto [rows, columns, row_stride, column_stride] = shape;
  const bool has_long_rows = columns >= 8 || rows <= columns;
  if (column_stride == 1 && has_long_rows) {
    for (std::int64_t r = 0; r < rows; ++r) {
      for (std::int64_t c = 0; c < columns; ++c) move(elements[r * row_stride + c], tile[r * columns + c]);
    }
  } else if (Way == Direction::Load && column_stride == 0 && has_long_rows) {
    for (std::int64_t r = 0; r < rows; ++r) {
      std::fill_n(tile + r * columns, columns, convert_element<Lane>(elements[r * row_stride]));
    }
  } else if (rows > 1 && (!has_long_rows || std::abs(row_stride) < std::abs(column_stride))) {
    for (std::int64_t c = 0; c < columns; ++c) {
      for (std::int64_t r = 0; r < rows; ++r)
        move(elements[r * row_stride + c * column_stride], tile[r * columns + c]);
    }
  } else {
    for (std::int64_t r = 0; r < rows; ++r) {
      for (std::int64_t c = 0; c < columns; ++c)
        move(elements[r * row_stride + c * column_stride], tile[r * columns + c]);
    }
  }
}

/// Long rows go to `run`, the code for this CPU, whose vectors are wider.
template <Direction Way, class T, class Lane = LaneOf<T>>
TransferFunction transfer_of(RunFunction run) {
  constexpr std::int64_t kLong = std::is_same_v<T, Lane> ? 128 : 32;
  static const RunFunction convert = run;
  return [](std::byte* memory, const TileShape& tile_shape, std::byte* lanes) {
    const bool is_one_run = tile_shape.column_stride == 1 && tile_shape.row_stride == tile_shape.columns;
    const TileShape shape =
        is_one_run ? TileShape{1, tile_shape.rows * tile_shape.columns, 0, 1} : tile_shape;
    if (shape.column_stride != 1 || shape.columns < kLong)
      return transfer<Way, T, Lane>(memory, shape, lanes);
    for (std::int64_t r = 0; r < shape.rows; ++r) {
      auto* const elements =
          reinterpret_cast<std::byte*>(reinterpret_cast<T*>(memory) + r * shape.row_stride);
      std::byte* const tile = lanes + r * shape.columns * sizeof(Lane);
      convert(Way == Direction::Load ? elements : tile, Way == Direction::Load ? tile : elements,
              shape.columns);
    }
  };
}

}  // namespace

TransferFunction loader(DType dtype) {
  return visit_numeric(dtype, [&]<class T>() { return transfer_of<Direction::Load, T>(run_loader(dtype)); });
}

TransferFunction storer(DType dtype) {
  return visit_numeric(dtype, [&]<class T>() { return transfer_of<Direction::Store, T>(run_storer(dtype)); });
}

TransferFunction byte_storer() {
  return transfer_of<Direction::Store, std::uint8_t, float>(run_byte_storer());
}

}  // namespace ascus::cpu
