#pragma once

#include "core/primitive.h"

// Functions whose results share their operand's storage. Axes may be negative throughout.

namespace ascus {

/// One size may be -1. Copies only where the strides cannot express the new shape.
Tensor reshape(const Tensor& x, const Shape& shape);
Tensor expand_dims(const Tensor& x, std::int64_t axis);
/// Every listed axis must have size one.
Tensor squeeze(const Tensor& x, const Axes& axes);

/// Result axis `i` is axis `permutation[i]` of `x`.
Tensor transpose(const Tensor& x, const Axes& permutation);
Tensor swapaxes(const Tensor& x, std::int64_t a, std::int64_t b);
Tensor moveaxis(const Tensor& x, std::int64_t from, std::int64_t to);

Tensor broadcast_to(const Tensor& x, const Shape& shape);

/// A box of elements: along each axis, `sizes` of them, `steps` apart, from `starts`.
struct Box {
  Shape starts;
  Shape sizes;
  Ints steps;  ///< Non-zero; may be negative.

  /// All of a tensor of this shape.
  static Box whole(const Shape& shape);

  /// Throws IndexError, in the name of `op`, unless the box lies inside `shape`.
  void check(const Shape& shape, std::string_view op) const;
  /// The same box of every item of a batch.
  Box batched(Dim count) const;
  Box resized(const Sizes& known) const;
  Attributes attributes() const { return {{"starts", starts}, {"sizes", sizes}, {"steps", steps}}; }
  /// Where the box lies in a tensor with these strides.
  Placement place(const Strides& strides) const;
};
Tensor slice(const Tensor& x, const Box& box);
Tensor narrow(const Tensor& x, std::int64_t axis, Dim start, Dim length);
Tensor flip(const Tensor& x, const Axes& axes);

/// Consecutive parts along `axis`, whose sizes must add up to its size.
Tensors split(const Tensor& x, const Shape& sizes, std::int64_t axis);
/// Every index of `axis`, with that axis dropped.
Tensors unstack(const Tensor& x, std::int64_t axis);

/// The same value under a new id, so that a tape can tell this use of it from others.
Tensor identity(const Tensor& x);
Tensor stop_gradient(const Tensor& x);

}  // namespace ascus
