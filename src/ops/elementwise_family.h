#pragma once

#include <memory>
#include <optional>
#include <span>

#include "core/primitive.h"
#include "core/scalar.h"

namespace ascus {

/// A primitive that computes each element from its broadcast operands' elements.
/// The family supplies the shape rule, batching and fusion.
class Elementwise : public Primitive {
 public:
  /// One result element, of the result's dtype.
  virtual Scalar formula(std::span<const Scalar> operands) const = 0;
  virtual DType result_type(Inputs inputs) const = 0;

  /// What one element costs to compute again, as in `cost_of`.
  virtual int cost() const { return 1; }
  /// The base instruction, if the formula is just that.
  virtual std::optional<Opcode> instruction() const { return std::nullopt; }

  Types infer(Inputs inputs) const final;
  Tensors batch(const Batch& batch) const final;
  std::optional<Division> divide(Inputs inputs, const Types& results) const final;
};

/// A change of dtype or, with the same dtype, a copy.
class Cast final : public Elementwise {
 public:
  explicit Cast(DType to) : dtype(to) {}

  std::string_view name() const override { return "cast"; }
  Attributes attributes() const override { return {{"dtype", dtype}}; }
  Scalar formula(std::span<const Scalar> operands) const override { return convert(operands[0], dtype); }
  DType result_type(Inputs /*inputs*/) const override { return dtype; }
  Saves saves() const override { return Saves::Nothing; }
  Tensors vjp(const Backward& backward) const override;

  DType dtype;
};

/// The dtypes that a function takes, and what happens to the others.
enum class Domain : std::uint8_t {
  Numeric,
  Real,      ///< Complex is refused.
  Inexact,   ///< Integers and bools become Float32.
  Floating,  ///< The same, and complex is refused.
  Integral,  ///< Only integers and bools.
};

/// Where a derivative is taken: `y = f(a)` or `f(a, b)`, and `g` is the cotangent of `y`.
struct Point {
  const Tensor& g;
  const Tensor& a;
  const Tensor& b;
  const Tensor& y;
};

/// The gradient of each operand, before broadcasts are summed away.
struct Derivative {
  using Rule = Tensor (*)(const Point&);

  Derivative(Saves reads, Rule first, Rule second = nullptr) : saves(reads), of_a(first), of_b(second) {}

  Saves saves;
  Rule of_a;
  Rule of_b;
  /// Rules are written as for real numbers, and conjugated for complex ones, unless this is cleared.
  bool holomorphic = true;
};
/// For functions that are piecewise constant.
inline const Derivative kNoDerivative{Saves::Nothing, nullptr};

/// Defines a primitive of one or two operands, and applies it after promotion.
/// Formulas see halves as Float32, and the result is rounded back once.
class ElementwiseFunction {
 public:
  using UnaryFormula = Scalar (*)(Scalar);
  using BinaryFormula = Scalar (*)(Scalar, Scalar);

  ElementwiseFunction(std::string_view name, Domain domain, UnaryFormula formula,
                      const Derivative& derivative);
  ElementwiseFunction(std::string_view name, Domain domain, BinaryFormula formula,
                      const Derivative& derivative);

  Tensor operator()(const Tensor& x) const;
  Tensor operator()(const Tensor& a, const Tensor& b) const;

  /// Whether integer operands give a floating result.
  bool gives_fractions() const { return domain_ == Domain::Inexact || domain_ == Domain::Floating; }

 private:
  DType admit(DType dtype) const;

  Domain domain_;
  PrimitivePtr primitive_;
};

/// The formula that is one instruction.
template <Opcode Op>
Scalar unary(Scalar x) {
  return emit(Op, x);
}
template <Opcode Op>
Scalar binary(Scalar a, Scalar b) {
  return emit(Op, a, b);
}

}  // namespace ascus
