#include "ops/creation.h"
#include "ops/elementwise.h"
#include "ops/elementwise_family.h"

// A rectifier's derivative reads only its result, which the next layer keeps anyway, and is one op, so that
// eagerly no mask is stored.

namespace ascus {
namespace {

using enum Opcode;

Tensor no_slope(const Point& p) { return zeros_like(p.g); }

Tensor relu_gradient(const Tensor& cotangent, const Tensor& result) {
  static const ElementwiseFunction op(
      "relu_gradient", Domain::Real, [](Scalar g, Scalar y) { return select(y <= y.like(0), g.like(0), g); },
      {Saves::Operands, [](const Point& p) { return relu_gradient(p.g, p.b); }, no_slope});
  return op(cotangent, result);
}

Tensor relu6_gradient(const Tensor& cotangent, const Tensor& result) {
  static const ElementwiseFunction op(
      "relu6_gradient", Domain::Real,
      // The product is zero at either end and nowhere between, not even by underflow.
      [](Scalar g, Scalar y) { return select(y * (y.like(6) - y) <= y.like(0), g.like(0), g); },
      {Saves::Operands, [](const Point& p) { return relu6_gradient(p.g, p.b); }, no_slope});
  return op(cotangent, result);
}

}  // namespace

Tensor relu(const Tensor& x) {
  static const ElementwiseFunction op(
      "relu", Domain::Real, [](Scalar a) { return emit(Max, a, a.like(0)); },
      {Saves::Results, [](const Point& p) { return relu_gradient(p.g, p.y); }});
  return op(x);
}

Tensor relu6(const Tensor& x) {
  static const ElementwiseFunction op(
      "relu6", Domain::Real, [](Scalar a) { return emit(Min, emit(Max, a, a.like(0)), a.like(6)); },
      {Saves::Results, [](const Point& p) { return relu6_gradient(p.g, p.y); }});
  return op(x);
}

}  // namespace ascus
