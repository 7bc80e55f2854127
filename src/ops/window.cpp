#include "ops/window.h"

#include <limits>

#include "core/error.h"
#include "core/interpreter.h"
#include "ops/batching.h"
#include "ops/creation.h"
#include "ops/elementwise.h"
#include "ops/gather.h"
#include "ops/window_family.h"
#include "ops/window_means.h"

namespace ascus {
namespace {

constexpr std::int64_t kLargestExtent = std::numeric_limits<std::int32_t>::max();

/// Images are independent, so the mapped axis joins the batch axis.
Tensors batch_as_images(const Primitive& primitive, const Batch& batch) {
  Tensors operands = all_mapped(batch);
  const Dim images = operands[0].dim(1);
  for (Tensor& operand : operands) operand = merge_axes(operand, 0);
  Tensors results = ascus::bind(primitive, operands);
  for (Tensor& result : results) result = unmerge_axis(result, 0, batch.size, images);
  return results;
}

Tensor flatten_spatial(const Tensor& x) {
  return reshape(x, {x.dim(0), x.dim(1), element_count(spatial_axes(x.shape()))});
}

/// The dtype in which a pool computes: Float64 holds every integer that images use.
DType pooled_type(const Tensor& x, std::string_view op) {
  if (is_floating(x.dtype())) return compute_type(x.dtype());
  if (is_integer(x.dtype()) && itemsize(x.dtype()) < 8) return DType::Float64;
  throw TypeError("{}: is not defined for {} tensors", op, x.dtype());
}

}  // namespace

Shape Sliding::positions(const Type& input, const Shape& window, std::string_view op) const {
  const std::size_t count = window.size();
  if (count < 1 || count > 3 || input.shape.size() != count + 2) {
    throw ValueError(
        "{}: a window of {} needs an input with {} axes (batch, channels, then 1 to 3 spatial), but got {}",
        op, window, count + 2, input);
  }
  const auto require = [&](std::string_view what, const Ints& values, Dim least) {
    const auto is_valid = [&](Dim value) { return value >= least && value <= kLargestExtent; };
    if (values.size() != count || !std::ranges::all_of(values, is_valid)) {
      throw ValueError("{}: the {} must be {} numbers of at least {} and below 2^31, but got {}", op, what,
                       count, least, values);
    }
  };
  require("window", window, 1);
  require("strides", strides, 1);
  require("dilations", dilations, 1);
  require("padding", pad_before, 0);
  require("padding", pad_after, 0);
  Shape result;
  for (std::size_t i = 0; i < count; ++i) {
    const Dim padded = input.shape[i + 2] + pad_before[i] + pad_after[i];
    const Dim span = (window[i] - 1) * dilations[i] + 1;
    if (span > padded) {
      throw ValueError(
          "{}: the window spans {} elements of axis {}, but {} has only {} there, padding included", op, span,
          i + 2, input, padded);
    }
    result.push_back((padded - span) / strides[i] + 1);
  }
  return result;
}

Attributes MaxPool::attributes() const {
  Attributes all{{"window", window}};
  all.append(sliding.attributes());
  return all;
}

Types MaxPool::infer(Inputs inputs) const {
  const Tensor& x = inputs[0];
  const Shape positions = sliding.positions(x.type(), window, name());
  const Shape shape = image_shape(x.dim(0), x.dim(1), positions);
  if (element_count(spatial_axes(x.shape())) > kLargestExtent) {
    throw ValueError("max_pool: each image of {} has more than {} pixels", x.type(), kLargestExtent);
  }
  return {{x.dtype(), shape}, {DType::Int32, shape}};
}

Tensors MaxPool::vjp(const Backward& backward) const {
  if (!backward.cotangent()) return Tensors(1);
  return {apply<Unpool>({backward.cotangent(), backward.outputs[1]}, *this,
                        spatial_axes(backward.inputs[0].shape()))};
}

Tensors MaxPool::batch(const Batch& batch) const { return batch_as_images(*this, batch); }

Attributes Unpool::attributes() const {
  Attributes all = pool.attributes();
  all.push_back({"spatial", spatial});
  return all;
}

Types Unpool::infer(Inputs inputs) const {
  return {{inputs[0].dtype(), image_shape(inputs[0].dim(0), inputs[0].dim(1), spatial)}};
}

Tensors Unpool::vjp(const Backward& backward) const {
  const Tensor& g = backward.cotangent();
  const Tensor& positions = backward.inputs[1];
  const Tensor picked =
      reshape(gather(flatten_spatial(g), flatten_spatial(positions), 2, 2), positions.shape());
  return {where(less(positions, scalar_like(positions, 0)), scalar_like(g, 0), picked), {}};
}

Tensors Unpool::batch(const Batch& batch) const { return batch_as_images(*this, batch); }

Tensor max_pool(const Tensor& x, const Shape& window, const Sliding& sliding) {
  return cast(apply<MaxPool>({cast(x, pooled_type(x, "max_pool"))}, window, sliding), x.dtype());
}

namespace {

Tensor window_means(const Tensor& x, const Shape& window, const Sliding& sliding, bool count_padding) {
  const DType computed = pooled_type(x, "avg_pool");
  sliding.positions(x.type(), window, "avg_pool");
  // A window's sum is a depthwise convolution with ones.
  const auto window_sums = [&](const Tensor& images) {
    const Tensor ones = constant({computed, image_shape(images.dim(1), 1, window)}, true);
    return conv(images, ones, sliding, std::max<Dim>(images.dim(1), 1));
  };
  const Tensor sums = window_sums(cast(x, computed));
  const Ints none(window.size(), 0);
  if (count_padding || (sliding.pad_before == none && sliding.pad_after == none)) {
    return cast(sums / static_cast<double>(element_count(window)), x.dtype());
  }
  return cast(sums / window_sums(constant({computed, image_shape(1, 1, spatial_axes(x.shape()))}, true)),
              x.dtype());
}

}  // namespace

Attributes WindowMeans::attributes() const {
  // In one list, because building six takes as long as pooling a small image.
  Shape sizes = window;
  for (const Ints* part : {&sliding.strides, &sliding.dilations, &sliding.pad_before, &sliding.pad_after}) {
    for (const std::int64_t size : *part) sizes.push_back(size);
  }
  return {{"window_and_sliding", std::move(sizes)}, {"counts_padding", counts_padding}};
}

Tensors WindowMeans::decompose(Inputs inputs) const {
  return {window_means(inputs[0], window, sliding, counts_padding)};
}

Tensor avg_pool(const Tensor& x, const Shape& window, const Sliding& sliding, bool count_padding) {
  if (is_followed(x)) return window_means(x, window, sliding, count_padding);
  sliding.positions(x.type(), window, "avg_pool");
  return apply<WindowMeans>({x}, window, sliding, count_padding);
}

}  // namespace ascus
