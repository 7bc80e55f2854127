#include <cmath>

#include "backends/cpu/instructions.h"

namespace ascus::cpu {
namespace {

using enum Opcode;
using Complex = std::complex<double>;

template <class T>
T integer_power(T base, T exponent) {
  if constexpr (std::is_signed_v<T>) {
    // A reciprocal truncates to zero, except that of 1 or -1.
    if (exponent < 0 && base != 1 && base != -1) return 0;
  }
  T result = 1;
  for (auto bits = static_cast<std::uint64_t>(exponent); bits != 0; bits >>= 1) {
    if ((bits & 1) != 0) result = combine<Multiply>(result, base);
    base = combine<Multiply>(base, base);
  }
  return result;
}

template <class T>
T wrapping_negate(T a) {
  return static_cast<T>(std::uint64_t{0} - static_cast<std::uint64_t>(a));
}

/// std::pow goes through a logarithm, which is inexact for whole exponents and undefined at zero.
Complex complex_power(Complex base, Complex exponent) {
  const double whole = exponent.real();
  if (exponent.imag() != 0 || whole != std::trunc(whole) || std::abs(whole) > 100) {
    return base == 0.0 && whole > 0 ? 0.0 : std::pow(base, exponent);
  }
  Complex result = 1;
  for (int i = 0; i < static_cast<int>(std::abs(whole)); ++i) result *= base;
  return whole < 0 ? 1.0 / result : result;
}

// Each `compute` returns nothing for an instruction that its type lacks, or that has a vector form.

template <Opcode Op, std::integral T>
auto compute(T a, T b) {
  // The lowest integer divided by -1 traps, as does any integer divided by zero.
  [[maybe_unused]] const bool by_minus_one = std::is_signed_v<T> && b == static_cast<T>(-1);
  // clang-format off
  if constexpr (Op == Negate) return wrapping_negate(a);
  else if constexpr (Op == Abs) return std::cmp_less(a, 0) ? wrapping_negate(a) : a;
  else if constexpr (Op == Add || Op == Multiply || Op == Max || Op == Min) return combine<Op>(a, b);
  else if constexpr (Op == Subtract) return combine<Add>(a, wrapping_negate(b));
  else if constexpr (Op == Divide) return by_minus_one || b == 0 ? combine<Multiply>(a, b) : a / b;
  else if constexpr (Op == Remainder) return by_minus_one || b == 0 ? T{0} : a % b;
  else if constexpr (Op == Power) return integer_power(a, b);
  else if constexpr (Op == And) return a & b;
  else if constexpr (Op == Or) return a | b;
  else if constexpr (Op == Xor) return a ^ b;
  else if constexpr (Op == Equal) return static_cast<T>(a == b);
  else if constexpr (Op == NotEqual) return static_cast<T>(a != b);
  else if constexpr (Op == Less) return static_cast<T>(a < b);
  else if constexpr (Op == LessEqual) return static_cast<T>(a <= b);
  // clang-format on
}

template <Opcode Op>
auto compute(float /*a*/, float /*b*/) {}

template <Opcode Op>
auto compute(double a, double b) {
  // clang-format off
  if constexpr (Op == Tan) return std::tan(a);
  else if constexpr (Op == Remainder) return std::fmod(a, b);
  else if constexpr (Op == Power) return std::pow(a, b);
  else if constexpr (Op == Expm1) return std::expm1(a);
  else if constexpr (Op == Log1p) return std::log1p(a);
  else if constexpr (Op == Sin) return std::sin(a);
  else if constexpr (Op == Cos) return std::cos(a);
  else if constexpr (Op == Tanh) return std::tanh(a);
  else if constexpr (Op == Erf) return std::erf(a);
  // clang-format on
}

template <Opcode Op>
auto compute(Complex a, Complex b) {
  // clang-format off
  if constexpr (Op == Negate) return -a;
  else if constexpr (Op == Abs) return Complex(std::abs(a));
  else if constexpr (Op == Sqrt) return std::sqrt(a);
  else if constexpr (Op == Exp) return std::exp(a);
  else if constexpr (Op == Log) return std::log(a);
  else if constexpr (Op == Sin) return std::sin(a);
  else if constexpr (Op == Cos) return std::cos(a);
  else if constexpr (Op == Tan) return std::tan(a);
  else if constexpr (Op == Tanh) return std::tanh(a);
  else if constexpr (Op == Conj) return std::conj(a);
  else if constexpr (Op == Imag) return Complex(a.imag());
  else if constexpr (Op == Add) return a + b;
  else if constexpr (Op == Subtract) return a - b;
  else if constexpr (Op == Multiply) return a * b;
  else if constexpr (Op == Divide) return a / b;
  else if constexpr (Op == Power) return complex_power(a, b);
  else if constexpr (Op == Equal) return Complex(a == b ? 1 : 0);
  else if constexpr (Op == NotEqual) return Complex(a != b ? 1 : 0);
  // clang-format on
}

template <Opcode Op, class T>
void run(const Register* registers, Slots slots, std::size_t count) {
  T* const out = registers[slots[0]].at<T>(0);
  const Register a = registers[slots[1]];
  const Register b = registers[slots[2]];
  const Register c = registers[slots[3]];
  for (std::size_t i = 0; i < count; ++i) {
    if constexpr (Op == Select) {
      out[i] = *a.at<T>(i) != T{0} ? *b.at<T>(i) : *c.at<T>(i);
    } else {
      out[i] = compute<Op>(*a.at<T>(i), *b.at<T>(i));
    }
  }
}

template <Opcode Op, class T>
void fold(const std::byte* lanes, const TileShape& shape, std::byte* accumulators) {
  using Total = AccumulatorOf<T>;
  const T* row = reinterpret_cast<const T*>(lanes);
  auto* totals = reinterpret_cast<Total*>(accumulators);
  for (std::int64_t r = 0; r < shape.rows; ++r, row += shape.columns, totals += shape.row_stride) {
    if (shape.column_stride != 0) {
      for (std::int64_t i = 0; i < shape.columns; ++i) totals[i] = combine<Op, Total>(totals[i], row[i]);
      continue;
    }
    Total partial = row[0];
    for (std::int64_t i = 1; i < shape.columns; ++i) partial = combine<Op, Total>(partial, row[i]);
    *totals = combine<Op>(*totals, partial);
  }
}

}  // namespace

InstructionFunction plain_instruction(Opcode opcode, DType lane) {
  return visit_lane(lane, [&]<class T>() {
    return select_by_opcode<InstructionFunction>(opcode, []<Opcode Op>() -> InstructionFunction {
      if constexpr (Op != Select && std::is_void_v<decltype(compute<Op>(T(), T()))>) {
        return nullptr;
      } else {
        return run<Op, T>;
      }
    });
  });
}

FoldFunction plain_fold(Opcode opcode, DType lane) {
  return visit_lane(lane, [&]<class T>() -> FoldFunction {
    if constexpr (!kIsComplex<T>) {
      if (opcode == Max) return fold<Max, T>;
      if (opcode == Min) return fold<Min, T>;
    }
    return opcode == Add ? fold<Add, T> : fold<Multiply, T>;
  });
}

}  // namespace ascus::cpu
