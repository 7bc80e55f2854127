#pragma once

#include "core/tensor.h"
#include "ops/view.h"

// Functions that move elements by index. Indices are integers; negative ones count from the end, and one
// out of range is an IndexError when the op runs.

namespace ascus {

/// Replaces `axis` of `x` by the axes of `indices`. The first `batch_dims` axes of both are matched.
Tensor gather(const Tensor& x, const Tensor& indices, std::int64_t axis, std::int64_t batch_dims = 0);
/// NumPy's function of this name; the other axes of `x` and `indices` must agree.
Tensor take_along_axis(const Tensor& x, const Tensor& indices, std::int64_t axis);

enum class ScatterMode : std::uint8_t { Replace, Add, Multiply, Max, Min };
/// A copy of `x` in which the elements that `gather` would pick are updated; `updates` broadcasts.
/// Of several replacements of one element, the last stands. NaN wins a maximum or a minimum.
Tensor scatter(const Tensor& x, const Tensor& indices, const Tensor& updates, ScatterMode mode,
               std::int64_t axis, std::int64_t batch_dims = 0);

}  // namespace ascus
