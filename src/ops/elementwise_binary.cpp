#include "core/error.h"
#include "core/interpreter.h"
#include "ops/elementwise.h"
#include "ops/elementwise_family.h"
#include "ops/reduce.h"

namespace ascus {
namespace {

using enum Opcode;

/// Whether flooring differs from truncating: the truncated remainder and the divisor have opposite signs.
Scalar floors_lower(Scalar rest, Scalar divisor) {
  const Scalar zero = rest.like(0);
  return (rest != zero) & ((rest < zero) ^ (divisor < zero));
}

Scalar floored_quotient(Scalar a, Scalar b) {
  const Scalar rest = emit(Remainder, a, b);
  // floor(a / b) is wrong where the quotient rounds up to a whole number, as in 1 // 0.1.
  const Scalar truncated =
      is_inexact(a.dtype()) ? select(b == b.like(0), a / b, emit(Round, (a - rest) / b)) : a / b;
  return select(floors_lower(rest, b), truncated - a.like(1), truncated);
}

Scalar floored_remainder(Scalar a, Scalar b) {
  const Scalar rest = emit(Remainder, a, b);
  return select(floors_lower(rest, b), rest + b, rest);
}

/// The gradient of whichever operand of a maximum or minimum `loses` rules out; a tie shares it.
Tensor share(const Point& p, const Tensor& loses) {
  return where(loses, scalar_like(p.g, 0), where(equal(p.a, p.b), p.g / 2, p.g));
}

Tensor is_zero(const Tensor& x) { return equal(x, scalar_like(x, 0)); }

class Where final : public Elementwise {
 public:
  std::string_view name() const override { return "where"; }
  Scalar formula(std::span<const Scalar> x) const override { return select(x[0], x[1], x[2]); }
  DType result_type(Inputs inputs) const override { return inputs[1].dtype(); }
  std::optional<Opcode> instruction() const override { return Select; }

