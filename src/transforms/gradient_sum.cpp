#include "transforms/gradient_sum.h"

#include <algorithm>

#include "core/interpreter.h"
#include "ops/assembly.h"
#include "ops/creation.h"
#include "ops/elementwise.h"
#include "ops/gather.h"

namespace ascus {

void GradientSum::add(const Tensor& gradient) { total_ = total_ ? total_ + gradient : gradient; }

void GradientSum::add(const Type& whole, const Box& box, const Tensor& cotangent) {
  hold(whole, cotangent);
  pieces_.push_back({box, cotangent});
}

void GradientSum::add(const Type& whole, const Indexing& indexing, const Tensor& indices,
                      const Tensor& cotangent) {
  if (indexing.axis != indexing_.axis || indexing.allows_negative != indexing_.allows_negative)
    scatter_rows();
  hold(whole, cotangent);
  indexing_ = indexing;
  indices_.push_back(indices);
  rows_.push_back(cotangent);
}

void GradientSum::hold(const Type& whole, const Tensor& cotangent) {
  // Parts that overlap, as in a stencil, would take more memory than their sum.
  if (pieces_.size() + rows_.size() > 0 && held_ + cotangent.size() > element_count(whole_.shape)) total();
  whole_ = whole;
  held_ += cotangent.size();
}

void GradientSum::scatter_rows() {
  if (rows_.empty()) return;
  if (rows_.size() > 1) {
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      indices_[i] = reshape(indices_[i], {indices_[i].size()});
      rows_[i] = reshape(rows_[i], indexing_.picked(whole_.shape, indices_[i].shape()));
    }
    indices_ = {concatenate(indices_, 0)};
    rows_ = {concatenate(rows_, indexing_.axis)};
  }
  total_ = apply<Scatter>({total_ ? total_ : constant(whole_, false), indices_[0], rows_[0]}, indexing_,
                          ScatterMode::Add);
  indices_.clear();
  rows_.clear();
}

Tensor GradientSum::total() {
  if (const Tensor tiled = concatenated()) {
    add(tiled);
  } else {
    for (const auto& [box, gradient] : pieces_) add(update_slice(constant(whole_, false), box, gradient));
  }
  pieces_.clear();
  scatter_rows();
  held_ = 0;
  return total_;
}

/// Absent unless the pieces are slabs along one axis that do not overlap.
Tensor GradientSum::concatenated() {
  if (pieces_.size() < 2) return {};
  const std::size_t axis =
      std::ranges::mismatch(pieces_[0].box.sizes, whole_.shape).in2 - whole_.shape.begin();
  if (axis == whole_.shape.size()) return {};
  std::ranges::sort(pieces_,
                    [&](const Piece& a, const Piece& b) { return a.box.starts[axis] < b.box.starts[axis]; });
  Tensors parts;
  Dim reached = 0;
  const auto pad_up_to = [&](Dim start) {
    Type gap = whole_;
    gap.shape[axis] = start - reached;
    if (start > reached) parts.push_back(constant(gap, false));
  };
  for (const auto& [box, gradient] : pieces_) {
    Shape slab = whole_.shape;
    slab[axis] = box.sizes[axis];
    if (box.sizes != slab || box.steps != Ints(slab.size(), 1) || box.starts[axis] < reached) return {};
    pad_up_to(box.starts[axis]);
    parts.push_back(gradient);
    reached = box.starts[axis] + slab[axis];
  }
  pad_up_to(whole_.shape[axis]);
  return concatenate(parts, static_cast<std::int64_t>(axis));
}

}  // namespace ascus
