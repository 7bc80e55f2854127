#include <bit>

#include "backends/gpu/expressions.h"
#include "backends/gpu/gpu.h"
#include "backends/gpu/kernels.h"
#include "backends/gpu/lines.h"
#include "core/strides.h"
#include "kernel/layouts.h"

namespace ascus::gpu {
namespace {

/// The source of a kernel that reads lines of `x`. `$merit` is greatest for the element `x[at]` that is the
/// most extreme, and for NaN.
Source seeking(const Lowering& lowering, std::int64_t axis, bool largest) {
  const Operand& x = lowering.inputs[0];
  Source source(element_count(x.type.shape));
  source.input("x", x);
  source.output("out", lowering.outputs[0]);
  describe(source, Lines(x.type.shape, axis));
  source.size("flip", largest ? 0 : -1);
  const std::string value = loaded(x.type.dtype, "x[at]");
  source.define("merit",
                text("({0} != {0} ? ~(u64)0 : {1} ^ (u64)(i64)flip)", value, sort_key(x.type.dtype, value)));
  return source;
}

}  // namespace

KernelPtr lower(const ArgSort& primitive, Lowering& lowering) {
  require_layout(lowering, contiguous_strides);
  const Operand& x = lowering.inputs[0];
  const Lines from(x.type.shape, primitive.axis);
  auto sequence = std::make_shared<Sequence>();
  const SortedLines sorted(*sequence, from.count(), from.length);

  Source keys(0);
  keys.input("x", x);
  keys.output("keys", DType::UInt64, sorted.count);
  keys.output("positions", DType::UInt32, sorted.count);
  describe(keys, from);
  keys.count("padded", sorted.padded);
  keys.count("flip", primitive.descending ? -1 : 0);
  keys.define("key", sort_key(x.type.dtype, loaded(x.type.dtype, "x[start + position * run]")));
  sequence->add(keys.for_each(sorted.count, R"(
  FOR_EACH(i, lines * padded) {
    const idx line = i / padded, position = i % padded, start = $start;
    keys[i] = position < length ? $key ^ (u64)(i64)flip : ~(u64)0;
    positions[i] = (u32)position;
  })"),
                {0, sorted.keys, sorted.positions});
  sorted.sort(*sequence);

  const Lines to(lowering.outputs[0].type.shape, primitive.axis);
  Source firsts(0);
  firsts.input("positions", DType::UInt32, sorted.count);
  firsts.output("out", lowering.outputs[0]);
  describe(firsts, to);
  firsts.count("padded", sorted.padded);
  sequence->add(firsts.for_each(to.count() * to.length, R"(
  FOR_EACH(i, lines * length) {
    const idx line = i / length, rank = i % length;
    out[$start + rank * run] = positions[line * padded + rank];
  })"),
                {sorted.positions, 1});
  return sequence;
}

KernelPtr lower(const FirstExtreme& primitive, Lowering& lowering) {
  require_layout(lowering, contiguous_strides);
  const Lines lines(lowering.inputs[0].type.shape, primitive.axis);
  const std::int64_t group = gpu().properties().group_size;
  // Lines that lie side by side are best read by neighbouring threads, if there are enough of them.
  const std::int64_t wanted = lines.run >= group ? 1 : std::clamp<std::int64_t>(lines.length / 4, 1, group);
  const auto lanes = static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(wanted));
  Source source = seeking(lowering, primitive.axis, primitive.largest);
  source.size("lanes", lanes);
  return source.in_groups(ceil_div(lines.count(), group / lanes), R"(
  SHARED u64 merits[GROUP];
  SHARED idx positions[GROUP];
  const idx lane = LANE % lanes, line = (idx)GROUP_ID * (GROUP / lanes) + LANE / lanes;
  u64 best = 0;
  idx position = lane;
  for (idx k = lane; line < lines && k < length; k += lanes) {
    const idx at = $start + k * run;
    const u64 merit = $merit;
    if (merit > best) { best = merit; position = k; }
  }
  merits[LANE] = best;
  positions[LANE] = position;
  for (idx gap = lanes / 2; gap > 0; gap /= 2) {
    BARRIER;
    const idx other = LANE + gap;
    if (lane < gap && (merits[other] > merits[LANE] ||
                       (merits[other] == merits[LANE] && positions[other] < positions[LANE]))) {
      merits[LANE] = merits[other];
      positions[LANE] = positions[other];
    }
  }
  if (lane == 0 && line < lines) out[line] = positions[LANE];)");
}

KernelPtr lower(const RunningExtreme& primitive, Lowering& lowering) {
  require_layout(lowering, contiguous_strides);
  const Lines lines(lowering.inputs[0].type.shape, primitive.axis);
  return seeking(lowering, primitive.axis, primitive.largest).for_each(lines.count(), R"(
  FOR_EACH(line, lines) {
    u64 best = 0;
    idx position = 0;
    for (idx k = 0, at = $start; k < length; ++k, at += run) {
      const u64 merit = $merit;
      if (merit >= best) { best = merit; position = k; }
      out[at] = position;
    }
  })");
}

KernelPtr lower(const SearchSorted& primitive, Lowering& lowering) {
  require_layout(lowering, contiguous_strides);
  const Type& values = lowering.inputs[1].type;
  const std::int64_t count = element_count(values.shape);
  Source source(0);
  source.input("sequence", lowering.inputs[0]);
  source.input("values", lowering.inputs[1]);
  source.output("out", lowering.outputs[0]);
  source.count("count", count);
  source.count("length", lowering.inputs[0].type.shape.back());
  source.count("per_row", values.shape.back());
  source.count("counts_equals", primitive.right ? 1 : 0);
  source.define("key", sort_key(values.dtype, loaded(values.dtype, "values[i]")));
  source.define("middle", sort_key(values.dtype, loaded(values.dtype, "sequence[row + low + left / 2]")));
  return source.for_each(count, R"(
  FOR_EACH(i, count) {
    const idx row = i / per_row * length;
    const u64 key = $key;
    idx low = 0;
    for (idx left = length; left > 0; left /= 2) {
      const u64 middle = $middle;
      if (middle < key || (counts_equals != 0 && middle == key)) low += left - left / 2;
    }
    out[i] = low;
  })");
}

}  // namespace ascus::gpu
