#pragma once

#include <concepts>
#include <cstdint>
#include <string>

namespace ascus {

/// The size of one axis: a number or, while a function is traced for inputs of any size, an expression in
/// the sizes of those inputs. Arithmetic keeps an expression symbolic. Comparing it or converting it to a
/// number answers for the example being traced, and makes that answer a guard; see core/dimensions.h.
class Dim {
 public:
  enum class Op : std::uint8_t { Symbol, Add, Subtract, Multiply, Divide, Remainder, Equal, Less };

  constexpr Dim() = default;
  constexpr Dim(std::int64_t size) : bits_(size < kLowest ? kLowest : size) {}

  operator std::int64_t() const { return is_symbolic() ? specialize() : bits_; }
  constexpr bool is_symbolic() const { return bits_ < kLowest; }
  /// Equal only for the same number or the same expression. Reading it sets no guard.
  constexpr std::int64_t bits() const { return bits_; }

  /// Division truncates, and gives zero for a divisor of zero. Comparisons give 0 or 1. What overflows
  /// saturates: wrapped around, it could pass for a size that fits.
  static constexpr std::int64_t compute(Op op, std::int64_t a, std::int64_t b) {
    const auto extreme = [](bool is_negative) { return is_negative ? kLowest : INT64_MAX; };
    std::int64_t result = 0;
    if (op == Op::Add) return __builtin_add_overflow(a, b, &result) ? extreme(a < 0) : result;
    if (op == Op::Subtract) return __builtin_sub_overflow(a, b, &result) ? extreme(a < 0) : result;
    if (op == Op::Multiply)
      return __builtin_mul_overflow(a, b, &result) ? extreme((a < 0) != (b < 0)) : result;
    if (op == Op::Divide) return b == 0 ? 0 : a / b;
    if (op == Op::Remainder) return b == 0 ? 0 : a % b;
    return static_cast<std::int64_t>(op == Op::Equal ? a == b : a < b);
  }

  [[gnu::always_inline]] static Dim apply(Op op, Dim a, Dim b) {
    if (a.is_symbolic() || b.is_symbolic()) [[unlikely]] {
      return apply_symbolic(op, a, b);
    }
    return compute(op, a.bits_, b.bits_);
  }

  Dim& operator+=(Dim other) { return *this = apply(Op::Add, *this, other); }
  Dim& operator-=(Dim other) { return *this = apply(Op::Subtract, *this, other); }
  Dim& operator*=(Dim other) { return *this = apply(Op::Multiply, *this, other); }
  Dim& operator/=(Dim other) { return *this = apply(Op::Divide, *this, other); }

 private:
  friend class Dimensions;
  /// Everything below this encodes an expression.
  static constexpr std::int64_t kLowest = -(std::int64_t{1} << 62);

  [[gnu::cold]] static Dim apply_symbolic(Op op, Dim a, Dim b);
  [[gnu::cold]] std::int64_t specialize() const;

  std::int64_t bits_ = 0;
};

/// Two sizes, or a size and an integer. Exact matches keep the built-in operators out of the running.
template <class A, class B>
concept DimOperands = (std::same_as<A, Dim> && (std::same_as<B, Dim> || std::integral<B>)) ||
                      (std::integral<A> && std::same_as<B, Dim>);

// clang-format off
template <class A, class B> requires DimOperands<A, B>
Dim operator+(A a, B b) { return Dim::apply(Dim::Op::Add, a, b); }
template <class A, class B> requires DimOperands<A, B>
Dim operator-(A a, B b) { return Dim::apply(Dim::Op::Subtract, a, b); }
template <class A, class B> requires DimOperands<A, B>
Dim operator*(A a, B b) { return Dim::apply(Dim::Op::Multiply, a, b); }
template <class A, class B> requires DimOperands<A, B>
Dim operator/(A a, B b) { return Dim::apply(Dim::Op::Divide, a, b); }
template <class A, class B> requires DimOperands<A, B>
Dim operator%(A a, B b) { return Dim::apply(Dim::Op::Remainder, a, b); }
template <class A, class B> requires DimOperands<A, B>
bool operator==(A a, B b) { return static_cast<std::int64_t>(Dim::apply(Dim::Op::Equal, a, b)) != 0; }
template <class A, class B> requires DimOperands<A, B>
bool operator!=(A a, B b) { return !(a == b); }
template <class A, class B> requires DimOperands<A, B>
bool operator<(A a, B b) { return static_cast<std::int64_t>(Dim::apply(Dim::Op::Less, a, b)) != 0; }
template <class A, class B> requires DimOperands<A, B>
bool operator>(A a, B b) { return b < a; }
template <class A, class B> requires DimOperands<A, B>
bool operator<=(A a, B b) { return !(b < a); }
template <class A, class B> requires DimOperands<A, B>
bool operator>=(A a, B b) { return !(a < b); }
template <std::same_as<Dim> A>
Dim operator-(A a) { return 0 - a; }
// clang-format on

/// `12`, or `s3=12` for an expression and its value in the example.
template <std::same_as<Dim> D>
std::string to_string(D size);

}  // namespace ascus
