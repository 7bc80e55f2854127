#pragma once

#include "ops/order.h"

namespace ascus {

/// Greedy non-maximum suppression, as a Bool mask like `candidates` [batch..., n]. The candidates are taken
/// in order until `limit` are kept, and each is kept unless it overlaps too much with one that already is.
///
/// With `are_boxes`, `rows` [batch..., n, 4] holds two opposite corners of each, and too much is an
/// intersection over union above `threshold`. Otherwise `rows` is [batch..., n, n], and too much is a
/// `rows[candidate, kept]` that reaches `threshold`. That and `limit` broadcast to [batch...].
Tensor suppress(const Tensor& rows, const Tensor& candidates, const Tensor& threshold, const Tensor& limit,
                bool are_boxes);

/// (rows, candidates, threshold, limit), which share their batch axes.
struct Suppress final : Positions {
  explicit Suppress(bool of_boxes) : are_boxes(of_boxes) {}
  std::string_view name() const override { return "suppress"; }
  Attributes attributes() const override { return {{"are_boxes", are_boxes}}; }
  Types infer(Inputs inputs) const override { return {inputs[1].type()}; }
  Tensors batch(const Batch& batch) const override;

  bool are_boxes;
};

}  // namespace ascus
