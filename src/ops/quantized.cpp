#include "ops/quantized.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/error.h"
#include "core/interpreter.h"
#include "ops/assembly.h"
#include "ops/composite.h"
#include "ops/creation.h"
#include "ops/dot.h"
#include "ops/elementwise.h"
#include "ops/reduce.h"
#include "ops/view.h"

namespace ascus {
namespace {

constexpr double kHighest = std::numeric_limits<std::uint8_t>::max();
constexpr double kSmallestScale = std::numeric_limits<float>::min();

Tensor clamped(const Tensor& x, double low, double high) {
  return minimum(maximum(x, scalar_like(x, low)), scalar_like(x, high));
}

/// As Float32.
Tensor integers_of(const Tensor& x, const Grid& grid) {
  const Tensor steps = round(x * (1 / grid.scale));
  return clamped(grid.zero == 0 ? steps : steps + static_cast<double>(grid.zero), 0, kHighest);
}

/// A vector, shaped to broadcast along `axis` of a tensor of this rank.
Tensor along(const Tensor& vector, std::int64_t axis, std::int64_t rank) {
  Shape shape(rank - axis, 1);
  shape[0] = vector.dim(0);
  return reshape(vector, shape);
}

Axes axes_after_first(const Tensor& x) { return all_axes(x.shape().size()).slice(1, x.shape().size()); }

void check_weight(const Tensor& integers, const Tensor& scales) {
  if (integers.dtype() != DType::Int8 || integers.rank() == 0 ||
      scales.type() != Type{DType::Float32, {integers.dim(0)}}) {
    throw TypeError("a quantized weight is Int8, with a Float32 scale for each row, but got {} and {}",
                    integers.type(), scales.type());
  }
}

}  // namespace

Grid Grid::covering(double low, double high) {
  if (!std::isfinite(low) || !std::isfinite(high))
    throw ValueError("cannot quantize values from {} to {}", low, high);
  low = std::min(low, 0.0);
  const auto scale = static_cast<float>(std::max((std::max(high, 0.0) - low) / kHighest, kSmallestScale));
  return {scale, std::llround(-low / scale)};
}

Tensor fake_quantize(const Tensor& x, const Tensor& scale, const Tensor& zero, std::int64_t low,
                     std::int64_t high) {
  require_floating(x, "fake_quantize");
  const auto steps = [](Inputs in) { return round(widen(in[0]) / in[1]) + in[2]; };
  const auto bounded = [=](const Tensor& q) {
    return clamped(q, static_cast<double>(low), static_cast<double>(high));
  };
  const DType computed = compute_type(x.dtype());
  return composite(
      "fake_quantize", {{"low", low}, {"high", high}},
      Tensors{x, cast(scale, computed), cast(zero, computed)},
      [=](Inputs in) -> Tensors { return {cast((bounded(steps(in)) - in[2]) * in[1], in[0].dtype())}; },
      [=](const Backward& b) -> Tensors {
        const Tensor q = steps(b.inputs);
        return {where(equal(q, bounded(q)), b.cotangent(), scalar_like(b.cotangent(), 0)), {}, {}};
      })[0];
}

Tensors quantize_weight(const Tensor& weight, std::int64_t peak) {
  const Tensor largest = amax(abs(weight), axes_after_first(weight));
  const Tensor scales = maximum(largest / static_cast<double>(peak), scalar_like(largest, kSmallestScale));
  return {cast(round(weight / along(scales, 0, weight.rank())), DType::Int8), scales};
}

Tensor dequantize_weight(const Tensor& integers, const Tensor& scales) {
  check_weight(integers, scales);
  return composite("dequantize_weight", {}, Tensors{integers, scales}, [](Inputs in) -> Tensors {
    return {cast(in[0], DType::Float32) * along(in[1], 0, in[0].rank())};
  })[0];
}

Tensor quantized_product(const Tensor& x, const Tensor& integers, const Tensor& scales, const Grid& grid,
                         const Sliding& sliding, bool is_narrow) {
  check_weight(integers, scales);
  if (x.dtype() != DType::Float32 || x.rank() < 2 || x.rank() != integers.rank() ||
      x.dim(1) != integers.dim(1))
    throw ValueError("the quantized weight {} does not fit the input {}", integers.type(), x.type());
  if (!(grid.scale > 0) || grid.zero < 0 || static_cast<double>(grid.zero) > kHighest)
    throw ValueError("no grid has the scale {} and the zero {}", grid.scale, grid.zero);
  if (x.rank() > 2) sliding.positions(x.type(), spatial_axes(integers.shape()), "conv");
  return apply<QuantizedProduct>({x, integers, scales}, grid, sliding, is_narrow);
}

Attributes QuantizedProduct::attributes() const {
  Attributes all = sliding.attributes();
  all.append(Attributes{{"scale", grid.scale}, {"zero", grid.zero}, {"is_narrow", is_narrow}});
  return all;
}

Tensors QuantizedProduct::decompose(Inputs inputs) const {
  const bool is_dense = inputs[0].rank() == 2;
  Tensor images = cast(integers_of(inputs[0], grid), DType::UInt8);
  Tensor weight = inputs[1];
  Sliding how = sliding;
  if (is_dense) {
    // Each row is a pixel of one image.
    images = expand_dims(swapaxes(images, 0, 1), 0);
    weight = expand_dims(weight, 2);
    how = {{1}, {1}, {0}, {0}};
  } else if (const Ints none(how.strides.size(), 0);
             grid.zero != 0 && (how.pad_before != none || how.pad_after != none)) {
    // The padding must be the integer that stands for zero.
    const auto of_all_axes = [&](Ints& widths) {
      Ints all{0, 0};
      all.append(std::exchange(widths, none));
      return all;
    };
    images = pad(images, of_all_axes(how.pad_before), of_all_axes(how.pad_after), grid.zero);
  }
  Tensor sums = apply<IntegerConv>({images, weight}, how, is_narrow);
  if (is_dense) sums = swapaxes(squeeze(sums, {0}), 0, 1);
  if (grid.zero != 0) {
    const Tensor totals = sum(cast(weight, DType::Float32), axes_after_first(weight));
    sums = sums - along(totals * static_cast<double>(grid.zero), 1, sums.rank());
  }
  return {sums * along(inputs[2] * grid.scale, 1, sums.rank())};
}

Tensor QuantizedProduct::emulate(Inputs inputs) const {
  const Tensor rounded = (integers_of(inputs[0], grid) - static_cast<double>(grid.zero)) * grid.scale;
  const Tensor weight = dequantize_weight(inputs[1], inputs[2]);
  return rounded.rank() == 2 ? dense(rounded, weight) : conv(rounded, weight, sliding);
}

Tensors QuantizedProduct::vjp(const Backward& backward) const {
  const Tensor& x = backward.inputs[0];
  const Tensor& g = backward.cotangent();
  Tensors gradients(3);
  if (backward.wanted[0]) {
    const Tensor weight = dequantize_weight(backward.inputs[1], backward.inputs[2]);
    gradients[0] =
        x.rank() == 2 ? matmul(g, weight) : conv_transpose(g, weight, spatial_axes(x.shape()), sliding);
  }
  if (backward.wanted[2]) {
    Axes others = all_axes(x.shape().size());
    others.erase_at(1);
    gradients[2] = sum(g * emulate(backward.inputs), others) / backward.inputs[2];
  }
  return gradients;
}

Attributes IntegerConv::attributes() const {
  Attributes all = sliding.attributes();
  all.push_back({"is_narrow", is_narrow});
  return all;
}

Tensors IntegerConv::decompose(Inputs inputs) const {
  return {conv(cast(inputs[0], DType::Float32), cast(inputs[1], DType::Float32), sliding)};
}

}  // namespace ascus