  Tensors vjp(const Backward& backward) const override {
    const Tensor& g = backward.cotangent();
    const Tensor& condition = backward.inputs[0];
    const Tensor zero = scalar_like(g, 0);
    Tensors gradients(3);
    if (backward.wanted[1]) gradients[1] = sum_to(where(condition, g, zero), backward.inputs[1].shape());
    if (backward.wanted[2]) gradients[2] = sum_to(where(condition, zero, g), backward.inputs[2].shape());
    return gradients;
  }
};

}  // namespace

Tensor add(const Tensor& a, const Tensor& b) {
  constexpr auto kPass = [](const Point& p) { return p.g; };
  static const ElementwiseFunction op("add", Domain::Numeric, binary<Add>, {Saves::Nothing, kPass, kPass});
  return op(a, b);
}

Tensor subtract(const Tensor& a, const Tensor& b) {
  static const ElementwiseFunction op(
      "subtract", Domain::Numeric, binary<Subtract>,
      {Saves::Nothing, [](const Point& p) { return p.g; }, [](const Point& p) { return -p.g; }});
  return op(a, b);
}

Tensor multiply(const Tensor& a, const Tensor& b) {
  static const ElementwiseFunction op(
      "multiply", Domain::Numeric, binary<Multiply>,
      {Saves::Operands, [](const Point& p) { return p.g * p.b; }, [](const Point& p) { return p.g * p.a; }});
  return op(a, b);
}

Tensor divide(const Tensor& a, const Tensor& b) {
  static const ElementwiseFunction op("divide", Domain::Inexact, binary<Divide>,
                                      {Saves::Both, [](const Point& p) { return p.g / p.b; },
                                       [](const Point& p) { return -(p.g / p.b) * p.y; }});
  return op(a, b);
}

Tensor truncate_divide(const Tensor& a, const Tensor& b) {
  static const ElementwiseFunction op(
      "truncate_divide", Domain::Real,
      [](Scalar x, Scalar y) { return is_inexact(x.dtype()) ? emit(Trunc, x / y) : x / y; }, kNoDerivative);
  return op(a, b);
}

Tensor floor_divide(const Tensor& a, const Tensor& b) {
  static const ElementwiseFunction op("floor_divide", Domain::Real, floored_quotient, kNoDerivative);
  return op(a, b);
}

Tensor remainder(const Tensor& a, const Tensor& b) {
  static const ElementwiseFunction op("remainder", Domain::Real, floored_remainder,
                                      {Saves::Operands, [](const Point& p) { return p.g; },
                                       [](const Point& p) { return -p.g * floor_divide(p.a, p.b); }});
  return op(a, b);
}

Tensor power(const Tensor& a, const Tensor& b) {
  // At a base of zero, the substitutions give the limit instead of 0 * inf.
  static const ElementwiseFunction op(
      "power", Domain::Numeric, binary<Power>,
      {Saves::Both,
       [](const Point& p) {
         return p.g * p.b * power(p.a, where(logical_and(is_zero(p.a), is_zero(p.b)), p.b, p.b - 1));
       },
       [](const Point& p) { return p.g * p.y * log(where(is_zero(p.a), scalar_like(p.a, 1), p.a)); }});
  return op(a, b);
}

Tensor power(const Tensor& a, const Number& b) {
  const DType dtype = weak_type(a.dtype(), b, "power");
  const Tensor x = cast(a, dtype);
  const double exponent = std::visit([](auto value) { return static_cast<double>(value); }, b);
  if (exponent == 1) return copy(x);
  if (exponent == 2) return x * x;
  if (exponent == 3 && !is_half(dtype)) return x * x * x;
  if (is_inexact(dtype) && exponent == 0.5) return sqrt(x);
  if (is_inexact(dtype) && exponent == -0.5) return rsqrt(x);
  if (is_inexact(dtype) && exponent == -1) return reciprocal(x);
  return power(x, Tensor::scalar(b, dtype));
}

Tensor maximum(const Tensor& a, const Tensor& b) {
  static const ElementwiseFunction op(
      "maximum", Domain::Real, binary<Max>,
      {Saves::Operands, [](const Point& p) { return share(p, less(p.a, p.b)); },
       [](const Point& p) { return share(p, less(p.b, p.a)); }});
  return op(a, b);
}

Tensor minimum(const Tensor& a, const Tensor& b) {
  static const ElementwiseFunction op(
      "minimum", Domain::Real, binary<Min>,
      {Saves::Operands, [](const Point& p) { return share(p, less(p.b, p.a)); },
       [](const Point& p) { return share(p, less(p.a, p.b)); }});
  return op(a, b);
}

Tensor equal(const Tensor& a, const Tensor& b) {
  static const ElementwiseFunction op("equal", Domain::Numeric, binary<Equal>, kNoDerivative);
  return op(a, b);
}

Tensor not_equal(const Tensor& a, const Tensor& b) {
  static const ElementwiseFunction op("not_equal", Domain::Numeric, binary<NotEqual>, kNoDerivative);
  return op(a, b);
}

Tensor less(const Tensor& a, const Tensor& b) {
  static const ElementwiseFunction op("less", Domain::Real, binary<Less>, kNoDerivative);
  return op(a, b);
}

Tensor less_equal(const Tensor& a, const Tensor& b) {
  static const ElementwiseFunction op("less_equal", Domain::Real, binary<LessEqual>, kNoDerivative);
  return op(a, b);
}

Tensor greater(const Tensor& a, const Tensor& b) {
  static const ElementwiseFunction op(
      "greater", Domain::Real, [](Scalar x, Scalar y) { return y < x; }, kNoDerivative);
  return op(a, b);
}

Tensor greater_equal(const Tensor& a, const Tensor& b) {
  static const ElementwiseFunction op(
      "greater_equal", Domain::Real, [](Scalar x, Scalar y) { return y <= x; }, kNoDerivative);
  return op(a, b);
}

Tensor logical_and(const Tensor& a, const Tensor& b) {
  return bitwise_and(cast(a, DType::Bool), cast(b, DType::Bool));
}

Tensor logical_or(const Tensor& a, const Tensor& b) {
  return bitwise_or(cast(a, DType::Bool), cast(b, DType::Bool));
}

Tensor logical_xor(const Tensor& a, const Tensor& b) {
  return bitwise_xor(cast(a, DType::Bool), cast(b, DType::Bool));
}

Tensor bitwise_and(const Tensor& a, const Tensor& b) {
  static const ElementwiseFunction op("and", Domain::Integral, binary<And>, kNoDerivative);
  return op(a, b);
}

Tensor bitwise_or(const Tensor& a, const Tensor& b) {
  static const ElementwiseFunction op("or", Domain::Integral, binary<Or>, kNoDerivative);
  return op(a, b);
}

Tensor bitwise_xor(const Tensor& a, const Tensor& b) {
  static const ElementwiseFunction op("xor", Domain::Integral, binary<Xor>, kNoDerivative);
  return op(a, b);
}

Tensor where(const Tensor& condition, const Tensor& if_true, const Tensor& if_false) {
  if (condition.dtype() != DType::Bool)
    throw TypeError("where: the condition must be Bool, but is {}", condition.type());
  const DType dtype = promote(if_true.dtype(), if_false.dtype(), "where");
  if (dtype == DType::String) throw TypeError("where: is not defined for String tensors");
  return apply<Where>({condition, cast(if_true, dtype), cast(if_false, dtype)});
}

}  // namespace ascus
