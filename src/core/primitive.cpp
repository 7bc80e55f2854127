#include "core/primitive.h"

#include "core/error.h"
#include "core/interpreter.h"

namespace ascus {
namespace {

/// Runs shape rules and nothing else.
class TypeInterpreter final : public Interpreter {
  Tensors process(const Primitive& primitive, Inputs inputs) override {
    Tensors outputs;
    for (Type& type : primitive.infer(inputs)) outputs.push_back(Tensor::placeholder(std::move(type)));
    return outputs;
  }
  bool follows(const Tensor& /*tensor*/) const override { return true; }
};

}  // namespace

Tensors Source::batch(const Batch& /*batch*/) const {
  throw ValueError("vmap: the operands of {} cannot be mapped", name());
}

Types Composite::infer(Inputs inputs) const {
  TypeInterpreter interpreter;
  const Interpreter::Scope scope(interpreter);
  Types types;
  for (const Tensor& output : decompose(inputs)) types.push_back(output.type());
  return types;
}

Tensors Primitive::apply_to(const Slices& slices) const { return ascus::bind(*this, slices.inputs); }

}  // namespace ascus
