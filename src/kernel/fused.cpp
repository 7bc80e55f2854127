#include "kernel/fused.h"

#include <bit>

#include "core/error.h"
#include "ops/elementwise_family.h"
#include "ops/reduce.h"

namespace ascus {
namespace {

std::string show(const Instruction& instruction) {
  if (instruction.opcode == Opcode::Input) return text("in{}", instruction.immediate);
  if (instruction.opcode == Opcode::Constant) {
    if (!is_inexact(instruction.dtype)) return std::to_string(instruction.immediate);
    return text("{:.9g}", std::bit_cast<double>(instruction.immediate));
  }
  std::string call =
      instruction.opcode == Opcode::Convert ? to_string(instruction.dtype) : to_string(instruction.opcode);
  for (const std::int32_t operand : instruction.operands) {
    if (operand != Instruction::kNone) call += text(" v{}", operand);
  }
  return call;
}

}  // namespace

std::shared_ptr<Fused> Fused::of(const Primitive& primitive, const Operands& inputs, const Type& result) {
  const auto* const elementwise = dynamic_cast<const Elementwise*>(&primitive);
  const auto* const reduce = dynamic_cast<const Reduce*>(&primitive);
  if (elementwise == nullptr && reduce == nullptr) return nullptr;
  auto fused = std::make_shared<Fused>();
  SmallVector<Scalar, 3> operands;
  for (const Operand& input : inputs)
    operands.push_back(fused->program.input(std::ssize(operands), input.type.dtype));
  if (elementwise != nullptr) {
    fused->domain = result.shape;
    fused->outputs.push_back({elementwise->formula(operands).index, result, std::nullopt});
  } else {
    fused->domain = inputs[0].type.shape;
    fused->outputs.push_back({operands[0].index, result, reduce->fold});
  }
  return fused;
}

Attributes Fused::attributes() const {
  std::string code;
  std::size_t index = 0;
  for (const Instruction& instruction : program.instructions())
    code += text("v{} = {}; ", index++, show(instruction));
  code += "yield";
  for (const Output& output : outputs) {
    code += output.fold ? text(" fold({} v{})", *output.fold, output.value) : text(" v{}", output.value);
  }
  return {{"domain", domain}, {"code", std::move(code)}};
}

Types Fused::infer(Inputs /*inputs*/) const {
  Types types;
  for (const Output& output : outputs) types.push_back(output.type);
  return types;
}

}  // namespace ascus
