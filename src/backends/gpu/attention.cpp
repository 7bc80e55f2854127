#include "backends/gpu/gpu.h"
#include "backends/gpu/kernels.h"
#include "core/strides.h"
#include "kernel/layouts.h"

// Attention on a driver's own kernel. That keeps one number for each row, the log-sum-exp, where the
// primitive has two: a peak, and the reciprocal of the total relative to that.

namespace ascus::gpu {
namespace {

using enum Attention::Position;

/// Without a mask, the operands of attention. Its gradient has three more.
constexpr std::size_t kOperands = kMask;

Type with_one_batch_axis(const Type& type) {
  const std::size_t batch_rank = type.shape.size() - 2;
  return {type.dtype,
          {element_count(type.shape.slice(0, batch_rank)), type.shape[batch_rank], type.shape.back()}};
}

KernelPtr from_driver(const Type& query, const Type& value, bool is_gradient) {
  return gpu().driver().attend(with_one_batch_axis(query), with_one_batch_axis(value), is_gradient,
                               gpu().settings);
}

/// One number for each row, `step` apart.
Operand column(const Type& query, std::int64_t step) {
  return {{DType::Float32, {element_count(query.shape) / query.shape.back()}}, {step}};
}

}  // namespace

bool has_attention_kernel(Inputs inputs, bool is_gradient) {
  return inputs.size() == kOperands + (is_gradient ? 3 : 0) && is_half(inputs[kQuery].dtype()) &&
         inputs[kQuery].size() > 0 && inputs[kValue].size() > 0 &&
         from_driver(inputs[kQuery].type(), inputs[kValue].type(), is_gradient) != nullptr;
}

KernelPtr lower(const Attention& /*primitive*/, Lowering& lowering) {
  require_layout(lowering, contiguous_strides);
  const Type& query = lowering.inputs[kQuery].type;
  auto sequence = std::make_shared<Sequence>();
  const Sequence::Place logarithms = sequence->temporary(column(query, 1).type);
  const Sequence::Place statistics = kOperands + 1;
  sequence->add(from_driver(query, lowering.inputs[kValue].type, false), {0, 1, 2, 3, kOperands, logarithms});
  sequence->copy(column(query, 1), logarithms, column(query, 2), statistics);
  sequence->add(filler(column(query, 2), 1), {statistics + itemsize(DType::Float32)});
  return sequence;
}

KernelPtr lower(const AttentionGradient& /*primitive*/, Lowering& lowering) {
  require_layout(lowering, contiguous_strides);
  const Type& query = lowering.inputs[kQuery].type;
  Fused join;
  join.domain = column(query, 1).type.shape;
  const Scalar peak = join.program.input(0, DType::Float32);
  const Scalar logarithm = peak - emit(Opcode::Log, join.program.input(1, DType::Float32));
  join.outputs.push_back({logarithm.index, column(query, 1).type, std::nullopt});
  auto sequence = std::make_shared<Sequence>();
  const Sequence::Place logarithms = sequence->temporary(column(query, 1).type);
  const Sequence::Place statistics = kOperands + 1;
  sequence->add(fused_kernel(join, {{column(query, 2), column(query, 2)}, {column(query, 1)}}, {0}),
                {statistics, statistics + itemsize(DType::Float32), logarithms});
  sequence->add(from_driver(query, lowering.inputs[kValue].type, true),
                {0, 1, 2, 3, 4, logarithms, 6, 7, 8, 9});
  return sequence;
}

}  // namespace ascus::gpu
