#include "backends/cpu/instructions.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/vector_instructions.cpp"
#include <hwy/foreach_target.h>

#include "backends/cpu/wide_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ascus::cpu::HWY_NAMESPACE {
namespace {

using enum Opcode;

template <Opcode Op, class T>
HWY_INLINE auto compute_at(Register a, Register b, Register c, std::size_t i) {
  const hn::ScalableTag<T> d;
  return compute_any<Op>(d, hn::LoadU(d, a.at<T>(i)), hn::LoadU(d, b.at<T>(i)), hn::LoadU(d, c.at<T>(i)));
}

template <Opcode Op, class T>
void run(const Register* registers, Slots slots, std::size_t count) {
  const hn::ScalableTag<T> d;
  const std::size_t lanes = hn::Lanes(d);
  T* const out = registers[slots[0]].at<T>(0);
  const Register a = registers[slots[1]];
  const Register b = registers[slots[2]];
  const Register c = registers[slots[3]];
  // The last vector overlaps its neighbour instead of running past the end. It is computed first,
  // because the loop may overwrite its operands.
  const std::size_t last = std::max(count, lanes) - lanes;
  const auto tail = compute_at<Op, T>(a, b, c, last);
#pragma GCC unroll 2
  for (std::size_t i = 0; i < last; i += lanes) hn::StoreU(compute_at<Op, T>(a, b, c, i), d, out + i);
  hn::StoreU(tail, d, out + last);
}

template <class T>
struct Table {
  template <Opcode Op>
  InstructionFunction operator()() const {
    if constexpr (std::is_void_v<decltype(compute_at<Op, T>({}, {}, {}, 0))>) {
      return nullptr;
    } else {
      return run<Op, T>;
    }
  }
};

template <Opcode Op>
HWY_INLINE Floats merge(Floats a, Floats b) {
  return compute<Op>(FloatTag(), a, b, b);
}

template <Opcode Op>
HWY_INLINE float across_lanes(Floats v) {
  const FloatTag d;
  if constexpr (Op == Add) return hn::GetLane(hn::SumOfLanes(d, v));
  if (!hn::AllFalse(d, hn::IsNaN(v))) return std::numeric_limits<float>::quiet_NaN();
  return Op == Max ? max_of_lanes(v) : -max_of_lanes(hn::Neg(v));
}

/// For a row of four vectors or more. NaN is looked for on the side, so that no step waits for that test.
template <Opcode Op>
HWY_INLINE float extreme_of_row(const float* row, std::int64_t count) {
  const FloatTag d;
  constexpr std::int64_t kLanes = hn::MaxLanes(FloatTag());
  const auto better = [](Floats a, Floats b) HWY_ATTR { return Op == Max ? hn::Max(a, b) : hn::Min(a, b); };
  Floats best = hn::LoadU(d, row);
  auto is_nan = hn::IsNaN(best);
  for (std::int64_t start = 0; start < count; start += 4 * kLanes) {
    // The last block overlaps its neighbour.
    const float* const block = row + std::min(start, count - 4 * kLanes);
    Floats parts[4];
    for (int i = 0; i < 4; ++i) parts[i] = hn::LoadU(d, block + i * kLanes);
    is_nan = hn::Or(is_nan, hn::Or(hn::Or(hn::IsNaN(parts[0]), hn::IsNaN(parts[1])),
                                   hn::Or(hn::IsNaN(parts[2]), hn::IsNaN(parts[3]))));
    best = better(best, better(better(parts[0], parts[1]), better(parts[2], parts[3])));
  }
  return hn::AllFalse(d, is_nan) ? across_lanes<Op>(best) : std::numeric_limits<float>::quiet_NaN();
}

template <Opcode Op>
HWY_INLINE float fold_row(const float* row, std::int64_t count) {
  const FloatTag d;
  const auto lanes = static_cast<std::int64_t>(hn::Lanes(d));
  if (Op != Add && count >= 4 * lanes) return extreme_of_row<Op>(row, count);
  float total = row[0];
  std::int64_t i = 1;
  if (count >= lanes) {
    Floats even = hn::LoadU(d, row);
    i = lanes;
    if (count >= 2 * lanes) {
      Floats odd = hn::LoadU(d, row + lanes);
      for (i = 2 * lanes; i + 2 * lanes <= count; i += 2 * lanes) {
        even = merge<Op>(even, hn::LoadU(d, row + i));
        odd = merge<Op>(odd, hn::LoadU(d, row + i + lanes));
      }
      even = merge<Op>(even, odd);
    }
    if (i + lanes <= count) even = merge<Op>(even, hn::LoadU(d, row + std::exchange(i, i + lanes)));
    total = across_lanes<Op>(even);
  }
  for (; i < count; ++i) total = combine<Op>(total, row[i]);
  return total;
}

/// Folds `Vectors` vectors of columns at once, so that the additions do not wait for each other.
template <Opcode Op, int Vectors>
HWY_INLINE void fold_strip(const float* tile, std::int64_t rows, std::int64_t pitch, double* totals) {
  const FloatTag d;
  constexpr std::size_t kLanes = hn::MaxLanes(FloatTag());
  Floats partials[Vectors];
  for (int v = 0; v < Vectors; ++v) partials[v] = hn::LoadU(d, tile + v * kLanes);
  for (std::int64_t row = 1; row < rows; ++row) {
    for (int v = 0; v < Vectors; ++v)
      partials[v] = merge<Op>(partials[v], hn::LoadU(d, tile + row * pitch + v * kLanes));
  }
  float folded[Vectors * kLanes];
  for (int v = 0; v < Vectors; ++v) hn::StoreU(partials[v], d, folded + v * kLanes);
  // Half a vector of floats makes a whole one of doubles.
  const hn::ScalableTag<double> wide;
  const hn::Rebind<float, decltype(wide)> half;
  for (std::size_t i = 0; i < Vectors * kLanes; i += hn::Lanes(wide)) {
    const auto total = hn::LoadU(wide, totals + i);
    hn::StoreU(compute<Op>(wide, total, hn::PromoteTo(wide, hn::LoadU(half, folded + i)), total), wide,
               totals + i);
  }
}

template <Opcode Op>
HWY_INLINE void fold_columns(const float* tile, std::int64_t rows, std::int64_t columns, double* totals) {
  const auto lanes = static_cast<std::int64_t>(hn::Lanes(FloatTag()));
  std::int64_t column = 0;
  for (; column + 4 * lanes <= columns; column += 4 * lanes)
    fold_strip<Op, 4>(tile + column, rows, columns, totals + column);
  for (; column + lanes <= columns; column += lanes)
    fold_strip<Op, 1>(tile + column, rows, columns, totals + column);
  for (; column < columns; ++column) {
    double total = totals[column];
    for (std::int64_t row = 0; row < rows; ++row)
      total = combine<Op, double>(total, tile[row * columns + column]);
    totals[column] = total;
  }
}

template <Opcode Op>
void fold(const std::byte* lanes, const TileShape& shape, std::byte* accumulators) {
  const auto* tile = reinterpret_cast<const float*>(lanes);
  auto* totals = reinterpret_cast<double*>(accumulators);
  if (shape.row_stride == 0) {
    if (shape.column_stride != 0) return fold_columns<Op>(tile, shape.rows, shape.columns, totals);
    *totals = combine<Op, double>(*totals, fold_row<Op>(tile, shape.rows * shape.columns));
    return;
  }
  for (std::int64_t row = 0; row < shape.rows; ++row, tile += shape.columns, totals += shape.row_stride) {
    if (shape.column_stride != 0) {
      fold_columns<Op>(tile, 1, shape.columns, totals);
    } else {
      *totals = combine<Op, double>(*totals, fold_row<Op>(tile, shape.columns));
    }
  }
}

InstructionFunction find_instruction(Opcode opcode, DType lane) {
  if (lane == DType::Float32) return select_by_opcode<InstructionFunction>(opcode, Table<float>());
  if (lane == DType::Int64) return select_by_opcode<InstructionFunction>(opcode, Table<std::int64_t>());
  return lane == DType::Float64 ? select_by_opcode<InstructionFunction>(opcode, Table<double>()) : nullptr;
}

FoldFunction find_fold(Opcode opcode, DType lane) {
  if (lane != DType::Float32 || opcode == Multiply) return nullptr;
  if (opcode == Add) return fold<Add>;
  return opcode == Max ? fold<Max> : fold<Min>;
}

}  // namespace
}  // namespace ascus::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ascus::cpu {

HWY_EXPORT(find_instruction);
HWY_EXPORT(find_fold);

InstructionFunction vector_instruction(Opcode opcode, DType lane) {
  return HWY_DYNAMIC_DISPATCH(find_instruction)(opcode, lane);
}

FoldFunction vector_fold(Opcode opcode, DType lane) { return HWY_DYNAMIC_DISPATCH(find_fold)(opcode, lane); }

}  // namespace ascus::cpu
#endif
