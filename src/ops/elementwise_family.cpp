#include "ops/elementwise_family.h"

#include <array>

#include "core/error.h"
#include "core/interpreter.h"
#include "ops/dividing.h"
#include "ops/elementwise.h"
#include "ops/reduce.h"
#include "ops/view.h"

namespace ascus {
namespace {

/// The primitive behind an ElementwiseFunction. All that is not given is read off the formula.
class Defined final : public Elementwise {
 public:
  Defined(std::string_view name, ElementwiseFunction::UnaryFormula of_one,
          ElementwiseFunction::BinaryFormula of_two, const Derivative& derivative)
      : name_(name), of_one_(of_one), of_two_(of_two), derivative_(derivative) {
    ScalarProgram program;
    const Scalar a = program.input(0, DType::Float32);
    const Scalar b = program.input(1, DType::Float32);
    const Scalar result = evaluate(a, b);
    is_predicate_ = result.dtype() == DType::Bool;
    for (const Instruction& step : program.instructions()) cost_ += cost_of(step.opcode);
    const Instruction& last = program.instructions().back();
    const bool reads_in_order =
        last.operands[0] == a.index && last.operands[1] == (of_two != nullptr ? b.index : Instruction::kNone);
    if (program.instructions().size() == 3 && reads_in_order) instruction_ = last.opcode;

    ScalarProgram on_complex;
    const Scalar z = on_complex.input(0, DType::Complex64);
    gives_real_ = evaluate(z, z).dtype() == DType::Float32;
  }

  std::string_view name() const override { return name_; }
  int cost() const override { return cost_; }
  std::optional<Opcode> instruction() const override { return instruction_; }
  Saves saves() const override { return derivative_.saves; }
  bool is_differentiable() const override { return derivative_.of_a != nullptr; }

  DType result_type(Inputs inputs) const override { return result_for(inputs[0].dtype()); }

  Scalar formula(std::span<const Scalar> operands) const override {
    const DType dtype = operands[0].dtype();
    const DType computed = compute_type(dtype);
    return convert(evaluate(convert(operands.front(), computed), convert(operands.back(), computed)),
                   result_for(dtype));
  }

  Tensors vjp(const Backward& backward) const override {
    const bool conjugate = derivative_.holomorphic;
    const Tensor g = conjugate ? conj(backward.cotangent()) : backward.cotangent();
    const Point point{g, backward.inputs.front(), backward.inputs.back(), backward.outputs[0]};
    Tensors gradients(backward.inputs.size());
    for (std::size_t i = 0; i < gradients.size(); ++i) {
      if (!backward.wanted[i]) continue;
      const Tensor& input = backward.inputs[i];
      const Tensor local = (i == 0 ? derivative_.of_a : derivative_.of_b)(point);
      gradients[i] = cast(sum_to(conjugate ? conj(local) : local, input.shape()), input.dtype());
    }
    return gradients;
  }

 private:
  Scalar evaluate(Scalar a, Scalar b) const { return of_one_ != nullptr ? of_one_(a) : of_two_(a, b); }

  DType result_for(DType operand) const {
    if (is_predicate_) return DType::Bool;
    return gives_real_ ? real_type(operand) : operand;
  }

  std::string_view name_;
  ElementwiseFunction::UnaryFormula of_one_;
  ElementwiseFunction::BinaryFormula of_two_;
  Derivative derivative_;
  std::optional<Opcode> instruction_;
  int cost_ = 0;
  bool is_predicate_ = false;
  bool gives_real_ = false;
};

}  // namespace

Types Elementwise::infer(Inputs inputs) const {
  Shape shape = inputs[0].shape();
  for (std::size_t i = 1; i < inputs.size(); ++i) {
    std::optional<Shape> wider = broadcast_shapes(shape, inputs[i].shape());
    if (!wider) {
      throw ValueError(
          "{}: cannot broadcast shape {} with {}: counted from the end, their sizes must be equal or 1",
          name(), shape, inputs[i].shape());
    }
    shape = std::move(*wider);
  }
  return {{result_type(inputs), std::move(shape)}};
}

Tensors Elementwise::batch(const Batch& batch) const {
  std::int64_t rank = 0;
  for (std::size_t i = 0; i < batch.inputs.size(); ++i) {
    rank = std::max(rank, batch.inputs[i].rank() + (batch.mapped[i] ? 0 : 1));
  }
  Tensors aligned(batch.inputs.begin(), batch.inputs.end());
  for (std::size_t i = 0; i < aligned.size(); ++i) {
    while (batch.mapped[i] && aligned[i].rank() < rank) aligned[i] = expand_dims(aligned[i], 1);
  }
  return ascus::bind(*this, aligned);
}

Tensors Cast::vjp(const Backward& backward) const {
  const DType from = backward.inputs[0].dtype();
  const bool is_a_step_function = (is_inexact(from) && !is_inexact(dtype)) || dtype == DType::Bool;
  return {is_a_step_function ? Tensor() : cast(backward.cotangent(), from)};
}

ElementwiseFunction::ElementwiseFunction(std::string_view name, Domain domain, UnaryFormula formula,
                                         const Derivative& derivative)
    : domain_(domain), primitive_(std::make_shared<Defined>(name, formula, nullptr, derivative)) {}

ElementwiseFunction::ElementwiseFunction(std::string_view name, Domain domain, BinaryFormula formula,
                                         const Derivative& derivative)
    : domain_(domain), primitive_(std::make_shared<Defined>(name, nullptr, formula, derivative)) {}

Tensor ElementwiseFunction::operator()(const Tensor& x) const {
  const DType dtype = admit(x.dtype());
  if (dtype != x.dtype()) return (*this)(cast(x, dtype));
  return std::move(ascus::bind(*primitive_, {&x, 1})[0]);
}

Tensor ElementwiseFunction::operator()(const Tensor& a, const Tensor& b) const {
  const DType dtype = admit(promote(a.dtype(), b.dtype(), primitive_->name()));
  const std::array operands{cast(a, dtype), cast(b, dtype)};
  return std::move(ascus::bind(*primitive_, operands)[0]);
}

DType ElementwiseFunction::admit(DType dtype) const {
  const bool real_only = domain_ == Domain::Real || domain_ == Domain::Floating;
  if (dtype == DType::String || (real_only && is_complex(dtype)) ||
      (domain_ == Domain::Integral && is_inexact(dtype))) {
    throw TypeError("{}: is not defined for {} tensors", primitive_->name(), dtype);
  }
  return gives_fractions() && !is_inexact(dtype) ? DType::Float32 : dtype;
}

std::optional<Division> Elementwise::divide(Inputs inputs, const Types& results) const {
  Division division = divide_aligned(inputs, results);
  const std::optional<Opcode> opcode = instruction();
  const bool is_cast = dynamic_cast<const Cast*>(this) != nullptr && is_floating(inputs[0].dtype());
  division.is_additive =
      is_floating(results[0].dtype) &&
      (is_cast || opcode == Opcode::Add || opcode == Opcode::Subtract || opcode == Opcode::Negate);
  return division;
}

}  // namespace ascus
