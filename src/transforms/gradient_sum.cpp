#include "transforms/gradient_sum.h"

#include <algorithm>

#include "ops/creation.h"
#include "ops/elementwise.h"
#include "ops/gather.h"

namespace ascus {

void GradientSum::add(const Tensor& gradient) { total_ = total_ ? total_ + gradient : gradient; }

void GradientSum::add(const Type& whole, const Box& box, const Tensor& cotangent) {
  // Pieces that overlap, as in a stencil, would take more memory than their sum.
  if (!pieces_.empty() && held_ + cotangent.size() > element_count(whole_.shape)) total();
  whole_ = whole;
  held_ += cotangent.size();
  pieces_.push_back({box, cotangent});
}

Tensor GradientSum::total() {
  if (const Tensor tiled = concatenated()) {
    add(tiled);
  } else {
    for (const auto& [box, gradient] : pieces_) add(update_slice(constant(whole_, false), box, gradient));
  }
  pieces_.clear();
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
