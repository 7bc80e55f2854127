#include "ops/reduce.h"

#include "core/error.h"
#include "core/interpreter.h"
#include "ops/batching.h"
#include "ops/composite.h"
#include "ops/creation.h"
#include "ops/dividing.h"
#include "ops/elementwise.h"
#include "ops/first_extreme.h"
#include "ops/integer_sum.h"
#include "ops/view.h"

namespace ascus {
namespace {

constexpr std::int64_t kLargestWidenedCopy = std::int64_t{1} << 15;

/// `of_nothing` is the result for an empty axis, if there is one.
Tensor reduce(std::string_view op, Opcode fold, const Tensor& x, const Axes& axes, bool keepdims,
              std::optional<bool> of_nothing) {
  const bool orders = fold == Opcode::Max || fold == Opcode::Min;
  if (x.dtype() == DType::String || (orders && is_complex(x.dtype()))) {
    throw TypeError("{}: is not defined for {} tensors", op, x.dtype());
  }
  Axes listed = normalize_axes(axes, x.rank(), op);
  std::ranges::sort(listed);
  Axes folded;
  Type kept = x.type();
  for (const std::int64_t axis : listed) {
    if (std::exchange(kept.shape[axis], 1) != 1) folded.push_back(axis);
  }
  Tensor result;
  if (element_count(select(x.shape(), folded)) == 0) {
    if (!of_nothing)
      throw ValueError("{}: axes {} of {} have no elements to choose from", op, listed, x.type());
    result = full(kept, *of_nothing);
  } else {
    result = folded.empty() ? copy(x) : apply<Reduce>({x}, fold, std::move(folded));
  }
  return keepdims ? result : squeeze(result, listed);
}

Tensor countable(const Tensor& x) { return x.dtype() == DType::Bool ? cast(x, DType::Int64) : x; }

Tensor first_extreme(const Tensor& x, std::int64_t axis, bool keepdims, bool largest) {
  const std::string_view op = largest ? "argmax" : "argmin";
  require_ordered(x, op);
  const std::int64_t along = normalize_axis(axis, x.rank(), op);
  if (x.dim(along) == 0)
    throw ValueError("{}: axis {} of {} has no elements to choose from", op, along, x.type());
  const Tensor positions = apply<FirstExtreme>({is_half(x.dtype()) ? widen(x) : x}, along, largest);
  return keepdims ? positions : squeeze(positions, {along});
}

/// At each element, the product of the others. Zeros are kept out of the division, and a lone
/// other zero stays in the formula as a factor, so that second derivatives are right too.
Tensor product_of_others(const Tensor& x, const Axes& axes) {
  const Tensor zero = scalar_like(x, 0);
  const Tensor one = scalar_like(x, 1);
  const Tensor is_zero = equal(x, zero);
  const Tensor nonzeros = where(is_zero, one, x);
  const Tensor zeros = where(is_zero, x, zero);
  const Tensor other_zeros = sum(is_zero, axes, true) - is_zero;
  const auto are = [&](double count) { return equal(other_zeros, scalar_like(other_zeros, count)); };
  const Tensor factor = where(are(0), one, where(are(1), sum(zeros, axes, true) - zeros, zero));
  return prod(nonzeros, axes, true) / nonzeros * factor;
}

}  // namespace

std::string_view Reduce::name() const {
  if (fold == Opcode::Add) return "sum";
  if (fold == Opcode::Multiply) return "prod";
  return fold == Opcode::Max ? "amax" : "amin";
}

Types Reduce::infer(Inputs inputs) const {
  Type type = inputs[0].type();
  for (const std::int64_t axis : axes) type.shape[axis] = 1;
  return {type};
}

Tensors Reduce::vjp(const Backward& backward) const {
  const Tensor& g = backward.cotangent();
  const Tensor& x = backward.inputs[0];
  if (fold == Opcode::Add) return {broadcast_to(g, x.shape())};
  if (fold == Opcode::Multiply) return {cast(g * conj(product_of_others(x, axes)), x.dtype())};
  const Tensor hit = logical_or(equal(x, backward.outputs[0]), isnan(x));
  const Tensor ties =
      sum(cast(hit, is_floating(x.dtype()) ? compute_type(x.dtype()) : x.dtype()), axes, true);
  return {where(hit, cast(g / ties, x.dtype()), scalar_like(x, 0))};
}

Tensors Reduce::batch(const Batch& batch) const {
  return {apply<Reduce>({batch.inputs[0]}, fold, shifted(axes))};
}

Tensor sum(const Tensor& x, const Axes& axes, bool keepdims) {
  if (x.dtype() == DType::Bool) return integer_sum(x, axes, keepdims);
  return reduce("sum", Opcode::Add, x, axes, keepdims, false);
}

Tensor integer_sum(const Tensor& x, const Axes& axes, bool keepdims) {
  const auto widen_and_sum = [=](Inputs inputs) -> Tensors {
    return {sum(cast(inputs[0], DType::Int64), axes, keepdims)};
  };
  // A graph fuses the two ops anyway, and a small copy costs less than compiling them.
  if (!x.is_concrete() || x.size() < kLargestWidenedCopy) return widen_and_sum({&x, 1})[0];
  return composite("integer_sum", {{"axes", axes}, {"keepdims", keepdims}}, {&x, 1}, widen_and_sum)[0];
}

Tensor prod(const Tensor& x, const Axes& axes, bool keepdims) {
  return reduce("prod", Opcode::Multiply, countable(x), axes, keepdims, true);
}

Tensor mean(const Tensor& x, const Axes& axes, bool keepdims) {
  const DType dtype = is_inexact(x.dtype()) ? x.dtype() : DType::Float32;
  const Dim count = element_count(select(x.shape(), normalize_axes(axes, x.rank(), "mean")));
  return cast(sum(cast(x, compute_type(dtype)), axes, keepdims) / size_as_scalar(count, compute_type(dtype)),
              dtype);
}

Tensor amax(const Tensor& x, const Axes& axes, bool keepdims) {
  return reduce("max", Opcode::Max, x, axes, keepdims, std::nullopt);
}

Tensor amin(const Tensor& x, const Axes& axes, bool keepdims) {
  return reduce("min", Opcode::Min, x, axes, keepdims, std::nullopt);
}

Tensor all(const Tensor& x, const Axes& axes, bool keepdims) {
  return reduce("all", Opcode::Min, cast(x, DType::Bool), axes, keepdims, true);
}

Tensor any(const Tensor& x, const Axes& axes, bool keepdims) {
  return reduce("any", Opcode::Max, cast(x, DType::Bool), axes, keepdims, false);
}

Types FirstExtreme::infer(Inputs inputs) const {
  Shape shape = inputs[0].shape();
  shape[axis] = 1;
  return {{DType::Int64, shape}};
}

Tensors FirstExtreme::batch(const Batch& batch) const {
  return {apply<FirstExtreme>({batch.inputs[0]}, axis + 1, largest)};
}

Tensor argmax(const Tensor& x, std::int64_t axis, bool keepdims) {
  return first_extreme(x, axis, keepdims, true);
}

Tensor argmin(const Tensor& x, std::int64_t axis, bool keepdims) {
  return first_extreme(x, axis, keepdims, false);
}

Tensor sum_to(const Tensor& x, const Shape& shape) {
  if (x.shape() == shape) return x;
  if (broadcast_shapes(shape, x.shape()) != x.shape()) {
    throw ValueError("sum_to: the shape {} does not broadcast to {}", shape, x.type());
  }
  const std::int64_t lead = x.rank() - std::ssize(shape);
  Axes axes;
  for (std::int64_t axis = 0; axis < x.rank(); ++axis) {
    if (x.dim(axis) != (axis < lead ? Dim(1) : shape[axis - lead])) axes.push_back(axis);
  }
  return reshape(axes.empty() ? x : cast(sum(x, axes, true), x.dtype()), shape);
}

std::optional<Division> Reduce::divide(Inputs inputs, const Types& results) const {
  Division division = divide_aligned(inputs, results);
  if (fold == Opcode::Multiply) division.fold = Fold::Product;
  if (fold == Opcode::Max) division.fold = Fold::Max;
  if (fold == Opcode::Min) division.fold = Fold::Min;
  division.is_additive = fold == Opcode::Add;
  return division;
}

}  // namespace ascus
