#include <algorithm>
#include <array>
#include <numbers>

#include "core/error.h"
#include "io/onnx/onnx_exporter.h"
#include "ops/elementwise.h"
#include "ops/special.h"

namespace ascus::io::onnx {
namespace {

using enum Opcode;

std::string operator_for(Opcode opcode) {
  static const std::map<Opcode, std::string> kNames{{Negate, "Neg"},     {Abs, "Abs"},
                                                    {Sqrt, "Sqrt"},      {Exp, "Exp"},
                                                    {Log, "Log"},        {Sin, "Sin"},
                                                    {Cos, "Cos"},        {Tan, "Tan"},
                                                    {Tanh, "Tanh"},      {Erf, "Erf"},
                                                    {Floor, "Floor"},    {Ceil, "Ceil"},
                                                    {Round, "Round"},    {Add, "Add"},
                                                    {Subtract, "Sub"},   {Multiply, "Mul"},
                                                    {Divide, "Div"},     {Power, "Pow"},
                                                    {Max, "Max"},        {Min, "Min"},
                                                    {And, "BitwiseAnd"}, {Or, "BitwiseOr"},
                                                    {Xor, "BitwiseXor"}, {Equal, "Equal"},
                                                    {Less, "Less"},      {LessEqual, "LessOrEqual"}};
  return kNames.at(opcode);
}

/// The functions of Float32 that are an operator of the same meaning.
const std::map<std::string_view, std::string> kFunctions{
    {"relu", "Relu"},         {"sigmoid", "Sigmoid"}, {"hardswish", "HardSwish"}, {"softsign", "Softsign"},
    {"softplus", "Softplus"}, {"asin", "Asin"},       {"acos", "Acos"},           {"atan", "Atan"},
    {"sinh", "Sinh"},         {"cosh", "Cosh"},       {"asinh", "Asinh"},         {"acosh", "Acosh"},
    {"atanh", "Atanh"},       {"isnan", "IsNaN"},     {"isinf", "IsInf"},         {"determinant", "Det"}};

Tensor is_zero(const Tensor& x) { return equal(x, scalar_like(x, 0)); }

}  // namespace

Tensor OnnxExporter::instruction(Opcode opcode, Inputs operands, const Type& result) {
  const DType dtype = operands.back().dtype();
  if (is_complex(dtype) || is_complex(result.dtype)) return on_complex(opcode, operands, result);
  if (opcode == Convert || opcode == Conj)
    return dtype == result.dtype ? operands[0]
                                 : emit("Cast", {operands[0]}, result, {{"to", element_code(result.dtype)}});
  if (opcode == Imag) return scalar_like(operands[0], 0);
  if (opcode == NotEqual) return emit("Not", {instruction(Equal, operands, result)}, result);
  if (opcode == Select) {
    const DType wide = computed(dtype);
    return cast(
        emit("Where", {operands[0], cast(operands[1], wide), cast(operands[2], wide)}, {wide, result.shape}),
        dtype);
  }
  if (dtype == DType::Bool) return on_bools(opcode, operands, result);
  return is_integer(dtype) ? on_integers(opcode, operands, result) : on_reals(opcode, operands, result);
}

Tensor OnnxExporter::on_bools(Opcode opcode, Inputs operands, const Type& result) {
  if (operands.size() == 1) return operands[0];
  const Tensors both{operands[0], operands[1]};
  if (opcode == And || opcode == Multiply || opcode == Min) return emit("And", both, result);
  if (opcode == Or || opcode == Add || opcode == Max) return emit("Or", both, result);
  if (opcode == Xor || opcode == Subtract) return emit("Xor", both, result);
  if (opcode == Equal) return emit("Equal", both, result);
  const Type wide{is_comparison(opcode) ? DType::Bool : DType::Int32, result.shape};
  return cast(on_integers(opcode, Tensors{cast(both[0], DType::Int32), cast(both[1], DType::Int32)}, wide),
              DType::Bool);
}

Tensor OnnxExporter::on_integers(Opcode opcode, Inputs operands, const Type& result) {
  if (opcode == Floor || opcode == Ceil || opcode == Trunc || opcode == Round) return operands[0];
  const Tensor& a = operands[0];
  const Tensor& b = operands.back();
  const Tensor zero = scalar_like(a, 0);
  if (opcode == Remainder) {
    const Tensor rest = a - on_integers(Divide, operands, result) * b;
    return b.is_concrete() && b.size() == 1 && Item(b).flag() ? rest : where(is_zero(b), zero, rest);
  }
  // Int64 would put the upper half of UInt64 out of order.
  const bool needs_order =
      opcode == Divide || opcode == Max || opcode == Min || opcode == Less || opcode == LessEqual;
  const auto apply = [&](const Tensors& given) {
    return a.dtype() == DType::UInt64 && needs_order ? emit(operator_for(opcode), given, result)
                                                     : emit_wide(operator_for(opcode), given, result);
  };
  if (opcode == Abs && is_unsigned_integer(a.dtype())) return a;
  if (opcode != Divide || (b.is_concrete() && b.size() == 1 && Item(b).flag()))
    return apply({operands.begin(), operands.end()});
  // A runtime may crash on a divisor of zero.
  return where(is_zero(b), zero, apply({a, where(is_zero(b), scalar_like(b, 1), b)}));
}

Tensor OnnxExporter::on_reals(Opcode opcode, Inputs operands, const Type& result) {
  const Tensor& x = operands[0];
  const Tensor one = scalar_like(x, 1);
  if (opcode == Trunc) return where(less(x, scalar_like(x, 0)), ceil(x), floor(x));
  if (opcode == Remainder) return emit("Mod", {x, operands[1]}, result, {{"fmod", 1}});
  // Near zero, these two would lose their digits to the 1.
  if (opcode == Expm1) {
    const Tensor t = tanh(x * 0.5);
    return where(less(abs(x), scalar_like(x, 0.5)), 2 * t / (1 - t), exp(x) - 1);
  }
  if (opcode == Log1p) {
    const Tensor u = x + 1;
    return where(equal(u, one), x, where(less(x, one), log(u) * (x / (u - 1)), log(u)));
  }
  // ONNX Runtime has it only in single precision.
  if (x.dtype() == DType::Float64 && opcode == Tan) return sin(x) / cos(x);
  return emit_wide(operator_for(opcode), {operands.begin(), operands.end()}, result);
}

Tensor OnnxExporter::spell_function(const Primitive& primitive, Inputs inputs, const Type& result) {
  const std::string_view name = primitive.name();
  if (inputs.empty()) return {};
  const Tensor& x = inputs[0];
  if (x.dtype() == DType::Float32) {
    if (const auto known = kFunctions.find(name); known != kFunctions.end())
      return emit(known->second, {x}, result);
    if (name == "relu6") return emit("Clip", {x, scalar_like(x, 0), scalar_like(x, 6)}, result);
    if (name == "hardsigmoid") return emit("HardSigmoid", {x}, result, {{"alpha", 1.0 / 6}, {"beta", 0.5}});
    if (name == "silu") return x * sigmoid(x);
  }
  if (name == "logical_not" && x.dtype() == DType::Bool) return emit("Not", {x}, result);
  if (name == "log2") return log(x) * std::numbers::log2e;
  if (name == "log10") return log(x) * std::numbers::log10e;
  if (name == "erfc") return 1 - erf(x);
  if (name == "population_count") {
    Tensor total = scalar_like(x, 0);
    for (int bit = 0; bit < 64; ++bit)
      total = total + bitwise_and(right_shift(x, scalar_like(x, bit)), scalar_like(x, 1));
    return total;
  }
  if (name != "left_shift" && name != "right_shift") return {};
  // BitShift takes no sign, so a negative number is shifted right as its complement.
  const bool is_left = name == "left_shift";
  const Tensor count = cast(inputs[1], DType::UInt64);
  const Tensor flips = is_left ? scalar_like(x, 0) : -cast(less(x, scalar_like(x, 0)), x.dtype());
  const Tensor moved =
      emit("BitShift", {cast(bitwise_xor(x, flips), DType::UInt64), count}, {DType::UInt64, result.shape},
           {{"direction", std::string(is_left ? "LEFT" : "RIGHT")}});
  return bitwise_xor(where(less(count, scalar_like(count, 64)), cast(moved, x.dtype()), scalar_like(x, 0)),
                     flips);
}

}  // namespace ascus::io::onnx
