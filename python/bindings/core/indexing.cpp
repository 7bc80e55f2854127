#include <algorithm>
#include <vector>

#include "conversions.h"
#include "core/error.h"
#include "core/interpreter.h"
#include "guarded.h"
#include "ops/assembly.h"
#include "ops/coordinates.h"
#include "ops/creation.h"
#include "ops/elementwise.h"
#include "ops/gather.h"
#include "ops/scatter_into.h"
#include "ops/search.h"
#include "slots.h"
#include "subscript.h"
#include "tensor_object.h"

namespace ascus::python {
namespace {

/// `value` with no more axes than `target`, to which it must broadcast.
Tensor fitted(const Tensor& value, const Shape& target) {
  Shape shape = value.shape();
  while (shape.size() > target.size() && shape[0] == 1) shape.erase_at(0);
  if (broadcast_shapes(shape, target) != target) {
    throw ValueError("cannot assign a value of shape {} to a selection of shape {}", value.shape(), target);
  }
  return shape == value.shape() ? value : reshape(value, shape);
}

Tensor positions_of(const Subscript::Pick& pick) {
  return pick.index.dtype() == DType::Bool ? true_positions(pick.index) : pick.index;
}

/// A subscript's picks as one gather: the picked axes are brought together and merged into one.
class MergedPicks {
 public:
  explicit MergedPicks(const Subscript& subscript) : axis_(subscript.result_axis) {
    const Shape& shape = subscript.basic.shape;
    Axes picked;
    for (const Subscript::Pick& pick : subscript.picks) picked.push_back(pick.axis);
    for (const std::int64_t axis : all_axes(shape.size())) {
      if (!picked.contains(axis)) order_.push_back(axis);
    }
    merged_shape_ = select(shape, order_);
    merged_shape_.insert_at(axis_, element_count(select(shape, picked)));
    for (std::size_t i = 0; i < picked.size(); ++i) order_.insert_at(axis_ + i, picked[i]);
    ordered_shape_ = select(shape, order_);
    positions_ = merge_positions(subscript);
  }

  Tensor get(const Tensor& part) const { return gather(merge(part), positions_, axis_); }

  Tensor set(const Tensor& part, const Tensor& value) const {
    const Tensor updated = scatter(merge(part), positions_, value, ScatterMode::Replace, axis_);
    return transpose(reshape(updated, ordered_shape_), inverse_permutation(order_));
  }

  /// `set` on all of a variable, in place. The picked axes must be in their order already.
  void write(Variable& target, const Tensor& value) const {
    scatter_into(target, merged_shape_, positions_, fitted(value, result_shape()), ScatterMode::Replace,
                 axis_);
  }
  bool keeps_order() const { return std::ranges::is_sorted(order_); }

  Shape result_shape() const {
    Shape shape = merged_shape_.slice(0, axis_);
    shape.append(positions_.shape());
    shape.append(merged_shape_.slice(axis_ + 1, merged_shape_.size()));
    return shape;
  }

 private:
  static Tensor merge_positions(const Subscript& subscript) {
    // A gather checks its own positions, unless it has nothing to read.
    if (subscript.picks.size() == 1 && !subscript.basic.shape.contains(0))
      return positions_of(subscript.picks[0]);
    Tensor merged;
    for (const Subscript::Pick& pick : subscript.picks) {
      const Dim size = subscript.basic.shape[pick.axis];
      const Tensor positions = flat_positions(expand_dims(positions_of(pick), -1), {size}, true);
      if (merged && !broadcast_shapes(merged.shape(), positions.shape())) {
        throw IndexError("indices of shapes {} and {} do not broadcast", merged.shape(), positions.shape());
      }
      merged = merged ? merged * size_as_scalar(size, DType::Int64) + positions : positions;
    }
    return merged;
  }

  Tensor merge(const Tensor& part) const {
    const Tensor ordered = std::ranges::is_sorted(order_) ? part : transpose(part, order_);
    return ordered.shape() == merged_shape_ ? ordered : reshape(ordered, merged_shape_);
  }

  std::int64_t axis_;
  Axes order_;
  Shape ordered_shape_;
  Shape merged_shape_;
  Tensor positions_;
};

/// What the basic part of `x` becomes when `value` is assigned through the subscript.
Tensor assigned_part(const Tensor& x, const Subscript& subscript, const Tensor& value) {
  const Shape& shape = subscript.basic.shape;
  if (subscript.picks.empty()) return broadcast_to(fitted(value, shape), shape);
  const Subscript::Pick& first = subscript.picks[0];
  if (subscript.picks.size() == 1 && first.index.dtype() == DType::Bool && value.size() == 1) {
    // This needs no count of the mask's elements, so it can be traced.
    Shape mask_shape(shape.size(), 1);
    mask_shape[first.axis] = shape[first.axis];
    return where(reshape(first.index, mask_shape), reshape(value, {}), subscript.basic(x));
  }
  const MergedPicks picks(subscript);
  return picks.set(subscript.basic(x), fitted(value, picks.result_shape()));
}

/// Assigns through integer indices without copying the rest of the tensor; false if it takes more than that.
bool write_picks(Variable& variable, const Subscript& subscript, const Tensor& value) {
  const auto is_mask = [](const Subscript::Pick& pick) { return pick.index.dtype() == DType::Bool; };
  if (subscript.picks.empty() || !subscript.basic.covers(variable.type().shape) ||
      std::ranges::any_of(subscript.picks, is_mask)) {
    return false;
  }
  const MergedPicks picks(subscript);
  if (picks.keeps_order()) picks.write(variable, value);
  return picks.keeps_order();
}

PyObject* get_item(PyObject* self, PyObject* key) {
  return guarded([&] {
    const VariablePtr variable = variable_of(self);
    Subscript subscript(key, Shape(variable->type().shape));
    if (subscript.picks.empty()) return wrap(Variable::view_of(variable, std::move(subscript.basic)));
    const Tensor x = variable->read();
    return wrap(MergedPicks(subscript).get(subscript.basic(x)));
  });
}

int set_item(PyObject* self, PyObject* key, PyObject* data) {
  return guarded([&] {
    if (data == nullptr) throw TypeError("the elements of a tensor cannot be deleted");
    const VariablePtr variable = variable_of(self);
    const Type type = variable->type();
    const Subscript subscript(key, type.shape);
    const Tensor value = from_data(data, type.dtype);
    const Tensor x = variable->read();
    if (subscript.picks.empty() && !is_followed(x) && !is_followed(value)) {
      Variable::view_of(variable, subscript.basic)->write(fitted(value, subscript.basic.shape));
    } else if (!write_picks(*variable, subscript, value)) {
      const Box& box = subscript.basic.box;
      const Tensor part = reshape(assigned_part(x, subscript, value), box.sizes);
      variable->write(subscript.basic.covers(x.shape()) ? part : update_slice(x, box, part));
    }
    return 0;
  });
}

}  // namespace

Slots indexing_slots() { return {slot(Py_mp_subscript, get_item), slot(Py_mp_ass_subscript, set_item)}; }

}  // namespace ascus::python
