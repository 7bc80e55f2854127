#include "backends/gpu/expressions.h"

#include <bit>
#include <cmath>

#include "backends/gpu/gpu.h"
#include "backends/gpu/source.h"
#include "core/element.h"

namespace ascus::gpu {
namespace {

using enum Opcode;

std::string integer_literal(DType dtype, std::int64_t value) {
  return text("({}){:#x}{}", value_type(dtype), static_cast<std::uint64_t>(value),
              value >= 0 && value <= std::numeric_limits<std::int32_t>::max() ? "" : "ul");
}

std::string real_literal(DType dtype, double value) {
  if (dtype == DType::Float64) {
    return std::isfinite(value) ? text("({:.17e})", value)
                                : text("f64_of_bits({:#x}ul)", std::bit_cast<std::uint64_t>(value));
  }
  const float rounded =
      visit_numeric(dtype, [&]<class T>() { return convert_element<float>(convert_element<T>(value)); });
  return std::isfinite(rounded) ? text("({:.9e}f)", rounded)
                                : text("f32_of_bits({:#x}u)", std::bit_cast<std::uint32_t>(rounded));
}

// In each pattern, `{0}` and `{1}` are the operands and `{2}` is their type. Null is for no such instruction.

const char* common_pattern(Opcode opcode) {
  // clang-format off
  switch (opcode) {
    case Max: return "({0} > {1} || {0} != {0} ? {0} : {1})";
    case Min: return "({0} < {1} || {0} != {0} ? {0} : {1})";
    case Equal: return "(u8)({0} == {1})";
    case NotEqual: return "(u8)({0} != {1})";
    case Less: return "(u8)({0} < {1})";
    case LessEqual: return "(u8)({0} <= {1})";
    default: return nullptr;
  }
  // clang-format on
}

const char* real_pattern(Opcode opcode) {
  // clang-format off
  switch (opcode) {
    case Negate: return "(-{0})";
    case Abs: return "fabs({0})";
    case Sqrt: return "sqrt({0})";
    case Exp: return "exp({0})";
    case Expm1: return "expm1({0})";
    case Log: return "log({0})";
    case Log1p: return "log1p({0})";
    case Sin: return "sin({0})";
    case Cos: return "cos({0})";
    case Tan: return "tan({0})";
    case Tanh: return "tanh({0})";
    case Erf: return "erf({0})";
    case Floor: return "floor({0})";
    case Ceil: return "ceil({0})";
    case Trunc: return "trunc({0})";
    case Round: return "rint({0})";
    case Add: return "({0} + {1})";
    case Subtract: return "({0} - {1})";
    case Multiply: return "({0} * {1})";
    case Divide: return "({0} / {1})";
    case Remainder: return "fmod({0}, {1})";
    case Power: return "pow({0}, {1})";
    case And: return "{2}_of_bits(bits_of_{2}({0}) & bits_of_{2}({1}))";
    case Or: return "{2}_of_bits(bits_of_{2}({0}) | bits_of_{2}({1}))";
    case Xor: return "{2}_of_bits(bits_of_{2}({0}) ^ bits_of_{2}({1}))";
    default: return common_pattern(opcode);
  }
  // clang-format on
}

/// `{3}` is an unsigned type, in which arithmetic wraps.
const char* integer_pattern(Opcode opcode, bool is_signed) {
  // The lowest integer divided by -1 traps, as does any integer divided by zero.
  // clang-format off
  switch (opcode) {
    case Negate: return "({2})(0 - ({3}){0})";
    case Abs: return is_signed ? "({0} < 0 ? ({2})(0 - ({3}){0}) : {0})" : "{0}";
    case Add: return "({2})(({3}){0} + ({3}){1})";
    case Subtract: return "({2})(({3}){0} - ({3}){1})";
    case Multiply: return "({2})(({3}){0} * ({3}){1})";
    case Divide: return is_signed ? "({2})({1} == 0 || {1} == -1 ? ({3}){0} * ({3}){1} : ({3})({0} / {1}))"
                                  : "({2})({1} == 0 ? 0 : {0} / {1})";
    case Remainder: return is_signed ? "({2})({1} == 0 || {1} == -1 ? 0 : {0} % {1})"
                                     : "({2})({1} == 0 ? 0 : {0} % {1})";
    case Power: return is_signed ? "({2})({1} < 0 && {0} != 1 && {0} != -1 ? 0 : integer_power({0}, {1}))"
                                 : "({2})integer_power({0}, {1})";
    case And: return "({2})({0} & {1})";
    case Or: return "({2})({0} | {1})";
    case Xor: return "({2})({0} ^ {1})";
    default: return common_pattern(opcode);
  }
  // clang-format on
}

const char* complex_pattern(Opcode opcode) {
  // clang-format off
  switch (opcode) {
    case Negate: return "make_{2}(-{0}.re, -{0}.im)";
    case Abs: return "make_{2}(hypot({0}.re, {0}.im), 0)";
    case Conj: return "make_{2}({0}.re, -{0}.im)";
    case Imag: return "make_{2}({0}.im, 0)";
    case Add: return "make_{2}({0}.re + {1}.re, {0}.im + {1}.im)";
    case Subtract: return "make_{2}({0}.re - {1}.re, {0}.im - {1}.im)";
    case Multiply: return "make_{2}({0}.re * {1}.re - {0}.im * {1}.im, {0}.re * {1}.im + {0}.im * {1}.re)";
    case Divide: return "divide_{2}({0}, {1})";
    case Equal: return "(u8)({0}.re == {1}.re && {0}.im == {1}.im)";
    case NotEqual: return "(u8)({0}.re != {1}.re || {0}.im != {1}.im)";
    default: return nullptr;
  }
  // clang-format on
}

std::string rounded(DType dtype, const std::string& value) { return loaded(dtype, stored(dtype, value)); }

}  // namespace

std::string value_type(DType dtype) { return storage_type(compute_type(dtype)); }

std::string loaded(DType dtype, const std::string& element) {
  return is_half(dtype) ? text("from_{}f16({})", dtype == DType::BFloat16 ? "b" : "", element) : element;
}

std::string stored(DType dtype, const std::string& value) {
  return is_half(dtype) ? text("to_{}f16({})", dtype == DType::BFloat16 ? "b" : "", value) : value;
}

std::string literal(DType dtype, double value) {
  if (is_complex(dtype)) return text("make_{}({}, 0)", value_type(dtype), literal(real_type(dtype), value));
  return is_floating(dtype) ? real_literal(dtype, value)
                            : integer_literal(dtype, static_cast<std::int64_t>(value));
}

std::string literal(const Instruction& constant) {
  if (is_inexact(constant.dtype)) return literal(constant.dtype, std::bit_cast<double>(constant.immediate));
  const bool is_true = constant.dtype == DType::Bool && constant.immediate != 0;
  return integer_literal(constant.dtype, is_true ? 1 : constant.immediate);
}

std::string converted(const std::string& value, DType from, DType to) {
  if (from == to) return value;
  const std::string type = value_type(to);
  if (is_complex(from)) {
    if (to == DType::Bool) return text("(u8)({0}.re != 0 || {0}.im != 0)", value);
    if (is_complex(to)) return text("make_{0}({1}.re, {1}.im)", type, value);
    return converted(value + ".re", real_type(from), to);
  }
  if (to == DType::Bool) return text("(u8)({} != 0)", value);
  if (is_complex(to)) return text("make_{}({}, 0)", type, converted(value, from, real_type(to)));
  if (is_floating(from) && is_integer(to)) {
    // As `convert_element`: what no 64-bit integer holds counts as the lowest.
    const std::string beyond =
        to == DType::UInt64 ? text("{0} > 0 && {0} < 0x1p64f ? (u64){0} : ", value) : std::string();
    return text("({0})({1} >= -0x1p63f && {1} < 0x1p63f ? (u64)(i64){1} : {2}(u64)1 << 63)", type, value,
                beyond);
  }
  return rounded(to, text("(({}){})", type, value));
}

std::string applied(Opcode opcode, DType dtype, const std::string& a, const std::string& b,
                    const std::string& c) {
  if (opcode == Select) return text("({} != 0 ? {} : {})", a, b, c);
  const bool stays_in_range = opcode >= Max;
  if (dtype == DType::Bool && !stays_in_range) {
    const std::string in_floats = applied(opcode, DType::Float32, text("(f32){}", a), text("(f32){}", b));
    return converted(in_floats, DType::Float32, DType::Bool);
  }
  const char* pattern = integer_pattern(opcode, is_signed_integer(dtype));
  if (is_inexact(dtype)) pattern = is_complex(dtype) ? complex_pattern(opcode) : real_pattern(opcode);
  if (pattern == nullptr) throw Unsupported();
  const std::string result = text(pattern, a, b, value_type(dtype), itemsize(dtype) == 8 ? "u64" : "u32");
  return stays_in_range ? result : rounded(dtype, result);
}

std::string sort_key(DType dtype, const std::string& value) {
  if (is_floating(dtype)) return text("key_of_{}({})", value_type(dtype), value);
  return text(is_signed_integer(dtype) ? "((u64)(i64){} ^ (u64)1 << 63)" : "(u64){}", value);
}

DType accumulator_type(DType dtype) {
  if (!is_inexact(dtype) || !gpu().properties().has_doubles) return compute_type(dtype);
  return is_complex(dtype) ? DType::Complex128 : DType::Float64;
}

std::string identity_of(Opcode fold, DType dtype) {
  if (fold == Add || fold == Multiply) return literal(dtype, fold == Add ? 0 : 1);
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  if (is_floating(dtype)) return literal(dtype, fold == Max ? -kInfinity : kInfinity);
  return visit_numeric(dtype, [&]<class T>() {
    using Limits = std::numeric_limits<T>;
    return integer_literal(dtype, convert_element<std::int64_t>(fold == Max ? Limits::min() : Limits::max()));
  });
}

std::string printed(const ScalarProgram& program, std::span<const std::string> inputs) {
  const std::vector<Instruction>& instructions = program.instructions();
  std::string statements;
  for (std::size_t i = 0; i < instructions.size(); ++i) {
    const auto& [opcode, dtype, operands, immediate] = instructions[i];
    const auto name = [](std::int32_t operand) { return text("v{}", operand); };
    std::string value;
    if (opcode == Input) {
      value = loaded(dtype, inputs[immediate]);
    } else if (opcode == Constant) {
      value = literal(instructions[i]);
    } else if (const DType from = instructions[operands[0]].dtype; opcode == Convert) {
      value = converted(name(operands[0]), from, dtype);
    } else {
      value = applied(opcode, from, name(operands[0]), name(operands[1]), name(operands[2]));
    }
    statements += text("    const {} v{} = {};\n", value_type(dtype), i, value);
  }
  return statements;
}

DType same_size(DType dtype) {
  for (const DType word : {DType::UInt8, DType::UInt16, DType::UInt32, DType::UInt64}) {
    if (itemsize(word) == itemsize(dtype)) return word;
  }
  return dtype;
}

}  // namespace ascus::gpu
