#include "ops/gather.h"

#include <array>

#include "core/error.h"
#include "core/interpreter.h"
#include "ops/batching.h"
#include "ops/creation.h"
#include "ops/elementwise.h"
#include "ops/gather_family.h"
#include "ops/order.h"

namespace ascus {
namespace {

Indexing checked_indexing(const Tensor& x, const Tensor& indices, std::int64_t axis, std::int64_t batch_dims,
                          std::string_view op) {
  require_numbers(x, op);
  if (!is_integer(indices.dtype()))
    throw TypeError("{}: indices must be integers, but are {}", op, indices.type());
  const std::int64_t along = normalize_axis(axis, x.rank(), op);
  if (batch_dims < 0 || batch_dims > along || batch_dims > indices.rank() ||
      x.shape().slice(0, batch_dims) != indices.shape().slice(0, batch_dims)) {
    throw ValueError("{}: {} and the indices {} do not share {} batch axes before axis {}", op, x.type(),
                     indices.type(), batch_dims, along);
  }
  if (x.dim(along) == 0 && indices.size() > 0) {
    throw IndexError("{}: axis {} of {} has no elements to index", op, along, x.type());
  }
  return {along, batch_dims};
}

/// As for a product along an axis: zeros stay out of the division, and a lone other zero stays in as a
/// factor.
Tensors gradients_of_products(const Indexing& indexing, const Backward& backward) {
  const Tensor& g = backward.cotangent();
  const Tensor& indices = backward.inputs[1];
  const Tensor updates = conj(backward.inputs[2]);
  const auto combined = [&](const Tensor& parts, ScatterMode mode) {
    return apply<Scatter>(
        {constant({parts.dtype(), g.shape()}, mode == ScatterMode::Multiply), indices, parts}, indexing,
        mode);
  };
  const auto picked = [&](const Tensor& whole) { return apply<Gather>({whole, indices}, indexing); };
  const auto of_others = [&](const Tensor& parts) {
    return picked(combined(parts, ScatterMode::Add)) - parts;
  };
  const Tensor zero = scalar_like(g, 0);
  const Tensor one = scalar_like(g, 1);
  const Tensor is_zero = equal(updates, zero);
  const Tensor nonzeros = where(is_zero, one, updates);
  const Tensor other_zeros = of_others(cast(is_zero, DType::Int64));
  const auto are = [&](double count) { return equal(other_zeros, scalar_like(other_zeros, count)); };
  const Tensor factor = where(are(0), one, where(are(1), of_others(where(is_zero, updates, zero)), zero));
  const Tensor whole = picked(g * conj(backward.inputs[0]) * combined(nonzeros, ScatterMode::Multiply));
  return {g * combined(updates, ScatterMode::Multiply), {}, cast(whole / nonzeros * factor, g.dtype())};
}

/// Ties share the gradient equally.
Tensors gradients_of_extremes(const Scatter& scatter, const Backward& backward) {
  const Tensor& g = backward.cotangent();
  const Tensor& indices = backward.inputs[1];
  const auto picked = [&](const Tensor& whole) { return apply<Gather>({whole, indices}, scatter.indexing); };
  const auto wins = [](const Tensor& x, const Tensor& best) { return logical_or(equal(x, best), isnan(x)); };
  const Tensor result = ascus::bind(scatter, backward.inputs)[0];
  const Tensor stands = wins(backward.inputs[0], result);
  const Tensor enters = wins(backward.inputs[2], picked(result));
  const Tensor ties = apply<Scatter>({cast(stands, DType::Float32), indices, cast(enters, DType::Float32)},
                                     scatter.indexing, ScatterMode::Add);
  const Tensor share = cast(g / ties, g.dtype());
  return {where(stands, share, scalar_like(g, 0)), {}, where(enters, picked(share), scalar_like(g, 0))};
}

}  // namespace

Shape Indexing::picked(const Shape& shape, const Shape& indices) const {
  Shape result = shape.slice(0, axis);
  result.append(indices.begin() + batch_dims, indices.end());
  result.append(shape.begin() + axis + 1, shape.end());
  return result;
}

Types Gather::infer(Inputs inputs) const {
  return {{inputs[0].dtype(), indexing.picked(inputs[0].shape(), inputs[1].shape())}};
}

Tensors Gather::vjp(const Backward& backward) const {
  if (!backward.wanted[0]) return Tensors(2);
  const Tensor zeros = zeros_like(backward.inputs[0]);
  return {apply<Scatter>({zeros, backward.inputs[1], backward.cotangent()}, indexing, ScatterMode::Add), {}};
}

Tensors Gather::batch(const Batch& batch) const {
  if (!batch.mapped[0] && indexing.batch_dims == 0) {
    // One table serves every item, so it need not be repeated.
    return {moveaxis(ascus::bind(*this, batch.inputs)[0], indexing.axis, 0)};
  }
  return ascus::bind(*std::make_shared<Gather>(indexing.batched()), all_mapped(batch));
}

std::string_view Scatter::name() const {
  constexpr std::array<std::string_view, 5> kNames{"scatter", "scatter_add", "scatter_multiply",
                                                   "scatter_max", "scatter_min"};
  return kNames[static_cast<std::size_t>(mode)];
}

Tensors Scatter::vjp(const Backward& backward) const {
  if (mode == ScatterMode::Multiply) return gradients_of_products(indexing, backward);
  if (mode == ScatterMode::Max || mode == ScatterMode::Min) return gradients_of_extremes(*this, backward);
  const Tensor& g = backward.cotangent();
  const Tensor& indices = backward.inputs[1];
  const Tensor& updates = backward.inputs[2];
  const bool replaces = mode == ScatterMode::Replace;
  const auto replace = [&](const Tensor& x, const Tensor& with) {
    return apply<Scatter>({x, indices, with}, indexing, mode);
  };
  Tensors gradients(3);
  if (backward.wanted[0]) gradients[0] = replaces ? replace(g, zeros_like(updates)) : g;
  if (!backward.wanted[2]) return gradients;
  gradients[2] = apply<Gather>({g, indices}, indexing);
  if (replaces) {
    // Of several updates to one element, only the one that stood reached the result.
    const Tensor numbers = reshape(iota(updates.size()), updates.shape());
    const Tensor standing =
        apply<Gather>({replace(constant({DType::Int64, g.shape()}, false), numbers), indices}, indexing);
    gradients[2] = where(equal(standing, numbers), gradients[2], scalar_like(g, 0));
  }
  return gradients;
}

Tensors Scatter::batch(const Batch& batch) const {
  return ascus::bind(*std::make_shared<Scatter>(indexing.batched(), mode), all_mapped(batch));
}

Tensor gather(const Tensor& x, const Tensor& indices, std::int64_t axis, std::int64_t batch_dims) {
  const Indexing indexing = checked_indexing(x, indices, axis, batch_dims, "gather");
  return apply<Gather>({x, cast(indices, DType::Int64)}, indexing);
}

Tensor take_along_axis(const Tensor& x, const Tensor& indices, std::int64_t axis) {
  const std::int64_t along = normalize_axis(axis, x.rank(), "take_along_axis");
  if (indices.rank() != x.rank()) {
    throw ValueError("take_along_axis: {} and the indices {} must have as many axes", x.type(),
                     indices.type());
  }
  if (along == x.rank() - 1) return gather(x, indices, along, along);
  return moveaxis(gather(moveaxis(x, along, -1), moveaxis(indices, along, -1), -1, x.rank() - 1), -1, along);
}

Tensor scatter(const Tensor& x, const Tensor& indices, const Tensor& updates, ScatterMode mode,
               std::int64_t axis, std::int64_t batch_dims) {
  const Indexing indexing = checked_indexing(x, indices, axis, batch_dims, "scatter");
  if (mode == ScatterMode::Max || mode == ScatterMode::Min) require_ordered(x, "scatter");
  const Tensor spread = broadcast_to(cast(updates, x.dtype()), indexing.picked(x.shape(), indices.shape()));
  return apply<Scatter>({x, cast(indices, DType::Int64), spread}, indexing, mode);
}

}  // namespace ascus
