#pragma once

#include <span>
#include <string>

#include "core/scalar.h"

// The base instructions as C, with the meaning that they have on the CPU. An operand is a name or an element,
// since it may be printed more than once. A *value* of a half is a float that has been rounded to it.

namespace ascus::gpu {

std::string value_type(DType dtype);
/// From an element in memory to its value, and back.
std::string loaded(DType dtype, const std::string& element);
std::string stored(DType dtype, const std::string& value);

std::string literal(DType dtype, double value);
/// For a Constant.
std::string literal(const Instruction& constant);
std::string converted(const std::string& value, DType from, DType to);

/// Any instruction after Convert, on operands of `dtype`. Throws Unsupported for one that the device lacks.
std::string applied(Opcode opcode, DType dtype, const std::string& a, const std::string& b = "",
                    const std::string& c = "");

/// A `u64` that is ordered as the value is. All its bits are set for NaN.
std::string sort_key(DType dtype, const std::string& value);

/// The dtype in which many values are summed or multiplied.
DType accumulator_type(DType dtype);
/// Where a fold starts.
std::string identity_of(Opcode fold, DType dtype);

/// Statements that give each instruction's value the name `v<position>`. `inputs` are the elements to read.
std::string printed(const ScalarProgram& program, std::span<const std::string> inputs);

/// The dtype that moves elements of this size unchanged, so that one binary serves several.
DType same_size(DType dtype);

}  // namespace ascus::gpu
