#include "ops/special_family.h"

#include "core/error.h"
#include "core/interpreter.h"
#include "ops/batching.h"
#include "ops/elementwise.h"

namespace ascus {
namespace {

DType working_type(DType dtype) {
  if (is_complex(dtype)) return DType::Complex128;
  if (is_inexact(dtype)) return compute_type(dtype);
  return dtype == DType::UInt64 ? dtype : DType::Int64;
}

}  // namespace

Tensors RoutineCall::vjp(const Backward& backward) const {
  Tensors gradients(backward.inputs.size());
  for (std::size_t i = 0; i < gradients.size(); ++i) {
    if (!backward.wanted[i]) continue;
    const Tensor local = slope({backward.inputs, backward.outputs[0], i});
    if (local) gradients[i] = backward.cotangent() * conj(local);
  }
  return gradients;
}

Tensors RoutineCall::batch(const Batch& batch) const { return ascus::bind(*this, all_mapped(batch)); }

DType common_dtype(std::string_view name, const Tensors& operands) {
  DType dtype = operands[0].dtype();
  for (const Tensor& operand : operands) dtype = promote(dtype, operand.dtype(), name);
  return dtype;
}

Tensor call_routine(Routine routine, std::string_view name, Tensors operands, Slope slope) {
  const DType dtype = common_dtype(name, operands);
  Shape shape = operands[0].shape();
  for (const Tensor& operand : operands) {
    std::optional<Shape> wider = broadcast_shapes(shape, operand.shape());
    if (!wider) throw ValueError("{}: cannot broadcast shape {} with {}", name, shape, operand.shape());
    shape = std::move(*wider);
  }
  for (Tensor& operand : operands) operand = broadcast_to(cast(operand, working_type(dtype)), shape);
  return cast(ascus::bind(*std::make_shared<RoutineCall>(routine, name, slope), operands)[0], dtype);
}

Tensor call_real_routine(Routine routine, std::string_view name, Tensors operands, Slope slope) {
  const DType dtype = common_dtype(name, operands);
  if (dtype == DType::String || is_complex(dtype))
    throw TypeError("{}: is not defined for {} tensors", name, dtype);
  for (Tensor& operand : operands) operand = cast(operand, is_inexact(dtype) ? dtype : DType::Float32);
  return call_routine(routine, name, std::move(operands), slope);
}

}  // namespace ascus
