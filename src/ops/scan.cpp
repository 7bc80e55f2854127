#include "ops/scan.h"

#include <limits>

#include "core/error.h"
#include "core/interpreter.h"
#include "ops/assembly.h"
#include "ops/batching.h"
#include "ops/composite.h"
#include "ops/creation.h"
#include "ops/elementwise.h"
#include "ops/gather.h"
#include "ops/order.h"

namespace ascus {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// Each element moved one place on in the direction of the scan, with `first` in the place left empty.
Tensor delayed(const Tensor& x, std::int64_t axis, bool reverse, const Number& first) {
  const Dim length = x.dim(axis);
  if (length == 0) return x;
  Box box = Box::whole(x.shape());
  box.starts[axis] = reverse ? 0 : 1;
  box.sizes[axis] = length - 1;
  return update_slice(constant(x.type(), first), box, narrow(x, axis, reverse ? 1 : 0, length - 1));
}

/// `x` in a dtype that `Recurrence` takes.
Tensor accumulating(const Tensor& x, std::string_view op) {
  if (x.dtype() == DType::String) throw TypeError("{}: is not defined for String tensors", op);
  return is_inexact(x.dtype()) ? widen(x) : cast(x, DType::Int64);
}

DType total_type(const Tensor& x) { return x.dtype() == DType::Bool ? DType::Int64 : x.dtype(); }

}  // namespace

Tensors Recurrence::vjp(const Backward& backward) const {
  if (backward.inputs.size() == 1) return {apply<Recurrence>({backward.cotangent()}, axis, !reverse)};
  const Tensor next_factors = delayed(conj(backward.inputs[1]), axis, !reverse, false);
  const Tensor of_terms = apply<Recurrence>({backward.cotangent(), next_factors}, axis, !reverse);
  if (!backward.wanted[1]) return {of_terms, {}};
  return {of_terms, of_terms * conj(delayed(backward.outputs[0], axis, reverse, false))};
}

Tensors Recurrence::batch(const Batch& batch) const {
  return ascus::bind(*std::make_shared<Recurrence>(axis + 1, reverse), all_mapped(batch));
}

Tensor cumsum(const Tensor& x, std::int64_t axis, bool reverse) {
  const std::int64_t along = normalize_axis(axis, x.rank(), "cumsum");
  return cast(apply<Recurrence>({accumulating(x, "cumsum")}, along, reverse), total_type(x));
}

Tensor cumprod(const Tensor& x, std::int64_t axis, bool reverse) {
  const std::int64_t along = normalize_axis(axis, x.rank(), "cumprod");
  const Tensor factors = accumulating(x, "cumprod");
  if (x.dim(along) == 0) return full({total_type(x), x.shape()}, false);
  Box first = Box::whole(x.shape());
  first.starts[along] = reverse ? x.dim(along) - 1 : Dim(0);
  first.sizes[along] = 1;
  // Adding a negative zero keeps the sign of a product that is zero.
  const Tensor terms = update_slice(constant(factors.type(), -0.0), first, slice(factors, first));
  return cast(apply<Recurrence>({terms, factors}, along, reverse), total_type(x));
}

Tensor logcumsumexp(const Tensor& x, std::int64_t axis) {
  require_floating(x, "logcumsumexp");
  const std::int64_t along = normalize_axis(axis, x.rank(), "logcumsumexp");
  const Tensor wide = widen(x);
  const Tensor peak =
      stop_gradient(take_along_axis(wide, running_extreme_positions(wide, along, true), along));
  const auto relative = [&](const Tensor& value) {
    // Equal infinities have no difference.
    return exp(where(logical_and(isinf(peak), equal(value, peak)), scalar_like(peak, 0), value - peak));
  };
  const Tensor totals =
      apply<Recurrence>({relative(wide), relative(delayed(peak, along, false, -kInfinity))}, along, false);
  return cast(log(totals) + peak, x.dtype());
}

Tensor running_extreme_positions(const Tensor& x, std::int64_t axis, bool largest) {
  const std::string_view op = largest ? "cummax" : "cummin";
  require_ordered(x, op);
  return apply<RunningExtreme>({x}, normalize_axis(axis, x.rank(), op), largest);
}

}  // namespace ascus
