#include "core/scalar.h"

#include <bit>
#include <string_view>

namespace ascus {

std::string to_string(Opcode opcode) {
  constexpr std::array<std::string_view, static_cast<std::size_t>(Opcode::Select) + 1> kNames{
      "input",  "constant",  "convert", "negate",     "abs",   "sqrt", "exp",      "expm1",
      "log",    "log1p",     "sin",     "cos",        "tan",   "tanh", "erf",      "floor",
      "ceil",   "trunc",     "round",   "conj",       "imag",  "add",  "subtract", "multiply",
      "divide", "remainder", "power",   "max",        "min",   "and",  "or",       "xor",
      "equal",  "not_equal", "less",    "less_equal", "select"};
  return std::string(kNames[static_cast<std::size_t>(opcode)]);
}

int cost_of(Opcode opcode) {
  if (opcode == Opcode::Input || opcode == Opcode::Constant) return 0;
  if (opcode == Opcode::Divide || opcode == Opcode::Sqrt) return 3;
  const bool transcendental = opcode >= Opcode::Exp && opcode <= Opcode::Erf;
  return transcendental || opcode == Opcode::Power || opcode == Opcode::Remainder ? 16 : 1;
}

DType Scalar::dtype() const { return program->instructions()[index].dtype; }

Scalar Scalar::like(double value) const { return program->constant(value, dtype()); }

Scalar ScalarProgram::constant(double value, DType dtype) {
  return integer(is_inexact(dtype) ? std::bit_cast<std::int64_t>(value) : static_cast<std::int64_t>(value),
                 dtype);
}

Scalar ScalarProgram::append(const Instruction& instruction) {
  const auto [entry, is_new] =
      known_.try_emplace(instruction, static_cast<std::int32_t>(instructions_.size()));
  if (is_new) instructions_.push_back(instruction);
  return {this, entry->second};
}

std::size_t ScalarProgram::Hash::operator()(const Instruction& instruction) const {
  std::size_t hash =
      static_cast<std::size_t>(instruction.immediate) * 41 + static_cast<std::size_t>(instruction.opcode);
  for (const std::int32_t operand : instruction.operands)
    hash = hash * 1000003 + static_cast<std::size_t>(operand);
  return hash;
}

Scalar emit(Opcode opcode, Scalar a, Scalar b, Scalar c) {
  DType dtype = opcode == Opcode::Select ? b.dtype() : a.dtype();
  if (is_comparison(opcode)) dtype = DType::Bool;
  return a.program->append({opcode, dtype, {a.index, b.index, c.index}});
}

Scalar convert(Scalar x, DType dtype) {
  if (x.dtype() == dtype) return x;
  return x.program->append({Opcode::Convert, dtype, {x.index, Instruction::kNone, Instruction::kNone}});
}

Number Instruction::number() const {
  return is_inexact(dtype) ? Number(std::bit_cast<double>(immediate)) : immediate;
}

}  // namespace ascus
