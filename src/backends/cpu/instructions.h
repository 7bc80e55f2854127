#pragma once

#include <array>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "core/element.h"
#include "core/scalar.h"

// The tile interpreter's instruction set. A register holds one tile of one lane type.

namespace ascus::cpu {

/// Every dtype computes in one of five types. A Bool is a Float32 that is 0 or 1, so masks need no packing.
constexpr DType lane_type(DType dtype) {
  if (is_complex(dtype)) return DType::Complex128;
  if (dtype == DType::Float64 || dtype == DType::UInt64) return dtype;
  return is_integer(dtype) ? DType::Int64 : DType::Float32;
}

template <class T>
using LaneOf = std::conditional_t<
    kIsComplex<T>, std::complex<double>,
    std::conditional_t<
        std::is_same_v<T, double> || std::is_same_v<T, std::uint64_t>, T,
        std::conditional_t<std::is_integral_v<T> && !std::is_same_v<T, bool>, std::int64_t, float>>>;

/// `visit_numeric` for the lane types alone.
template <class Visitor>
decltype(auto) visit_lane(DType lane, const Visitor& visitor) {
  switch (lane) {
    case DType::Float32:
      return visitor.template operator()<float>();
    case DType::Float64:
      return visitor.template operator()<double>();
    case DType::Int64:
      return visitor.template operator()<std::int64_t>();
    case DType::UInt64:
      return visitor.template operator()<std::uint64_t>();
    default:
      return visitor.template operator()<std::complex<double>>();
  }
}

/// Float32 tiles are folded into doubles, which makes every sum a blocked one.
constexpr DType accumulator_type(DType lane) { return lane == DType::Float32 ? DType::Float64 : lane; }
template <class Lane>
using AccumulatorOf = std::conditional_t<std::is_same_v<Lane, float>, double, Lane>;

/// The most lanes in a vector. A register may be read and written up to here, however short the tile.
inline constexpr std::int64_t kMostLanes = 16;

struct Register {
  static constexpr std::size_t kVaries = ~std::size_t{0};
  static constexpr std::size_t kUniform = 0;
  /// Holds one block of a chain at a time, though it has room for the tile.
  static constexpr std::size_t kBlockwise = ~(kVaries >> 1);

  std::byte* data;
  /// Applied to every index. With kUniform, one vector stands for the whole tile.
  std::size_t mask;

  template <class T>
  T* at(std::size_t index) const {
    return reinterpret_cast<T*>(data) + (index & mask);
  }
};

/// The registers of the result, then of the operands. The result may be in an operand's register.
using Slots = std::array<std::uint16_t, 4>;
using InstructionFunction = void (*)(const Register* registers, Slots slots, std::size_t count);

/// A tile in memory, with strides in elements. In a register its rows are packed.
struct TileShape {
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t row_stride;
  std::int64_t column_stride;
};
using TransferFunction = void (*)(std::byte* memory, const TileShape& shape, std::byte* lanes);

/// Folds a tile into accumulators, whose strides are zero along the folded axes; the column stride is 0 or 1.
using FoldFunction = void (*)(const std::byte* lanes, const TileShape& shape, std::byte* accumulators);

// Highway code for this CPU; null where there is none.
InstructionFunction vector_instruction(Opcode opcode, DType lane);
FoldFunction vector_fold(Opcode opcode, DType lane);

// Plain loops, for everything else. Comparisons give 0 or 1 in the operands' lane type.
InstructionFunction plain_instruction(Opcode opcode, DType lane);
FoldFunction plain_fold(Opcode opcode, DType lane);

/// Rounds or wraps lanes to `dtype`, and leaves them in its lane type.
InstructionFunction conversion(DType lane, DType dtype);
TransferFunction loader(DType dtype);
TransferFunction storer(DType dtype);
/// Stores Float32 lanes as UInt8 or Int8.
TransferFunction byte_storer();

/// One step of a fold. NaN wins a maximum or minimum.
template <Opcode Op, class T>
T combine(T a, T b) {
  if constexpr (std::is_same_v<T, std::int64_t> && (Op == Opcode::Add || Op == Opcode::Multiply)) {
    // Signed overflow is undefined, and ours must wrap.
    return static_cast<T>(combine<Op>(static_cast<std::uint64_t>(a), static_cast<std::uint64_t>(b)));
  } else if constexpr (Op == Opcode::Add) {
    return a + b;
  } else if constexpr (Op == Opcode::Multiply) {
    return a * b;
  } else {
    const bool a_wins = Op == Opcode::Max ? a > b : a < b;
    return a_wins || a != a ? a : b;  // NOLINT(misc-redundant-expression): true for NaN, in any type.
  }
}

/// The table of a function template over the opcodes, built at compile time.
template <class Function, class Entry>
Function select_by_opcode(Opcode opcode, const Entry& entry) {
  constexpr std::size_t kCount = static_cast<std::size_t>(Opcode::Select) + 1;
  return [&]<std::size_t... I>(std::index_sequence<I...>) {
    return std::array<Function, kCount> { entry.template operator()<static_cast<Opcode>(I)>()... };
  }(std::make_index_sequence<kCount>())[static_cast<std::size_t>(opcode)];
}

}  // namespace ascus::cpu
