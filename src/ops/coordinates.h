#pragma once

#include "core/dimensions.h"
#include "core/primitive.h"

// Elements that are addressed by their coordinates. One out of range is an IndexError when the op runs.

namespace ascus {

/// The row-major Int64 positions, in a tensor of `shape`, of the coordinates along the last axis.
/// With `allows_negative`, a negative coordinate counts from the end of its axis.
Tensor flat_positions(const Tensor& coordinates, const Shape& shape, bool allows_negative);

/// The product of `dense` and, on its left, the matrix of `row_count` rows that holds `values` at `rows`
/// and `columns`. Entries come in any order, and those in one place add up.
Tensor sparse_product(const Tensor& rows, const Tensor& columns, const Tensor& values, const Tensor& dense,
                      Dim row_count);

/// (coordinates)
struct FlatPositions final : Primitive {
  FlatPositions(Shape sizes, bool wraps) : shape(std::move(sizes)), allows_negative(wraps) {}
  std::string_view name() const override { return "flat_positions"; }
  Attributes attributes() const override { return {{"shape", shape}, {"allows_negative", allows_negative}}; }
  PrimitivePtr resized(const Sizes& sizes) const override {
    return std::make_shared<FlatPositions>(sizes(shape), allows_negative);
  }
  bool may_fail() const override { return true; }
  bool is_differentiable() const override { return false; }
  Types infer(Inputs inputs) const override;
  Tensors vjp(const Backward& /*backward*/) const override { return Tensors(1); }
  Tensors batch(const Batch& batch) const override;

  Shape shape;
  bool allows_negative;
};

/// (rows, columns, values, dense), in Int64, Float32, Float64 or Complex128.
struct SparseProduct final : Primitive {
  explicit SparseProduct(Dim rows) : row_count(rows) {}
  std::string_view name() const override { return "sparse_product"; }
  Attributes attributes() const override { return {{"row_count", row_count}}; }
  PrimitivePtr resized(const Sizes& sizes) const override {
    return std::make_shared<SparseProduct>(sizes(row_count));
  }
  bool may_fail() const override { return true; }
  Types infer(Inputs inputs) const override { return {{inputs[3].dtype(), {row_count, inputs[3].dim(1)}}}; }
  Tensors vjp(const Backward& backward) const override;
  Tensors batch(const Batch& batch) const override;

  Dim row_count;
};

/// (rows, columns, a, b): the listed elements of `a` times the transpose of `b`. It and SparseProduct are
/// each other's derivatives.
struct SampledProduct final : Primitive {
  std::string_view name() const override { return "sampled_product"; }
  bool may_fail() const override { return true; }
  Types infer(Inputs inputs) const override { return {{inputs[2].dtype(), inputs[0].shape()}}; }
  Tensors vjp(const Backward& backward) const override;
  Tensors batch(const Batch& batch) const override;
};

}  // namespace ascus
