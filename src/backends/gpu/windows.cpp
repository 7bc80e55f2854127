#include "backends/gpu/windows.h"

#include "backends/gpu/expressions.h"
#include "backends/gpu/kernels.h"
#include "core/strides.h"
#include "kernel/layouts.h"

namespace ascus::gpu {

void describe_windows(Source& source, const Shape& image, const Shape& positions, const Shape& window,
                      const Sliding& sliding) {
  constexpr std::size_t kAxes = 3;
  const auto declare = [&](std::string_view name, const Ints& values, std::int64_t if_absent) {
    for (std::size_t axis = 0, absent = kAxes - values.size(); axis < kAxes; ++axis)
      source.size(text("{}{}", name, axis), axis < absent ? if_absent : values[axis - absent]);
  };
  declare("extent", spatial_axes(image), 1);
  declare("places", spatial_axes(positions), 1);
  declare("width", window, 1);
  declare("stride", sliding.strides, 1);
  declare("dilation", sliding.dilations, 1);
  declare("pad", sliding.pad_before, 0);
  source.size("channels", image[1]);
  source.size("pixels", element_count(spatial_axes(image)));
  source.size("windows", element_count(spatial_axes(positions)));
  source.size("taps", element_count(window));
  source.define("locate_tap", R"(
    const idx x0 = window / places2 / places1 * stride0 - pad0 + tap / width2 / width1 * dilation0;
    const idx x1 = window / places2 % places1 * stride1 - pad1 + tap / width2 % width1 * dilation1;
    const idx x2 = window % places2 * stride2 - pad2 + tap % width2 * dilation2;
    const bool is_inside = x0 >= 0 && x0 < extent0 && x1 >= 0 && x1 < extent1 && x2 >= 0 && x2 < extent2;
    const idx pixel = is_inside ? (x0 * extent1 + x1) * extent2 + x2 : -1;)");
  std::string loops = R"(
    const idx x0 = pixel / extent2 / extent1 + pad0, x1 = pixel / extent2 % extent1 + pad1;
    const idx x2 = pixel % extent2 + pad2;)";
  for (std::size_t axis = 0; axis < kAxes; ++axis) {
    loops += text(R"(
    for (idx w{0} = x{0} > (width{0} - 1) * dilation{0} ? (x{0} - (width{0} - 1) * dilation{0} - 1) / stride{0} + 1 : 0;
         w{0} < places{0} && w{0} * stride{0} <= x{0}; ++w{0})
    if ((x{0} - w{0} * stride{0}) % dilation{0} == 0))",
                  axis);
  }
  // A loop of one turn, since that is how one statement declares names for the block that follows it.
  source.define("for_each_window", loops + R"(
    for (idx window = (w0 * places1 + w1) * places2 + w2, once = 1,
             tap = ((x0 - w0 * stride0) / dilation0 * width1 + (x1 - w1 * stride1) / dilation1) * width2 +
                   (x2 - w2 * stride2) / dilation2;
         once != 0; once = 0))");
}

KernelPtr lower(const MaxPool& primitive, Lowering& lowering) {
  require_layout(lowering, channels_last_strides);
  const Type& pooled = lowering.outputs[0].type;
  const std::int64_t count = element_count(pooled.shape);
  Source source(count * element_count(primitive.window));
  source.input("x", lowering.inputs[0]);
  source.output("maxima", lowering.outputs[0]);
  source.output("positions", lowering.outputs[1]);
  describe_windows(source, lowering.inputs[0].type.shape, pooled.shape, primitive.window, primitive.sliding);
  source.count("count", count);
  source.define("type", storage_type(pooled.dtype));
  source.define("lowest", identity_of(Opcode::Max, pooled.dtype));
  return source.for_each(count, R"(
  FOR_EACH(i, count) {
    const idx window = i / channels % windows, first = i / channels / windows * pixels * channels + i % channels;
    $type best = $lowest;
    idx position = -1;
    for (idx tap = 0; tap < taps; ++tap) {$locate_tap
      if (pixel < 0) continue;
      const $type candidate = x[first + pixel * channels];
      if (position < 0 || !(candidate <= best || best != best)) { best = candidate; position = pixel; }
    }
    maxima[i] = best;
    positions[i] = (i32)position;
  })");
}

KernelPtr lower(const Unpool& primitive, Lowering& lowering) {
  require_layout(lowering, channels_last_strides);
  const Type& image = lowering.outputs[0].type;
  const std::int64_t count = element_count(image.shape);
  Source source(count);
  source.input("values", lowering.inputs[0]);
  source.input("positions", lowering.inputs[1]);
  source.output("out", lowering.outputs[0]);
  describe_windows(source, image.shape, lowering.inputs[0].type.shape, primitive.pool.window,
                   primitive.pool.sliding);
  source.count("count", count);
  source.define("type", storage_type(image.dtype));
  return source.for_each(count, R"(
  FOR_EACH(i, count) {
    const idx pixel = i / channels % pixels, first = i / channels / pixels * windows * channels + i % channels;
    $type total = 0;$for_each_window {
      if (positions[first + window * channels] == pixel) total += values[first + window * channels];
    }
    out[i] = total;
  })");
}

}  // namespace ascus::gpu
