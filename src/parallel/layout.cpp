#include "parallel/layout.h"

#include <algorithm>
#include <set>

#include "core/error.h"

namespace ascus {

std::int64_t part_count(const Cuts& cuts) {
  std::int64_t count = 1;
  for (const Cut cut : cuts) count *= cut.size;
  return count;
}

std::int64_t part_of(const Cuts& cuts, std::int32_t rank) {
  std::int64_t part = 0;
  for (const Cut cut : cuts) part = part * cut.size + cut.part_of(rank);
  return part;
}

Group ranks_along(const Cuts& cuts, std::int32_t rank) {
  Group ranks{rank};
  for (const Cut cut : cuts) {
    for (const std::int32_t before : std::exchange(ranks, {})) {
      for (std::int32_t part = 0; part < cut.size; ++part)
        ranks.push_back(before + (part - cut.part_of(rank)) * cut.stride);
    }
  }
  return ranks;
}

Cuts Layout::cuts() const {
  Cuts all;
  for (const Cuts& axis : axes) all.append(axis);
  return all;
}

Shape Layout::slice_shape(Shape whole) const {
  for (std::size_t axis = 0; axis < axes.size(); ++axis) whole[axis] /= part_count(axes[axis]);
  return whole;
}

Box Layout::slice_of(const Shape& whole, std::int32_t rank) const {
  Box box = Box::whole(slice_shape(whole));
  for (std::size_t axis = 0; axis < axes.size(); ++axis)
    box.starts[axis] = part_of(axes[axis], rank) * box.sizes[axis];
  return box;
}

bool Layout::contains(const Layout& finer) const {
  return partial == finer.partial &&
         std::ranges::equal(axes, finer.axes, [](const Cuts& ours, const Cuts& theirs) {
           return ours.size() <= theirs.size() && ours == theirs.slice(0, ours.size());
         });
}

void check_layout(const Layout& layout, const Shape& shape, std::int32_t rank_count, std::string_view owner) {
  Ints counts;
  for (const Cuts& axis : layout.axes) counts.push_back(part_count(axis));
  if (counts.size() != shape.size()) {
    throw ValueError("{}: the strategy {} is for {} axes, but the tensor has the shape {}", owner, counts,
                     counts.size(), shape);
  }
  for (const Cut cut : layout.cuts()) {
    if (cut.size < 1 || cut.stride < 1 || rank_count % (std::int64_t{cut.size} * cut.stride) != 0)
      throw ValueError("{}: the strategy {} does not divide {} device(s)", owner, counts, rank_count);
  }
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] % counts[axis] == 0) continue;
    throw ValueError(
        "{}: the strategy {} does not divide the shape {}: axis {} cannot be cut into {} equal parts", owner,
        counts, shape, axis, counts[axis]);
  }
}

Cuts make_mesh(std::int32_t rank_count, const Cuts& wanted) {
  std::set<std::int32_t> strides{1, rank_count};
  for (const Cut cut : wanted) {
    for (const std::int32_t stride : {cut.stride, cut.stride * cut.size}) {
      if (std::ranges::all_of(strides, [&](std::int32_t other) {
            return std::max(stride, other) % std::min(stride, other) == 0;
          }))
        strides.insert(stride);
    }
  }
  Cuts mesh;
  std::int32_t stride = 1;
  for (const std::int32_t next : strides) {
    for (std::int32_t prime = 2; stride < next; ++prime) {
      for (; next / stride % prime == 0; stride *= prime) mesh.insert_at(0, {prime, stride});
    }
  }
  return mesh;
}

Layout refined(Layout layout, const Cuts& mesh) {
  for (Cuts& axis : layout.axes) {
    for (const Cut cut : std::exchange(axis, {})) {
      Cuts inside;
      for (const Cut part : mesh) {
        if (part.stride % cut.stride == 0 && cut.stride * cut.size % (part.stride * part.size) == 0)
          inside.push_back(part);
      }
      axis.append(part_count(inside) == cut.size ? inside : Cuts{cut});
    }
  }
  return layout;
}

}  // namespace ascus
