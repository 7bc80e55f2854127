#include "ops/nonlinearities.h"

#include "core/error.h"
#include "core/interpreter.h"
#include "ops/composite.h"
#include "ops/formulas.h"
#include "ops/reduce.h"

namespace ascus {
namespace {

using enum Opcode;
using namespace formulas;

/// Every gate is fully shut or open this far out, so it can stand in for an infinity that would meet a zero.
constexpr double kSaturated = 1000;
constexpr double kFastGeluRate = 1.702;

class Clamp final : public Elementwise {
 public:
  Clamp(bool has_low, bool has_high, bool is_flat_at_bounds)
      : has_low_(has_low), has_high_(has_high), is_flat_at_bounds_(is_flat_at_bounds) {}

  std::string_view name() const override { return "clamp"; }
  Attributes attributes() const override {
    return {{"low", has_low_}, {"high", has_high_}, {"flat_at_bounds", is_flat_at_bounds_}};
  }
  DType result_type(Inputs inputs) const override { return inputs[0].dtype(); }

  Scalar formula(std::span<const Scalar> x) const override {
    const Scalar raised = has_low_ ? emit(Max, x[0], x[1]) : x[0];
    return has_high_ ? emit(Min, raised, x.back()) : raised;
  }

  Tensors vjp(const Backward& backward) const override {
    const Inputs in = backward.inputs;
    Tensors gradients(in.size());
    Tensor g = backward.cotangent();
    const auto divert = [&](std::size_t bound, const Tensor& applies) {
      if (backward.wanted[bound])
        gradients[bound] = sum_to(where(applies, g, scalar_like(g, 0)), in[bound].shape());
      g = filled(g, applies, 0);
    };
    const auto beyond = is_flat_at_bounds_ ? greater_equal : greater;
    if (has_high_) divert(in.size() - 1, beyond(has_low_ ? maximum(in[0], in[1]) : in[0], in.back()));
    if (has_low_) divert(1, beyond(in[1], in[0]));
    if (backward.wanted[0]) gradients[0] = sum_to(g, in[0].shape());
    return gradients;
  }

 private:
  bool has_low_;
  bool has_high_;
  bool is_flat_at_bounds_;
};

/// Takes `x`, then what stands in for NaN, for plus infinity and for minus infinity.
class NanToNum final : public Elementwise {
 public:
  std::string_view name() const override { return "nan_to_num"; }
  DType result_type(Inputs inputs) const override { return inputs[0].dtype(); }

  Scalar formula(std::span<const Scalar> x) const override {
    const Scalar bounded = select(x[0] == kInfinity, x[2], select(x[0] == -kInfinity, x[3], x[0]));
    return select(emit(Equal, x[0], x[0]), bounded, x[1]);
  }

