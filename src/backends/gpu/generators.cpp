#include <cmath>

#include "backends/gpu/kernels.h"
#include "backends/gpu/source.h"
#include "core/error.h"
#include "core/strides.h"
#include "kernel/layouts.h"

// The primitives that make numbers from nothing but their positions.

namespace ascus::gpu {
namespace {

constexpr const char* kUniformFloats =
    "for (int j = 0; j < 4; ++j) values[j] = (f32)(i32)(block.word[j] >> 8) * 0x1p-24f;";
constexpr const char* kUniformDoubles = R"(for (int j = 0; j < 2; ++j)
      values[j] = (f64)(((u64)block.word[2 * j] << 32 | block.word[2 * j + 1]) >> 11) * 0x1p-53;)";

// Box and Muller's transform.
constexpr const char* kNormalFloats = R"(for (int j = 0; j < 4; j += 2) {
      const f32 radius = sqrt(-2.0f * log_of_chance(1.0f - values[j])), angle = 6.28318531f * values[j + 1];
      values[j] = radius * shifted_sine(angle, 1);
      values[j + 1] = radius * shifted_sine(angle, 0);
    })";
constexpr const char* kNormalDoubles = R"(
    const f64 radius = sqrt(-2 * log(1 - values[0])), angle = 6.283185307179586 * values[1];
    values[0] = radius * cos(angle);
    values[1] = radius * sin(angle);)";

/// Each thread works out a whole block, and keeps one number of it.
KernelPtr slice_of_stream(Source& source, const Shape& shape, const Placement& part) {
  std::string position = text("(i64){}", part.offset);
  const Strides own = contiguous_strides(shape);
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    position += text(" + (i64)i / {} % {} * {}", own[axis], std::int64_t{shape[axis]}, part.strides[axis]);
  source.define("position", position);
  return source.for_each(element_count(shape), R"(
  FOR_EACH(i, count) {
    const i64 position = $position;
    const Words block = philox(key[0], key[1], position / $per_block);
    $type values[$per_block];
    $draw
    $transform
    out[i] = values[position % $per_block];
  })");
}

}  // namespace

KernelPtr lower(const Random& primitive, Lowering& lowering) {
  const bool is_normal = primitive.distribution == Distribution::Normal;
  if (is_normal && (std::isfinite(primitive.low) || std::isfinite(primitive.high))) throw Unsupported();
  require_layout(lowering, contiguous_strides);
  const bool is_single = primitive.type.dtype == DType::Float32;
  const std::int64_t count = element_count(primitive.type.shape);
  const std::int64_t per_block = is_single ? 4 : 2;
  Source source(0);
  source.input("key", DType::UInt64, 2);
  source.output("out", lowering.outputs[0]);
  source.count("count", count);
  source.define("type", storage_type(primitive.type.dtype));
  source.define("per_block", std::to_string(per_block));
  source.define("draw", is_single ? kUniformFloats : kUniformDoubles);
  const char* const transform = is_single ? kNormalFloats : kNormalDoubles;
  source.define("transform", is_normal ? transform : "");
  if (primitive.part) return slice_of_stream(source, primitive.type.shape, *primitive.part);
  return source.for_each(ceil_div(count, per_block), R"(
  FOR_EACH(i, (count + $per_block - 1) / $per_block) {
    const Words block = philox(key[0], key[1], i);
    $type values[$per_block];
    $draw
    $transform
    for (int j = 0; j < $per_block; ++j) {
      if (i * $per_block + j < count) out[i * $per_block + j] = values[j];
    }
  })");
}

KernelPtr lower(const Iota& primitive, Lowering& lowering) {
  lowering.outputs[0].strides = {1};
  Source source(0);
  source.output("out", lowering.outputs[0]);
  source.count("count", primitive.count);
  return source.for_each(primitive.count, "  FOR_EACH(i, count) out[i] = i;");
}

}  // namespace ascus::gpu
