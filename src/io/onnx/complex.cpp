#include <array>

#include "core/error.h"
#include "io/onnx/onnx_exporter.h"
#include "ops/assembly.h"
#include "ops/creation.h"
#include "ops/dot.h"
#include "ops/elementary.h"
#include "ops/elementwise.h"
#include "ops/fourier.h"
#include "ops/gather_family.h"
#include "ops/reduce.h"
#include "ops/scan.h"

namespace ascus::io::onnx {
namespace {

/// Whether it acts on the real parts of its complex operands as on their imaginary parts, and mixes neither.
bool is_linear(const Primitive& primitive, Inputs inputs) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"concatenate", "gather", "scatter", "scatter_add", "update_slice", "sum"});
  return primitive.as_view() != nullptr || std::ranges::count(kNames, primitive.name()) > 0 ||
         (primitive.name() == "recurrence" && inputs.size() == 1);
}

}  // namespace

Tensor OnnxExporter::join(const Tensor& real_part, const Tensor& imaginary_part) {
  const Shape shape = broadcast_shapes(real_part.shape(), imaginary_part.shape()).value_or(real_part.shape());
  const DType dtype = real_part.dtype() == DType::Float64 ? DType::Complex128 : DType::Complex64;
  Tensor z = lacking("a complex result", {{dtype, shape}})[0];
  parts_[z.symbol().index] = {broadcast_to(real_part, shape), broadcast_to(imaginary_part, shape)};
  return z;
}

std::pair<Tensor, Tensor> OnnxExporter::parts_of(const Tensor& z) {
  if (!is_complex(z.dtype())) return {z, zeros_like(z)};
  if (z.is_concrete()) {
    const Suspend suspend;
    return {real(z), imag(z)};
  }
  if (const auto known = parts_.find(z.symbol().index); known != parts_.end()) return known->second;
  const Node& source = *producer(z);
  const Tensor part = lacking(source.is_input() ? "a complex input" : source.as<Operator>()->lack,
                              {{real_type(z.dtype()), z.shape()}})[0];
  return {part, part};
}

Tensors OnnxExporter::spell_complex(const Primitive& primitive, Inputs inputs, const Types& results) {
  if (primitive.name() == "fourier") return {spell_fourier(primitive, inputs[0], results[0])};
  if (primitive.name() == "complex") return {join(parts_of(inputs[0]).first, parts_of(inputs[1]).first)};
  if (primitive.name() == "dot") {
    const auto [a, b] = parts_of(inputs[0]);
    const auto [c, d] = parts_of(inputs[1]);
    const auto times = [&](const Tensor& x, const Tensor& y) {
      return ascus::bind(primitive, Tensors{x, y})[0];
    };
    return {join(times(a, c) - times(b, d), times(a, d) + times(b, c))};
  }
  if (!is_linear(primitive, inputs)) return {};
  std::array<Tensors, 2> halves;
  for (const Tensor& input : inputs) {
    const auto [first, second] = is_complex(input.dtype()) ? parts_of(input) : std::pair(input, input);
    halves[0].push_back(first);
    halves[1].push_back(second);
  }
  for (Tensors& half : halves) half = ascus::bind(primitive, half);
  Tensors joined;
  for (std::size_t i = 0; i < results.size(); ++i) joined.push_back(join(halves[0][i], halves[1][i]));
  return joined;
}

Tensor OnnxExporter::on_complex(Opcode opcode, Inputs operands, const Type& result) {
  using enum Opcode;
  const auto [a, b] = parts_of(operands[opcode == Select ? 1 : 0]);
  const auto [c, d] = parts_of(operands.back());
  const DType part = real_type(result.dtype);
  switch (opcode) {
    case Convert:
      if (result.dtype == DType::Bool) return logical_or(cast(a, part), cast(b, part));
      return is_complex(result.dtype) ? join(cast(a, part), cast(b, part)) : cast(a, part);
    case Imag:
      return is_complex(result.dtype) ? join(b, zeros_like(b)) : b;
    case Abs:
      return cast(hypot(a, b), result.dtype);
    case Negate:
      return join(-a, -b);
    case Conj:
      return join(a, -b);
    case Exp:
      return join(exp(a) * cos(b), exp(a) * sin(b));
    case Log:
      return join(log(hypot(a, b)), atan2(b, a));
    case Add:
      return join(a + c, b + d);
    case Subtract:
      return join(a - c, b - d);
    case Multiply:
      return join(a * c - b * d, a * d + b * c);
    case Divide:
      return join((a * c + b * d) / (c * c + d * d), (b * c - a * d) / (c * c + d * d));
    case Equal:
      return logical_and(equal(a, c), equal(b, d));
    case NotEqual:
      return logical_or(not_equal(a, c), not_equal(b, d));
    case Select:
      return join(where(operands[0], a, c), where(operands[0], b, d));
    default:
      return lacking(text("'{}' of complex numbers", opcode), {result})[0];
  }
}

Tensor OnnxExporter::spell_fourier(const Primitive& primitive, const Tensor& x, const Type& result) {
  const auto& transform = dynamic_cast<const Fourier&>(primitive);
  const std::int64_t axis = transform.axis;
  // With the sign of the imaginary part turned before and after, a transform is its inverse.
  const double sign = transform.inverse ? -1 : 1;
  const auto [a, b] = parts_of(x);
  // The operator wants an axis before the signal's, and the two parts in one after it.
  const Tensor signal = expand_dims(stack(Tensors{a, b * sign}, -1), 0);
  Type spectrum = signal.type();
  spectrum.shape[axis + 1] = transform.length;
  const Tensor whole = emit("DFT", {signal, size(transform.length)}, spectrum, {{"axis", axis + 1}});
  const Tensors parts =
      unstack(narrow(squeeze(whole, {0}), axis, 0, result.shape[axis]) * transform.scale, -1);
  return is_complex(result.dtype) ? join(parts[0], parts[1] * sign) : parts[0];
}

}  // namespace ascus::io::onnx
