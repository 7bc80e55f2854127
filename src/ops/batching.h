#pragma once

#include "core/primitive.h"
#include "ops/view.h"

// What the families' batching rules share.

namespace ascus {

template <class T>
SmallVector<T, 6> prepend(std::type_identity_t<T> first, SmallVector<T, 6> rest) {
  rest.insert_at(0, first);
  return rest;
}

inline Shape joined(Shape first, const Shape& rest) {
  first.append(rest);
  return first;
}

/// The same axes, once the mapped axis stands before them.
inline Axes shifted(Axes axes) {
  for (std::int64_t& axis : axes) ++axis;
  return axes;
}

/// Every operand with the mapped axis, broadcast where it had none.
inline Tensors all_mapped(const Batch& batch) {
  Tensors operands(batch.inputs.begin(), batch.inputs.end());
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (!batch.mapped[i]) operands[i] = broadcast_to(operands[i], prepend(batch.size, operands[i].shape()));
  }
  return operands;
}

/// Makes one axis of `axis` and the next.
inline Tensor merge_axes(const Tensor& x, std::size_t axis) {
  Shape shape = x.shape();
  shape[axis] *= shape[axis + 1];
  shape.erase_at(axis + 1);
  return reshape(x, shape);
}

/// Undoes `merge_axes`.
inline Tensor unmerge_axis(const Tensor& x, std::size_t axis, Dim outer, Dim inner) {
  Shape shape = x.shape();
  shape[axis] = inner;
  shape.insert_at(axis, outer);
  return reshape(x, shape);
}

}  // namespace ascus
