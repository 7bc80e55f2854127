#include <limits>
#include <numbers>

#include "core/error.h"
#include "core/interpreter.h"
#include "ops/elementwise.h"
#include "ops/elementwise_family.h"

namespace ascus {
namespace {

using enum Opcode;

Derivative not_holomorphic(Derivative derivative) {
  derivative.holomorphic = false;
  return derivative;
}

Scalar magnitude(Scalar x) { return convert(emit(Abs, x), real_type(x.dtype())); }
Scalar infinity_like(Scalar x) { return x.like(std::numeric_limits<double>::infinity()); }

/// Applies a test of real numbers to both parts of a complex one.
template <Opcode Join>
Scalar test_parts(Scalar x, Scalar (*test)(Scalar)) {
  if (!is_complex(x.dtype())) return test(x);
  const DType part = real_type(x.dtype());
  return emit(Join, test(convert(x, part)), test(convert(emit(Imag, x), part)));
}

Scalar is_small(Scalar z) { return magnitude(z) < magnitude(z).like(0.5); }

Scalar exp_minus_one(Scalar x) {
  if (!is_complex(x.dtype())) return emit(Expm1, x);
  const Scalar t = emit(Tanh, x * x.like(0.5));
  return select(is_small(x), (t + t) / (x.like(1) - t), emit(Exp, x) - x.like(1));
}

Scalar log_of_one_plus(Scalar x) {
  if (!is_complex(x.dtype())) return emit(Log1p, x);
  // The quotient makes up for what rounding the sum lost.
  const Scalar sum = x + x.like(1);
  const Scalar corrected = select(sum == x.like(1), x, emit(Log, sum) * (x / (sum - x.like(1))));
  return select(is_small(x), corrected, emit(Log, sum));
}

/// Integers are already whole.
template <Opcode Op>
Scalar to_whole(Scalar x) {
  return is_inexact(x.dtype()) ? emit(Op, x) : x;
}

}  // namespace

Tensor cast(const Tensor& x, DType dtype) {
  if (x.dtype() == dtype) return x;
  if (x.dtype() == DType::String || dtype == DType::String) {
    throw TypeError("cast: cannot convert {} to {}", x.dtype(), dtype);
  }
  return apply<Cast>({x}, dtype);
}

Tensor copy(const Tensor& x) {
  if (x.dtype() == DType::String) return Tensor::copy_of(x.packed().bytes(), x.type());
  return apply<Cast>({x}, x.dtype());
}

Tensor negative(const Tensor& x) {
  static const ElementwiseFunction op("negative", Domain::Numeric, unary<Negate>,
                                      {Saves::Nothing, [](const Point& p) { return -p.g; }});
  return op(x);
}

Tensor abs(const Tensor& x) {
  static const ElementwiseFunction op(
      "abs", Domain::Numeric, magnitude,
      not_holomorphic({Saves::Both, [](const Point& p) {
                         if (!is_complex(p.a.dtype())) return p.g * sign(p.a);
                         return p.g * p.a / where(equal(p.y, scalar_like(p.y, 0)), scalar_like(p.y, 1), p.y);
                       }}));
  return op(x);
}

Tensor sign(const Tensor& x) {
  // What is neither above nor below zero is zero or NaN, and its own sign.
  static const ElementwiseFunction op(
      "sign", Domain::Real,
      [](Scalar a) { return select(a.like(0) < a, a.like(1), select(a < a.like(0), a.like(-1), a)); },
      kNoDerivative);
  return op(x);
}

Tensor square(const Tensor& x) { return x * x; }

Tensor reciprocal(const Tensor& x) {
  static const ElementwiseFunction op("reciprocal", Domain::Inexact, [](Scalar a) { return a.like(1) / a; },
                                      {Saves::Results, [](const Point& p) { return -p.g * (p.y * p.y); }});
  return op(x);
}

Tensor sqrt(const Tensor& x) {
  static const ElementwiseFunction op("sqrt", Domain::Inexact, unary<Sqrt>,
                                      {Saves::Results, [](const Point& p) { return p.g * 0.5 / p.y; }});
  return op(x);
}

Tensor rsqrt(const Tensor& x) {
  static const ElementwiseFunction op(
      "rsqrt", Domain::Inexact, [](Scalar a) { return a.like(1) / emit(Sqrt, a); },
      {Saves::Results, [](const Point& p) { return p.g * -0.5 * (p.y * p.y * p.y); }});
  return op(x);
}

Tensor exp(const Tensor& x) {
  static const ElementwiseFunction op("exp", Domain::Inexact, unary<Exp>,
                                      {Saves::Results, [](const Point& p) { return p.g * p.y; }});
  return op(x);
}

Tensor expm1(const Tensor& x) {
  static const ElementwiseFunction op("expm1", Domain::Inexact, exp_minus_one,
                                      {Saves::Operands, [](const Point& p) { return p.g * exp(p.a); }});
  return op(x);
}

Tensor log(const Tensor& x) {
  static const ElementwiseFunction op("log", Domain::Inexact, unary<Log>,
                                      {Saves::Operands, [](const Point& p) { return p.g / p.a; }});
  return op(x);
}

Tensor log1p(const Tensor& x) {
  static const ElementwiseFunction op("log1p", Domain::Inexact, log_of_one_plus,
                                      {Saves::Operands, [](const Point& p) { return p.g / (p.a + 1); }});
  return op(x);
}

Tensor sin(const Tensor& x) {
  static const ElementwiseFunction op("sin", Domain::Inexact, unary<Sin>,
                                      {Saves::Operands, [](const Point& p) { return p.g * cos(p.a); }});
  return op(x);
}

Tensor cos(const Tensor& x) {
  static const ElementwiseFunction op("cos", Domain::Inexact, unary<Cos>,
                                      {Saves::Operands, [](const Point& p) { return -p.g * sin(p.a); }});
  return op(x);
}

Tensor tan(const Tensor& x) {
  static const ElementwiseFunction op("tan", Domain::Inexact, unary<Tan>,
                                      {Saves::Results, [](const Point& p) { return p.g * (1 + p.y * p.y); }});
  return op(x);
}

Tensor tanh(const Tensor& x) {
  static const ElementwiseFunction op("tanh", Domain::Inexact, unary<Tanh>,
                                      {Saves::Results, [](const Point& p) { return p.g * (1 - p.y * p.y); }});
  return op(x);
}

Tensor erf(const Tensor& x) {
  static const ElementwiseFunction op("erf", Domain::Floating, unary<Erf>,
                                      {Saves::Operands, [](const Point& p) {
                                         return p.g * (2 * std::numbers::inv_sqrtpi) * exp(-(p.a * p.a));
                                       }});
  return op(x);
}

Tensor sigmoid(const Tensor& x) {
  // An exponential that overflows gives the right limit, zero.
  static const ElementwiseFunction op(
      "sigmoid", Domain::Inexact, [](Scalar a) { return a.like(1) / (a.like(1) + emit(Exp, -a)); },
      {Saves::Results, [](const Point& p) { return p.g * (p.y * (1 - p.y)); }});
  return op(x);
}

Tensor floor(const Tensor& x) {
  static const ElementwiseFunction op("floor", Domain::Real, to_whole<Floor>, kNoDerivative);
  return op(x);
}

Tensor ceil(const Tensor& x) {
  static const ElementwiseFunction op("ceil", Domain::Real, to_whole<Ceil>, kNoDerivative);
  return op(x);
}

Tensor trunc(const Tensor& x) {
  static const ElementwiseFunction op("trunc", Domain::Real, to_whole<Trunc>, kNoDerivative);
  return op(x);
}

Tensor round(const Tensor& x) {
  static const ElementwiseFunction op("round", Domain::Real, to_whole<Round>, kNoDerivative);
  return op(x);
}

Tensor conj(const Tensor& x) {
  static const ElementwiseFunction op(
      "conj", Domain::Numeric, unary<Conj>,
      not_holomorphic({Saves::Nothing, [](const Point& p) { return conj(p.g); }}));
  return is_complex(x.dtype()) ? op(x) : x;
}

Tensor real(const Tensor& x) { return cast(x, real_type(x.dtype())); }

Tensor imag(const Tensor& x) {
  static const ElementwiseFunction op(
      "imag", Domain::Numeric,
      [](Scalar a) {
        return is_complex(a.dtype()) ? convert(emit(Imag, a), real_type(a.dtype())) : a.like(0);
      },
      not_holomorphic({Saves::Nothing, [](const Point& p) {
                         if (!is_complex(p.a.dtype())) return p.g * 0.0;
                         const std::array<double, 2> unit{0, 1};
                         return p.g * Tensor::copy_of(unit.data(), {DType::Complex128, {}});
                       }}));
  return op(x);
}

Tensor isnan(const Tensor& x) {
  static const ElementwiseFunction op(
      "isnan", Domain::Numeric, [](Scalar a) { return emit(NotEqual, a, a); }, kNoDerivative);
  return op(x);
}

Tensor isinf(const Tensor& x) {
  static const ElementwiseFunction op(
      "isinf", Domain::Inexact,
      [](Scalar a) {
        return test_parts<Or>(a, [](Scalar part) { return emit(Abs, part) == infinity_like(part); });
      },
      kNoDerivative);
  return op(x);
}

Tensor isfinite(const Tensor& x) {
  static const ElementwiseFunction op(
      "isfinite", Domain::Inexact,
      [](Scalar a) {
        return test_parts<And>(a, [](Scalar part) { return emit(Abs, part) < infinity_like(part); });
      },
      kNoDerivative);
  return op(x);
}

Tensor logical_not(const Tensor& x) {
  static const ElementwiseFunction op(
      "logical_not", Domain::Numeric, [](Scalar a) { return a == a.like(0); }, kNoDerivative);
  return op(x);
}

Tensor bitwise_not(const Tensor& x) {
  static const ElementwiseFunction op(
      "bitwise_not", Domain::Integral,
      [](Scalar a) { return a.dtype() == DType::Bool ? a == a.like(0) : a ^ a.like(-1); }, kNoDerivative);
  return op(x);
}

}  // namespace ascus
