#include "backends/gpu/kernels.h"
#include "core/strides.h"
#include "kernel/layouts.h"

// The primitives that are copies into boxes of their results.

namespace ascus::gpu {
namespace {

void copy_into_box(Sequence& sequence, const Lowering& lowering, std::size_t input, const Box& box) {
  const Operand& part = lowering.inputs[input];
  const Operand& whole = lowering.outputs[0];
  const Placement placement = box.place(whole.strides);
  sequence.copy(part, input, {part.type, placement.strides},
                Sequence::Place(lowering.inputs.size()) + placement.offset * itemsize(whole.type.dtype));
}

}  // namespace

KernelPtr lower(const UpdateSlice& primitive, Lowering& lowering) {
  const Operand& old = lowering.inputs[0];
  Operand& output = lowering.outputs[0];
  const Shape& shape = output.type.shape;
  output.strides = laid_out_like(shape, lowering.inputs[repeats_elements(shape, old.strides) ? 1 : 0]);
  auto sequence = std::make_shared<Sequence>();
  sequence->copy(old, 0, output, 2);
  copy_into_box(*sequence, lowering, 1, primitive.box);
  if (same_strides(shape, old.strides, output.strides)) sequence->allow_overwrite(0, 0);
  return sequence;
}

KernelPtr lower(const Concatenate& primitive, Lowering& lowering) {
  Operand& output = lowering.outputs[0];
  output.strides = laid_out_like(output.type.shape, lowering.inputs[0]);
  auto sequence = std::make_shared<Sequence>();
  Dim start = 0;
  for (std::size_t i = 0; i < lowering.inputs.size(); ++i) {
    Box box = Box::whole(lowering.inputs[i].type.shape);
    box.starts[primitive.axis] = std::exchange(start, start + box.sizes[primitive.axis]);
    copy_into_box(*sequence, lowering, i, box);
  }
  return sequence;
}

}  // namespace ascus::gpu
