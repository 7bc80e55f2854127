#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/dtype.h"

namespace ascus {

/// The base instructions. Every elementwise op is a formula over these, and a back end implements nothing
/// else.
enum class Opcode : std::uint8_t {
  Input,
  Constant,
  Convert,
  // One operand.
  Negate,
  Abs,
  Sqrt,
  Exp,
  Expm1,
  Log,
  Log1p,
  Sin,
  Cos,
  Tan,
  Tanh,
  Erf,
  Floor,
  Ceil,
  Trunc,
  Round,
  Conj,
  Imag,
  // Two operands of one dtype. Integer division truncates, and gives zero for a divisor of zero.
  Add,
  Subtract,
  Multiply,
  Divide,
  Remainder,
  Power,
  Max,
  Min,
  And,
  Or,
  Xor,
  // The same, with a Bool result.
  Equal,
  NotEqual,
  Less,
  LessEqual,
  // A Bool, then two operands of one dtype.
  Select,
};

std::string to_string(Opcode opcode);
constexpr bool is_comparison(Opcode opcode) { return opcode >= Opcode::Equal && opcode <= Opcode::LessEqual; }
/// Roughly how many additions one instruction is worth.
int cost_of(Opcode opcode);

struct Instruction {
  static constexpr std::int32_t kNone = -1;

  Opcode opcode;
  DType dtype;
  std::array<std::int32_t, 3> operands{kNone, kNone, kNone};
  /// An Input's number, or a Constant's value: the bits of a double if the dtype is inexact.
  std::int64_t immediate = 0;

  /// A Constant's value.
  Number number() const;
  bool operator==(const Instruction&) const = default;
};

class ScalarProgram;

/// One element, symbolically. Arithmetic on it appends to its program.
struct Scalar {
  ScalarProgram* program = nullptr;
  std::int32_t index = Instruction::kNone;

  DType dtype() const;
  /// A constant of the same dtype.
  Scalar like(double value) const;
};

/// Straight-line SSA code for one element. Equal instructions are emitted once.
class ScalarProgram {
 public:
  Scalar input(std::int64_t number, DType dtype) {
    return append({Opcode::Input, dtype, kNoOperands, number});
  }
  Scalar constant(double value, DType dtype);
  Scalar integer(std::int64_t value, DType dtype) {
    return append({Opcode::Constant, dtype, kNoOperands, value});
  }
  Scalar append(const Instruction& instruction);

  const std::vector<Instruction>& instructions() const { return instructions_; }

 private:
  static constexpr std::array<std::int32_t, 3> kNoOperands{Instruction::kNone, Instruction::kNone,
                                                           Instruction::kNone};

  struct Hash {
    std::size_t operator()(const Instruction& instruction) const;
  };

  std::vector<Instruction> instructions_;
  std::unordered_map<Instruction, std::int32_t, Hash> known_;
};

/// Applies an instruction; its dtype follows from the operands.
Scalar emit(Opcode opcode, Scalar a, Scalar b = {}, Scalar c = {});
Scalar convert(Scalar x, DType dtype);

inline Scalar operator-(Scalar x) { return emit(Opcode::Negate, x); }
inline Scalar operator+(Scalar a, Scalar b) { return emit(Opcode::Add, a, b); }
inline Scalar operator-(Scalar a, Scalar b) { return emit(Opcode::Subtract, a, b); }
inline Scalar operator*(Scalar a, Scalar b) { return emit(Opcode::Multiply, a, b); }
inline Scalar operator/(Scalar a, Scalar b) { return emit(Opcode::Divide, a, b); }
inline Scalar operator&(Scalar a, Scalar b) { return emit(Opcode::And, a, b); }
inline Scalar operator|(Scalar a, Scalar b) { return emit(Opcode::Or, a, b); }
inline Scalar operator^(Scalar a, Scalar b) { return emit(Opcode::Xor, a, b); }
inline Scalar operator==(Scalar a, Scalar b) { return emit(Opcode::Equal, a, b); }
inline Scalar operator!=(Scalar a, Scalar b) { return emit(Opcode::NotEqual, a, b); }
inline Scalar operator<(Scalar a, Scalar b) { return emit(Opcode::Less, a, b); }
inline Scalar operator<=(Scalar a, Scalar b) { return emit(Opcode::LessEqual, a, b); }
inline Scalar select(Scalar condition, Scalar a, Scalar b) { return emit(Opcode::Select, condition, a, b); }

}  // namespace ascus
