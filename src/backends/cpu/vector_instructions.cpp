#include "backends/cpu/instructions.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/vector_instructions.cpp"
#include <hwy/foreach_target.h>

#include "backends/cpu/simd_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ascus::cpu::HWY_NAMESPACE {
namespace {

using enum Opcode;

/// Returns nothing for an instruction that has no vector form.
template <Opcode Op, class D, class V>
HWY_INLINE auto compute(D d, V a, V b, V c) {
  constexpr bool kSingle = std::is_same_v<hn::TFromD<D>, float>;
  // clang-format off
  if constexpr (Op == Negate) return hn::Neg(a);
  else if constexpr (Op == Abs) return hn::Abs(a);
  else if constexpr (Op == Sqrt) return hn::Sqrt(a);
  else if constexpr (Op == Floor) return hn::Floor(a);
  else if constexpr (Op == Ceil) return hn::Ceil(a);
  else if constexpr (Op == Trunc) return hn::Trunc(a);
  else if constexpr (Op == Round) return hn::Round(a);
  else if constexpr (Op == Exp && kSingle) return exp(a);
  else if constexpr (Op == Expm1 && kSingle) return expm1(a);
  else if constexpr (Op == Log && kSingle) return log(a);
  else if constexpr (Op == Log1p && kSingle) return log1p(a);
  else if constexpr (Op == Sin && kSingle) return shifted_sine<0>(a);
  else if constexpr (Op == Cos && kSingle) return shifted_sine<1>(a);
  else if constexpr (Op == Tanh && kSingle) return tanh(a);
  else if constexpr (Op == Erf && kSingle) return erf(a);
  else if constexpr (Op == Add) return hn::Add(a, b);
  else if constexpr (Op == Subtract) return hn::Sub(a, b);
  else if constexpr (Op == Multiply) return hn::Mul(a, b);
  else if constexpr (Op == Divide) return hn::Div(a, b);
  else if constexpr (Op == Max) return maximum(a, b);
  else if constexpr (Op == Min) return minimum(a, b);
  else if constexpr (Op == And) return hn::And(a, b);
  else if constexpr (Op == Or) return hn::Or(a, b);
  else if constexpr (Op == Xor) return hn::Xor(a, b);
  else if constexpr (Op == Equal) return hn::IfThenElseZero(hn::Eq(a, b), hn::Set(d, 1));
  else if constexpr (Op == NotEqual) return hn::IfThenZeroElse(hn::Eq(a, b), hn::Set(d, 1));
  else if constexpr (Op == Less) return hn::IfThenElseZero(hn::Lt(a, b), hn::Set(d, 1));
  else if constexpr (Op == LessEqual) return hn::IfThenElseZero(hn::Le(a, b), hn::Set(d, 1));
  else if constexpr (Op == Select) return hn::IfThenElse(hn::Eq(a, hn::Zero(d)), c, b);
  // clang-format on
}

template <Opcode Op, class T>
HWY_INLINE auto compute_at(Register a, Register b, Register c, std::size_t i) {
  const hn::ScalableTag<T> d;
  return compute<Op>(d, hn::LoadU(d, a.at<T>(i)), hn::LoadU(d, b.at<T>(i)), hn::LoadU(d, c.at<T>(i)));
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
  return hn::GetLane(Op == Max ? hn::MaxOfLanes(d, v) : hn::MinOfLanes(d, v));
}

template <Opcode Op>
HWY_INLINE float fold_row(const float* row, std::int64_t count) {
  const FloatTag d;
  const auto lanes = static_cast<std::int64_t>(hn::Lanes(d));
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

template <Opcode Op>
HWY_INLINE void fold_columns(const float* tile, std::int64_t rows, std::int64_t columns, double* totals) {
  // Half a vector of floats makes a whole one of doubles.
  const hn::ScalableTag<double> wide;
  const hn::Rebind<float, decltype(wide)> d;
  const auto lanes = static_cast<std::int64_t>(hn::Lanes(d));
  std::int64_t column = 0;
  for (; column + lanes <= columns; column += lanes) {
    auto partial = hn::LoadU(d, tile + column);
    for (std::int64_t row = 1; row < rows; ++row) {
      partial = compute<Op>(d, partial, hn::LoadU(d, tile + row * columns + column), partial);
    }
    const auto total = hn::LoadU(wide, totals + column);
    hn::StoreU(compute<Op>(wide, total, hn::PromoteTo(wide, partial), total), wide, totals + column);
  }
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
