#include "core/primitive.h"

#include <bit>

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

void Signature::add(const Ints& values) {
  add(static_cast<std::int64_t>(values.size()));
  for (const std::int64_t value : values) add(value);
}

void Signature::add(const Shape& shape) {
  add(static_cast<std::int64_t>(shape.size()));
  for (const Dim size : shape) add(size.bits());
}

void Signature::add(const Type& type) {
  add(static_cast<std::int64_t>(type.dtype));
  add(type.shape);
}

void Signature::add(const Primitive& primitive) {
  // A name is a string literal, so its address identifies it.
  add(std::bit_cast<std::int64_t>(primitive.name().data()));
  for (const Attribute& attribute : primitive.attributes()) {
    std::visit(
        [&]<class T>(const T& value) {
          if constexpr (std::is_same_v<T, Ints> || std::is_same_v<T, Shape>) {
            add(value);
          } else if constexpr (std::is_same_v<T, Dim>) {
            add(value.bits());
          } else if constexpr (std::is_same_v<T, std::string>) {
            add(Ints(value.begin(), value.end()));
          } else if constexpr (std::is_same_v<T, double>) {
            add(std::bit_cast<std::int64_t>(value));
          } else {
            add(static_cast<std::int64_t>(value));
          }
        },
        attribute.value);
  }
}

Tensors Primitive::apply_to(const Slices& slices) const { return ascus::bind(*this, slices.inputs); }

}  // namespace ascus
