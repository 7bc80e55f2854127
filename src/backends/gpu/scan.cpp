#include "backends/gpu/expressions.h"
#include "backends/gpu/gpu.h"
#include "backends/gpu/kernels.h"
#include "backends/gpu/lines.h"
#include "core/strides.h"
#include "kernel/layouts.h"

namespace ascus::gpu {

KernelPtr lower(const Recurrence& primitive, Lowering& lowering) {
  require_layout(lowering, contiguous_strides);
  const Type& type = lowering.outputs[0].type;
  const Lines lines(type.shape, primitive.axis);
  const bool has_factors = lowering.inputs.size() == 2;
  const DType wide = accumulator_type(type.dtype);
  const auto sum = [&](const std::string& a, const std::string& b) {
    return applied(Opcode::Add, wide, a, b);
  };
  Source source(0);
  source.input("terms", lowering.inputs[0]);
  if (has_factors) source.input("factors", lowering.inputs[1]);
  source.output("out", lowering.outputs[0]);
  describe(source, lines);
  source.count("first", primitive.reverse ? (lines.length - 1) * lines.run : 0);
  source.count("stride", primitive.reverse ? -lines.run : lines.run);
  source.define("type", value_type(wide));
  source.define("term", converted("terms[at]", type.dtype, wide));
  source.define("result", converted("total", wide, type.dtype));

  // Regrouped products would meet infinities and zeros that the recurrence itself never multiplies.
  const Properties& device = gpu().properties();
  if (has_factors || lines.length < device.group_size || lines.run >= device.group_size) {
    const std::string scaled =
        text("const {} factor = {};\n      if (k > 0) total = {};", value_type(wide),
             converted("factors[at]", type.dtype, wide), applied(Opcode::Multiply, wide, "total", "factor"));
    source.define("scale", has_factors ? scaled : "");
    source.define("next", sum("total", "term"));
    source.define("zero", literal(wide, 0));
    return source.for_each(lines.count(), R"(
  FOR_EACH(line, lines) {
    $type total = $zero;
    for (idx k = 0, at = $start + first; k < length; ++k, at += stride) {
      const $type term = $term;
      $scale
      total = k > 0 ? $next : term;
      out[at] = $result;
    }
  })");
  }
  // A group scans one tile of its line after another, by Hillis and Steele's doubling.
  source.define("zero", literal(wide, 0));
  source.define("with_earlier", sum("earlier", "tile[LANE]"));
  source.define("with_carry", sum("carry", "tile[LANE]"));
  source.define("next_carry", sum("carry", "tile[GROUP - 1]"));
  return source.in_groups(lines.count(), R"(
  SHARED $type tile[GROUP];
  const idx line = GROUP_ID;
  $type carry = $zero;
  for (idx done = 0; done < length; done += GROUP) {
    const idx k = done + LANE, at = $start + first + k * stride;
    tile[LANE] = k < length ? $term : $zero;
    for (idx gap = 1; gap < GROUP; gap *= 2) {
      BARRIER;
      const $type earlier = tile[LANE >= gap ? LANE - gap : 0];
      BARRIER;
      if (LANE >= gap) tile[LANE] = $with_earlier;
    }
    BARRIER;
    const $type total = $with_carry;
    if (k < length) out[at] = $result;
    carry = $next_carry;
    BARRIER;
  })");
}

}  // namespace ascus::gpu
