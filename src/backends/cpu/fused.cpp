#include "backends/cpu/conversions.h"
#include "backends/cpu/instructions.h"
#include "backends/cpu/integer_loops.h"
#include "backends/cpu/kernels.h"
#include "backends/cpu/tile_kernel.h"
#include "core/strides.h"
#include "core/threads.h"

namespace ascus::cpu {
namespace {

/// The copy of one element to gapless memory, which needs no registers. Null for any other copy.
KernelPtr filler(const Operand& from, const Operand& to) {
  const Shape& shape = to.type.shape;
  if (from.type.dtype != to.type.dtype || !is_dense(shape, to.strides) ||
      !same_strides(from.type.shape, from.strides, Strides(from.strides.size(), 0))) {
    return nullptr;
  }
  return make_kernel([fill = run_filler(to.type.dtype), count = std::int64_t{element_count(shape)},
                      item = itemsize(to.type.dtype)](std::byte* const* operands, std::byte* /*scratch*/) {
    // A plain store is several times quicker than the elements that a grain is reckoned in.
    parallel_for(count, 4 * grain_for(0), [&](std::int64_t first, std::int64_t last) {
      fill(operands[0], operands[1] + first * item, last - first);
    });
  });
}

bool is_copy(const Fused& kernel, const Lowering& lowering) {
  return lowering.inputs.size() == 1 && kernel.outputs.size() == 1 && !kernel.outputs[0].fold &&
         kernel.program.instructions()[kernel.outputs[0].value].opcode == Opcode::Input;
}

/// A cast of gapless memory to or from the lanes of a narrow dtype, in one pass. Null for any other kernel.
KernelPtr direct_cast(const Fused& kernel, const Lowering& lowering) {
  if (lowering.inputs.size() != 1 || kernel.outputs.size() != 1 || kernel.outputs[0].fold) return nullptr;
  const auto& instructions = kernel.program.instructions();
  const Instruction& last = instructions[kernel.outputs[0].value];
  const auto& [from, strides] = lowering.inputs[0];
  const Operand& to = lowering.outputs[0];
  const bool narrows = lane_type(to.type.dtype) == from.dtype;
  if (last.opcode != Opcode::Convert || instructions[last.operands[0]].opcode != Opcode::Input ||
      (!narrows && lane_type(from.dtype) != to.type.dtype) || from.shape != to.type.shape ||
      !is_dense(from.shape, strides) || !same_strides(from.shape, strides, to.strides)) {
    return nullptr;
  }
  return make_kernel([convert = narrows ? run_storer(to.type.dtype) : run_loader(from.dtype),
                      count = std::int64_t{element_count(from.shape)}, read = itemsize(from.dtype),
                      written = itemsize(to.type.dtype)](std::byte* const* operands, std::byte* /*scratch*/) {
    parallel_for(count, 2 * grain_for(0), [&](std::int64_t first, std::int64_t end) {
      convert(operands[0] + first * read, operands[1] + first * written, end - first);
    });
  });
}

}  // namespace

KernelPtr lower(const Fused& primitive, Lowering& lowering) {
  const Axes order = lay_out(primitive, lowering);
  if (is_copy(primitive, lowering)) {
    if (KernelPtr fill = filler(lowering.inputs[0], lowering.outputs[0])) return fill;
  }
  if (KernelPtr kernel = direct_cast(primitive, lowering)) return kernel;
  if (KernelPtr kernel = lower_integer_loop(primitive, lowering)) return kernel;
  return std::make_shared<TileKernel>(primitive, lowering, order);
}

KernelPtr copier(const Operand& from, const Operand& to) {
  if (KernelPtr fill = filler(from, to)) return fill;
  Fused copy;
  copy.domain = to.type.shape;
  copy.outputs.push_back({copy.program.input(0, from.type.dtype).index, to.type, std::nullopt});
  return std::make_shared<TileKernel>(copy, Lowering{{from}, {to}}, order_of(copy.domain, to.strides));
}

}  // namespace ascus::cpu
