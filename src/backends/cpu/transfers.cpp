#include <algorithm>
#include <cstdlib>

#include "backends/cpu/instructions.h"

namespace ascus::cpu {
namespace {

enum class Direction : std::uint8_t { Load, Store };

template <Direction Way, class T>
void transfer(std::byte* memory, const TileShape& shape, std::byte* lanes) {
  using Lane = LaneOf<T>;
  // Compilers vectorize loops over bytes, but branch on every bool.
  using Stored = std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T>;
  const auto move = [](Stored& element, Lane& lane) {
    if constexpr (Way == Direction::Load) {
      lane = convert_element<Lane>(element);
    } else if constexpr (std::is_same_v<T, bool>) {
      element = lane != 0 ? 1 : 0;
    } else {
      element = convert_element<T>(lane);
    }
  };
  auto* __restrict elements = reinterpret_cast<Stored*>(memory);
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

template <class From, class T>
void convert_lanes(const Register* registers, Slots slots, std::size_t count) {
  auto* const out = registers[slots[0]].at<LaneOf<T>>(0);
  const Register in = registers[slots[1]];
  const From* const values = in.at<From>(0);
  const auto converted = [](From value) {
    if constexpr (std::is_same_v<T, bool>)
      return value != From{0} ? 1.0F : 0.0F;
    else
      return convert_element<LaneOf<T>>(convert_element<T>(value));
  };
  if (in.mask == Register::kUniform) {
    std::fill_n(out, count, converted(*values));
  } else {
    std::transform(values, values + count, out, converted);
  }
}

}  // namespace

InstructionFunction conversion(DType lane, DType dtype) {
  return visit_lane(lane, [&]<class From>() {
    return visit_numeric(dtype, []<class T>() -> InstructionFunction { return convert_lanes<From, T>; });
  });
}

TransferFunction loader(DType dtype) {
  return visit_numeric(dtype, []<class T>() -> TransferFunction { return transfer<Direction::Load, T>; });
}

TransferFunction storer(DType dtype) {
  return visit_numeric(dtype, []<class T>() -> TransferFunction { return transfer<Direction::Store, T>; });
}

}  // namespace ascus::cpu
