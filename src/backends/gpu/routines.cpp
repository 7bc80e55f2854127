#include "backends/gpu/gpu.h"
#include "backends/gpu/kernels.h"
#include "backends/gpu/walk.h"
#include "core/strides.h"

namespace ascus::gpu {
namespace {

/// The routine as C, in `a` and `b`; null unless both dialects have what it takes.
const char* expression_for(Routine routine) {
  // clang-format off
  switch (routine) {
    case Routine::Log2: return "log2(a)";
    case Routine::Log10: return "log10(a)";
    case Routine::Erfc: return "erfc(a)";
    case Routine::NextAfter: return "nextafter(a, b)";
    case Routine::JoinRealParts: return "make_c128(a.re, b.re)";
    case Routine::LeftShift: return "(u64)b < 64 ? (u64)a << b : 0";
    case Routine::RightShift: return "(u64)b < 64 ? a >> b : a >> 63 >> 1";
    default: return nullptr;
  }
  // clang-format on
}

}  // namespace

KernelPtr lower(const RoutineCall& primitive, Lowering& lowering) {
  const char* const expression = expression_for(primitive.routine);
  if (expression == nullptr) throw Unsupported();
  Operand& output = lowering.outputs[0];
  const Shape& shape = output.type.shape;
  output.strides = contiguous_strides(shape);
  Source source(element_count(shape));
  const bool is_binary = lowering.inputs.size() == 2;
  source.input("first", lowering.inputs[0]);
  if (is_binary) source.input("second", lowering.inputs[1]);
  source.output("out", output);
  const Walk walk(shape, all_axes(shape.size()),
                  {lowering.inputs[0].strides, lowering.inputs.back().strides});
  source.count("count", walk.count());
  source.define("offsets", walk.offsets(source, "i", "at", 2));
  source.define("type", storage_type(output.type.dtype));
  source.define("second", is_binary ? "second" : "first");
  source.define("expression", expression);
  return source.for_each(walk.count(), R"(
  FOR_EACH(i, count) {
$offsets    const $type a = first[at0], b = $second[at1];
    out[i] = $expression;
  })");
}

}  // namespace ascus::gpu
