#include "ops/interpolation.h"

#include "core/error.h"
#include "core/interpreter.h"
#include "ops/assembly.h"
#include "ops/batching.h"
#include "ops/composite.h"
#include "ops/creation.h"
#include "ops/elementwise.h"
#include "ops/reduce.h"

namespace ascus {

Tensors Interpolate::vjp(const Backward& backward) const {
  const Tensor& images = backward.inputs[1];
  const Tensor& points = backward.inputs[2];
  Tensors gradients(3);
  if (backward.wanted[0]) {
    gradients[0] = apply<Interpolate>({backward.cotangent(), images, points}, backward.inputs[0].shape(),
                                      slopes, !transposed);
  }
  if (!backward.wanted[2]) return gradients;
  const Tensor& pixels = transposed ? backward.cotangent() : backward.inputs[0];
  const Tensor& samples = transposed ? backward.inputs[0] : backward.cotangent();
  Tensors by_axis;
  for (std::int64_t axis = 0; axis < pixels.rank() - 2; ++axis) {
    const std::int64_t bit = std::int64_t{1} << axis;
    const Tensor slope = (slopes & bit) != 0 ? zeros_like(samples)
                                             : apply<Interpolate>({pixels, images, points}, samples.shape(),
                                                                  slopes | bit, false);
    by_axis.push_back(sum(samples * slope, {1}));
  }
  gradients[2] = cast(stack(by_axis, 2), DType::Float64);
  return gradients;
}

Tensors Interpolate::batch(const Batch& batch) const {
  // Each item's images follow those of the one before.
  const Tensors operands = all_mapped(batch);
  const Tensor count = size_as_scalar(transposed ? shape[0] : operands[0].dim(1), DType::Int64);
  const Tensor& own = operands[1];
  const Tensor exists = logical_and(greater_equal(own, scalar_like(own, 0)), less(own, count));
  const Tensor images = where(exists, own + expand_dims(iota(batch.size), 1) * count, scalar_like(own, -1));
  Shape whole = shape;
  whole[0] *= batch.size;
  const Tensor result =
      apply<Interpolate>({merge_axes(operands[0], 0), merge_axes(images, 0), merge_axes(operands[2], 0)},
                         whole, slopes, transposed);
  return {unmerge_axis(result, 0, batch.size, shape[0])};
}

Tensor interpolate(const Tensor& x, const Tensor& images, const Tensor& points) {
  require_floating(x, "interpolate");
  if (x.rank() < 3 || x.rank() > 5 || points.rank() != 3 || points.dim(2) != x.rank() - 2 ||
      images.shape() != Shape{points.dim(0)}) {
    throw ValueError("interpolate: cannot read {} at the points {} of the images {}", x.type(), points.type(),
                     images.type());
  }
  const Type result{x.dtype(), {points.dim(0), x.dim(1), points.dim(1)}};
  check_addressable(result);
  return cast(apply<Interpolate>({widen(x), cast(images, DType::Int64), cast(points, DType::Float64)},
                                 result.shape, 0, false),
              x.dtype());
}

}  // namespace ascus
