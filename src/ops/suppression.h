#pragma once

#include "core/tensor.h"

namespace ascus {

/// Greedy non-maximum suppression, as a Bool mask like `candidates` [batch..., n]. The candidates are taken
/// in order until `limit` are kept, and each is kept unless it overlaps too much with one that already is.
///
/// With `are_boxes`, `rows` [batch..., n, 4] holds two opposite corners of each, and too much is an
/// intersection over union above `threshold`. Otherwise `rows` is [batch..., n, n], and too much is a
/// `rows[candidate, kept]` that reaches `threshold`. That and `limit` broadcast to [batch...].
Tensor suppress(const Tensor& rows, const Tensor& candidates, const Tensor& threshold, const Tensor& limit,
                bool are_boxes);

}  // namespace ascus