  Tensors vjp(const Backward& backward) const override {
    const Tensor& g = backward.cotangent();
    return {where(isfinite(backward.inputs[0]), g, scalar_like(g, 0)), {}, {}, {}};
  }
};

Tensor between(const Tensor& x, double low, double high) {
  return clamp(x, scalar_like(x, low), scalar_like(x, high));
}

/// The cotangent times a slope of many steps, as one op, so that eagerly too it is one pass over memory.
Tensor fused_gradient(std::string_view name, const Point& p, Tensor (*slope)(const Tensor&)) {
  return composite(name, {}, Tensors{p.g, p.a}, [slope](Inputs in) {
    return Tensors{cast(widen(in[0]) * slope(widen(in[1])), in[0].dtype())};
  })[0];
}

Scalar finite_below(Scalar x) { return is_complex(x.dtype()) ? x : at_least(x, -kSaturated); }
Scalar ramp(Scalar x) { return at_most(at_least(x + 3, 0), 6) / 6; }
Scalar soft_corner(Scalar x) { return emit(Log1p, emit(Exp, -emit(Abs, x))); }

Tensor silu_slope(const Tensor& argument) {
  const Tensor x = is_complex(argument.dtype()) ? argument : between(argument, -kSaturated, kSaturated);
  const Tensor gate = sigmoid(x);
  return gate * (1 + x * (1 - gate));
}

Tensor mish_slope(const Tensor& argument) {
  const Tensor x = between(argument, -kSaturated, kSaturated);
  const Tensor gate = tanh(softplus(x));
  return gate + x * sigmoid(x) * (1 - gate * gate);
}

Tensor hardswish_slope(const Tensor& x) {
  return filled(filled(x / 3 + 0.5, is_below(x, -3), 0), is_above(x, 3), 1);
}

Tensor logsigmoid_slope(const Tensor& x) { return sigmoid(-x); }
Tensor softsign_slope(const Tensor& x) { return square(reciprocal(1 + abs(x))); }

/// `x` with zero for its positive elements, whose exponentials are not used, and might overflow.
Tensor left_half(const Tensor& x) { return clamp(x, {}, scalar_like(x, 0)); }

}  // namespace

Tensor clamp(const Tensor& x, const Tensor& low, const Tensor& high, bool is_flat_at_bounds) {
  Tensors operands{x};
  DType dtype = x.dtype();
  for (const Tensor* bound : {&low, &high}) {
    if (!*bound) continue;
    operands.push_back(*bound);
    dtype = promote(dtype, bound->dtype(), "clamp");
  }
  if (operands.size() == 1) throw ValueError("clamp: give at least one of the bounds");
  if (dtype == DType::String || is_complex(dtype))
    throw TypeError("clamp: is not defined for {} tensors", dtype);
  for (Tensor& operand : operands) operand = cast(operand, dtype);
  return ascus::bind(
      *std::make_shared<Clamp>(static_cast<bool>(low), static_cast<bool>(high), is_flat_at_bounds),
      operands)[0];
}

Tensor nan_to_num(const Tensor& x, double nan, double highest, double lowest) {
  require_floating(x, "nan_to_num");
  return apply<NanToNum>({x, scalar_like(x, nan), scalar_like(x, highest), scalar_like(x, lowest)});
}

Tensor sign_or_zero(const Tensor& x) {
  static const ElementwiseFunction op(
      "sign_or_zero", Domain::Real,
      [](Scalar a) { return select(a > 0, a.like(1), select(a < 0, a.like(-1), a.like(0))); }, kNoDerivative);
  return op(x);
}

Tensor leaky_relu(const Tensor& x, const Tensor& slope) {
  static const ElementwiseFunction op(
      "leaky_relu", Domain::Floating, [](Scalar a, Scalar b) { return select(a > 0, a, a * b); },
      {Saves::Operands, [](const Point& p) { return where(is_above(p.a, 0), p.g, p.g * p.b); },
       [](const Point& p) { return p.g * left_half(p.a); }});
  return op(x, slope);
}

Tensor elu(const Tensor& x, const Tensor& alpha) {
  static const ElementwiseFunction op(
      "elu", Domain::Floating, [](Scalar a, Scalar b) { return select(a > 0, a, b * emit(Expm1, a)); },
      {Saves::Operands,
       [](const Point& p) { return where(is_above(p.a, 0), p.g, p.g * p.b * exp(left_half(p.a))); },
       [](const Point& p) { return p.g * expm1(left_half(p.a)); }});
  return op(x, alpha);
}

Tensor celu(const Tensor& x, const Tensor& alpha) {
  static const ElementwiseFunction op(
      "celu", Domain::Floating, [](Scalar a, Scalar b) { return select(a > 0, a, b * emit(Expm1, a / b)); },
      {Saves::Operands, [](const Point& p) { return p.g * exp(left_half(p.a) / p.b); },
       [](const Point& p) {
         const Tensor t = left_half(p.a) / p.b;
         return p.g * (expm1(t) - t * exp(t));
       }});
  return op(x, alpha);
}

Tensor hardsigmoid(const Tensor& x) {
  static const ElementwiseFunction op("hardsigmoid", Domain::Floating, ramp,
                                      {Saves::Operands, [](const Point& p) {
                                         return where(is_below(abs(p.a), 3), p.g / 6, scalar_like(p.g, 0));
                                       }});
  return op(x);
}

Tensor hardswish(const Tensor& x) {
  static const ElementwiseFunction op(
      "hardswish", Domain::Floating, [](Scalar a) { return finite_below(a) * ramp(a); },
      {Saves::Operands,
       [](const Point& p) { return fused_gradient("hardswish_gradient", p, hardswish_slope); }});
  return op(x);
}

Tensor silu(const Tensor& x) {
  static const ElementwiseFunction op(
      "silu", Domain::Inexact, [](Scalar a) { return finite_below(a) / (emit(Exp, -a) + 1); },
      {Saves::Operands, [](const Point& p) { return fused_gradient("silu_gradient", p, silu_slope); }});
  return op(x);
}

Tensor fast_gelu(const Tensor& x) {
  static const ElementwiseFunction op(
      "fast_gelu", Domain::Floating,
      [](Scalar a) { return finite_below(a) / (emit(Exp, a * -kFastGeluRate) + 1); },
      {Saves::Operands, [](const Point& p) {
         return fused_gradient("fast_gelu_gradient", p,
                               [](const Tensor& a) { return silu_slope(a * kFastGeluRate); });
       }});
  return op(x);
}

Tensor mish(const Tensor& x) {
  static const ElementwiseFunction op(
      "mish", Domain::Floating,
      [](Scalar a) {
        // tanh(log(1 + e)) is n / (n + 2), for n = e (e + 2). It is one long before n overflows.
        const Scalar e = emit(Exp, at_most(a, 40));
        const Scalar n = e * (e + 2);
        return finite_below(a) * (n / (n + 2));
      },
      {Saves::Operands, [](const Point& p) { return fused_gradient("mish_gradient", p, mish_slope); }});
  return op(x);
}

Tensor softplus(const Tensor& x) {
  static const ElementwiseFunction op(
      "softplus", Domain::Floating, [](Scalar a) { return at_least(a, 0) + soft_corner(a); },
      with_slope<sigmoid>());
  return op(x);
}

Tensor logsigmoid(const Tensor& x) {
  static const ElementwiseFunction op(
      "logsigmoid", Domain::Floating, [](Scalar a) { return at_most(a, 0) - soft_corner(a); },
      with_slope<logsigmoid_slope>());
  return op(x);
}

Tensor softsign(const Tensor& x) {
  static const ElementwiseFunction op(
      "softsign", Domain::Floating,
      [](Scalar a) {
        const Scalar finite = at_most(at_least(a, -1e30), 1e30);
        return finite / (emit(Abs, finite) + 1);
      },
      with_slope<softsign_slope>());
  return op(x);
}

}  // namespace ascus
