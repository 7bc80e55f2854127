#pragma once

#include "ops/gather.h"
#include "ops/variable.h"

namespace ascus {

/// Writes `scatter` of the elements of `target`, taken in `shape`, back into it. Outside every transform
/// that costs in proportion to the updates, however large `target` is. On an error nothing is written.
void scatter_into(Variable& target, const Shape& shape, const Tensor& indices, const Tensor& updates,
                  ScatterMode mode, std::int64_t axis);

}  // namespace ascus
