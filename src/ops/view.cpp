#include "ops/view.h"

#include <limits>
#include "core/dimensions.h"

#include "core/error.h"
#include "core/interpreter.h"
#include "ops/assembly.h"
#include "ops/batching.h"
#include "ops/creation.h"
#include "ops/dividing.h"
#include "ops/view_family.h"

namespace ascus {
namespace {

/// One primitive rather than many slices, so that its gradient is one concatenation rather than a
/// sum of padded copies.
class Split final : public View {
 public:
  Split(Shape sizes, std::int64_t axis) : sizes_(std::move(sizes)), axis_(axis) {
    Dim start = 0;
    for (const Dim size : sizes_) starts_.push_back(std::exchange(start, start + size));
  }

  std::string_view name() const override { return "split"; }
  PrimitivePtr resized(const Sizes& sizes) const override {
    return std::make_shared<Split>(sizes(sizes_), axis_);
  }
  Attributes attributes() const override { return {{"sizes", sizes_}, {"axis", axis_}}; }

  Types infer(Inputs inputs) const override {
    Types types(sizes_.size(), inputs[0].type());
    for (std::size_t i = 0; i < sizes_.size(); ++i) types[i].shape[axis_] = sizes_[i];
    return types;
  }

  std::optional<Placement> place(const Shape& /*from*/, const Strides& strides,
                                 std::size_t index) const override {
    return Placement{strides, starts_[index] * strides[axis_]};
  }

  std::optional<Division> divide(Inputs inputs, const Types& results) const override {
    return additive(divide_aligned(inputs, results, {axis_}));
  }

  Tensors vjp(const Backward& backward) const override {
    return {concatenate(cotangents_of(backward), axis_)};
  }

  Tensors batch(const Batch& batch) const override { return split(batch.inputs[0], sizes_, axis_ + 1); }

 private:
  Shape sizes_;
  Shape starts_;
  std::int64_t axis_;
};

}  // namespace

Tensor reshape(const Tensor& x, const Shape& shape) {
  Shape target = shape;
  Dim* const unknown = std::ranges::find(target, Dim(-1));
  if (unknown != target.end()) *unknown = 1;
  if (std::ranges::any_of(target, [](Dim size) { return size < 0; })) {
    throw ValueError("reshape: one size may be -1 and the rest must not be negative, but the shape is {}",
                     shape);
  }
  check_addressable({DType::UInt8, target});
  const Dim known = element_count(target);
  if (unknown != target.end() && known > 0) *unknown = x.size() / known;
  if (element_count(target) != x.size() || (unknown != target.end() && known == 0)) {
    throw ValueError("reshape: cannot give {}, which has {} elements, the shape {}", x.type(), x.size(),
                     shape);
  }
  return target == x.shape() ? x : apply<Reshape>({x}, std::move(target));
}

Tensor expand_dims(const Tensor& x, std::int64_t axis) {
  Shape shape = x.shape();
  shape.insert_at(normalize_axis(axis, x.rank() + 1, "expand_dims"), 1);
  return reshape(x, shape);
}

Tensor squeeze(const Tensor& x, const Axes& axes) {
  const Axes dropped = normalize_axes(axes, x.rank(), "squeeze");
  Shape shape;
  for (std::int64_t axis = 0; axis < x.rank(); ++axis) {
    if (!dropped.contains(axis)) {
      shape.push_back(x.dim(axis));
    } else if (x.dim(axis) != 1) {
      throw ValueError("squeeze: axis {} of {} has size {}, not 1", axis, x.type(), x.dim(axis));
    }
  }
  return reshape(x, shape);
}

Tensor transpose(const Tensor& x, const Axes& permutation) {
  if (permutation.size() != x.shape().size()) {
    throw ValueError("transpose: {} has {} axes, but the order {} lists {}", x.type(), x.rank(), permutation,
                     permutation.size());
  }
  Axes order = normalize_axes(permutation, x.rank(), "transpose");
  return std::ranges::is_sorted(order) ? x : apply<Transpose>({x}, std::move(order));
}

Tensor swapaxes(const Tensor& x, std::int64_t a, std::int64_t b) {
  Axes order = all_axes(x.shape().size());
  std::swap(order[normalize_axis(a, x.rank(), "swapaxes")], order[normalize_axis(b, x.rank(), "swapaxes")]);
  return transpose(x, order);
}

Tensor moveaxis(const Tensor& x, std::int64_t from, std::int64_t to) {
  const std::int64_t moved = normalize_axis(from, x.rank(), "moveaxis");
  Axes order = all_axes(x.shape().size());
  order.erase_at(moved);
  order.insert_at(normalize_axis(to, x.rank(), "moveaxis"), moved);
  return transpose(x, order);
}

Tensor broadcast_to(const Tensor& x, const Shape& shape) {
  if (shape == x.shape()) return x;
  check_addressable({x.dtype(), shape});
  if (broadcast_shapes(x.shape(), shape) != shape) {
    throw ValueError("cannot broadcast {} to the shape {}", x.type(), shape);
  }
  return apply<Broadcast>({x}, shape);
}

Box Box::whole(const Shape& shape) { return {Ints(shape.size(), 0), shape, Ints(shape.size(), 1)}; }

void Box::check(const Shape& shape, std::string_view op) const {
  if (starts.size() != shape.size() || sizes.size() != shape.size() || steps.size() != shape.size()) {
    throw ValueError("{}: the shape {} needs {} starts, sizes and steps, but got {}, {} and {}", op, shape,
                     shape.size(), starts, sizes, steps);
  }
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (sizes[axis] < 0 || steps[axis] == 0) {
      throw ValueError("{}: sizes cannot be negative nor steps zero, but they are {} and {}", op, sizes,
                       steps);
    }
    // Where the last index overflows, the start or the number of steps does not fit. Whether there are any
    // elements is asked last, so that a symbolic size which fits gets no guard against being zero.
    const Dim last = starts[axis] + (sizes[axis] - 1) * steps[axis];
    const auto [lowest, highest] =
        steps[axis] > 0 ? std::pair(starts[axis], last) : std::pair(last, starts[axis]);
    const bool fits = starts[axis] >= -1 && starts[axis] <= shape[axis] &&
                      sizes[axis] - 1 <= shape[axis] / steps[axis] * (steps[axis] < 0 ? -1 : 1);
    if (!(fits && lowest >= 0 && highest < shape[axis]) && sizes[axis] > 0) {
      throw IndexError("{}: {} elements from index {} in steps of {} do not fit in axis {} of the shape {}",
                       op, sizes[axis], starts[axis], steps[axis], axis, shape);
    }
  }
}

