#include "ops/norm.h"

#include <cmath>
#include <limits>

#include "core/error.h"
#include "ops/composite.h"
#include "ops/dot.h"
#include "ops/elementwise.h"
#include "ops/matrices.h"
#include "ops/reduce.h"
#include "ops/view.h"

namespace ascus {
namespace {

using matrices::is_zero;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// `x ** exponent`, with no slope where `x` is `at`: there the true one is infinite.
Tensor power_flat_at(const Tensor& x, double exponent, double at) {
  const Tensor is_there = equal(x, scalar_like(x, at));
  const Tensor away = power(where(is_there, scalar_like(x, 1), x), Number(exponent));
  return where(is_there, scalar_like(x, std::pow(at, exponent)), away);
}

/// Keeps the axes.
Tensor norm_of(const Tensor& x, double order, const Axes& axes) {
  if (order == 0) return sum(cast(logical_not(is_zero(x)), real_type(x.dtype())), axes, true);
  if (order == 2) return power_flat_at(sum(square(is_complex(x.dtype()) ? abs(x) : x), axes, true), 0.5, 0);
  const Tensor sizes = abs(x);
  const bool is_over_nothing = element_count(select(x.shape(), axes)) == 0;
  if (order == 1 || (is_over_nothing && order > 0)) return sum(sizes, axes, true);
  Tensor extreme = order > 0 ? amax(sizes, axes, true) : amin(sizes, axes, true);
  if (std::isinf(order)) return extreme;
  // Relative to the element that counts most, no power overflows.
  const Tensor is_usable = logical_and(isfinite(extreme), logical_not(is_zero(extreme)));
  const Tensor unit = where(is_usable, stop_gradient(extreme), scalar_like(extreme, 1));
  const Tensor terms = order > 1 ? power(sizes / unit, Number(order)) : power_flat_at(sizes / unit, order, 0);
  return power_flat_at(sum(terms, axes, true), 1 / order, order > 0 ? 0 : kInfinity) * unit;
}

/// The gradients of Euclidean distances, as matrix products. They subtract like terms, so they are in
/// Float64.
Tensors of_euclidean_distances(const Backward& backward) {
  const auto wide = [](const Tensor& x) { return cast(x, DType::Float64); };
  const Tensor weights = wide(backward.cotangent()) * matrices::reciprocal_or_zero(wide(backward.outputs[0]));
  Tensors gradients(2);
  for (const std::size_t i : {0, 1}) {
    if (!backward.wanted[i]) continue;
    const Tensor& own = backward.inputs[i];
    const Tensor rows = i == 0 ? weights : swapaxes(weights, -1, -2);
    const Tensor pulls = wide(own) * sum(rows, {-1}, true) - matmul(rows, wide(backward.inputs[1 - i]));
    gradients[i] = cast(sum_to(pulls, own.shape()), own.dtype());
  }
  return gradients;
}

Tensor inexact(const Tensor& x, double order, std::string_view op) {
  if (std::isnan(order)) throw ValueError("{}: the order of a norm cannot be NaN", op);
  return is_inexact(x.dtype()) ? x : cast(x, DType::Float32);
}

}  // namespace

Tensor vector_norm(const Tensor& x, double order, const Axes& axes, bool keepdims) {
  const Axes along = normalize_axes(axes, x.rank(), "norm");
  const auto decompose = [=](Inputs inputs) -> Tensors {
    const Tensor kept = cast(norm_of(widen(inputs[0]), order, along), real_type(inputs[0].dtype()));
    return {keepdims ? kept : squeeze(kept, along)};
  };
  return composite("vector_norm", {{"order", order}, {"axes", along}, {"keepdims", keepdims}},
                   Tensors{inexact(x, order, "norm")}, decompose)[0];
}

Tensor row_distances(const Tensor& a, const Tensor& b, double order) {
  // As one composite the differences are fused into the sum, and never stored.
  const auto decompose = [=](Inputs inputs) -> Tensors {
    const Tensor differences = expand_dims(widen(inputs[0]), -2) - expand_dims(widen(inputs[1]), -3);
    const Axes last{differences.rank() - 1};
    return {cast(squeeze(norm_of(differences, order, last), last), real_type(inputs[0].dtype()))};
  };
  const Tensors operands{inexact(a, order, "cdist"), inexact(b, order, "cdist")};
  // A distance that was rounded to a half would be a poor divisor.
  const bool is_euclidean = order == 2 && (a.dtype() == DType::Float32 || a.dtype() == DType::Float64);
  return composite("row_distances", {{"order", order}}, operands, decompose,
                   is_euclidean ? of_euclidean_distances : nullptr)[0];
}

}  // namespace ascus
