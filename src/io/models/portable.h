#pragma once

#include "ops/view.h"

// The primitives that no model format has, written in those that each does. Indices are not checked.

namespace ascus::io {

/// No tensors where there is no such way.
///
/// What is left is: slices that step forwards and whole flips; gathers with no batch axes; scatters into
/// vectors; running sums; and convolutions forwards and transposed.
Tensors in_plainer_ops(const Primitive& primitive, Inputs inputs);

/// The axes that `box` reverses, if it does nothing else to a tensor of `shape`.
Axes flipped_axes(const Box& box, const Shape& shape);

/// Whether `box` takes all of one axis as it is. It sets no guard.
bool takes_whole(const Box& box, const Shape& shape, std::size_t axis);

/// Indices that count from the start of an axis of this size.
Tensor from_start(const Tensor& indices, Dim size);

}  // namespace ascus::io