Box Box::batched(Dim count) const { return {prepend(0, starts), prepend(count, sizes), prepend(1, steps)}; }

Box Box::resized(const Sizes& known) const { return {known(starts), known(sizes), steps}; }

Placement Box::place(const Strides& strides) const {
  Placement placement{strides};
  if (element_count(sizes) == 0) return placement;
  for (std::size_t axis = 0; axis < strides.size(); ++axis) {
    placement.offset += starts[axis] * strides[axis];
    if (sizes[axis] > 1) placement.strides[axis] *= steps[axis];
  }
  return placement;
}

Tensor slice(const Tensor& x, const Box& box) {
  box.check(x.shape(), "slice");
  const bool is_whole =
      box.sizes == x.shape() && std::ranges::all_of(box.steps, [](Dim step) { return step > 0; });
  return is_whole ? x : apply<Slice>({x}, box);
}

Tensor narrow(const Tensor& x, std::int64_t axis, Dim start, Dim length) {
  const std::int64_t along = normalize_axis(axis, x.rank(), "narrow");
  Box box = Box::whole(x.shape());
  box.starts[along] = start < 0 ? start + x.dim(along) : start;
  box.sizes[along] = length;
  box.check(x.shape(), "narrow");
  return slice(x, box);
}

Tensor flip(const Tensor& x, const Axes& axes) {
  Box box = Box::whole(x.shape());
  for (const std::int64_t axis : normalize_axes(axes, x.rank(), "flip")) {
    box.starts[axis] = x.dim(axis) - 1;
    box.steps[axis] = -1;
  }
  return slice(x, box);
}

Tensors split(const Tensor& x, const Shape& sizes, std::int64_t axis) {
  const std::int64_t along = normalize_axis(axis, x.rank(), "split");
  Dim left = x.dim(along);
  for (const Dim size : sizes) left = size < 0 || left < 0 ? Dim(-1) : left - size;
  if (left != 0)
    throw ValueError("split: axis {} of {} cannot be cut into parts of sizes {}", along, x.type(), sizes);
  if (sizes.empty()) return {};
  return ascus::bind(*std::make_shared<Split>(sizes, along), {&x, 1});
}

Tensors unstack(const Tensor& x, std::int64_t axis) {
  const std::int64_t along = normalize_axis(axis, x.rank(), "unstack");
  // An empty tensor or a broadcast may be far longer than any list can be.
  if (std::int64_t{x.dim(along)} > std::numeric_limits<std::int32_t>::max())
    throw ValueError("unstack: {} has too many parts along axis {}", x.type(), along);
  Tensors parts = split(x, Shape(x.dim(along), 1), along);
  for (Tensor& part : parts) part = squeeze(part, {along});
  return parts;
}

Tensor identity(const Tensor& x) { return apply<Identity>({x}, true); }

Tensor stop_gradient(const Tensor& x) { return apply<Identity>({x}, false); }

}  // namespace ascus
