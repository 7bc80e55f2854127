#pragma once

#include "core/tensor.h"
#include "ops/view.h"

// Functions that put whole blocks of elements together.

namespace ascus {

/// A copy of `x` with `box` replaced by `update`, which broadcasts.
Tensor update_slice(const Tensor& x, const Box& box, const Tensor& update);
/// `before` and `after` have one non-negative entry per axis.
Tensor pad(const Tensor& x, const Ints& before, const Ints& after, const Number& value = false);

/// Dtypes are promoted.
Tensor concatenate(Inputs parts, std::int64_t axis);
Tensor stack(Inputs parts, std::int64_t axis);

}  // namespace ascus
